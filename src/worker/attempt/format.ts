import { quote } from "shell-quote";
import { type Formatter, LOCAL_TOOLS } from "../../config/detect/conventions.ts";
import type { StoryAssignment } from "./assignment.ts";

/** Linux takes 128 KB in one argument, which here is the whole script. */
const LONGEST_LIST = 100_000;

/** Formats the files that the story changed since `start`. What a formatter does to other files is undone. */
export async function formatStory(
  assignment: StoryAssignment,
  detected: readonly Formatter[],
  start: string,
): Promise<void> {
  const { place, checkout, signal } = assignment;
  const { config, repository } = place;
  const formatters = config.format === undefined ? detected : configured(config.format);
  if (formatters.length === 0) return;
  const before = await checkout.workspace.snapshot();
  const files = await repository.changedPaths(start, before, "--diff-filter=d");
  const scripts = formatters.flatMap(({ dir, files: names, script }) => {
    const prefix = dir === "." ? "" : `${dir}/`;
    const own = files.filter((path) => path.startsWith(prefix) && names.test(path));
    const list = quote(own.map((path) => `./${path.slice(prefix.length)}`));
    return list && list.length < LONGEST_LIST ? `set -- ${list}; ${script}` : [];
  });
  if (scripts.length === 0) return;
  for (const script of scripts) {
    const { ok, output } = await checkout.shell("format", script, config.limits.gate, signal);
    if (!ok)
      place.journal.note(
        `The formatter failed on ${assignment.task.change.id}, so the gates see the files as they are. ${output.slice(-500)}`,
      );
  }
  const own = new Set(files);
  const others = (await repository.changedPaths(before, await checkout.workspace.snapshot())).filter(
    (path) => !own.has(path),
  );
  if (others.length > 0) await checkout.workspace.restore(before, others);
}

function configured(command: string): Formatter[] {
  return command.trim() ? [{ dir: ".", files: /./, script: `${LOCAL_TOOLS}; ${command}` }] : [];
}
