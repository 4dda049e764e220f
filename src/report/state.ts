import { type Hold, holdsOf, isHeld } from "../run/holds.ts";
import type { Run } from "../run/run.ts";
import { hasBuilt, listedChanges, openQuestions, statusOf, whyOver } from "../run/status.ts";
import { counted, moment, storyCount } from "./figures.ts";
import { storyIds } from "./stories.ts";
import { code, inline, prose } from "./text.ts";

const TITLES = {
  planning: "📝 Ralph is working on the goal",
  running: "🔨 Ralph is working",
  waiting: "❓ Ralph is waiting for you",
  paused: "⏸️ Ralph is paused",
  stopped: "⏹️ Ralph is stopped",
  blocked: "🛑 Ralph is blocked",
  failed: "❌ Ralph cannot go on",
  partial: "☑️ Ralph finished part of the plan",
  done: "✅ Ralph is done",
};

export function stateTitle(run: Run): string {
  return TITLES[statusOf(run)];
}

/** What lifts a hold. */
export function holdAdvice(hold: Hold): string {
  switch (hold.kind) {
    case "budget":
      return "Comment `/ralph budget <usd>` with a higher amount to go on.";
    case "limited":
      return `Ralph goes on by itself${hold.until ? ` at ${moment(hold.until)}` : ""}; no attempt was used up.`;
    case "fault":
      return "When that is fixed, comment `/ralph resume`. No work is lost.";
    default:
      return "Comment `/ralph resume` to go on. No work is lost.";
  }
}

/** `resume` takes a mended config, but no other change to the base. */
export function restartAdvice(run: Run): string {
  if (hasBuilt(run)) return "";
  const how = run.issue ? "remove the `ralph` label and add it again" : "run the workflow again";
  return `\`/ralph resume\` takes a mended config, but a run keeps the code that it began with. So if you fix this by any other commit to ${code(run.base.branch)}, ${how} instead.`;
}

/** Why the run stands where it does, and what a person can do about it: a paragraph for each reason. */
export function stateReasons(run: Run): string[] {
  if (run.closed)
    return [run.closed === "ended" ? whyOver(run) : `The pull request was ${run.closed}, so this run is over.`];
  const questions = openQuestions(run).map(({ id }) => id);
  const idsIn = (state: string) =>
    listedChanges(run).flatMap((story) => (story.progress.state === state ? story.id : []));
  const [blocked, deferred] = [idsIn("blocked"), idsIn("deferred")];
  const reasons = [
    ...holdsOf(run).map((hold) => `${prose(hold.reason, 1500)}\n\n${holdAdvice(hold)}`),
    run.proposal && "The plan waits for `/ralph approve`, `/ralph revise <what to change>` or `/ralph reject`.",
    questions.length > 0 &&
      `**${counted(questions.length, "question")} to answer** (${storyIds(questions)}): see DECISION below.`,
    blocked.length > 0 &&
      `**${storyCount(blocked.length)} blocked** (${storyIds(blocked)}): deal with the cause and comment \`/ralph retry\`, or leave one out with \`/ralph skip <story>\`.`,
    statusOf(run) === "partial" &&
      deferred.length > 0 &&
      `This run left out ${storyCount(deferred.length)}. Start it again with no selection to do the rest.`,
    run.train.isPushed && "Someone has pushed to the branch. Ralph has yet to check which stories it still holds.",
    !isHeld(run) &&
      run.leases.workers.length === 0 &&
      run.leases.dispatches.length > 0 &&
      "Waiting for a runner to pick up the job.",
  ];
  const named = reasons.filter((reason): reason is string => Boolean(reason));
  if (named.length > 0 || statusOf(run) !== "blocked") return named;
  return [
    "The remaining stories wait for others that Ralph will not do. Settle those with `/ralph done <story>` or `/ralph skip <story>`.",
  ];
}

export function planTitle(run: Run): string {
  return inline(run.plan.title, 200);
}
