import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { beginRun, type Failed, isReplaced } from "../commands/start.ts";
import type { Overrides } from "../config/config.ts";
import { refusalComment } from "../report/notices.ts";
import { configCommit } from "../run/reconfigure.ts";
import type { Run, Selection } from "../run/run.ts";
import { isComplete } from "../run/status.ts";
import type { Ledger } from "../store/ledger.ts";
import { gitHubStore } from "../store/open.ts";
import { branchTip } from "../store/rest.ts";
import type { Hub } from "./client.ts";
import { replyOnce } from "./comments.ts";
import { readBuild, readReview } from "./create.ts";
import { readDiscussion } from "./discussion.ts";
import { isBarred, unlessRefused } from "./failures.ts";
import { isConfigChanged } from "./files.ts";
import { followComments } from "./follow/comments.ts";
import { followConfig } from "./follow/config.ts";
import { rereadPlan } from "./follow/plan.ts";
import { lastSwitch } from "./follow/switch.ts";
import { hasLabel, presetsOf, YOLO_LABEL } from "./labels.ts";
import { hasJobAtWork, lastTraces, retireStatus, succeed } from "./lost-run.ts";
import type { Issue } from "./payloads.ts";
import { isWriter, writerTest } from "./permission.ts";
import { lastRunCount, pullOf, stemOf } from "./places.ts";
import { rulesFault } from "./rules.ts";
import { conclude, markSeen, openRun } from "./runs.ts";
import { fetchIssue } from "./source.ts";
import { workflowFault } from "./workflow.ts";

const REVIEW_PRESET = "pr-review";
/** All that is left of a person's pause or stop, once a run's state is lost. */
const HELD_LABELS = ["ralph:paused", "ralph:stopped"];

export interface StartRequest {
  /** Someone whom the caller knows to have write access. */
  by: string;
  issue?: number;
  path?: string;
  base?: string;
  overrides?: Overrides;
  selection?: Selection;
  yolo?: boolean;
  /** False when the caller becomes the worker. */
  dispatch: boolean;
  /** The label event that asks for it, and the issue as it was then. One that `isSwept` may be of any age. */
  label?: { cause: string; at: number; issue: Issue; isSwept?: boolean };
}

/** Starts a run of an issue or a plan file, or continues the one that is unfinished. An error is also commented on the issue. */
export async function startRun(hub: Hub, request: StartRequest): Promise<{ id: string } | Failed> {
  const issue = request.label?.issue ?? (await fetchIssue(hub, request.issue));
  if (!issue && request.issue !== undefined) return { error: `There is no issue ${request.issue}.` };
  if (!issue && !request.path) return { error: "Give an issue's number or the path of a plan." };
  const labelled = issue ? await withLabels(hub, request, issue) : request;
  const result =
    "error" in labelled
      ? labelled
      : await begin(hub, { ...labelled, path: request.path || undefined }, issue).catch((error) => {
          if (isBarred(error)) return { error: error.message };
          throw error;
        });
  if ("error" in result && issue) {
    await replyOnce(hub, issue.number, request.label?.cause ?? randomUUID(), refusalComment(result.error));
  }
  return result;
}

async function withLabels(hub: Hub, request: StartRequest, issue: Issue): Promise<StartRequest | Failed> {
  const named = request.overrides?.preset ? [request.overrides.preset] : presetsOf(issue);
  if (named.length > 1) return { error: `Labels name the presets ${named.join(" and ")}. Remove all but one.` };
  const preset = named[0] ?? (issue.pull_request && REVIEW_PRESET);
  const yolo = request.yolo || (await isYolo(hub, issue));
  return { ...request, yolo, overrides: { ...request.overrides, ...(preset && { preset }) } };
}

/** A template or someone who only triages can add the label too, and may not waive approval. */
async function isYolo(hub: Hub, issue: Issue): Promise<boolean> {
  const last = hasLabel(issue, YOLO_LABEL) ? await lastSwitch(hub, issue.number, YOLO_LABEL) : undefined;
  return last?.on === true && isWriter(hub, last.by);
}

