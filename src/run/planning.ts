import { withoutRepeats } from "../plan/attachments.ts";
import type { Plan } from "../plan/plan.ts";
import type { EventOf, Outcome } from "./events.ts";
import { textHash } from "./hash.ts";
import { fault } from "./holds.ts";
import { ask } from "./notices.ts";
import { adopt, offerPlan } from "./revisions.ts";
import type { Attempt, Planning, Run, RunStory } from "./run.ts";
import { oneStory } from "./start.ts";
import { newStory, start } from "./story.ts";

type Ended = EventOf<"attemptEnded">;

const MOST_ROUNDS_OF_QUESTIONS = 5;

/** Identifies what a planning session is told to do. A session that began before it changed is out of date. */
export function briefOfPlanning({ planning }: Run): string | undefined {
  return planning && textHash(JSON.stringify([planning.goal, planning.requests, planning.previous]));
}

function planOfGoal({ plan }: Run, { goal, requests }: Planning): Plan {
  return { ...plan, stories: oneStory(plan.title, [goal, ...requests].join("\n\n")).stories };
}

/** The story that the goal becomes if its first session builds it. */
export function goalAsStory(run: Run, planning: Planning): RunStory {
  const [story] = planOfGoal(run, planning).stories as [Plan["stories"][number]];
  return { ...newStory(story, "plan"), work: planning.work && { ...planning.work, isUnfinished: true } };
}

/** Ends a `plan` session. If that built the goal, the attempt passes to the story that is returned. */
export function planEnded(run: Run, attempt: Attempt, event: Ended): RunStory | undefined {
  const { planning } = run;
  if (!planning) return undefined;
  const { outcome, work, built, at } = event;
  const isCurrent = event.brief === undefined || event.brief === briefOfPlanning(run);
  if (built && isCurrent) return takeUp(run, planning, attempt, event);
  if (work) planning.work = { start: work.start, commit: work.commit };
  if (!isCurrent || attempt.outcome === "interrupted") return undefined;
  if (outcome.as === "planned") propose(run, planning, outcome, at);
  else if (outcome.as === "asked" && mayAsk(run)) {
    for (const question of outcome.questions)
      ask(run, { kind: "goal", parks: [], ...question, context: event.summary }, at);
  } else {
    planning.error = causeOf(outcome);
    if (++planning.failures >= run.settings.limits.attempts || outcome.as === "blocked")
      fault(run, `No plan could be written. ${planning.error}`, at);
  }
  return undefined;
}

/** Counts the session that has just asked. */
function mayAsk({ options, attempts }: Run): boolean {
  return !options.yolo && attempts.filter(({ outcome }) => outcome === "asked").length <= MOST_ROUNDS_OF_QUESTIONS;
}

/** Why a session that belongs to no story gave no answer. */
export function causeOf(outcome: Outcome): string {
  if (outcome.as === "blocked") return outcome.blocker;
  if (outcome.as === "failed" && outcome.output) return `${outcome.reason}\n${outcome.output}`;
  return "reason" in outcome ? outcome.reason : "No questions can be asked; decide for yourself.";
}

function propose(run: Run, planning: Planning, { plan, file }: Outcome & { as: "planned" }, at: number): void {
  if (file) {
    Object.assign(run.source, file);
    // The file is read again when it changes, so what the goal adds to it must be kept elsewhere.
    run.guidance.steering.push({ text: `The plan was asked for in these words:\n${planning.goal}`, by: run.startedBy });
  }
  const attachments = [...run.plan.attachments, ...plan.attachments];
  const inherited = {
    attachments: withoutRepeats(attachments).map((each) => ({ ...each })),
    warnings: [...(run.revision === 0 ? run.plan.warnings : []), ...plan.warnings],
  };
  run.goal?.requests.push(...planning.requests);
  delete run.planning;
  offerPlan(run, { plan: { ...plan, ...inherited }, prd: run.source.prd, why: "written" }, at);
}

function takeUp(run: Run, planning: Planning, attempt: Attempt, { built, at }: Ended): RunStory | undefined {
  const { work, requests } = planning;
  run.goal?.requests.push(...requests);
  const plan = planOfGoal(run, planning);
  const title = built?.title || plan.title;
  const criteria = built?.criteria.length ? built.criteria : [title];
  const stories = plan.stories.map((story) => ({ ...story, title, criteria }));
  adopt(run, { plan: { ...plan, stories }, hash: "", prd: run.source.prd, why: "written" }, at);
  const [story] = run.stories;
  if (!story) return undefined;
  run.attempts = run.attempts.filter(({ id }) => id !== attempt.id);
  attempt.kind = "implement";
  const stated = { bug: built?.bug ?? false };
  start(story, attempt.worker);
  return Object.assign(story, { attempts: [attempt], work, stated });
}
