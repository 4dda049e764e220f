import { randomUUID } from "node:crypto";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { type GitCall, objectId, type Repository } from "./repository.ts";

export interface ChangedFile {
  /** Absent for a new file. */
  from?: string;
  /** Absent for a deleted one. */
  to?: string;
  /** Added and removed. */
  lines: number;
  removed: number;
}

const RAW = /:[^\0]* ([A-Z])\d*\0([^\0]+)\0(?:(?<= [RC]\d+\0[^\0]+\0)([^\0]+)\0)?/gy;
const COUNTS = /([\d-]+)\t([\d-]+)\t(?:\0[^\0]+\0)?[^\0]+\0/gy;

/** What differs between two commits, with moved files recognised. */
export async function changedFiles(repository: Repository, from: string, to: string): Promise<ChangedFile[]> {
  const output = await repository.git([
    "diff-tree",
    "-r",
    "-z",
    "-M",
    "--raw",
    "--numstat",
    objectId(from),
    objectId(to),
  ]);
  const files = [...output.matchAll(RAW)];
  const counts = [...output.slice(files.reduce((length, [entry]) => length + entry.length, 0)).matchAll(COUNTS)];
  return files.map(([, status, path, moved], index) => ({
    from: status === "A" ? undefined : path,
    to: status === "D" ? undefined : (moved ?? path),
    lines: Number(counts[index]?.[1]) + Number(counts[index]?.[2]) || 0,
    // Any change to a binary file replaces what it held.
    removed: counts[index]?.[2] === "-" ? Number(status !== "A") : Number(counts[index]?.[2]),
  }));
}

/** By path: what differs between two trees. `modes` are the old and the new, and a deleted file's `size` is 0. */
export async function changedEntries(
  repository: Repository,
  from: string,
  to: string,
): Promise<Map<string, { modes: string[]; id: string; size: number }>> {
  const raw = await repository.git(["diff-tree", "-r", "-z", objectId(from), objectId(to)]);
  const found = [...raw.matchAll(/:(\d+) (\d+) \w+ (\w+) \w\0([^\0]+)\0/gy)];
  const input = found.map(([, , , id]) => `${id}\n`).join("");
  const sizes = (await repository.git(["cat-file", "--batch-check=%(objectsize)"], { input })).split("\n");
  return new Map(
    found.map(([, was = "", mode = "", id = "", path = ""], index) => [
      path,
      { modes: [was, mode], id, size: Number(sizes[index]) || 0 },
    ]),
  );
}

/** Reads many `commit:path` names in one process. What is missing, no file or over `limit` bytes is left out. */
export async function readFiles(
  repository: Repository,
  names: readonly string[],
  limit: number,
): Promise<Map<string, string>> {
  const texts = new Map<string, string>();
  const asked = [...new Set(names)].filter((name) => !/[\r\n]/.test(name));
  if (asked.length === 0) return texts;
  const { code, stdout, stderr } = await repository.attempt(["cat-file", "--batch"], {
    input: `${asked.join("\n")}\n`,
  });
  if (code !== 0) throw new Error(`git cat-file failed: ${stderr.trim()}`);
  let at = 0;
  for (const name of asked) {
    const start = stdout.indexOf("\n", at) + 1;
    const [, type, size] = /^\w+ (\w+) (\d+)\n$/.exec(stdout.toString("utf8", at, start)) ?? [];
    at = type ? start + Number(size) + 1 : start;
    if (type === "blob" && Number(size) <= limit)
      texts.set(name, new TextDecoder().decode(stdout.subarray(start, at - 1)));
  }
  return texts;
}

/** Every file of a commit, as `mode type id<tab>path`. */
export function treeEntries(repository: Repository, commit: string): Promise<string[]> {
  return repository.entries(["ls-tree", "-r", "-z", objectId(commit)]);
}

/** The tree of `base`, with these paths as `source` has them or lacks them. */
export async function withFilesFrom(
  repository: Repository,
  base: string,
  source: string,
  paths: readonly string[],
): Promise<string> {
  const wanted = new Set(paths);
  const taken = (await treeEntries(repository, source)).filter((entry) =>
    wanted.has(entry.slice(entry.indexOf("\t") + 1)),
  );
  return withEntries(repository, base, [...paths.map((path) => `0 ${"0".repeat(40)}\t${path}`), ...taken]);
}

/** Each entry is `mode id<tab>path`. */
export function withEntries(repository: Repository, base: string, entries: readonly string[]): Promise<string> {
  const input = entries.map((entry) => `${entry}\0`).join("");
  return editTree(repository, base, ["update-index", "--replace", "-z", "--index-info"], input);
}

export async function withPatch(repository: Repository, base: string, patch: Buffer): Promise<string> {
  if (patch.length === 0) return repository.treeOf(base);
  return editTree(repository, base, ["apply", "--cached", "--whitespace=nowarn"], patch);
}

function editTree(repository: Repository, base: string, edit: string[], input: string | Buffer): Promise<string> {
  return withIndexOf(repository, base, async (call) => {
    await repository.git(edit, { ...call, input });
    return repository.id(["write-tree"], call);
  });
}

/** By path: the filter that a file has under the attributes of an index. */
export async function filtersUnder(repository: Repository, call: GitCall, paths: readonly string[]) {
  const check = ["check-attr", "--cached", "-z", "--stdin", "filter"];
  const said = await repository.git(check, { ...call, input: paths.join("\0") });
  return [...said.matchAll(/([^\0]+)\0filter\0([^\0]*)\0/g)].flatMap(([, path = "", filter = ""]) =>
    filter === "unspecified" || filter === "unset" ? [] : [[path, filter] as const],
  );
}

/** By path: the filter that a file has in the last of `trees` that gives it one. */
export async function filtersIn(
  repository: Repository,
  trees: readonly string[],
  paths: readonly string[],
): Promise<Map<string, string>> {
  const found = trees.map((tree) => withIndexOf(repository, tree, (call) => filtersUnder(repository, call, paths)));
  return new Map((await Promise.all(found)).flat());
}

async function withIndexOf<Result>(
  repository: Repository,
  tree: string,
  use: (call: GitCall) => Promise<Result>,
): Promise<Result> {
  const index = join(repository.folder, `index-${randomUUID()}`);
  const env = { GIT_INDEX_FILE: index };
  try {
    await repository.git(["read-tree", objectId(tree)], { env });
    return await use({ env });
  } finally {
    await rm(index, { force: true });
  }
}

/** The commit's files at or below `path`, by their own paths. */
export async function textsAt(repository: Repository, commit: string, path: string): Promise<Record<string, string>> {
  const paths = await repository.entries(["ls-tree", "-rz", "--name-only", objectId(commit), "--", path]);
  const texts = paths.map(async (each) => [each, (await repository.readFile(commit, each)) ?? ""]);
  return Object.fromEntries(await Promise.all(texts));
}
