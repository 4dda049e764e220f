import type { Plan, Story } from "./plan.ts";

interface PlanDiff {
  added: string[];
  removed: string[];
  changed: string[];
  /** Ticked, unticked, set aside or brought back. */
  marked: string[];
  overview: boolean;
}

/** Compares by id. A tick is progress, not a change to the work. */
export function diffPlans(before: Plan, after: Plan): PlanDiff {
  const old = new Map(before.stories.map((story) => [story.id, workOf(story)]));
  const kept = new Set(after.stories.map((story) => story.id));
  const marks = new Map(before.stories.map((story) => [story.id, markOf(story)]));
  return {
    marked: after.stories
      .filter((story) => (marks.get(story.id) ?? markOf(story)) !== markOf(story))
      .map(({ id }) => id),
    added: [...kept].filter((id) => !old.has(id)),
    removed: [...old.keys()].filter((id) => !kept.has(id)),
    changed: after.stories
      .filter((story) => old.has(story.id) && old.get(story.id) !== workOf(story))
      .map((story) => story.id),
    overview: withoutProgress(before.overview) !== withoutProgress(after.overview),
  };
}

/**
 * `after`, in which each story that `before` had under the same title has its old id again, so that inserting an
 * item into a list does not make every later one look changed. A newcomer whose id is taken gets a fresh one.
 */
export function keepIds(before: Plan, after: Plan): Plan {
  const same = matchStories(before.stories, after.stories);
  const matched = new Set(same.values());
  const taken = new Set([...before.stories, ...after.stories].map((story) => story.id));
  let next = 1;
  const ids = new Map(
    after.stories.map((story) => {
      const id = same.get(story) ?? story.id;
      if (same.has(story) || !matched.has(id)) return [story.id, id];
      const fresh = () => (/^\d+$/.test(id) ? String(next) : `${id}-new${next > 1 ? next : ""}`);
      while (taken.has(fresh())) next++;
      taken.add(fresh());
      return [story.id, fresh()];
    }),
  );
  const rename = (id: string) => ids.get(id) ?? id;
  return {
    ...after,
    stories: after.stories.map((story) => ({ ...story, id: rename(story.id), dependsOn: story.dependsOn.map(rename) })),
    openQuestions: after.openQuestions.map((question) => ({ ...question, stories: question.stories.map(rename) })),
  };
}

/** The id in `before` of each story in `after` that has the same title. Among namesakes the closest pair up first. */
export function matchStories(before: readonly Story[], after: readonly Story[]): Map<Story, string> {
  const matches = new Map<Story, string>();
  const free = new Set(before);
  const keys: ((story: Story) => unknown)[] = [
    (story) => [story.title, story.phase, story.description, story.criteria],
    (story) => [story.title, story.phase],
    (story) => story.title,
  ];
  for (const key of keys) {
    const waiting = new Map<string, Story[]>();
    for (const story of free) {
      const name = JSON.stringify(key(story));
      if (!waiting.get(name)?.push(story)) waiting.set(name, [story]);
    }
    for (const story of after) {
      const old = matches.has(story) ? undefined : waiting.get(JSON.stringify(key(story)))?.shift();
      if (old && free.delete(old)) matches.set(story, old.id);
    }
  }
  return matches;
}

/** What the plan says of a story's progress. */
export function markOf({ done, aside }: Story): "open" | "done" | NonNullable<Story["aside"]>["as"] {
  return done ? "done" : (aside?.as ?? "open");
}

function workOf(story: Story): string {
  const { title, description, criteria, dependsOn, checks, slices } = story;
  const steps = slices?.map((slice) => slice.text);
  return JSON.stringify([title, withoutProgress(description), criteria, dependsOn.toSorted(), checks, steps]);
}

function withoutProgress(text: string): string {
  return text
    .replace(/\[[xX -]\]/g, "[ ]")
    .replace(/^[-* ]*status\**:.*$/gim, "")
    .replace(/\s+/g, " ")
    .trim();
}