async function begin(hub: Hub, request: StartRequest, issue: Issue | undefined): Promise<{ id: string } | Failed> {
  const { by, selection, yolo, label } = request;
  const stem = stemOf({ issue: issue?.number, path: request.path });
  // Before the state: a run that starts in between must not pass for a lost one.
  const traces = await lastTraces(hub, stem, issue?.number);
  const count = await lastRunCount(hub, stem);
  const lost = traces && traces.count > count ? traces : undefined;
  if (lost && (await hasJobAtWork(hub, lost))) {
    // The sweeper comes back to a label, unless it has had a reply.
    if (label) return { id: lost.id };
    return { error: `The state of run ${lost.id} is gone, but its job may still restore it. Wait for that job.` };
  }
  const last = count > 0 ? await openRun(hub, stem + count) : undefined;
  if (label && last?.run.ledger.seen.includes(label.cause)) return { id: last.run.id };
  // A start by hand outdates whatever was last done to the label.
  const cause = label?.cause ?? (issue && (await lastSwitch(hub, issue.number))?.cause);

  // A pull request is always reviewed as it now stands.
  if (!lost && last && !last.run.closed && !isComplete(last.run) && !issue?.pull_request) {
    // The sweeper comes back to a comment that fails.
    if (label) await followComments(hub, last, { until: { at: label.at, on: true } }).catch(() => {});
    const tip = await branchTip(hub, last.run.base.branch);
    if (!(await isMended(hub, last.run, request, tip))) return carryOn(hub, last, request, { issue, cause, tip });
  }

  const id = stem + ((lost?.count ?? count) + 1);
  const origin = { id, now: hub.now(), startedBy: by, issue: issue?.number, overrides: request.overrides };
  const isReopened = last?.run.closed === "closed" && traces?.id === last.run.id && traces.pull !== undefined;
  const left = lost ?? (isReopened ? traces : undefined);
  const base = left?.pull?.base ?? request.base;
  const start = issue?.pull_request
    ? await readReview(hub, origin, issue)
    : await readBuild(hub, { ...origin, selection, yolo }, { ...request, base }, issue);
  if ("error" in start) return start;
  async function prepare(fresh: Run): Promise<{ run: Run } | Failed> {
    const isHeld = lost && label?.isSwept && HELD_LABELS.some((name) => hasLabel(label.issue, name));
    const run = left ? await succeed(hub, fresh, left, { isLost: !isReopened, isHeld }) : fresh;
    const error = (request.dispatch && (await workflowFault(hub))) || (await rulesFault(hub, run));
    const seen = run.ledger.seen.concat(cause ?? []);
    return error ? { error } : { run: { ...run, ledger: { ...run.ledger, seen } } };
  }
  const retire = (replaced: Ledger) => conclude(hub, replaced, { dispatch: false }).catch(unlessRefused);
  const predecessor = last && (isReopened || wasCutShort(last.run)) ? last.run : undefined;
  const venue = { store: gitHubStore(hub), now: hub.now, prepare, retire };
  const begun = await beginRun(venue, { ...start, predecessor }, last);
  if ("error" in begun) return begun;
  // Without a ledger, another delivery of the same event came first and does the rest.
  if (begun.ledger) await conclude(hub, begun.ledger, request).catch(unlessRefused);
  if (begun.ledger && lost) await retireStatus(hub, lost, id);
  return { id };
}

/** It is replaced before it is complete, or was merged in part. */
function wasCutShort(run: Run): boolean {
  return run.closed ? run.notices.some(({ kind }) => kind === "MERGED") : !isComplete(run);
}

/** `tip` is the base's, unless that has been deleted. */
async function carryOn(
  hub: Hub,
  ledger: Ledger,
  request: StartRequest,
  { issue, cause, tip }: { issue?: Issue; cause?: string; tip?: string },
): Promise<{ id: string } | Failed> {
  const { by, selection, yolo, label } = request;
  const discussion = issue && (await readDiscussion(hub, issue.number, writerTest(hub)));
  await followConfig(hub, ledger, { cause: label?.cause ?? randomUUID(), by, tip });
  const error = ledger.apply({ type: "continued", id: label?.cause, by, selection, yolo, discussion });
  if (error) return { error };
  if (cause) markSeen(ledger, cause);
  if (!request.path) await rereadPlan(hub, ledger, { by, issue, cause: `${cause}:plan`, tip });
  await conclude(hub, ledger, request).catch(unlessRefused);
  return { id: ledger.run.id };
}

async function isMended(
  hub: Hub,
  run: Run,
  { overrides = {}, label }: StartRequest,
  tip = run.base.commit,
): Promise<boolean> {
  const asked = { ...run.options.overrides, ...(label && { preset: undefined }), ...overrides };
  const changes = {
    isConfigChanged: async () =>
      !isDeepStrictEqual(JSON.parse(JSON.stringify(asked)), run.options.overrides) ||
      isConfigChanged(hub, configCommit(run), tip),
    hasBaseMoved: async () => tip !== run.base.commit,
  };
  return !pullOf(run) && isReplaced(run, changes);
}
