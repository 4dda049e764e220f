import type { Story } from "../plan/plan.ts";
import type { Attempt, Run, RunStory } from "../run/run.ts";
import { attemptCount, listedStories, type StoryStatus, storyStatuses } from "../run/status.ts";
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
  return run.stories.filter(({ state, settledBy }) => state === "done" && settledBy === "the plan");
}

function isMet({ state }: RunStory): boolean {
  return state === "done" || state === "satisfied" || state === "reported";
}

/** Progress counts only the stories that this run means to do. */
export function progressOf(run: Run): { done: number; total: number; text: string } {
  const meant = listedStories(run).filter(
    ({ state }) => !["skipped", "deferred", "manual", "reverted"].includes(state),
  );
  const done = meant.filter(isMet).length;
  return { done, total: meant.length, text: `${done.toLocaleString("en-US")} of ${storyCount(meant.length)}` };
}

export function storyTable(run: Run, links: Links, room = TABLE_BYTES): string {
  const statuses = storyStatuses(run);
  const rows = listedStories(run).map((story) => ({ story, status: statuses.get(story.id) ?? "waiting" }));
  if (rows.length > SHORT_PLAN) rows.sort((a, b) => URGENCY.indexOf(a.status) - URGENCY.indexOf(b.status));
  const settled = new Set(run.stories.filter(isMet).map(({ id }) => id));
  return table(
    ["Story", "Status", "Details"],
    rows,
    ({ story, status }) => [
      storyName(story),
      LABELS[status].replaceAll(" ", "&nbsp;"),
      facts(
        details(story, status, settled, links),
        attemptCount(story.attempts) > 1 && `${attemptCount(story.attempts)} attempts`,
      ),
    ],
    room,
  );
}

function details(story: RunStory, status: StoryStatus, settled: Set<string>, links: Links): string {
  switch (status) {
    case "done":
      if (!story.landed) return story.settledBy ? `marked by ${inline(story.settledBy, 60)}, not verified` : "";
      return facts(commitLink(story.landed.commit, links), story.landed.gates.length === 0 && "not verified");
    case "satisfied":
      return "the agent's word, not verified";
    case "running":
      return ACTIVITY[story.attempts.at(-1)?.kind ?? "implement"];
    case "blocked":
      return inline(story.blocker ?? story.failure?.summary ?? "", 120);
    case "waiting":
    case "held": {
      const awaited = story.behind ? [story.behind] : story.needs.filter((id) => !settled.has(id));
      return awaited.length > 0 ? `after ${storyIds(awaited)}` : "";
    }
    case "skipped":
      return story.settledBy ? `by ${inline(story.settledBy, 60)}` : inline(story.aside?.reason ?? "", 120);
    default:
      return "";
  }
}
