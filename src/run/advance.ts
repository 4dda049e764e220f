import { createDraft, finishDraft } from "immer";
import { attemptEnded, attemptSpent, attemptStarted, storiesClaimed } from "./attempts.ts";
import { checkpointed } from "./checkpoints.ts";
import type { Advanced, EventOf, RunEvent } from "./events.ts";
import { note, posted, reserve } from "./github-record.ts";
import { fault } from "./holds.ts";
import { noteHost } from "./hosts.ts";
import { branchMoved, merged } from "./landings.ts";
import { dispatched, expireWorkers, jobLost, leaseRenewed, workerJoined, workerLeft } from "./leases.ts";
import { notify } from "./notices.ts";
import { continued, obey } from "./obey.ts";
import { expireQuestions, withdrawQuestions } from "./questions.ts";
import { reconfigured } from "./reconfigure.ts";
import { planEdited } from "./revisions.ts";
import type { Run } from "./run.ts";
import { addFindings } from "./run-attempts.ts";
import { settle, settleAndLand } from "./settle.ts";
import { whyOver } from "./status.ts";
import { baseConflicted, checkDropped, checkEnded, checkStarted, conflicted, stacked, withGates } from "./train.ts";

/** The one way in which a Run changes. Pure: the time is in the event. */
export function advance(run: Run, event: RunEvent): Advanced {
  if (event.id !== undefined && run.ledger.seen.includes(event.id)) return { run };
  if ("worker" in event && !run.leases.workers.some(({ id }) => id === event.worker)) {
    return { run, refusal: "That worker holds no lease." };
  }
  const draft = createDraft(run);
  const refusal = apply(draft, run, event);
  if (refusal) return { run, refusal };
  const changed = finishDraft(draft);
  const conclude = "worker" in event ? settleAndLand : settle;
  if (changed === run && event.id === undefined) return { run: conclude(run, event.at) };
  const { ledger } = run;
  const seen = event.id === undefined ? ledger.seen : [...ledger.seen, event.id];
  const updatedAt = Math.max(ledger.updatedAt, event.at);
  return { run: conclude({ ...changed, ledger: { ...ledger, seen, updatedAt } }, event.at) };
}

function apply(run: Run, before: Run, event: RunEvent): string | undefined {
  switch (event.type) {
    case "started":
      return undefined;
    case "continued":
      return continued(run, event);
    case "commanded":
      return obey(run, event);
    case "reconfigured":
      return reconfigured(run, event);
    case "planEdited":
      return planEdited(run, event);
    case "storiesRequested":
      return run.closed ? whyOver(run) : addFindings(run, event.origin, event.findings);
    case "hostSeen":
      return noteHost(run, event);
    case "branchMoved":
      return branchMoved(run, event);
    case "branchPushed":
      if (event.commit !== run.head && run.leases.workers.length === 0 && !run.closed) run.train.isPushed = true;
      return undefined;
    case "baseConflicted":
      return baseConflicted(run, event);
    case "pullClosed":
      if (event.merged && !run.closed) merged(run, event);
      return close(run, event.merged ? "merged" : "closed");
    case "ended":
      return close(run, "ended");
    case "faulted":
      return fault(run, event.reason, event.at, event.holdsBranch);
    case "noticed":
      notify(run, event.at, event.notice);
      return undefined;
    case "timePassed":
      return timePassed(run, event.at);
    case "reserved":
      return reserve(run, event);
    case "posted":
      return posted(run, event);
    case "pullRefused":
    case "pullReadied":
    case "decisionClosed":
      return note(run.github, event);
    case "dispatched":
      return dispatched(run, before, event);
    case "workerJoined":
      return workerJoined(run, event);
    case "leaseRenewed":
      return leaseRenewed(run, event);
    case "workerLeft":
      return workerLeft(run, before, event);
    case "jobLost":
      return jobLost(run, event);
    case "toolsChosen":
      return toolsChosen(run, event);
    case "storiesClaimed":
      return storiesClaimed(run, event);
    case "attemptStarted":
      return attemptStarted(run, event);
    case "attemptEnded":
      return attemptEnded(run, event);
    case "attemptSpent":
      return attemptSpent(run, event);
    case "checkpointed":
      return checkpointed(run, event);
    case "spendingSeen":
      run.usage.elsewhere = { usd: event.usd, at: event.at };
      return undefined;
    case "pushRiskSeen":
      run.repository.riskyWorkflows ??= event.workflows;
      return undefined;
    case "stacked":
      return stacked(run, event);
    case "conflicted":
      return conflicted(run, event);
    case "checkStarted":
      return checkStarted(run, event);
    case "checkDropped":
      return checkDropped(run, event);
    case "checkEnded":
      return checkEnded(run, event);
  }
}

function close(run: Run, how: Run["closed"]): undefined {
  run.closed = how;
  withdrawQuestions(run, () => true);
}

function timePassed(run: Run, at: number): undefined {
  expireWorkers(run, at);
  expireQuestions(run, at);
  if (run.usage.resting.some(({ until }) => until <= at))
    run.usage.resting = run.usage.resting.filter(({ until }) => until > at);
  if (run.holds.limited && run.holds.limited.until <= at) delete run.holds.limited;
}

function toolsChosen(run: Run, { setup, configured, detected, subjects }: EventOf<"toolsChosen">): undefined {
  if (subjects) run.repository.subjectExamples ??= subjects;
  const gates = { ...run.gates, setup, configured, detected: withGates(run.gates.detected, detected) };
  if (JSON.stringify(gates) !== JSON.stringify(run.gates)) run.gates = gates;
}
