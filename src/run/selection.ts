import { nearest } from "../config/nearest.ts";
import { inOrder } from "../plan/order.ts";
import type { Story } from "../plan/plan.ts";
import type { Run, RunStory, Selection } from "./run.ts";
import { isSettled } from "./stories.ts";
import { select } from "./story.ts";

type Candidate = Story & Partial<Pick<RunStory, "progress">>;

function isNamed(story: Story, only: readonly string[]): boolean {
  return only.some((id) => id.toLowerCase() === story.id.toLowerCase());
}

export function selectionError(stories: readonly Candidate[], { only }: Selection): string | undefined {
  if (!only) return undefined;
  const ids = stories.map(({ id }) => id);
  const unknown = only.find((id) => !stories.some((story) => isNamed(story, [id])));
  if (unknown !== undefined)
    return `The plan has no story ${unknown}. The nearest is ${nearest(unknown, ids) ?? ids[0]}.`;
  const isOpen = (story: Candidate) =>
    story.progress ? ["pending", "deferred", "blocked"].includes(story.progress.state) : !story.done;
  const leftOut = new Set(stories.filter((story) => isOpen(story) && !isNamed(story, only)).map(({ id }) => id));
  for (const story of stories.filter((each) => isNamed(each, only) && isOpen(each))) {
    const missing = story.dependsOn.filter((id) => leftOut.has(id));
    if (missing.length > 0)
      return `${story.id} depends on ${missing.join(", ")}, not done yet. Select those stories too.`;
  }
  return undefined;
}

/** Defers the plan's stories that the selection leaves out, and brings back the others. */
export function applySelection(run: Run): void {
  const { only, maxStories } = run.options.selection;
  const planned = run.stories.filter((story) => story.origin === "plan");
  for (const story of planned) select(story, true);
  const named = planned.filter((story) => !isSettled(story) && (!only || isNamed(story, only)));
  const chosen = new Set(maxStories === undefined ? named : inDependencyOrder(named).slice(0, maxStories));
  for (const story of planned) select(story, chosen.has(story));
}

function inDependencyOrder(stories: readonly RunStory[]): RunStory[] {
  const byId = new Map(stories.map((story) => [story.id, story]));
  const ordered = new Set<RunStory>();
  function visit(id: string): void {
    const story = byId.get(id);
    if (!story || ordered.has(story)) return;
    story.needs.forEach(visit);
    ordered.add(story);
  }
  for (const story of inOrder(stories)) visit(story.id);
  return [...ordered];
}
