import { parseCommands } from "../commands/parse.ts";
import type { Ledger } from "../store/ledger.ts";
import { gitHubStore } from "../store/open.ts";
import { isFailure } from "./ci/failure.ts";
import { isOutsideFailure } from "./ci/services.ts";
import type { Hub } from "./client.ts";
import { markedRun } from "./comments.ts";
import { despiteFailures, unlessRefused } from "./failures.ts";
import { chosenOptions, mayBeAnswer } from "./follow/answers.ts";
import { followCi } from "./follow/ci.ts";
import { obey } from "./follow/commands.ts";
import { onComment } from "./follow/comments.ts";
import { followJobs } from "./follow/jobs.ts";
import { onSwitch } from "./follow/label.ts";
import { followIssueText, followPlanFile } from "./follow/plan.ts";
import { followPull, onReopened } from "./follow/pull.ts";
import { takeReview } from "./follow/reviews.ts";
import { markedNotice, onTick } from "./follow/ticks.ts";
import { hasRalphLabel, nameOf, START_LABEL } from "./labels.ts";
import type { Payload, Pull } from "./payloads.ts";
import { isWriter } from "./permission.ts";
import { pullOf } from "./places.ts";
import { conclude, findRun, openRun, runOfIssue, runOfPull } from "./runs.ts";
import { runOfCheck } from "./show/checks.ts";
import { WORKFLOW_PATH } from "./workflow.ts";

interface GitHubEvent {
  name: string;
  payload: unknown;
}

type Task = (hub: Hub) => Promise<void>;

/** Each reads the payload alone, and gives a task only for an event that may concern a run. */
const ROUTES: Record<string, (payload: Payload) => Task | undefined> = {
  issues: issueEvent,
  issue_comment: commentEvent,
  pull_request: pullEvent,
  pull_request_review: reviewEvent,
  check_run: checkEvent,
  status: statusEvent,
  workflow_run: workflowEvent,
  push: pushEvent,
};

/** The one path for the App's webhooks and for event jobs. An event that is handled twice changes nothing more. */
export async function handleEvent(hub: Hub, event: GitHubEvent): Promise<void> {
  const nodeId = (event.payload as Payload).repository?.node_id;
  await taskFor(event)?.({ ...hub, nodeId }).catch(unlessRefused);
}

export function isRelevant(event: GitHubEvent): boolean {
  return taskFor(event) !== undefined;
}

function taskFor({ name, payload }: GitHubEvent): Task | undefined {
  return Object.hasOwn(ROUTES, name) ? ROUTES[name]?.(payload as Payload) : undefined;
}

async function change(
  hub: Hub,
  ledger: Ledger | undefined,
  act: (hub: Hub, ledger: Ledger) => Promise<void>,
): Promise<void> {
  if (!ledger) return;
  const before = ledger.saved;
  await act(hub, ledger);
  if (ledger.dirty || ledger.saved !== before) await conclude(hub, ledger);
}

function issueEvent({ action, issue, label, sender, changes }: Payload): Task | undefined {
  if (!issue || sender?.type === "Bot") return undefined;
  const isOurLabel = nameOf(label) === START_LABEL;
  if (action === "labeled" && isOurLabel && issue.state === "open") return (hub) => onSwitch(hub, issue, sender, true);
  if ((action === "unlabeled" && isOurLabel) || (action === "closed" && hasRalphLabel(issue))) {
    return (hub) => onSwitch(hub, issue, sender, false);
  }
  if (action !== "edited" || !changes?.body || !hasRalphLabel(issue)) return undefined;
  return async (hub) => change(hub, await runOfIssue(hub, issue), (_, ledger) => followIssueText(hub, ledger, issue));
}

function commentEvent({ action, issue, comment, sender, changes }: Payload): Task | undefined {
  if (!issue || !comment || sender?.type === "Bot") return undefined;
  const body = comment.body ?? "";
  if (action === "edited" && changes?.body && markedNotice(comment)) {
    const options = chosenOptions(changes.body.from ?? "", body);
    return options.length > 0 ? (hub) => onTick(hub, comment, options, sender) : undefined;
  }
  const mayAnswer = (hasRalphLabel(issue) || markedRun(issue.body) !== undefined) && mayBeAnswer(body);
  const isForRalph = action === "created" && (mayAnswer || parseCommands(body).length > 0);
  return isForRalph ? (hub) => onComment(hub, issue, comment) : undefined;
}

