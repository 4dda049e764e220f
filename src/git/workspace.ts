import {
  appendFileSync,
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { readUntrusted } from "../sandbox/untrusted.ts";
import { ATTRIBUTES, attributesOf, stillAsFilled } from "./conversions.ts";
import { filterAttributes, filterSettings, lfsFilter } from "./filters.ts";
import { type IndexEntries, parseIndex } from "./index-file.ts";
import { Installed } from "./installed.ts";
import { type LargeFile, takeLog } from "./lfs.ts";
import { ignoreRules, writeOwnGit } from "./own-git.ts";
import { type GitCall, objectId, type Repository } from "./repository.ts";
import { markUnread, SetupInputs } from "./setup-inputs.ts";
import { fetchSubmodule, linksOf } from "./submodules.ts";

const NO_OBJECT = "0".repeat(40);
const LARGEST_INDEX = 256 * 2 ** 20;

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
  readonly #index: string;
  readonly #excludes: string;
  readonly #lfsLog: string;
  readonly #settings: Record<string, string>;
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
    this.#index = join(scratch, "index");
    this.#excludes = join(scratch, "excludes");
    this.#lfsLog = join(scratch, "lfs-log");
    const { largeFiles, detours } = repository;
    this.#settings = {
      "core.bare": "false",
      "core.excludesFile": this.#excludes,
      "core.attributesFile": join(scratch, "attributes"),
      "advice.addEmbeddedRepo": "false",
      ...filterSettings(lfsFilter(largeFiles.folder, largeFiles.folder, this.#lfsLog), detours),
    };
    mkdirSync(join(scratch, "programs"), { recursive: true });
    writeFileSync(join(scratch, "attributes"), filterAttributes(detours));
    // Git looks into a nested repository by starting another git there, which would run the filters, hooks and
    // monitors that the agent configured in it. This is the `git` that it finds first.
    writeFileSync(join(scratch, "programs", "git"), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
    this.#wipe();
  }

  /** Whether what `keepInstalled` saw is still there. */
  get isWarm(): boolean {
    return this.#installed !== undefined && [...this.#submodules.values()].every(({ isWarm }) => isWarm);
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
      writeOwnGit(this.#repository, this.#folder, head, this.#index);
    } finally {
      await cleaned;
    }
    await this.#fillSubmodules(tree);
    if (!stages?.length) return;
    const removals = stages.map((stage) => `0 ${NO_OBJECT}\t${stage.slice(stage.indexOf("\t") + 1)}`);
    await this.#setEntries([...removals, ...stages], join(this.#folder, ".git/index"));
  }

  async #noteFilled(): Promise<void> {
    const written = this.#filled.length > 0 ? attributesOf(this.#convertible) : undefined;
    const index = readFileSync(this.#index);
    this.#convertible = index.includes(ATTRIBUTES) ? parseIndex(index) : new Map();
    this.#filled = index;
    if (written === undefined || written === attributesOf(this.#convertible)) return;
    // Git leaves the other files as the former attributes had them written.
    rmSync(this.#index);
    await this.#readTree(this.#tree);
    this.#filled = readFileSync(this.#index);
  }

  async #readTree(tree: string): Promise<void> {
    rmSync(this.#lfsLog, { force: true });
    await this.#git(["read-tree", "--reset", "-u", objectId(tree)]);
    const pointers = takeLog(this.#lfsLog).filter(({ path }) => this.#holds(path));
    if (pointers.length === 0) return;
    await this.#repository.largeFiles.download(pointers);
    for (const { path } of pointers) rmSync(join(this.#folder, path));
    await this.#git(["checkout-index", "-u", "-z", "--stdin"], pointers.map(({ path }) => `${path}\0`).join(""));
  }

  async #fillSubmodules(tree: string): Promise<void> {
    const { submodules } = this.#repository;
    if (submodules.size === 0) return;
    const links = await linksOf(this.#repository, tree, [...submodules.keys()]);
    for (const path of this.#submodules.keys()) if (!links.has(path)) this.#submodules.delete(path);
    for (const [path, commit] of links) {
      if (!this.#holds(path)) throw new Error(`The submodule ${path} is behind a link.`);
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
    await this.#git(["clean", "-ffdq"]);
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
    await this.#repository.attempt(["update-index", "-q", "--ignore-submodules", "--refresh"], this.#call());
    await this.#readTree(tree);
    const [roots, strays] = await Promise.all([this.#untracked("--directory"), this.#untracked("--exclude-standard")]);
    this.#installed = new Installed(this.#folder, [...roots, ...this.#unfetched()]);
    this.#strays = strays;
    for (const [, workspace] of this.#intactSubmodules()) await workspace.keepInstalled(workspace.#tree);
  }

  /** The tree that the folder holds now. Its submodules stay at the commits that they were filled with. */
  async snapshot(): Promise<string> {
    const strays = this.#strays.filter((path) => this.#installed?.isUntouched(path));
    this.#writeExcludes(strays);
    for (const path of this.#repository.submodules.keys()) this.#removeGit(path);
    rmSync(this.#lfsLog, { force: true });
    const { code, stdout } = await this.#repository.attempt(["add", "--all", "--verbose"], this.#call());
    const added = [...stdout.toString().matchAll(/^add '(.*?)'$/gms)].map(([, path = ""]) => join(this.#folder, path));
    if (code !== 0 || !added.every(isFileOrLink)) await this.#addThroughNestedRepositories();
    const staged = await this.#staged();
    await this.#addForced(staged, new Set(strays));
    await this.#undoConversions(staged);
    for (const file of takeLog(this.#lfsLog)) this.#stored.set(file.path, file);
    return this.#writeTree();
  }

  /** The paths that the agent's own index holds otherwise than it was given them. */
  async #staged(): Promise<string[]> {
    const own = this.#holdsFolder(".git") && (await readUntrusted(join(this.#folder, ".git/index"), LARGEST_INDEX));
    if (!own || own.equals(this.#filled)) return [];
    const filled = parseIndex(this.#filled);
    return [...parseIndex(own)].flatMap(([path, { id }]) => (filled.get(path)?.id === id ? [] : path));
  }

  /** The agent's git knows nothing of setup's `strays`, and stages them with everything else. */
  async #addForced(staged: readonly string[], strays: ReadonlySet<string>): Promise<void> {
    if (staged.length === 0) return;
    const taken = parseIndex(readFileSync(this.#index));
    const forced = staged.filter(
      (path) => !taken.has(path) && !strays.has(path) && !path.startsWith(".ralph/") && this.#holdsFile(path),
    );
    if (forced.length === 0) return;
    await this.#repository.attempt(["update-index", "--add", "-z", "--stdin"], {
      ...this.#call(),
      input: forced.join("\0"),
    });
    // The next fill takes them away.
    this.#installed?.giveUp(forced);
  }

  /** A file that nobody changed keeps its blob, unless the agent changed the attributes and staged it under them. */
  async #undoConversions(staged: readonly string[]): Promise<void> {
    const entries = this.#convertible;
    const index = readFileSync(this.#index);
    if (entries.size === 0 && !index.includes(ATTRIBUTES)) return;
    const now = parseIndex(index);
    const filled = entries.size > 0 ? entries : parseIndex(this.#filled);
    const wanted = new Set(attributesOf(now) === attributesOf(filled) ? [] : staged.filter((path) => now.has(path)));
    if (wanted.size > 0) {
      const pathspecs = [...wanted].map((path) => `:(literal)${path}\0`).join("");
      await this.#git(["add", "--renormalize", "--pathspec-from-file=-", "--pathspec-file-nul"], pathspecs);
    }
    const changed = [...now].flatMap(([path, { id }]) =>
      (filled.get(path)?.id ?? id) === id || wanted.has(path) ? [] : path,
    );
    const place = { repository: this.#repository, folder: this.#folder, scratch: this.#scratch, call: this.#call() };
    const same = await stillAsFilled({ ...place, tree: this.#tree, entries: filled }, changed);
    if (same.length > 0)
      await this.#setEntries(same.map((path) => `${now.get(path)?.mode} ${filled.get(path)?.id}\t${path}`));
  }

  /** What the latest snapshot left out by a rule. A folder that is left out whole ends in a slash. */
  ignored(): Promise<string[]> {
    return this.#untracked("--ignored", "--exclude-standard", "--directory");
  }

  /** By path: the filter that a file has under the attributes that were filled in, or else under the snapshot's. */
  async filtersOf(paths: readonly string[]): Promise<Map<string, string>> {
    const filters = new Map<string, string>();
    const copy = join(this.#scratch, "attributes-index");
    for (const index of [readFileSync(this.#index), this.#filled]) {
      if (paths.length === 0 || !index.includes(ATTRIBUTES)) continue;
      writeFileSync(copy, index);
      const call = { ...this.#call(copy), input: paths.join("\0") };
      const said = await this.#repository.git(["check-attr", "--cached", "-z", "--stdin", "filter"], call);
      for (const [, path = "", filter = ""] of said.matchAll(/([^\0]+)\0filter\0([^\0]*)\0/g))
        if (filter !== "unspecified" && filter !== "unset") filters.set(path, filter);
    }
    return filters;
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
      if ((await repository.attempt(diff, inner.#call())).code !== 1) continue;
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
    await this.#git(
      ["restore", `--source=${objectId(source)}`, ...options],
      paths.map((path) => `:(literal)${path}\0`).join(""),
    );
    for (const path of paths) this.#stored.delete(path);
    return this.#writeTree();
  }

  /** Scaffolding tools run `git init` in a subfolder, which git would record as a link instead of as files. */
  async #addThroughNestedRepositories(): Promise<void> {
    const known = await linksOf(this.#repository, this.#tree);
    const linked = [...(await linksOf(this.#repository, await this.#writeTree())).keys()];
    for (const path of linked) this.#removeGit(path);
    await this.#setEntries(
      linked.map((path) => (known.has(path) ? `160000 ${known.get(path)}\t${path}` : `0 ${NO_OBJECT}\t${path}`)),
    );
    // Changed files first: a folder that took a file's place is not listed as untracked until the file is gone.
    const replaced = await this.#repository.entries(
      ["diff-files", "-z", "--name-only", "--ignore-submodules"],
      this.#call(),
    );
    for (const path of replaced) this.#removeGit(path);
    await this.#git(["add", "--update"]);
    for (;;) {
      const nested = (await this.#untracked("--exclude-standard")).filter((path) => path.endsWith("/"));
      if (nested.length === 0) break;
      for (const path of nested) rmSync(join(this.#folder, path, ".git"), { recursive: true });
    }
    await this.#git(["add", "--all"]);
  }

  /** Whether the path exists and no link leads it elsewhere. */
  #holds(path: string): boolean {
    const full = join(realpathSync(this.#folder), path);
    return existsSync(full) && realpathSync(full) === full;
  }

  #holdsFolder(path: string): boolean {
    return this.#holds(path) && !isFileOrLink(join(this.#folder, path));
  }

  /** For a path that an agent gave. */
  #holdsFile(path: string): boolean {
    if (path.split("/").some((part) => ["", ".", "..", ".git"].includes(part))) return false;
    try {
      return this.#holdsFolder(dirname(path)) && isFileOrLink(join(this.#folder, path));
    } catch {
      return false;
    }
  }

  #removeGit(path: string): void {
    if (this.#holdsFolder(path)) rmSync(join(this.#folder, path, ".git"), { recursive: true, force: true });
  }

  #intactSubmodules(): [string, Workspace][] {
    return [...this.#submodules].filter(([path]) => this.#holdsFolder(path));
  }

  #unfetched(): string[] {
    const paths = [...this.#repository.submodules].flatMap(([path, module]) => (module ? [] : path));
    return paths.filter((path) => this.#holdsFolder(path));
  }

  #setEntries(entries: readonly string[], index?: string): Promise<string> {
    const input = entries.map((entry) => `${entry}\0`).join("");
    return this.#repository.git(["update-index", "-z", "--index-info"], { ...this.#call(index), input });
  }

  #writeTree(): Promise<string> {
    return this.#repository.id(["write-tree"], this.#call());
  }

  #untracked(...options: string[]): Promise<string[]> {
    return this.#repository.entries(["ls-files", "-z", "--others", ...options], this.#call());
  }

  #clean(): Promise<string> {
    const kept = this.#installed?.roots.map((root) => `--exclude=${exactPattern(root)}`) ?? [];
    const clean = () => this.#git(["clean", "-ffdxq", ...kept]);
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
    for (const file of [this.#index, `${this.#index}.lock`]) rmSync(file, { force: true });
    empty(this.#folder);
  }

  #git(args: readonly string[], input?: string): Promise<string> {
    return this.#repository.git(args, { ...this.#call(), input });
  }

  #call(index: string = this.#index): GitCall {
    const env = { GIT_WORK_TREE: this.#folder, GIT_INDEX_FILE: index, GIT_EXEC_PATH: join(this.#scratch, "programs") };
    return { cwd: this.#folder, env, config: this.#settings };
  }
}

function isFileOrLink(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false })?.isDirectory() === false;
}

/** Only root can remove what is in a read-only folder, such as a gate may leave. */
function makeWritable(folder: string): void {
  const { mode } = lstatSync(folder);
  if ((mode & 0o700) !== 0o700) chmodSync(folder, mode | 0o700);
  for (const entry of readdirSync(folder, { withFileTypes: true }))
    if (entry.isDirectory()) makeWritable(join(folder, entry.name));
}

/** Keeps the folder itself, which may be a mount point. */
function empty(folder: string): void {
  mkdirSync(folder, { recursive: true });
  makeWritable(folder);
  for (const name of readdirSync(folder)) rmSync(join(folder, name), { recursive: true, force: true });
}
