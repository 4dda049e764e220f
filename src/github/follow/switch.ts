import { isFinished } from "../../run/status.ts";
import { unless } from "../../store/http.ts";
import type { Ledger } from "../../store/ledger.ts";
import { type Hub, where } from "../client.ts";
import type { Comment, Person } from "../comments.ts";
import { nameOf, START_LABEL } from "../labels.ts";
import { isWriter } from "../permission.ts";
import { markSeen } from "../runs.ts";

export const TIMELINE_LAG_MS = 2000;

/** An issue got or lost a label, or was closed. */
export interface Switch {
  /** The same however the event is learned of: by webhook, by an event job or by the sweeper. */
  cause: string;
  on: boolean;
  by: Person | null;
  at: number;
}

export async function lastSwitch(hub: Hub, issue: number, label = START_LABEL): Promise<Switch | undefined> {
  const query = { ...where(hub), issue_number: issue, per_page: 100 };
  const events = await unless([404, 410], hub.octokit.paginate(hub.octokit.issues.listEvents, query));
  const last = events
    ?.toSorted((a, b) => a.id - b.id)
    .findLast((each) => each.event === "closed" || ("label" in each && nameOf(each.label) === label));
  if (!last) return undefined;
  return { cause: `switch:${last.id}`, on: last.event === "labeled", by: last.actor, at: Date.parse(last.created_at) };
}

/** GitHub gives times in whole seconds. Within one, taking the label off comes last and putting it on first. */
export function isBefore({ at, on }: Pick<Switch, "at" | "on">, comment: Comment): boolean {
  return on ? at <= Date.parse(comment.created_at) : at < Date.parse(comment.created_at);
}

/** For a command that holds the run or lets it go: what was done to the label before it must not undo it. */
export async function followSwitchBefore(
  hub: Hub,
  ledger: Ledger,
  issue: number,
  comment: Comment,
  isHolding: boolean,
): Promise<void> {
  const last = await lastSwitch(hub, issue);
  if (!last || !isBefore(last, comment) || isSettledFor(ledger.run, last) || !(await isWriter(hub, last.by))) return;
  if (!last.on) stop(ledger, last);
  else if (isHolding && !isFinished(ledger.run))
    ledger.apply({ type: "continued", id: last.cause, by: last.by?.login ?? "" });
}

/** Stops a run whose issue lost its label, or was closed, unnoticed. */
export async function followUnlabel(hub: Hub, ledger: Ledger, issue: number): Promise<void> {
  const last = await lastSwitch(hub, issue);
  if (last && !last.on && !isSettledFor(ledger.run, last) && (await isWriter(hub, last.by))) stop(ledger, last);
}

export function isSettledFor(run: Ledger["run"], { cause, at }: Switch): boolean {
  return run.ledger.seen.includes(cause) || at < run.createdAt - TIMELINE_LAG_MS;
}

export function stop(ledger: Ledger, { by, cause }: Switch): void {
  const refusal = ledger.apply({ type: "commanded", id: cause, by: by?.login ?? "", command: { name: "stop" } });
  if (refusal) markSeen(ledger, cause);
}
