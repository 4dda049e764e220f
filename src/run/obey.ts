import { current } from "immer";
import { nearest } from "../config/nearest.ts";
import { grant } from "./budget.ts";
import { steer, takeDiscussion } from "./discussion.ts";
import type { EventOf } from "./events.ts";
import { holdsOf, isHeld, liftFault, liftHolds } from "./holds.ts";
import { revert, revertsOf } from "./landings.ts";
import { foldLearnings } from "./memory.ts";
import { latestPlan } from "./plan-view.ts";
import { answerQuestion, withdrawQuestions } from "./questions.ts";
import { adopt, adoptIfAllowed, planEdited } from "./revisions.ts";
import type { Change, Run } from "./run.ts";
import { addFindings } from "./run-attempts.ts";
import { applySelection, selectionError } from "./selection.ts";
import { whyOver } from "./status.ts";
import { changesOf, findChange, isChore, isIn, isSettled } from "./stories.ts";
import { markDone, revive, skip } from "./story.ts";
import { leaveTrain } from "./train.ts";

type Refusal = string | undefined;

const OVER = "This run is finished. Use the add command to give it more to do.";
const NO_PROPOSAL = "No plan is waiting for approval.";

export function obey(run: Run, { command, by, hash, at }: EventOf<"commanded">): Refusal {
  if (run.closed) return `${whyOver(run)} Start a new run instead.`;
  switch (command.name) {
    case "approve":
      if (!run.proposal) return NO_PROPOSAL;
      if (hash !== run.proposal.hash)
        return "The plan has changed since you saw it. Read the latest one, then approve again.";
      return adopt(run, run.proposal, at);
    case "reject":
      return reject(run);
    case "revise":
      return revise(run, command.text);
    case "answer":
      return answerQuestion(run, command, by, at);
    case "steer":
      return steer(run, { by, text: command.text });
    case "pause":
    case "stop":
      return hold(run, command.name === "pause" ? "paused" : "stopped", by);
    case "resume":
      return resume(run, at);
    case "retry":
      return command.story === undefined
        ? retryAll(run)
        : withChange(run, command.story, (change) => retry(run, change));
    case "skip":
    case "done":
      return withChange(run, command.story, (change) => setAside(run, change, command.name === "skip", by));
    case "revert":
      return withChange(run, command.story, (change) =>
        isChore(change) ? `${change.id} is no story, so it cannot be reverted.` : revert(run, change, by, at),
      );
    case "add":
      if (run.revision === 0) return "There is no plan to add to yet. Use the revise command on the proposed plan.";
      return addFindings(run, "request", [{ title: firstLine(command.text), description: command.text }]);
    case "budget":
      return grant(run, command.usd, at);
    case "learn":
      return foldLearnings(run);
    default:
      return undefined;
  }
}

export function continued(run: Run, event: EventOf<"continued">): Refusal {
  const { selection = {}, yolo, keepBlocked, discussion, plan, prd, at } = event;
  const { options } = run;
  if (run.closed) return whyOver(run);
  if (yolo) options.yolo = true;
  if (yolo) adoptIfAllowed(run, at);
  // After `yolo`, which spares the edit its approval, and before the selection, which may name a new story.
  if (plan && prd !== undefined) planEdited(run, { type: "planEdited", plan, prd, at });
  const error = run.revision > 0 && selectionError(run.stories, selection);
  if (error) return error;
  if (discussion) takeDiscussion(run, discussion);
  if (holdsOf(run)[0]?.kind !== "limited") liftHolds(run);
  // What the plan itself blocks stays blocked until a person names it.
  for (const change of keepBlocked ? [] : changesOf(run))
    if (isIn(change, "blocked") && change.attempts.length > 0) revive(change);
  const isNew = JSON.stringify(options.selection) !== JSON.stringify(selection) || run.finishedAt !== undefined;
  if (isNew && Object.keys({ ...options.selection, ...selection }).length > 0) {
    options.selection = selection;
    applySelection(run);
  }
  return undefined;
}

export function firstLine(text: string): string {
  const line = text.trim().split("\n")[0] ?? "";
  return line.length <= 72 ? line : `${line.slice(0, 71).replace(/\s+\S*$/, "")}…`;
}

function withChange(run: Run, id: string, act: (change: Change) => Refusal): Refusal {
  const change = findChange(run, id);
  if (change) return act(change);
  const guess = nearest(
    id,
    changesOf(run).map((each) => each.id),
  );
  return `There is no story ${id}.${guess ? ` Did you mean ${guess}?` : ""}`;
}

function hold({ holds, finishedAt }: Run, kind: "paused" | "stopped", by: string): Refusal {
  if (finishedAt !== undefined) return OVER;
  if (holds.stopped || holds[kind]) return `The run is ${holds.stopped ? "stopped" : kind} already.`;
  holds[kind] = { reason: `${kind === "paused" ? "Paused" : "Stopped"} by ${by}.` };
  return undefined;
}

function resume(run: Run, at: number): Refusal {
  if (!isHeld(run)) return run.finishedAt === undefined ? "The run is not paused or stopped." : OVER;
  const isOnlyBudget = holdsOf(run).every(({ kind }) => kind === "budget");
  const refusal = run.holds.budget && grant(run, run.settings.limits.usd, at);
  if (isOnlyBudget) return refusal;
  liftHolds(run);
  delete run.holds.limited;
  return undefined;
}

/** The run goes on with the plan in force. With none, it is over. */
function reject(run: Run): Refusal {
  if (!run.proposal && !run.planning?.previous) return NO_PROPOSAL;
  delete run.proposal;
  delete run.planning;
  if (run.revision === 0) run.closed = "ended";
  withdrawQuestions(run, ({ kind }) => kind === "goal");
  return undefined;
}

function revise(run: Run, request: string): Refusal {
  if (run.planning) {
    run.planning.requests.push(request);
    return undefined;
  }
  const previous = latestPlan(current(run));
  const goal = run.goal?.text ?? run.stories.find(({ stated }) => stated)?.description ?? previous.title;
  run.planning = { goal, requests: [request], previous, failures: 0 };
  delete run.proposal;
  return undefined;
}

function retryAll(run: Run): Refusal {
  const blocked = changesOf(run).filter((change) => isIn(change, "blocked"));
  if (blocked.length === 0 && !run.holds.fault) return "Nothing is blocked or failed.";
  blocked.forEach(revive);
  if (run.holds.fault) liftFault(run);
  return undefined;
}

function retry(run: Run, change: Change): Refusal {
  const { id } = change;
  if (isIn(change, "done")) return `${id} is done. Revert it first, or add a story.`;
  if (!isIn(change, "blocked", "removed") && !isSettled(change))
    return `${id} has not given up: it is still in progress.`;
  // Its new work must come after the commits that undo the old.
  change.needs = [...new Set([...change.needs, ...revertsOf(run, id).map((chore) => chore.id)])];
  revive(change);
  if (run.holds.fault) liftFault(run);
  return undefined;
}

function setAside(run: Run, change: Change, isSkip: boolean, by: string): Refusal {
  const { id } = change;
  if (isIn(change, "done")) return `${id} is done already.${isSkip ? " Revert it to take it out." : ""}`;
  if (isIn(change, isSkip ? "skipped" : "marked")) return `${id} is ${isSkip ? "skipped" : "done"} already.`;
  const undoing = revertsOf(run, id).find((chore) => !isSettled(chore));
  if (undoing && isIn(change, "reverting")) return `${id} is being reverted. To keep it, skip ${undoing.id}.`;
  leaveTrain(run, id);
  (isSkip ? skip : markDone)(change, by);
  return undefined;
}
