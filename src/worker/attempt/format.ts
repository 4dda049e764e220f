import { dirname, extname } from "node:path";
import { quote } from "shell-quote";
import { type Formatter, LOCAL_TOOLS } from "../../config/detect/conventions.ts";
import type { StoryAssignment } from "./assignment.ts";
import type { Opening } from "./changes.ts";

/** Linux takes 128 KB in one argument, which here is the whole script. */
const LONGEST_LIST = 100_000;
const LIKES_TRIED = 5;

/** Formats the files that the story changed. Whatever else a formatter does is undone. */
export async function formatStory(
  assignment: StoryAssignment,
  detected: readonly Formatter[],
  opening: Opening,
): Promise<void> {
  const { place, checkout, task } = assignment;
  const { config, repository } = place;
  const { workspace } = checkout;
  const formatters = config.format === undefined ? detected : configured(config.format);
  if (formatters.length === 0) return;
  const written = await workspace.snapshot();
  const files = await repository.changedPaths(opening.start, written, "--diff-filter=d");
  const runs = await runFormatters(assignment, formatters, files);
  if (runs.length === 0) return;
  for (const { output } of runs.filter(({ ok }) => !ok))
    place.journal.note(
      `The formatter failed on ${task.change.id}, so the gates see the files as they are. ${output.slice(-500)}`,
    );
  const formatted = await workspace.snapshot();
  if (formatted === written) return;

  // A file that is back as the story or this attempt found it has lost its change.
  const trees = [written, opening.start, opening.tree];
  const differing = await Promise.all(
    trees.map(async (tree) => new Set(await repository.changedPaths(tree, formatted, "--diff-filter=d"))),
  );
  let kept = files.filter((path) => differing.every((paths) => paths.has(path)));
  if (config.format === undefined && kept.length > 0)
    kept = await formattedByProject(assignment, formatters, kept, opening.start);
  await putBack(assignment, written);
  if (kept.length > 0) await workspace.restore(formatted, kept);
}

/** Tries the formatters on `start`. A file is theirs if they leave it alone there, and a new one if most of its like. */
async function formattedByProject(
  assignment: StoryAssignment,
  formatters: readonly Formatter[],
  paths: readonly string[],
  start: string,
): Promise<string[]> {
  const { place, checkout } = assignment;
  const old = (await place.repository.listFiles(start, ".")) ?? [];
  const samples = new Map(paths.map((path) => [path, old.includes(path) ? [path] : likesOf(path, old)]));
  await putBack(assignment, start);
  const runs = await runFormatters(assignment, formatters, [...new Set([...samples.values()].flat())]);
  const unformatted = new Set([
    ...(await place.repository.changedPaths(start, await checkout.workspace.snapshot())),
    ...runs.flatMap(({ ok, files }) => (ok ? [] : files)),
  ]);
  return [...samples].flatMap(([path, tried]) =>
    tried.filter((each) => !unformatted.has(each)).length > tried.length / 2 ? path : [],
  );
}

/** Files of the same kind: those beside it, or else those under the nearest folder that has any. */
function likesOf(path: string, old: readonly string[]): string[] {
  const kind = old.filter((each) => extname(each) === extname(path));
  let likes = kind.filter((each) => dirname(each) === dirname(path));
  for (let folder = path; likes.length === 0 && folder !== "."; ) {
    folder = dirname(folder);
    likes = kind.filter((each) => folder === "." || each.startsWith(`${folder}/`));
  }
  return likes.slice(0, LIKES_TRIED);
}

async function putBack({ place, checkout: { workspace } }: StoryAssignment, tree: string): Promise<void> {
  const paths = await place.repository.changedPaths(tree, await workspace.snapshot());
  if (paths.length > 0) await workspace.restore(tree, paths);
}

async function runFormatters(
  { place, checkout, signal }: StoryAssignment,
  formatters: readonly Formatter[],
  paths: readonly string[],
): Promise<{ files: string[]; ok: boolean; output: string }[]> {
  const runs = [];
  for (const { dir, files: names, script } of formatters) {
    const prefix = dir === "." ? "" : `${dir}/`;
    const files = paths.filter((path) => path.startsWith(prefix) && names.test(path));
    const list = quote(files.map((path) => `./${path.slice(prefix.length)}`));
    if (!list || list.length >= LONGEST_LIST) continue;
    const { ok, output } = await checkout.shell(
      "format",
      `set -- ${list}; ${script}`,
      place.config.limits.gate,
      signal,
    );
    runs.push({ files, ok, output });
  }
  return runs;
}

function configured(command: string): Formatter[] {
  return command.trim() ? [{ dir: ".", files: /./, script: `${LOCAL_TOOLS}; ${command}` }] : [];
}
