import { rerun } from "../actions/runs.ts";
import { dispatch } from "../actions/triggers.ts";
import { workflowsAt } from "../actions/workflows.ts";
import { branchTip } from "../git/refs.ts";
import { presentJob, presentRun, presentWorkflow } from "../present/runs.ts";
import { found, Refusal } from "../refusal.ts";
import type { Endpoint, Incoming } from "../server.ts";
import type { Repo, State } from "../state.ts";
import { type Call, counted, type Routes, route } from "./route.ts";

function workflowOf({ repo, params }: Call) {
  const wanted = String(params.workflow_id);
  const names = ({ id, path }: { id: number; path: string }) => [String(id), path, path.split("/").at(-1)];
  return found(workflowsAt(repo, branchTip(repo)).find((workflow) => names(workflow).includes(wanted)));
}

function runOf({ repo, params }: Call) {
  return found(repo.runs.find(({ id }) => id === params.run_id));
}

function jobOf(repo: Repo, jobId: number) {
  return found(repo.runs.flatMap((run) => run.jobs.map((job) => ({ run, job }))).find(({ job }) => job.id === jobId));
}

/** The search syntax for dates: `>=A`, `<A`, `A..B`, or a day. */
function createdWithin(range: string, createdAt: string) {
  const [from = "", to] = range.split("..");
  if (to) return [`>=${from}`, `<=${to}`].every((end): boolean => end.endsWith("*") || createdWithin(end, createdAt));
  const [, operator = "", date = ""] = range.match(/^([<>]?=?)(.*)/) ?? [];
  const order = Math.sign(Date.parse(date.includes("T") ? createdAt : createdAt.slice(0, 10)) - Date.parse(date));
  return (operator || "=").includes("<=>"[order + 1]);
}

function listRuns(call: Call, path?: string) {
  const { actor, branch, event, status, head_sha, created } = call.query;
  const matching = call.repo.runs.filter((run) => {
    const wanted = [path, actor, branch, event, head_sha];
    const actual = [run.workflow.path, run.actor.login, run.branch, run.event, run.sha];
    return (
      wanted.every((value, index) => !value || value === actual[index]) &&
      (!status || status === run.status || status === run.conclusion) &&
      (!created || createdWithin(created, run.createdAt))
    );
  });
  return counted(call, "workflow_runs", matching.reverse(), (run) => presentRun(call, run));
}

function dispatchWorkflow(call: Call) {
  const { ref, inputs = {}, return_run_details } = call.body;
  // Enterprise Server's OpenAPI has the field from 3.21.
  if (call.repo.isEnterprise && return_run_details !== undefined)
    throw new Refusal(422, 'Invalid request.\n\n"return_run_details" is not a permitted key.');
  const { id, url, html_url } = presentRun(call, dispatch(call, workflowOf(call).path, ref, inputs));
  call.reply.status = return_run_details ? 200 : 204;
  return { workflow_run_id: id, run_url: url, html_url };
}

function enableWorkflow(call: Call) {
  delete call.repo.disabledWorkflows[workflowOf(call).path];
}

/** The refusal is as HuGR-dev/corelink-server reports it. */
function disableWorkflow(call: Call) {
  const { path } = workflowOf(call);
  if (call.repo.disabledWorkflows[path]) throw new Refusal(403, "Unable to disable a workflow that is not active.");
  call.repo.disabledWorkflows[path] = "disabled_manually";
}

function cancelRun(call: Call) {
  const run = runOf(call);
  if (run.status === "completed") throw new Refusal(409, "Cannot cancel a workflow run that is completed.");
  run.cancellation.abort();
}

function listJobs(call: Call) {
  const run = runOf(call);
  const latest = [...new Map(run.jobs.map((job) => [job.key, job])).values()];
  return counted(call, "jobs", call.query.filter === "all" ? run.jobs : latest, (job) => presentJob(call, run, job));
}

function redirectToLog({ state, repo, params, reply }: Call) {
  const { job } = jobOf(repo, params.job_id);
  if (job.status !== "completed") throw new Refusal(404, "Not Found");
  reply.headers.location = `${state.url}/_logs/${repo.fullName}/${job.id}`;
}

/** Stands for the signed storage URL that GitHub redirects to. */
export function logDownloadEndpoint(state: State, request: Incoming): Endpoint | undefined {
  const [, fullName, jobId] = request.path.match(/^\/_logs\/(.+)\/(\d+)$/) ?? [];
  if (!fullName) return undefined;
  const handle = () => {
    const { job } = jobOf(found(state.repos.get(fullName.toLowerCase())), Number(jobId));
    const time = job.startedAt.replace("Z", ".0000000Z");
    return { status: 200, body: job.log.map((line) => `${time} ${line}\n`).join("") };
  };
  return { route: "job log download", checksOwnToken: true, handle };
}

const ACTIONS = "/repos/{owner}/{repo}/actions";
const READ = "actions:read";
const WRITE = "actions:write";

export const actionRoutes: Routes = {
  [`GET ${ACTIONS}/workflows`]: route(READ, (call) =>
    counted(call, "workflows", workflowsAt(call.repo, branchTip(call.repo)), (each) => presentWorkflow(call, each)),
  ),
  [`GET ${ACTIONS}/workflows/{workflow_id}`]: route(READ, (call) => presentWorkflow(call, workflowOf(call))),
  [`POST ${ACTIONS}/workflows/{workflow_id}/dispatches`]: route(WRITE, dispatchWorkflow),
  // GitHub's "Permissions required for GitHub Apps" lists both under Actions, write.
  [`PUT ${ACTIONS}/workflows/{workflow_id}/enable`]: route(WRITE, enableWorkflow),
  [`PUT ${ACTIONS}/workflows/{workflow_id}/disable`]: route(WRITE, disableWorkflow),
  [`GET ${ACTIONS}/workflows/{workflow_id}/runs`]: route(READ, (call) => listRuns(call, workflowOf(call).path)),
  [`GET ${ACTIONS}/runs`]: route(READ, (call) => listRuns(call)),
  [`GET ${ACTIONS}/runs/{run_id}`]: route(READ, (call) => presentRun(call, runOf(call))),
  [`POST ${ACTIONS}/runs/{run_id}/cancel`]: route(WRITE, cancelRun),
  [`POST ${ACTIONS}/runs/{run_id}/rerun`]: route(WRITE, (call) => rerun(call, runOf(call), "all")),
  [`POST ${ACTIONS}/runs/{run_id}/rerun-failed-jobs`]: route(WRITE, (call) => rerun(call, runOf(call), "failed")),
  [`GET ${ACTIONS}/runs/{run_id}/jobs`]: route(READ, listJobs),
  [`GET ${ACTIONS}/jobs/{job_id}`]: route(READ, (call) => {
    const { run, job } = jobOf(call.repo, call.params.job_id);
    return presentJob(call, run, job);
  }),
  [`GET ${ACTIONS}/jobs/{job_id}/logs`]: route(READ, redirectToLog),
};
