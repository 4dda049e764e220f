import { isUtf8 } from "node:buffer";
import { lstatSync, rmSync, writeFileSync } from "node:fs";
import { readlink } from "node:fs/promises";
import { basename, join } from "node:path";
import picomatch from "picomatch";
import { LARGEST_FILE } from "../../git/conversions.ts";
import { replay } from "../../git/replay.ts";
import type { Repository } from "../../git/repository.ts";
import type { AttemptEnd, Outcome } from "../../run/events.ts";
import { textHash } from "../../run/hash.ts";
import type { Change, Run } from "../../run/run.ts";
import { asStory, choreKind, FILES_REMEMBERED, mechanicalOf } from "../../run/stories.ts";
import { readUntrusted } from "../../sandbox/untrusted.ts";
import { MASK } from "../../secrets/credentials.ts";
import { hider } from "../../secrets/redact.ts";
import type { Workplace } from "../workplace.ts";
import type { Author, StoryAssignment } from "./assignment.ts";
import { type Leak, leakAdvice, leakIn } from "./leaks.ts";

const LARGEST_PATCH = 30_000;
const ENCRYPTING_FILTER = /crypt|sops|secret|vault|strongbox|(?:^|[-_])(?:age|gpg)/i;
const ALWAYS_PROTECTED = [".github/**", "**/CODEOWNERS"];

export interface CollectedChanges {
  tree: string;
  /** What differs from the attempt's start commit. */
  files: string[];
  patch?: string;
  /** Why the attempt fails whatever it says. What is at fault is not in `tree`. */
  violation?: Outcome & { as: "failed" };
}

export interface Opening {
  start: string;
  tree: string;
}

/** Takes the tree that an agent left, less what must never be pushed. */
export async function collectChanges(assignment: StoryAssignment, opening: Opening): Promise<CollectedChanges> {
  const { place, checkout } = assignment;
  const { change: story } = assignment.task;
  const { repository } = place;
  const left = await checkout.workspace.snapshot();
  const [files, touched] = await Promise.all([
    repository.changedPaths(opening.start, left),
    story.work ? repository.changedPaths(opening.tree, left) : undefined,
  ]);
  const written = touched ?? files;
  const unpushable = written.filter((path) => isUnpushable(place, path));
  const filters = await checkout.workspace.filtersOf(written);
  const { offences, leaks, planFiles } = await findLeftOut(
    assignment,
    { paths: written, before: opening.tree, filters },
    async (path) => {
      const file = join(checkout.seat.checkout, path);
      const bytes = await readUntrusted(file, LARGEST_FILE);
      const text = bytes?.toString() ?? (await readlink(file).catch(() => ""));
      return { text, size: sizeOf(file), isText: bytes !== undefined && isUtf8(bytes) };
    },
  );
  for (const path of await checkout.workspace.editedSubmodules())
    offences.set(path, "is a submodule, whose files a story cannot change");
  const unwanted = [...new Set([...unpushable, ...planFiles, ...offences.keys()])];
  if (unwanted.length + leaks.size === 0) return { tree: left, files };

  for (const [path, { masked }] of leaks) replaceFile(join(checkout.seat.checkout, path), masked);
  const safe = leaks.size > 0 ? await checkout.workspace.snapshot() : left;
  const tree = unwanted.length > 0 ? await checkout.workspace.restore(opening.tree, unwanted) : safe;
  const patchable = unpushable.filter((path) => !offences.has(path));
  const patch = patchable.length > 0 ? await repository.diff(opening.tree, safe, patchable) : undefined;
  if (patch && patch.length > LARGEST_PATCH)
    offences.set(patchable.join(", "), "cannot be pushed by Ralph, and the change is too large to offer as a patch");
  const reason = [
    ...[...offences].map(([path, offence]) => `${path} ${offence}, so it was left out.`),
    ...[...leaks].map(([path, { offence }]) => `${path} ${offence}, which was replaced by ${MASK}.`),
  ].join(" ");
  const credentials = [...leaks].flatMap(([path, { mayBeAllowed }]) => (mayBeAllowed ? path : []));
  const advice = credentials.length > 0 && { output: leakAdvice(leaks), credentials };
  return {
    tree,
    files: await repository.changedPaths(opening.start, tree),
    patch: reason ? undefined : patch,
    violation: reason ? { as: "failed", reason, ...advice } : undefined,
  };
}

export function isUnpushable({ unpushable }: Workplace, path: string): boolean {
  return unpushable.some((folder) => path.startsWith(folder));
}

