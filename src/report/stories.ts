import type { Story } from "../plan/plan.ts";
import { behindOf } from "../run/board.ts";
import type { Attempt, Change, Run, RunStory } from "../run/run.ts";
import { attemptCount, listedChanges, type StoryStatus, storyStatuses } from "../run/status.ts";
import { asStory, blockerOf, changesOf, isIn, landingOf, settlerOf, THE_PLAN } from "../run/stories.ts";
import { storyCount } from "./figures.ts";
import { commitLink, type Links } from "./links.ts";
import { facts, table } from "./page.ts";
import { code, inline } from "./text.ts";

/** In the order in which stories keep their place in a table that cannot hold them all. */
const LABELS: Record<StoryStatus, string> = {
  blocked: "🛑 Blocked",
  asking: "❓ Needs an answer",
  running: "🔨 Running",
  queued: "🧪 At the gates",
  finished: "🧪 At the gates",
  held: "⏸️ Held",
  manual: "👤 For a person",
  runnable: "⏳ Next",
  waiting: "⏳ Waiting",
  satisfied: "➖ No change needed",
  reported: "📄 Reported",
  removed: "❗ Removed from the branch",
  unmerged: "❗ Not in the merge",
  reverting: "↩️ Being reverted",
  reverted: "↩️ Reverted",
  skipped: "⏭️ Skipped",
  deferred: "⏭️ Not selected",
  done: "✅ Done",
};
const URGENCY = Object.keys(LABELS);
const TABLE_BYTES = 30_000;
/** Up to this many stories, the table keeps the plan's order. */
const SHORT_PLAN = 50;

export const ACTIVITY: Record<Attempt["kind"], string> = {
  implement: "implementing",
  repair: "repairing",
  resolve: "resolving a conflict",
  link: "finding which stories can run together",
  plan: "planning the goal, or building it if it is small",
  review: "reviewing the whole change",
};

export function storyName(story: Pick<Story, "id" | "title">): string {
  return `**${inline(story.id, 40)}** ${inline(story.title, 120)}`;
}

/** For use inside a sentence. */
export function storyPhrase(story: Pick<Story, "id" | "title">): string {
  return `**${inline(story.id, 40)}** (${inline(story.title, 120)})`;
}

/** `/ralph <command> <story>`, ready to copy. */
export function commandFor(command: string, story: Pick<Story, "id">): string {
  return code(`/ralph ${command} ${story.id.slice(0, 200)}`);
}

export function storyIds(ids: readonly string[]): string {
  const shown = ids.slice(0, 5).map((id) => inline(id, 40));
  return shown.join(", ") + (ids.length > shown.length ? ` and ${ids.length - shown.length} more` : "");
}

/** The stories that no agent will touch, since the plan marks them as done. */
export function markedDone(run: Run): RunStory[] {
  return run.stories.filter((story) => isIn(story, "marked") && settlerOf(story) === THE_PLAN);
}

function isMet(change: Change): boolean {
  return isIn(change, "done", "marked", "satisfied", "reported");
}

/** Progress counts only the stories that this run means to do. */
export function progressOf(run: Run): { done: number; total: number; text: string } {
  const meant = listedChanges(run).filter((change) => !isIn(change, "skipped", "deferred", "manual", "reverted"));
  const done = meant.filter(isMet).length;
  return { done, total: meant.length, text: `${done.toLocaleString("en-US")} of ${storyCount(meant.length)}` };
}

export function storyTable(run: Run, links: Links, room = TABLE_BYTES): string {
  const statuses = storyStatuses(run);
  const rows = listedChanges(run).map((story) => ({ story, status: statuses.get(story.id) ?? "waiting" }));
  if (rows.length > SHORT_PLAN) rows.sort((a, b) => URGENCY.indexOf(a.status) - URGENCY.indexOf(b.status));
  const settled = new Set(
    changesOf(run)
      .filter(isMet)
      .map(({ id }) => id),
  );
  return table(
    ["Story", "Status", "Details"],
    rows,
    ({ story, status }) => [
      storyName(story),
      (isIn(story, "marked") ? "☑️ Marked as done" : LABELS[status]).replaceAll(" ", "&nbsp;"),
      facts(
        details(story, status, settled, links),
        attemptCount(story.attempts) > 1 && `${attemptCount(story.attempts)} attempts`,
      ),
    ],
    room,
  );
}

function details(change: Change, status: StoryStatus, settled: Set<string>, links: Links): string {
  const [landing, settler] = [landingOf(change), inline(settlerOf(change) ?? "", 60)];
  switch (status) {
    case "done":
      if (!landing) return `marked by ${settler}, not verified`;
      return facts(commitLink(landing.commit, links), landing.gates.length === 0 && "not verified");
    case "satisfied":
      return "the agent's word, not verified";
    case "running":
      return ACTIVITY[change.attempts.at(-1)?.kind ?? "implement"];
    case "blocked":
      return inline(blockerOf(change) ?? "", 120);
    case "reverting":
      return "still on the branch";
    case "waiting":
    case "held": {
      const behind = behindOf(change);
      const awaited = behind ? [behind] : change.needs.filter((id) => !settled.has(id));
      return awaited.length > 0 ? `after ${storyIds(awaited)}` : "";
    }
    case "skipped":
      return facts(
        settler && `by ${settler}`,
        Boolean(asStory(change)?.commits.length) && "its earlier commit is still on the branch",
      );
    default:
      return "";
  }
}
