import { appendFileSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ATTRIBUTES, attributesOf } from "./conversions.ts";
import { filterAttributes, filterSettings, lfsFilter } from "./filters.ts";
import { empty, holds, holdsFolder, makeWritable, removeGit } from "./folder.ts";
import { type IndexEntries, parseIndex } from "./index-file.ts";
import { Installed } from "./installed.ts";
import { type LargeFile, takeLog } from "./lfs.ts";
import { ignoreRules, writeOwnGit } from "./own-git.ts";
import { NO_OBJECT, OwnIndex } from "./own-index.ts";
import { objectId, type Repository } from "./repository.ts";
import { markUnread, SetupInputs } from "./setup-inputs.ts";
import { filtersOf, stageAll } from "./staging.ts";
import { fetchSubmodule, linksOf } from "./submodules.ts";

export interface Contents {
  /** The commit that the checkout's own git calls HEAD. */
  head: string;
  /** The files; what differs from `head` appears as uncommitted work. */
  tree: string;
  /** Index entries of conflicted files. */
  stages?: readonly string[];
}

function exactPattern(path: string): string {
  return `/${path.replace(/[\\*?[\s]/g, "\\$&")}`;
}

/**
 * A checkout that the harness fills and reads through an index of its own.
 * Each `.git` inside it is for the agent: it is written afresh each time and never obeyed.
 */
export class Workspace {
  readonly #repository: Repository;
  readonly #folder: string;
  readonly #scratch: string;
  readonly #own: OwnIndex;
  readonly #excludes: string;
  readonly #lfsLog: string;
  readonly #submodules = new Map<string, Workspace>();
  /** By path: what has been stored for Git LFS since the last fill. */
  readonly #stored = new Map<string, LargeFile>();
  #tree = "";
  /** The index as it was filled. */
  #filled: Buffer = Buffer.alloc(0);
  /** Its entries, where it has attributes that could convert a file. */
  #convertible: IndexEntries = new Map();
  #installed: Installed | undefined;
  /** Files from setup that no ignore rule covers. */
  #strays: readonly string[] = [];

  /** `scratch` is a folder of the harness's own. */
  constructor(repository: Repository, folder: string, scratch: string) {
    this.#repository = repository;
    this.#folder = folder;
    this.#scratch = scratch;
    this.#excludes = join(scratch, "excludes");
    this.#lfsLog = join(scratch, "lfs-log");
    const { largeFiles, detours } = repository;
    this.#own = new OwnIndex(repository, folder, scratch, {
      "core.bare": "false",
      "core.excludesFile": this.#excludes,
      "core.attributesFile": join(scratch, "attributes"),
      "advice.addEmbeddedRepo": "false",
      ...filterSettings(lfsFilter(largeFiles.folder, largeFiles.folder, this.#lfsLog), detours),
    });
    writeFileSync(join(scratch, "attributes"), filterAttributes(detours));
    this.#wipe();
  }

  /** Whether what `keepInstalled` saw is still there. */
  get isWarm(): boolean {
    return this.#installed !== undefined && [...this.#submodules.values()].every(({ isWarm }) => isWarm);
  }

  get strays(): readonly string[] {
    return this.#installed ? this.#strays : [];
  }

