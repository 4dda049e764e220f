import { produce } from "immer";
import { type Story, WRITTEN } from "../plan/plan.ts";
import { lostRunComment, replacedStatus } from "../report/trouble.ts";
import { advance } from "../run/advance.ts";
import type { EventBody } from "../run/events.ts";
import { PULL } from "../run/github-record.ts";
import { firstLine } from "../run/obey.ts";
import { adopt } from "../run/revisions.ts";
import type { Run } from "../run/run.ts";
import { GOAL } from "../run/start.ts";
import { storiesNamedIn } from "../store/branch-contents.ts";
import { unless } from "../store/http.ts";
import { type Hub, where } from "./client.ts";
import { type Comment, listComments, markedRun, marker } from "./comments.ts";
import { countOf, linksOf } from "./places.ts";
import { markedStatus } from "./show/status.ts";
import { recentJobs } from "./workflow.ts";

const PLAN_THE_REST =
  "The rest of this plan was lost. Keep its stories as they are, and add only what the goal still needs, if anything.";

/** What GitHub still shows of a run, whether or not its state exists. */
export interface Traces {
  id: string;
  count: number;
  status?: Comment;
  /** Known once something had landed on it. */
  branch?: string;
  /** Its open pull request. */
  pull?: { number: number; base: string };
}

/** The newest run with that stem that a status comment or an open pull request of Ralph's names. */
export async function lastTraces(hub: Hub, stem: string, issue: number | undefined): Promise<Traces | undefined> {
  const [comments, pulls] = await Promise.all([
    issue === undefined ? [] : listComments(hub, issue),
    hub.octokit.paginate(hub.octokit.pulls.list, { ...where(hub), state: "open", per_page: 100 }),
  ]);
  const ofComments = comments.toReversed().flatMap((status) => {
    const marked = status.user?.login === hub.self && markedStatus(status.body);
    return marked ? { ...marked, status } : [];
  });
  const ofPulls = pulls.flatMap(({ number, body, user, head, base }) => {
    const id = user?.type === "Bot" && head.repo?.id === base.repo.id && markedRun(body);
    return id ? { id, branch: head.ref, pull: { number, base: base.ref } } : [];
  });
  const count = Math.max(0, ...[...ofComments, ...ofPulls].map(({ id }) => countOf(id, stem)));
  const isIts = ({ id }: { id: string }) => id === stem + count;
  return count > 0 ? { id: stem + count, count, ...ofComments.find(isIts), ...ofPulls.find(isIts) } : undefined;
}

/** A job that a person started has no run in its name, but the status comment links to it. */
export async function hasJobAtWork(hub: Hub, { id, status }: Traces): Promise<boolean> {
  return (await recentJobs(hub)).some(
    (job) =>
      job.status !== "completed" &&
      (job.display_title.includes(`(${id}.`) || status?.body?.includes(`(${job.html_url})`)),
  );
}

/**
 * A new Run, made to go on where one stopped that is lost, or whose pull request has been reopened. Its first worker
 * finds the landed stories on the branch.
 */
export async function succeed(
  hub: Hub,
  fresh: Run,
  traces: Traces,
  { isLost, isHeld }: { isLost: boolean; isHeld?: boolean },
): Promise<Run> {
  const left = await branchLeftBy(hub, traces, fresh);
  const landed = left && fresh.planning ? await landedStories(hub, left) : [];
  const planned = landed.length > 0 ? withLanded(fresh, landed) : fresh;
  const run = left
    ? {
        ...planned,
        branch: left.branch,
        head: left.fork,
        base: { ...fresh.base, commit: left.fork, config: fresh.base.commit },
      }
    : fresh;
  const events: (EventBody & { id?: string })[] = [];
  if (landed.length > 0 && !landed.some(({ id }) => id === GOAL))
    events.push({ type: "commanded", by: run.startedBy, command: { name: "revise", text: PLAN_THE_REST } });
  if (left?.pull) {
    events.push({ type: "posted", post: PULL, ref: left.pull });
    // Which of them were dealt with is lost, and none must be built twice.
    const query = { ...where(hub), pull_number: left.pull, per_page: 100 };
    for (const { id, state } of await hub.octokit.paginate(hub.octokit.pulls.listReviews, query))
      if (state !== "PENDING") events.push({ type: "timePassed", id: `review:${id}` });
  }
  if (isHeld) events.push({ type: "commanded", by: `the label of run ${traces.id}`, command: { name: "pause" } });
  const markdown = lostRunComment(run, traces.id, left !== undefined, { ...linksOf(hub, run), pull: left?.pull });
  if (isLost) events.push({ type: "noticed", notice: { kind: "REPLY", on: 0, markdown } });
  return events.reduce((current, event) => advance(current, { ...event, at: run.createdAt }).run, run);
}

/** What the branch's commits say of the stories that they built. */
async function landedStories(hub: Hub, { fork, branch }: { fork: string; branch: string }): Promise<Story[]> {
  const stories = new Map<string, Story>();
  for (let page = 1, isLast = false; !isLast; page++) {
    const query = { ...where(hub), basehead: `${fork}...${branch}`, per_page: 100, page };
    const { commits, total_commits } = (await hub.octokit.repos.compareCommitsWithBasehead(query)).data;
    isLast = page * query.per_page >= total_commits;
    for (const { message } of commits.map(({ commit }) => commit))
      for (const id of storiesNamedIn(message)) {
        const title = firstLine(message.replace(`${id}: `, ""));
        stories.set(id, {
          id,
          title,
          description: title,
          criteria: [title],
          dependsOn: [],
          done: false,
          declared: true,
        });
      }
  }
  return [...stories.values()];
}

/** The plan that was written for a goal is lost with the state, so the landed stories stand in for it. */
function withLanded(fresh: Run, landed: Story[]): Run {
  const stories = landed.map((story) =>
    story.id === GOAL ? { ...story, description: fresh.goal?.text ?? "" } : story,
  );
  const plan = { ...fresh.plan, format: WRITTEN, stories } as const;
  return produce(fresh, (draft) =>
    adopt(draft, { plan, hash: "", prd: fresh.source.prd, why: "written" }, fresh.createdAt),
  );
}

/** The lost run's branch and the commit at which it left the base, unless a person has closed its pull request. */
async function branchLeftBy(
  hub: Hub,
  { branch }: Traces,
  { base, settings }: Run,
): Promise<{ branch: string; fork: string; pull?: number } | undefined> {
  if (!branch || branch === base.branch || settings.workflow.report) return undefined;
  const { data: pulls } = await hub.octokit.pulls.list({ ...where(hub), head: `${hub.owner}:${branch}`, state: "all" });
  const pull = pulls.find(({ state }) => state === "open");
  if (!pull && pulls.length > 0) return undefined;
  const query = { ...where(hub), basehead: `${base.commit}...${branch}`, per_page: 1 };
  const compared = await unless([404], hub.octokit.repos.compareCommitsWithBasehead(query));
  return compared && { branch, fork: compared.data.merge_base_commit.sha, pull: pull?.number };
}

/** Nothing else would ever update it. */
export async function retireStatus(hub: Hub, { id, status }: Traces, successor: string): Promise<void> {
  if (!status) return;
  const body = marker("status", id) + replacedStatus(successor);
  await unless([404, 410], hub.octokit.issues.updateComment({ ...where(hub), comment_id: status.id, body }));
}
