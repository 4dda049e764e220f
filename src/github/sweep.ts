import { endUnlessLanded } from "../commands/start.ts";
import { moveGitHubRuns } from "../store/format-1/github.ts";
import { type Move, RunInUse, setAsideText } from "../store/format-1/move.ts";
import type { Ledger } from "../store/ledger.ts";
import { gitHubStore } from "../store/open.ts";
import { type Hub, where } from "./client.ts";
import { isoBefore, replyOnce } from "./comments.ts";
import { despiteFailures } from "./failures.ts";
import { followCi } from "./follow/ci.ts";
import { followComments } from "./follow/comments.ts";
import { followJobs } from "./follow/jobs.ts";
import { followClosing, followLabel } from "./follow/label.ts";
import { followIssueText, followPlanFile } from "./follow/plan.ts";
import { followPull } from "./follow/pull.ts";
import { followReviews } from "./follow/reviews.ts";
import { followUnlabel } from "./follow/switch.ts";
import { followTicks } from "./follow/ticks.ts";
import { START_LABEL } from "./labels.ts";
import { homeOf, isSuperseded } from "./places.ts";
import { conclude, openRun } from "./runs.ts";
import { fetchIssue } from "./source.ts";

/** A label that has gone unnoticed for longer than this starts nothing. */
const MISSED_LABEL_MS = 7 * 24 * 60 * 60_000;

/** Does whatever a lost event, a dead job or the passing of time has left undone in a repository. */
export async function sweep(hub: Hub): Promise<{ runs: number }> {
  const since = isoBefore(hub.now() - MISSED_LABEL_MS);
  const query = { ...where(hub), labels: START_LABEL, state: "open", since, per_page: 100 } as const;
  const labelled = await hub.octokit.paginate(hub.octokit.issues.listForRepo, query);
  const moves = await moveGitHubRuns(hub);
  const ids = await gitHubStore(hub).list();
  const tasks = [
    ...labelled.map((issue) => () => followLabel(hub, issue)),
    ...ids.map((id) => () => sweepRun(hub, id, moves.get(id))),
  ];
  await despiteFailures(tasks, (task) => task());
  return { runs: Math.max(ids.length, labelled.length) };
}

async function sweepRun(hub: Hub, id: string, move?: Move): Promise<void> {
  if (move?.outcome === "stays" && move.refusal instanceof RunInUse) return;
  const ledger = await openRun(hub, id);
  if (!ledger) return;
  const isReplaced = await isSuperseded(hub, ledger.run);
  if (isReplaced) endUnlessLanded(ledger);
  const home = isReplaced ? undefined : homeOf(ledger.run);
  const whileOpen = [
    () => followComments(hub, ledger),
    () => followTicks(hub, ledger),
    async () => home && followUnlabel(hub, ledger, home),
    () => followIssue(hub, ledger, home),
    () => followReviews(hub, ledger),
    () => followCi(hub, ledger),
    () => followPlanFile(hub, ledger),
  ];
  const steps = [
    async () => home && move?.outcome === "set aside" && replyOnce(hub, home, move.ref, setAsideText(id, move.ref)),
    () => followJobs(hub, ledger),
    () => followPull(hub, ledger),
    ...whileOpen.map((step) => async () => ledger.run.closed ?? step()),
    // Last, so that an answer that was given in time beats its deadline.
    async () => ledger.apply({ type: "timePassed" }),
    () => conclude(hub, ledger),
  ];
  await despiteFailures(steps, (step) => step());
}

async function followIssue(hub: Hub, ledger: Ledger, number: number | undefined): Promise<void> {
  const issue = await fetchIssue(hub, number);
  if (!issue) return;
  followClosing(ledger, issue);
  await followIssueText(hub, ledger, issue);
}