  /** The paths that setup made, those in submodules included. */
  get installedRoots(): string[] {
    const inner = this.#intactSubmodules().flatMap(([path, { installedRoots }]) =>
      installedRoots.map((root) => `${path}/${root}`),
    );
    return [...(this.#installed?.roots ?? []), ...inner];
  }

  /** Makes the folder hold exactly these contents, and what setup installed. */
  async fill(contents: Contents): Promise<void> {
    try {
      await this.#fill(contents);
    } catch {
      // Whatever the last occupant did to the folder, an empty one can be filled.
      this.#wipe();
      await this.#fill(contents);
    }
  }

  async #fill({ head, tree, stages }: Contents): Promise<void> {
    if (this.#installed?.restore() === false) this.#installed = undefined;
    this.#tree = tree;
    this.#stored.clear();
    await this.#readTree(tree);
    await this.#noteFilled();
    const cleaned = this.#clean();
    try {
      writeOwnGit(this.#repository, this.#folder, head, this.#own.file);
    } finally {
      await cleaned;
    }
    await this.#fillSubmodules(tree);
    if (!stages?.length) return;
    const removals = stages.map((stage) => `0 ${NO_OBJECT}\t${stage.slice(stage.indexOf("\t") + 1)}`);
    await this.#own.setEntries([...removals, ...stages], join(this.#folder, ".git/index"));
  }

  async #noteFilled(): Promise<void> {
    const written = this.#filled.length > 0 ? attributesOf(this.#convertible) : undefined;
    const index = readFileSync(this.#own.file);
    this.#convertible = index.includes(ATTRIBUTES) ? parseIndex(index) : new Map();
    this.#filled = index;
    if (written === undefined || written === attributesOf(this.#convertible)) return;
    // Git leaves the other files as the former attributes had them written.
    rmSync(this.#own.file);
    await this.#readTree(this.#tree);
    this.#filled = readFileSync(this.#own.file);
  }

  async #readTree(tree: string): Promise<void> {
    rmSync(this.#lfsLog, { force: true });
    await this.#own.git(["read-tree", "--reset", "-u", objectId(tree)]);
    const pointers = takeLog(this.#lfsLog).filter(({ path }) => holds(this.#folder, path));
    if (pointers.length === 0) return;
    await this.#repository.largeFiles.download(pointers);
    for (const { path } of pointers) rmSync(join(this.#folder, path));
    await this.#own.git(["checkout-index", "-u", "-z", "--stdin"], pointers.map(({ path }) => `${path}\0`).join(""));
  }

  async #fillSubmodules(tree: string): Promise<void> {
    const { submodules } = this.#repository;
    if (submodules.size === 0) return;
    const links = await linksOf(this.#repository, tree, [...submodules.keys()]);
    for (const path of this.#submodules.keys()) if (!links.has(path)) this.#submodules.delete(path);
    for (const [path, commit] of links) {
      if (!holds(this.#folder, path)) throw new Error(`The submodule ${path} is behind a link.`);
      const module = submodules.get(path);
      if (!module) {
        // Setup may fetch it, and then it lasts as long as the rest of what setup installed.
        if (!this.#installed) empty(join(this.#folder, path));
        continue;
      }
      const scratch = join(this.#scratch, "modules", encodeURIComponent(path));
      const workspace = this.#submodules.get(path) ?? new Workspace(module, join(this.#folder, path), scratch);
      this.#submodules.set(path, workspace);
      await fetchSubmodule(module, commit);
      await workspace.fill({ head: commit, tree: commit });
    }
  }

  /** Undoes whatever a commit would record, and keeps what is ignored, such as a build's output. */
  async discardEdits(): Promise<void> {
    await this.#readTree(this.#tree);
    this.#writeExcludes(this.#strays);
    await this.#own.git(["clean", "-ffdq"]);
  }

  async discardInstalled(): Promise<void> {
    if (!this.#installed) return;
    this.#installed = undefined;
    await this.#clean();
    for (const path of this.#unfetched()) empty(join(this.#folder, path));
    for (const [, workspace] of this.#intactSubmodules()) await workspace.discardInstalled();
  }

  /** Call it on a filled folder, just before setup. The result tells which files have been read since. */
  async watchReads(contents: Contents): Promise<(isKnown: (path: string) => boolean) => SetupInputs> {
    const paths = [...parseIndex(this.#filled).keys()];
    try {
      markUnread(this.#folder, paths);
    } catch {
      // An isolated seat owns the files that it has had.
      this.#wipe();
      await this.#fill(contents);
      markUnread(this.#folder, paths);
    }
    // Otherwise a `git status` in setup would doubt every file's times, and read them all.
    appendFileSync(join(this.#folder, ".git/config"), "[core]\ncheckStat = minimal\ntrustctime = false\n");
    const soon = new Date(Date.now() + 1000);
    utimesSync(join(this.#folder, ".git/index"), soon, soon);
    return (isKnown) => new SetupInputs(this.#folder, paths, isKnown);
  }

  /** Takes everything untracked for the result of setup, and undoes what setup did to tracked files. */
  async keepInstalled(tree: string): Promise<void> {
    this.#writeExcludes([]);
    // Files that were only marked must not be written again, and so look newer than what was built from them.
    await this.#repository.attempt(["update-index", "-q", "--ignore-submodules", "--refresh"], this.#own.call());
    await this.#readTree(tree);
    const [roots, strays] = await Promise.all([
      this.#own.untracked("--directory"),
      this.#own.untracked("--exclude-standard"),
    ]);
    this.#installed = new Installed(this.#folder, [...roots, ...this.#unfetched()]);
    this.#strays = strays;
    for (const [, workspace] of this.#intactSubmodules()) await workspace.keepInstalled(workspace.#tree);
  }

  /** The tree that the folder holds now. Its submodules stay at the commits that they were filled with. */
  async snapshot(): Promise<string> {
    const strays = this.#strays.filter((path) => this.#installed?.isUntouched(path));
    this.#writeExcludes(strays);
    for (const path of this.#repository.submodules.keys()) removeGit(this.#folder, path);
    rmSync(this.#lfsLog, { force: true });
    const forced = await stageAll(
      this.#own,
      { tree: this.#tree, index: this.#filled, entries: this.#convertible },
      strays,
    );
    // The next fill takes them away.
    if (forced.length > 0) this.#installed?.giveUp(forced);
    for (const file of takeLog(this.#lfsLog)) this.#stored.set(file.path, file);
    return this.#own.writeTree();
  }

  /** What the latest snapshot left out by a rule. A folder that is left out whole ends in a slash. */
  ignored(): Promise<string[]> {
    return this.#own.untracked("--ignored", "--exclude-standard", "--directory");
  }

  filtersOf(paths: readonly string[]): Promise<Map<string, string>> {
    return filtersOf(this.#own, this.#filled, paths);
  }

  /** Whether setup made this path. */
  isInstalled(path: string): boolean {
    return this.#installed?.roots.some((root) => `${path}/`.startsWith(`${root}/`)) ?? false;
  }

  /** The submodules whose files were edited, which no snapshot records. */
  async editedSubmodules(): Promise<string[]> {
    const edited = [];
    for (const [path, inner] of this.#intactSubmodules()) {
      const repository = inner.#repository;
      const diff = ["diff", "--quiet", "--ignore-submodules", objectId(inner.#tree)];
      if ((await repository.attempt(diff, inner.#own.call())).code !== 1) continue;
      // Git also counts the files that it would only convert.
      const changed = await repository.changedPaths(inner.#tree, await inner.snapshot(), "--diff-filter=a");
      if (changed.length > 0) edited.push(path);
    }
    return edited;
  }

  /** Has the Git LFS objects behind these paths of the snapshot uploaded with the next push. */
  shareLargeFiles(paths: readonly string[]): void {
    this.#repository.largeFiles.willPush(paths.flatMap((path) => this.#stored.get(path) ?? []));
  }

  /** Sets paths in the folder and its snapshot back to what `source` holds, and gives the new tree. */
  async restore(source: string, paths: readonly string[]): Promise<string> {
    const options = ["--staged", "--worktree", "--pathspec-from-file=-", "--pathspec-file-nul"];
    await this.#own.git(
      ["restore", `--source=${objectId(source)}`, ...options],
      paths.map((path) => `:(literal)${path}\0`).join(""),
    );
    for (const path of paths) this.#stored.delete(path);
    return this.#own.writeTree();
  }

  #intactSubmodules(): [string, Workspace][] {
    return [...this.#submodules].filter(([path]) => holdsFolder(this.#folder, path));
  }

  #unfetched(): string[] {
    const paths = [...this.#repository.submodules].flatMap(([path, module]) => (module ? [] : path));
    return paths.filter((path) => holdsFolder(this.#folder, path));
  }

  #clean(): Promise<string> {
    const kept = this.#installed?.roots.map((root) => `--exclude=${exactPattern(root)}`) ?? [];
    const clean = () => this.#own.git(["clean", "-ffdxq", ...kept]);
    return clean().catch(() => {
      makeWritable(this.#folder);
      return clean();
    });
  }

  #writeExcludes(strays: readonly string[]): void {
    writeFileSync(this.#excludes, [...ignoreRules(this.#repository), ...strays.map(exactPattern), ""].join("\n"));
  }

  #wipe(): void {
    this.#installed = undefined;
    this.#filled = Buffer.alloc(0);
    this.#submodules.clear();
    for (const file of [this.#own.file, `${this.#own.file}.lock`]) rmSync(file, { force: true });
    empty(this.#folder);
  }
}