/** A plan may give its branch any name. What this misses, the sweeper finds. */
function mayBeOurs(branch: string | null): boolean {
  return /^ralph[/-]/.test(branch ?? "");
}

function isOurPull(pull: Pull | undefined): pull is Pull {
  return pull !== undefined && (markedRun(pull.body) !== undefined || mayBeOurs(pull.head.ref));
}

function pullEvent(payload: Payload): Task | undefined {
  const { action, pull_request: pull, sender } = payload;
  if (!pull) return undefined;
  if (action === "reopened" && isOurPull(pull)) return (hub) => onReopened(hub, pull, sender);
  // On Ralph's usual branches, the push has an event of its own.
  const isPush = action === "synchronize" && !mayBeOurs(pull.head.ref);
  const matters = action === "closed" || ((action === "opened" || isPush) && sender?.type !== "Bot");
  // A pull request that is labelled for a review is that run's issue.
  const asIssue = issueEvent({ ...payload, issue: { ...pull, pull_request: {} }, changes: undefined });
  if (!matters || !isOurPull(pull)) return asIssue;
  return async (hub) => {
    const ledger = await runOfPull(hub, pull);
    await (ledger ? change(hub, ledger, followPull) : asIssue?.(hub));
  };
}

function reviewEvent({ action, pull_request: pull, review }: Payload): Task | undefined {
  if (action !== "submitted" || !review || !isOurPull(pull)) return undefined;
  return async (hub) => {
    // Each of Ralph's replies in a thread arrives as a review.
    if (review.user?.login === hub.self) return;
    await change(hub, await runOfPull(hub, pull), (_, ledger) => takeReview(hub, ledger, review));
  };
}

function checkEvent({ action, check_run: check, sender }: Payload): Task | undefined {
  const id = runOfCheck(check?.external_id);
  if (check && action === "completed" && isOutsideFailure(check)) return ciTask(check.head_sha);
  if (!check || !id || !sender || (action !== "requested_action" && action !== "rerequested")) return undefined;
  return async (hub) => {
    const ledger = (await isWriter(hub, sender)) ? await openRun(hub, id) : undefined;
    if (!ledger || ledger.run.closed) return;
    const order = { cause: `check:${check.id}`, by: sender.login, on: pullOf(ledger.run) };
    await change(hub, ledger, () => obey(hub, ledger, [{ command: { name: "retry" } }], order));
  };
}

function statusEvent({ state, sha }: Payload): Task | undefined {
  return state === "failure" && sha ? ciTask(sha) : undefined;
}

function ciTask(commit: string): Task {
  return async (hub) => change(hub, await findRun(hub, (run) => run.head === commit && !run.closed), followCi);
}

function workflowEvent({ action, workflow_run: job }: Payload): Task | undefined {
  if (action !== "completed" || !job) return undefined;
  if (!job.path.startsWith(WORKFLOW_PATH)) {
    if (!isFailure(job.conclusion) || !mayBeOurs(job.head_branch)) return undefined;
    return async (hub) => change(hub, await findRun(hub, (run) => run.branch === job.head_branch), followCi);
  }
  if (job.event !== "workflow_dispatch") return undefined;
  return async (hub) => {
    const ids = await gitHubStore(hub).list();
    const named = ids.filter((id) => job.display_title?.includes(`${id}.`));
    await despiteFailures(named.length > 0 ? named : ids, async (id) => {
      const ledger = await openRun(hub, id);
      if (!ledger) return;
      await followJobs(hub, ledger);
      if (ledger.dirty || ledger.run.closed) await conclude(hub, ledger);
    });
  };
}

function pushEvent({ ref, deleted, repository, sender }: Payload): Task | undefined {
  const branch = ref?.replace(/^refs\/heads\//, "") ?? "";
  if (!deleted && sender?.type !== "Bot" && mayBeOurs(branch))
    return async (hub) => change(hub, await findRun(hub, (run) => run.branch === branch && !run.closed), followPull);
  if (deleted || !repository || ref !== `refs/heads/${repository.default_branch}`) return undefined;
  return async (hub) => {
    await despiteFailures(await gitHubStore(hub).list(), async (id) => {
      const ledger = await openRun(hub, id);
      if (ledger?.run.base.branch !== repository.default_branch) return;
      await change(hub, ledger, async () => {
        await followPull(hub, ledger);
        await followPlanFile(hub, ledger);
      });
    });
  };
}
