import type { Plan, Story } from "../plan/plan.ts";
import { textHash } from "./hash.ts";
import { pick } from "./pick.ts";
import type { Run, RunStory } from "./run.ts";

/** Typed as a record, so that a field added to `Story` cannot be forgotten here. */
const STORY_FIELDS: Record<keyof Story, true> = {
  id: true,
  title: true,
  description: true,
  criteria: true,
  dependsOn: true,
  done: true,
  declared: true,
  group: true,
  priority: true,
  phase: true,
  slices: true,
  checks: true,
  proofs: true,
  aside: true,
  members: true,
  issue: true,
  touches: true,
};
const STORY_KEYS = Object.keys(STORY_FIELDS) as (keyof Story)[];

/** A story as its plan gave it, without what the run has added. */
export function storyOf(story: RunStory): Story {
  return pick(story, STORY_KEYS);
}

/** The plan that waits for approval, or else the one in force. */
export function latestPlan(run: Run): Plan {
  return run.proposal?.plan ?? planOf(run);
}

/** Identifies the latest plan, so that an edit of an older one can be refused. */
export function basisOf(run: Run): string {
  // A link session may name files while a person edits, and people never see those.
  return textHash(JSON.stringify(latestPlan(run), (key, value) => (key === "touches" ? undefined : value)));
}

/** The plan in force. */
export function planOf(run: Run): Plan {
  return {
    ...run.plan,
    stories: run.stories.filter((story) => story.origin === "plan" && !story.isDropped).map(storyOf),
  };
}
