import { holdsOf } from "../run/holds.ts";
import type { Question, Run, RunStory } from "../run/run.ts";
import { namesOf, redResults } from "../run/verdicts.ts";

const MOST_PATHS = 3;

/** Plain lines on what changed from one moment of a run to the next, for a log or a terminal. */
export function narrate(before: Run, after: Run): string[] {
  const lines: string[] = [];
  const asked = after.questions.slice(before.questions.length);
  if (before.stories !== after.stories) {
    for (const [index, story] of after.stories.entries()) {
      if (before.stories[index] === story) continue;
      const earlier =
        before.stories[index]?.id === story.id
          ? before.stories[index]
          : before.stories.find(({ id }) => id === story.id);
      const line = earlier?.progress.state !== story.progress.state && storyLine(earlier, story, asked);
      if (line) lines.push(`${story.id} ${line}`);
    }
  }
  for (const { kind } of after.attempts.slice(before.attempts.length)) lines.push(`${kind} session started`);
  if (!before.train.verdict && after.train.verdict && redResults(after, after.train.verdict).length > 0) {
    lines.push(`already failing before any story: ${namesOf(redResults(after, after.train.verdict))}`);
  }
  for (const name of after.gates.flaky.slice(before.gates.flaky.length))
    lines.push(`gate ${name} is flaky: it failed, then passed`);
  for (const { id, text } of asked) lines.push(`DECISION ${id}: ${text}`);
  for (const { kind, reason } of holdsOf(after)) if (reason !== before.holds[kind]?.reason) lines.push(reason);
  return lines;
}

function storyLine(earlier: RunStory | undefined, story: RunStory, asked: readonly Question[]): string | undefined {
  const attempt = story.attempts.at(-1);
  const { progress } = story;
  switch (progress.state) {
    case "running":
      return `${attempt?.kind} started: ${story.title}`;
    case "queued":
      return `is waiting for the gates${story.work?.merged ? `, with ${fewPaths(story.work.merged.paths)} merged by syntax` : ""}`;
    case "done": {
      const { commit, gates } = progress.landing;
      return `done (${commit.slice(0, 7)}), ${gates.length > 0 ? `passed ${gates.join(", ")}` : "with no gate to verify it"}`;
    }
    case "removed":
      return "is no longer on the branch";
    case "reverted":
      return "is reverted";
    case "reported":
      return "has its report";
    case "satisfied":
      return `needed no change (${story.inspection.holds?.length ? "its evidence passes" : "not verified"})`;
    case "blocked":
      return `BLOCKED: ${progress.reason}`;
    case "pending":
      if (earlier?.progress.state === "queued" && story.tries.conflict)
        return `failed its checks as merged by syntax, so it conflicts in ${fewPaths(story.tries.conflict.paths)}`;
      if (earlier?.progress.state === "finished" && story.tries.conflict)
        return `conflicts in ${fewPaths(story.tries.conflict.paths)}`;
      if (asked.some((question) => question.story === story.id)) return undefined;
      return earlier && attempt?.detail ? `will be tried again: ${attempt.detail}` : undefined;
    default:
      return undefined;
  }
}

function fewPaths(paths: readonly string[]): string {
  return (
    paths.slice(0, MOST_PATHS).join(", ") + (paths.length > MOST_PATHS ? ` and ${paths.length - MOST_PATHS} more` : "")
  );
}