/** A new file, since the old one may have a second name or belong to the seat's user. */
function replaceFile(file: string, text: string): void {
  const { mode } = lstatSync(file);
  rmSync(file);
  writeFileSync(file, text, { mode });
}

/** Only the harness records progress. A file that is more than a plan, or that the story names, may be edited. */
function isPlanFile(run: Run, story: Change, path: string): boolean {
  if (!run.source.files.includes(path) || choreKind(story) === "merge" || /^readme/i.test(basename(path))) return false;
  return (
    !path.endsWith(".md") ||
    ![story.title, story.description, ...(asStory(story)?.criteria ?? [])].some((text) => text.includes(basename(path)))
  );
}

/** The paths whose changes are not kept, or only masked. Each offence is the rest of a sentence about its path. */
export async function findLeftOut(
  author: Author,
  { paths, before, filters }: { paths: readonly string[]; before: string; filters: ReadonlyMap<string, string> },
  read: (path: string) => Promise<{ text: string; size: number; isText: boolean }>,
): Promise<{ offences: Map<string, string>; leaks: Map<string, Leak>; planFiles: string[] }> {
  const { place, run, task } = author;
  const offences = new Map<string, string>();
  const leaks = new Map<string, Leak>();
  const hide = hider(place.secrets());
  for (const path of paths) {
    const { text, size, isText } = await read(path);
    const filter = filters.get(path) ?? "";
    const leak = await leakIn(author, path, text, before);
    if (size > LARGEST_FILE) offences.set(path, "is larger than 100 MB");
    else if (basename(path) === "$RALPH_RESULT")
      offences.set(path, "is named after the variable, and is not the result file");
    else if (hide(path) !== path) offences.set(path, "is named after one of the job's secrets");
    else if (size > 0 && isUnsafeWithout(filter, place.repository) && !mechanicalOf(task.change))
      offences.set(path, `needs the git filter "${filter}", which Ralph does not run`);
    else if (leak && isText) leaks.set(path, leak);
    else if (leak) offences.set(path, leak.offence);
  }
  return { offences, leaks, planFiles: paths.filter((path) => isPlanFile(run, task.change, path)) };
}

/** A runner has no git config that says which filters are required, so those that encrypt are known by name too. */
function isUnsafeWithout(filter: string, { userRules }: Repository): boolean {
  return filter !== "lfs" && (userRules.requiredFilters.includes(filter) || ENCRYPTING_FILTER.test(filter));
}

/** Commits the story's whole change, and names the protected files in it. */
export async function commitChanges(
  assignment: StoryAssignment,
  opening: Opening,
  collected: CollectedChanges,
  message: string,
): Promise<Pick<AttemptEnd, "work" | "guarded" | "patch">> {
  const { repository } = assignment.place;
  const { start } = opening;
  assignment.checkout.workspace.shareLargeFiles(collected.files);
  const commit =
    collected.tree === opening.tree && assignment.task.kind !== "resolve"
      ? undefined
      : await repository.commit(collected.tree, [start], message);
  const work = commit === undefined ? undefined : { start, commit, files: collected.files.slice(0, FILES_REMEMBERED) };
  const paths = await protectedAmong(assignment, start, collected);
  if (paths.length === 0) return { work, patch: collected.patch };
  const contents = await repository.matching(collected.tree, []);
  const key = textHash(JSON.stringify(paths.map((path) => [path, contents.get(path)])));
  return { work, patch: collected.patch, guarded: { paths: paths.slice(0, FILES_REMEMBERED), key } };
}

export async function protectedAmong(
  { place: { repository, config }, task }: StoryAssignment,
  start: string,
  { tree, files }: Pick<CollectedChanges, "tree" | "files">,
): Promise<string[]> {
  const isProtected = picomatch(
    [...ALWAYS_PROTECTED, ...config.protect.flatMap((glob) => [glob, `${glob.replace(/\/$/, "")}/**`])],
    { dot: true, nocase: true },
  );
  // What a merge or a revert brings was accepted before.
  const mechanical = mechanicalOf(task.change);
  const written = mechanical
    ? await repository.changedPaths((await replay(repository, mechanical, start)).tree, tree)
    : files;
  return written.filter((path) => isProtected(path));
}

function sizeOf(file: string): number {
  try {
    return lstatSync(file).size;
  } catch {
    // It was deleted, or its folder became a file.
    return 0;
  }
}
