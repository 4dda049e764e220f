import { lstatSync } from "node:fs";
import { readlink } from "node:fs/promises";
import { basename, join } from "node:path";
import picomatch from "picomatch";
import { replay } from "../../git/replay.ts";
import type { AttemptEnd } from "../../run/events.ts";
import { textHash } from "../../run/hash.ts";
import type { Change, Run } from "../../run/run.ts";
import { asStory, choreKind, FILES_REMEMBERED, mechanicalOf } from "../../run/stories.ts";
import { readUntrusted } from "../../sandbox/untrusted.ts";
import { credentialsIn, spellingsOf } from "../secrets.ts";
import type { StoryAssignment } from "./assignment.ts";

/** GitHub refuses a push that holds a larger file. */
const LARGEST_FILE = 100 * 2 ** 20;
const LARGEST_PATCH = 30_000;
const ALWAYS_PROTECTED = [".github/**", "**/CODEOWNERS"];

export interface CollectedChanges {
  tree: string;
  /** What differs from the attempt's start commit. */
  files: string[];
  patch?: string;
  /** Why the attempt fails whatever it says. The files at fault are not in `tree`. */
  violation?: string;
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
  const unpushable = written.filter((path) => place.unpushable.some((folder) => path.startsWith(folder)));
  const { offences, planFiles } = await findLeftOut(assignment, written, opening.tree, async (path) => {
    const file = join(checkout.seat.checkout, path);
    const text = (await readUntrusted(file, LARGEST_FILE))?.toString() ?? (await readlink(file).catch(() => ""));
    return { text, size: sizeOf(file) };
  });
  for (const path of await checkout.workspace.editedSubmodules())
    offences.set(path, "is a submodule, whose files a story cannot change");
  const unwanted = [...new Set([...unpushable, ...planFiles, ...offences.keys()])];
  if (unwanted.length === 0) return { tree: left, files };

  const tree = await checkout.workspace.restore(opening.tree, unwanted);
  const patchable = unpushable.filter((path) => !offences.has(path));
  const patch = patchable.length > 0 ? await repository.diff(opening.tree, left, patchable) : undefined;
  if (patch && patch.length > LARGEST_PATCH)
    offences.set(patchable.join(", "), "cannot be pushed by Ralph, and the change is too large to offer as a patch");
  const violation =
    [...offences].map(([path, offence]) => `${path} ${offence}, so it was left out.`).join(" ") || undefined;
  return {
    tree,
    files: await repository.changedPaths(opening.start, tree),
    patch: violation ? undefined : patch,
    violation,
  };
}

/** Only the harness records progress. A file that is more than a plan, or that the story names, may be edited. */
function isPlanFile(run: Run, story: Change, path: string): boolean {
  if (!run.source.files.includes(path) || choreKind(story) === "merge" || /^readme/i.test(basename(path))) return false;
  return (
    !path.endsWith(".md") ||
    ![story.title, story.description, ...(asStory(story)?.criteria ?? [])].some((text) => text.includes(basename(path)))
  );
}

/** The paths whose changes are not kept. Each offence comes with the rest of a sentence about its path. */
export async function findLeftOut(
  { place, run, task }: StoryAssignment,
  paths: readonly string[],
  before: string,
  read: (path: string) => Promise<{ text: string; size: number }>,
): Promise<{ offences: Map<string, string>; planFiles: string[] }> {
  const offences = new Map<string, string>();
  const secrets = spellingsOf(place.secrets());
  for (const path of paths) {
    const { text, size } = await read(path);
    if (size > LARGEST_FILE) offences.set(path, "is larger than 100 MB");
    if (basename(path) === "$RALPH_RESULT")
      offences.set(path, "is named after the variable, and is not the result file");
    const own = secrets
      .filter((secret) => text.includes(secret) || path.includes(secret))
      .map((value) => ({ value, kind: "" }));
    const found = [...own, ...(await credentialsIn(path, text))];
    if (found.length === 0) continue;
    // What the repository held already is not this story's doing.
    const old = (await place.repository.readFile(before, path)) ?? "";
    const leak = found.find(({ value }) => !old.includes(value));
    if (leak)
      offences.set(
        path,
        leak.kind ? `holds what looks like a credential (${leak.kind})` : "holds one of the job's secrets",
      );
  }
  return { offences, planFiles: paths.filter((path) => isPlanFile(run, task.change, path)) };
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
