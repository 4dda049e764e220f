import { posix } from "node:path";
import { type ChangedFile, readFiles, withFilesFrom } from "../../git/changes.ts";
import { commitFiles } from "../../git/files.ts";
import type { Repository } from "../../git/repository.ts";
import {
  isCalled,
  isGateScript,
  isMixed,
  isSetting,
  programOf,
  type Reach,
  withChecksOf,
} from "../../proof/check-files.ts";
import { isForTests } from "../../proof/files.ts";
import { packageScripts } from "../../proof/manifest.ts";
import { commandsIn } from "../../proof/shell.ts";
import type { RanTest } from "../../proof/test-list.ts";
import type { Work } from "../../run/run.ts";

/** A test, helper, fixture, setting or gate script that a commit touches. */
export interface CheckFile extends ChangedFile {
  path: string;
  /** For a file that holds other things too: the new code with the old checks, and the old code with the new. */
  mixed?: { oldChecks: string; newChecks: string };
}

export const LARGEST_SOURCE = 2 * 2 ** 20;
const MOST_SCRIPTS = 50;
const ROOT_RECIPES = { make: "Makefile", just: "justfile" };

export async function checkFilesOf(
  repository: Repository,
  { start, commit }: Work,
  files: readonly ChangedFile[],
  gates: string,
): Promise<CheckFile[]> {
  const isEditing = files.some(({ from }) => from && !isForTests(from));
  const reach = await reachOf(repository, start, isEditing ? gates : "");
  const isCheck = (path?: string) => path && (isForTests(path) || isSetting(path));
  const whole = files.filter(({ from, to }) => isCheck(from) || isCheck(to) || (from && isGateScript(from, reach)));
  const mixed = files.filter((file) => file.from && file.to && isMixed(file.to) && !whole.includes(file));
  const names = mixed.flatMap(({ from, to }) => [`${start}:${from}`, `${commit}:${to}`]);
  const texts = await readFiles(repository, names, LARGEST_SOURCE);
  const found: CheckFile[] = whole.map((file) => ({ ...file, path: file.from ?? file.to ?? "" }));
  for (const file of mixed) {
    const { from: path = "", to } = file;
    const [was, is] = [texts.get(`${start}:${path}`), texts.get(`${commit}:${to}`)];
    if (was === undefined || is === undefined) continue;
    const oldChecks = await withChecksOf(path, is, was, reach);
    if (oldChecks !== is)
      found.push({ ...file, path, mixed: { oldChecks, newChecks: await withChecksOf(path, was, is, reach) } });
  }
  return found;
}

/** The changed documents, such as a README, whose examples were seen to run as tests. */
export async function testedDocuments(
  repository: Repository,
  { start }: Work,
  files: readonly ChangedFile[],
  ran: readonly RanTest[],
): Promise<CheckFile[]> {
  const documents = files.flatMap((file) =>
    file.from && /[.](?:md|rst|txt)$/.test(file.from) && !isForTests(file.from) ? { ...file, path: file.from } : [],
  );
  if (documents.length === 0) return [];
  const tested = new Set(ran.flatMap(({ file }) => file ?? []));
  // Cargo gives an included document's tests to the file that includes it.
  const names = [...tested].flatMap((path) => (path.endsWith(".rs") ? `${start}:${path}` : []));
  for (const [name, text] of await readFiles(repository, names, LARGEST_SOURCE))
    for (const [, included = ""] of text.matchAll(/\bdoc\s*=\s*include_str!\(\s*"([^"]+)"/g))
      tested.add(posix.join(name.slice(start.length + 1), "..", included));
  return documents.filter(({ path }) => tested.has(path));
}

/** Follows the gates through the root's manifests and through shell scripts. */
async function reachOf(repository: Repository, commit: string, gates: string): Promise<Reach> {
  const reach = { words: new Set<string>(), programs: new Set<string>() };
  const texts = new Set(gates ? [gates] : []);
  const read = new Map<string, string | undefined>();
  for (const text of texts) {
    for (const words of commandsIn(text)) {
      for (const word of words) reach.words.add(word);
      const program = programOf(words);
      if (program) reach.programs.add(program);
    }
    const recipes = Object.entries(ROOT_RECIPES).flatMap(([tool, path]) => (reach.words.has(tool) ? path : []));
    const shellScripts = [...reach.programs].filter((path) =>
      /^\w.*(?:[.](?:ba)?sh|\/[^./]+)$|^\w+$|^[.]\w+\//.test(path),
    );
    const unread = ["package.json", ...recipes, ...shellScripts].filter((path) => !read.has(path));
    const names = unread.slice(0, Math.max(0, MOST_SCRIPTS - read.size)).map((path) => `${commit}:${path}`);
    const found = await readFiles(repository, names, LARGEST_SOURCE);
    for (const path of unread) read.set(path, found.get(`${commit}:${path}`));
    for (const [path, content = ""] of read) if (path !== "package.json") texts.add(content);
    for (const [name, script] of packageScripts(read.get("package.json")))
      if (isCalled(name, reach.words)) texts.add(script);
  }
  return reach;
}

/** A commit with the work's code, and these checks as they were before it. */
export function withOldChecks(repository: Repository, work: Work, checks: readonly CheckFile[]): Promise<string> {
  const edits = checks.flatMap(({ to = "", mixed }) => (mixed ? { path: to, text: mixed.oldChecks } : []));
  return graft(repository, work.commit, work.start, pathsOf(checks.filter(({ mixed }) => !mixed)), edits);
}

/** A commit with the code from before the work, and its checks and `others` of its files. */
export function withOldCode(
  repository: Repository,
  work: Work,
  checks: readonly CheckFile[],
  others: readonly ChangedFile[],
): Promise<string> {
  const taken = pathsOf([...checks.filter(({ mixed }) => !mixed), ...others]);
  const edits = checks.flatMap(({ path, mixed }) =>
    mixed && !taken.includes(path) ? { path, text: mixed.newChecks } : [],
  );
  return graft(repository, work.start, work.commit, taken, edits);
}

export function pathsOf(files: readonly ChangedFile[]): string[] {
  return [...new Set(files.flatMap(({ from, to }) => [from ?? [], to ?? []].flat()))];
}

/** It is a commit and not only a tree, since a gate may ask git whether the checkout is clean. */
async function graft(
  repository: Repository,
  onto: string,
  source: string,
  paths: readonly string[],
  edits: readonly { path: string; text: string }[],
): Promise<string> {
  const message = "For a trial run";
  const grafted =
    paths.length > 0
      ? await repository.commit(await withFilesFrom(repository, onto, source, paths), [onto], message)
      : onto;
  return edits.length > 0 ? commitFiles(repository, grafted, edits, message) : grafted;
}

/** A commit in which these files are a syntax error in any language. */
export function withBroken(repository: Repository, commit: string, paths: readonly string[]): Promise<string> {
  return graft(
    repository,
    commit,
    commit,
    [],
    paths.map((path) => ({ path, text: ")(\n" })),
  );
}
