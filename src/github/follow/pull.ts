import { setTimeout as sleep } from "node:timers/promises";
import { reopenedReply } from "../../report/trouble.ts";
import type { Run } from "../../run/run.ts";
import { unless } from "../../store/http.ts";
import type { Ledger } from "../../store/ledger.ts";
import { branchTip } from "../../store/rest.ts";
import { type Hub, where } from "../client.ts";
import { markedRun, type Person, replyOnce } from "../comments.ts";
import type { Pull } from "../payloads.ts";
import { isWriter } from "../permission.ts";
import { isSuperseded, pullOf } from "../places.ts";
import { openRun, runOfPull } from "../runs.ts";
import { followComments } from "./comments.ts";
import { followPush } from "./push.ts";
import { followReviews } from "./reviews.ts";

/** GitHub works out whether a pull request merges only once it is asked. What takes longer is left to the sweeper. */
const MERGEABLE_WAITS_MS = [300, 1000, 3000];
/** The most that GitHub lists of a comparison. */
const MOST_FILES = 300;

/** Notices that a run's pull request has closed, has been pushed to, or no longer merges into its base. */
export async function followPull(hub: Hub, ledger: Ledger): Promise<void> {
  const { run } = ledger;
  const number = pullOf(run);
  if (!number || run.closed) return followPush(hub, ledger);
  const fetchPull = async () => (await hub.octokit.pulls.get({ ...where(hub), pull_number: number })).data;
  let pull = await fetchPull();
  const commit = pull.state === "open" ? await branchTip(hub, run.base.branch) : undefined;
  const hasMoved = commit !== undefined && commit !== (run.base.merged ?? run.base.commit);
  for (const wait of hasMoved ? MERGEABLE_WAITS_MS : []) {
    if (pull.mergeable !== null || pull.state !== "open") break;
    await sleep(wait);
    pull = await fetchPull();
  }
  if (pull.state !== "open") {
    // What was asked for before the merge is among what it lacks. Nothing may keep the run from closing, though.
    for (const follow of pull.merged ? [followComments, followReviews] : []) await follow(hub, ledger).catch(() => {});
    const lacking = pull.merged ? await commitsNotIn(hub, pull.head.sha, run.head) : [];
    const dropped = pull.merged && pull.head.sha !== run.head ? await storiesNotIn(hub, number, run) : [];
    ledger.apply({ type: "pullClosed", merged: pull.merged, comparedWith: run.head, lacking, dropped });
    return;
  }
  if (hasMoved && pull.mergeable === null) await hub.askForSweep?.();
  // A pull request may lag behind its branch, so it only says when to look.
  if (pull.head.sha !== run.head) await followPush(hub, ledger);
  if (hasMoved && pull.mergeable === false && pull.base.ref === run.base.branch) {
    const basehead = `${commit}...${pull.head.sha}`;
    const { data } = await hub.octokit.repos.compareCommitsWithBasehead({ ...where(hub), basehead, per_page: 1 });
    const mergeBase = data.merge_base_commit.sha;
    if (mergeBase !== commit) ledger.apply({ type: "baseConflicted", commit, mergeBase });
  }
}

/** A run that heard of the closing is over, and whoever reopens its pull request expects otherwise. */
export async function onReopened(hub: Hub, pull: Pull, sender: Person | undefined): Promise<void> {
  const id = markedRun(pull.body);
  if (id === undefined || !(await isWriter(hub, sender)) || (await runOfPull(hub, pull))) return;
  const run = (await openRun(hub, id))?.run;
  if (run && pullOf(run) === pull.number && !(await isSuperseded(hub, run)))
    await replyOnce(hub, pull.number, `reopened:${id}`, reopenedReply(run));
}

/** What the run had landed beyond the commit that was merged. */
async function commitsNotIn(hub: Hub, merged: string, head: string): Promise<string[]> {
  if (merged === head) return [];
  const query = { ...where(hub), basehead: `${merged}...${head}` };
  const { data } = (await unless([404], hub.octokit.repos.compareCommitsWithBasehead(query))) ?? {};
  // Commits on both sides mean that a person rewrote the branch and merged that, as they meant to.
  return data?.behind_by === 0 ? data.commits.map(({ sha }) => sha) : [];
}

/**
 * For a push that no worker has looked at, and none will: the stories that alone changed some files, of which the merge
 * changes none. Nothing when the merge has a file that the run does not know, since that may be one of those, moved.
 */
async function storiesNotIn(hub: Hub, pull_number: number, { base, head, stories }: Run): Promise<string[]> {
  const query = { ...where(hub), basehead: `${base.merged ?? base.commit}...${head}`, per_page: 1 };
  const compared = await unless([404], hub.octokit.repos.compareCommitsWithBasehead(query));
  const built = new Set(compared?.data.files?.map(({ filename }) => filename));
  if (built.size === 0 || built.size >= MOST_FILES) return [];
  const files = await hub.octokit.paginate(hub.octokit.pulls.listFiles, { ...where(hub), pull_number, per_page: 100 });
  if (files.some(({ status, filename }) => ["added", "renamed"].includes(status) && !built.has(filename))) return [];
  const merged = new Set(files.map(({ filename }) => filename));
  return stories.flatMap((story) => {
    const isOwn = (path: string) => !stories.some((other) => other !== story && other.files?.includes(path));
    const own = story.files?.filter((path) => built.has(path) && isOwn(path)) ?? [];
    return own.length > 0 && !own.some((path) => merged.has(path)) ? story.id : [];
  });
}
