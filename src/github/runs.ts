import { unsavedComment } from "../report/trouble.ts";
import { PULL } from "../run/github-record.ts";
import type { Run } from "../run/run.ts";
import { RunInUse } from "../store/format-1/move.ts";
import { Ledger } from "../store/ledger.ts";
import { publishFully } from "../store/mirror.ts";
import { gitHubStore } from "../store/open.ts";
import { branchTip, deleteRef, matchingRefs } from "../store/rest.ts";
import { type Hub, where } from "./client.ts";
import { markedRun, replyOnce } from "./comments.ts";
import { isBarred } from "./failures.ts";
import { gitHubMirror } from "./mirror.ts";
import type { Issue, Pull } from "./payloads.ts";
import { homeOf, lastRunCount, pullOf, stemOf } from "./places.ts";

export function openRun(hub: Hub, id: string): Promise<Ledger | undefined> {
  return Ledger.open(gitHubStore(hub), id, hub.now);
}

/** The run that a comment on this issue or pull request is about. */
export async function runOfIssue(hub: Hub, issue: Issue): Promise<Ledger | undefined> {
  const id = markedRun(issue.body);
  const marked = id === undefined ? undefined : await openRun(hub, id);
  // Anyone can type a marker, so the run must agree, unless Ralph has only just opened this and not yet saved that.
  const isIts =
    marked && ([homeOf(marked.run), pullOf(marked.run)].includes(issue.number) || issue.user?.login === hub.self);
  if (isIts && !marked.run.closed) return marked;
  const opener = issue.pull_request && (await findRun(hub, (run) => pullOf(run) === issue.number && !run.closed));
  if (opener || isIts) return opener ?? marked;
  const stem = stemOf({ issue: issue.number });
  const store = gitHubStore(hub);
  const count = await lastRunCount(hub, stem, store);
  return count > 0 ? Ledger.open(store, stem + count, hub.now) : undefined;
}

/** The open run on a pull request's branch. The run learns of the pull request if it did not know. */
export async function runOfPull(hub: Hub, pull: Pull): Promise<Ledger | undefined> {
  if (pull.head.repo?.id !== pull.base.repo.id) return undefined;
  const isIts = (run: Run) =>
    !run.closed && run.branch === pull.head.ref && (pullOf(run) ?? pull.number) === pull.number;
  const id = markedRun(pull.body);
  const marked = id === undefined ? undefined : await openRun(hub, id);
  // The marker may name a run that another has taken over from.
  const ledger = marked && isIts(marked.run) ? marked : await findRun(hub, isIts);
  if (!ledger) return undefined;
  if (!pullOf(ledger.run)) ledger.apply({ type: "posted", post: PULL, ref: pull.number });
  return ledger;
}

export async function findRun(hub: Hub, matches: (run: Run) => boolean): Promise<Ledger | undefined> {
  for (const id of await gitHubStore(hub).list()) {
    const ledger = await openRun(hub, id);
    if (ledger && matches(ledger.run)) return ledger;
  }
  return undefined;
}

/** Queues an answer to the event `cause`. A second delivery of that event queues none. */
export function reply(
  ledger: Ledger,
  cause: string,
  markdown: string,
  on = homeOf(ledger.run) ?? 0,
  thread?: number,
): void {
  ledger.apply({ type: "noticed", id: cause, notice: { kind: "REPLY", on, thread, markdown } });
}

/** Remembers an event that changed nothing, so that the sweeper does not take it for missed. */
export function markSeen(ledger: Ledger, cause: string): void {
  ledger.apply({ type: "timePassed", id: cause });
}

/** Saves and shows a run, and tidies it away once it is over and its workers have left. */
export async function conclude(hub: Hub, ledger: Ledger, { dispatch = true } = {}): Promise<void> {
  try {
    await publishFully(ledger, gitHubMirror(hub, { dispatch }));
    const { workers, dispatches } = ledger.run.leases;
    if (ledger.run.closed && workers.length + dispatches.length === 0) await tidy(hub, ledger.run);
  } catch (error) {
    const { saved } = ledger;
    const home = homeOf(saved);
    // No notice can be reserved in a Run that cannot be saved.
    if (home && isBarred(error)) {
      // The worker that has the run goes on saving it, and one comment is enough.
      const since = error instanceof RunInUse ? "in-use" : saved.ledger.saves.at(-1);
      await replyOnce(hub, home, `unsaved:${saved.id}:${since}`, unsavedComment(saved, error.message));
    }
    throw error;
  }
}

async function tidy(hub: Hub, run: Run): Promise<void> {
  for (const ref of await matchingRefs(hub, `ralph/${run.id}/`)) await deleteRef(hub, ref);
  const number = pullOf(run);
  const pull = number ? (await hub.octokit.pulls.get({ ...where(hub), pull_number: number })).data : undefined;
  // GitHub can restore a branch from its pull request, but not commits that came after it closed.
  if (
    pull?.state === "closed" &&
    (await branchTip(hub, pull.head.ref)) === pull.head.sha &&
    pull.head.ref === run.branch
  ) {
    await deleteRef(hub, `heads/${run.branch}`);
  }
  await gitHubStore(hub).archive(run.id);
}
