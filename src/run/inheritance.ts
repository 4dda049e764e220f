import { textHash } from "./hash.ts";
import type { Change, Inheritance, Run, RunStory } from "./run.ts";
import { changesOf, isChore, isIn, isSettled, settlerOf, THE_PLAN } from "./stories.ts";
import { addStory, markDone, skip } from "./story.ts";

// What people said to a run that was cut short passes to the run that takes its place.

function textOf({ title, description, criteria }: RunStory): string {
  return textHash(JSON.stringify([title, description, criteria]));
}

/** Nothing but the run knows of it, so reading the plan again would not bring it back. */
function isRequest(change: Change): boolean {
  return isChore(change) ? change.kind === "revert" : ["request", "review", "task"].includes(change.origin);
}

/** Changes `run`, which has just been made and has no plan in force yet. */
export function inherit(run: Run, last: Run): void {
  run.guidance.steering = [...last.guidance.steering];
  run.questions = last.questions
    .filter(({ kind, answer }) => answer && ["agent", "plan", "goal"].includes(kind))
    .map((question, index) => ({ ...question, id: `Q${index + 1}`, parks: [] }));
  const isOnBase = last.closed === "merged" && last.base.branch === run.base.branch;
  const settled = last.stories.flatMap((story): Inheritance["settled"] => {
    const by = isOnBase && isIn(story, "done") ? `the merge of run ${last.id}` : settlerOf(story);
    if (by === undefined || by === THE_PLAN) return [];
    return [{ text: textOf(story), isDone: isIn(story, "done", "marked"), by }];
  });
  const requests = changesOf(last)
    .filter((change) => isRequest(change) && (!isSettled(change) || isIn(change, "unmerged")))
    .map(({ title, description, ...rest }) => ({
      title,
      description,
      criteria: "criteria" in rest ? rest.criteria : [],
    }));
  run.inheritance = last.inheritance ?? { settled, requests };
}

/** Once the plan is in force. A story whose text has been edited since is built afresh. */
export function takeInheritance(run: Run, { settled, requests }: Inheritance): void {
  for (const story of run.stories.filter((each) => isIn(each, "pending", "deferred", "blocked"))) {
    const text = textOf(story);
    const known = settled.find((each) => each.text === text);
    if (known) (known.isDone ? markDone : skip)(story, known.by);
  }
  for (const request of requests) addStory(run, "request", { ...request });
  delete run.inheritance;
}
