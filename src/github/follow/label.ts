import { setTimeout as sleep } from "node:timers/promises";
import { refusalComment } from "../../report/notices.ts";
import { isFinished } from "../../run/status.ts";
import type { Ledger } from "../../store/ledger.ts";
import type { Hub } from "../client.ts";
import { hasReply, type Person, replyOnce } from "../comments.ts";
import type { Issue } from "../payloads.ts";
import { isVouchedFor, isWriter } from "../permission.ts";
import { conclude, endUnlessLanded, markSeen, runOfIssue } from "../runs.ts";
import { startRun } from "../start.ts";
import { lastSwitch, type Switch } from "../timeline.ts";

const TIMELINE_LAG_MS = 2000;

/** A delivery only says where to look. The issue's timeline says what happened last, whatever order they came in. */
export async function onSwitch(hub: Hub, issue: Issue, sender: Person | undefined, on: boolean): Promise<void> {
  if (!(await isWriter(hub, sender))) return;
  let last = await lastSwitch(hub, issue.number);
  if (last?.on !== on && (last?.at ?? 0) < Date.parse(issue.updated_at)) {
    await sleep(TIMELINE_LAG_MS);
    last = await lastSwitch(hub, issue.number);
  }
  if (last?.on !== on || !last.by || last.by.login !== sender?.login) return;
  if (on) return start(hub, issue, last);
  const ledger = await runOfIssue(hub, issue);
  if (!ledger || ledger.run.closed || (issue.pull_request && ledger.run.issue !== issue.number)) return;
  stop(ledger, last);
  followClosing(ledger, issue);
  await conclude(hub, ledger);
}

/** A run that ended in a report or changed nothing is over once its issue is closed, and so is a review. */
export function followClosing(ledger: Ledger, issue: Issue): void {
  if (issue.state === "closed" && (isFinished(ledger.run) || issue.pull_request)) endUnlessLanded(ledger);
}

/** Starts or continues the run of a labelled issue whose event never arrived. */
export async function followLabel(hub: Hub, issue: Issue): Promise<void> {
  const last = await lastSwitch(hub, issue.number);
  if (!last?.on) return;
  const run = (await runOfIssue(hub, issue))?.run;
  if (run && isSettledFor(run, last)) return;
  if (!(await isWriter(hub, last.by)) || (await hasReply(hub, issue.number, last.cause))) return;
  if (await isVouchedFor(hub, issue, last.at)) return start(hub, issue, last);
  const cause = "Someone without write access edited this issue after it was labelled. Check what it says now.";
  await replyOnce(hub, issue.number, last.cause, refusalComment(cause));
}

/** Stops a run whose issue lost its label, or was closed, unnoticed. */
export async function followUnlabel(hub: Hub, ledger: Ledger, issue: number): Promise<void> {
  const last = await lastSwitch(hub, issue);
  if (last && !last.on && !isSettledFor(ledger.run, last) && (await isWriter(hub, last.by))) stop(ledger, last);
}

function isSettledFor(run: Ledger["run"], { cause, at }: Switch): boolean {
  return run.ledger.seen.includes(cause) || at < run.createdAt - TIMELINE_LAG_MS;
}

async function start(hub: Hub, issue: Issue, { by, cause, at }: Switch): Promise<void> {
  await startRun(hub, { by: by?.login ?? "", dispatch: true, label: { cause, at, issue } });
}

function stop(ledger: Ledger, { by, cause }: Switch): void {
  const refusal = ledger.apply({ type: "commanded", id: cause, by: by?.login ?? "", command: { name: "stop" } });
  if (refusal) markSeen(ledger, cause);
}
