import { setTimeout as sleep } from "node:timers/promises";
import { endUnlessLanded } from "../../commands/start.ts";
import { refusalComment } from "../../report/notices.ts";
import { isFinished } from "../../run/status.ts";
import type { Ledger } from "../../store/ledger.ts";
import type { Hub } from "../client.ts";
import { hasReply, type Person, replyOnce } from "../comments.ts";
import type { Issue } from "../payloads.ts";
import { isVouchedFor, isWriter } from "../permission.ts";
import { conclude, runOfIssue } from "../runs.ts";
import { startRun } from "../start.ts";
import { followComments } from "./comments.ts";
import { isSettledFor, lastSwitch, type Switch, stop, TIMELINE_LAG_MS } from "./switch.ts";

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
  // The sweeper comes back to a comment that fails.
  await followComments(hub, ledger, { until: last }).catch(() => {});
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
  if (await isVouchedFor(hub, issue, last.at)) return start(hub, issue, last, true);
  const cause = "Someone without write access edited this issue after it was labelled. Check what it says now.";
  await replyOnce(hub, issue.number, last.cause, refusalComment(cause));
}

async function start(hub: Hub, issue: Issue, { by, cause, at }: Switch, isSwept = false): Promise<void> {
  await startRun(hub, { by: by?.login ?? "", dispatch: true, label: { cause, at, issue, isSwept } });
}
