import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readUntrusted } from "../sandbox/untrusted.ts";
import { filtersUnder } from "./changes.ts";
import { ATTRIBUTES, attributesOf, stillAsFilled } from "./conversions.ts";
import { holdsFile, holdsFolder, isFileOrLink, removeGit } from "./folder.ts";
import { type IndexEntries, parseIndex } from "./index-file.ts";
import { NO_OBJECT, type OwnIndex } from "./own-index.ts";
import { linksOf } from "./submodules.ts";

const LARGEST_INDEX = 256 * 2 ** 20;

/** What a checkout was filled with. */
interface Given {
  tree: string;
  index: Buffer;
  /** Empty unless it has attributes that could convert a file. */
  entries: IndexEntries;
}

/** Puts what an agent has changed into the harness's index. Gives the ignored files that it added by force. */
export async function stageAll(own: OwnIndex, given: Given, strays: readonly string[]): Promise<string[]> {
  const { code, stdout } = await own.repository.attempt(["add", "--all", "--verbose"], own.call());
  const added = [...stdout.toString().matchAll(/^add '(.*?)'$/gms)].map(([, path = ""]) => join(own.folder, path));
  if (code !== 0 || !added.every(isFileOrLink)) await addThroughNestedRepositories(own, given);
  const staged = await stagedByAgent(own, given);
  const forced = await addForced(own, staged, new Set(strays));
  await undoConversions(own, given, staged);
  return forced;
}

/** The paths that the agent's own index holds otherwise than it was given them. */
async function stagedByAgent(own: OwnIndex, given: Given): Promise<string[]> {
  const theirs =
    holdsFolder(own.folder, ".git") && (await readUntrusted(join(own.folder, ".git/index"), LARGEST_INDEX));
  if (!theirs || theirs.equals(given.index)) return [];
  const filled = parseIndex(given.index);
  return [...parseIndex(theirs)].flatMap(([path, { id }]) => (filled.get(path)?.id === id ? [] : path));
}

/** The agent's git knows nothing of setup's `strays`, and stages them with everything else. */
async function addForced(own: OwnIndex, staged: readonly string[], strays: ReadonlySet<string>): Promise<string[]> {
  if (staged.length === 0) return [];
  const taken = parseIndex(readFileSync(own.file));
  const forced = staged.filter(
    (path) => !taken.has(path) && !strays.has(path) && !path.startsWith(".ralph/") && holdsFile(own.folder, path),
  );
  if (forced.length === 0) return [];
  await own.repository.attempt(["update-index", "--add", "-z", "--stdin"], {
    ...own.call(),
    input: forced.join("\0"),
  });
  return forced;
}

/** A file that nobody changed keeps its blob, unless the agent changed the attributes and staged it under them. */
async function undoConversions(own: OwnIndex, given: Given, staged: readonly string[]): Promise<void> {
  const entries = given.entries;
  const index = readFileSync(own.file);
  if (entries.size === 0 && !index.includes(ATTRIBUTES)) return;
  const now = parseIndex(index);
  const filled = entries.size > 0 ? entries : parseIndex(given.index);
  const wanted = new Set(attributesOf(now) === attributesOf(filled) ? [] : staged.filter((path) => now.has(path)));
  if (wanted.size > 0) {
    const pathspecs = [...wanted].map((path) => `:(literal)${path}\0`).join("");
    await own.git(["add", "--renormalize", "--pathspec-from-file=-", "--pathspec-file-nul"], pathspecs);
  }
  const changed = [...now].flatMap(([path, { id }]) =>
    (filled.get(path)?.id ?? id) === id || wanted.has(path) ? [] : path,
  );
  const place = { repository: own.repository, folder: own.folder, scratch: own.scratch, call: own.call() };
  const same = await stillAsFilled({ ...place, tree: given.tree, entries: filled }, changed);
  if (same.length > 0)
    await own.setEntries(same.map((path) => `${now.get(path)?.mode} ${filled.get(path)?.id}\t${path}`));
}

/** Scaffolding tools run `git init` in a subfolder, which git would record as a link instead of as files. */
async function addThroughNestedRepositories(own: OwnIndex, given: Given): Promise<void> {
  const known = await linksOf(own.repository, given.tree);
  const linked = [...(await linksOf(own.repository, await own.writeTree())).keys()];
  for (const path of linked) removeGit(own.folder, path);
  await own.setEntries(
    linked.map((path) => (known.has(path) ? `160000 ${known.get(path)}\t${path}` : `0 ${NO_OBJECT}\t${path}`)),
  );
  // Changed files first: a folder that took a file's place is not listed as untracked until the file is gone.
  const replaced = await own.repository.entries(["diff-files", "-z", "--name-only", "--ignore-submodules"], own.call());
  for (const path of replaced) removeGit(own.folder, path);
  await own.git(["add", "--update"]);
  for (;;) {
    const nested = (await own.untracked("--exclude-standard")).filter((path) => path.endsWith("/"));
    if (nested.length === 0) break;
    for (const path of nested) rmSync(join(own.folder, path, ".git"), { recursive: true });
  }
  await own.git(["add", "--all"]);
}

/** By path: the filter that a file has under the attributes that were filled in, or else under the snapshot's. */
export async function filtersOf(own: OwnIndex, filled: Buffer, paths: readonly string[]): Promise<Map<string, string>> {
  const filters = new Map<string, string>();
  const copy = join(own.scratch, "attributes-index");
  for (const index of [readFileSync(own.file), filled]) {
    if (paths.length === 0 || !index.includes(ATTRIBUTES)) continue;
    writeFileSync(copy, index);
    for (const [path, filter] of await filtersUnder(own.repository, own.call(copy), paths)) filters.set(path, filter);
  }
  return filters;
}
