import { stripVTControlCharacters } from "node:util";
import { fenced } from "../../report/text.ts";
import type { Run } from "../../run/run.ts";
import { unless } from "../../store/http.ts";
import { type Hub, where } from "../client.ts";
import { WORKFLOW_PATH } from "../workflow.ts";
import { type CiFailure, isFailure, LOG_LENGTH } from "./failure.ts";

const MOST_LOGS = 3;

interface WorkflowRun {
  id: number;
  name?: string | null;
  workflow_id: number;
  run_attempt?: number;
}

interface CiJob {
  id: number;
  name: string;
  run_attempt?: number;
}

export async function failedWorkflows(hub: Hub, run: Run): Promise<CiFailure[]> {
  const query = { ...where(hub), head_sha: run.head, per_page: 100 };
  const { data } = await hub.octokit.actions.listWorkflowRunsForRepo(query);
  // A fork can hold the same commit under workflows of its own, whose log is a stranger's text.
  return data.workflow_runs
    .filter((ci) => ci.head_branch === run.branch && ci.head_repository?.id === ci.repository.id)
    .filter((ci) => isFailure(ci.conclusion) && !ci.path.startsWith(WORKFLOW_PATH))
    .map((ci) => ({ key: String(ci.workflow_id), name: ci.name ?? "CI", examine: () => examine(hub, run, ci) }));
}

async function examine(hub: Hub, run: Run, ci: WorkflowRun): ReturnType<CiFailure["examine"]> {
  const [failed, onBase] = [await failedJobs(hub, ci), await failedOnBase(hub, run, ci)];
  const fresh = failed.filter((job) => !onBase.includes(job.name));
  if (failed.length === 0) return undefined;
  if (fresh.length === 0) return "base";
  // Approving a run that waits makes it a second attempt, so the number alone does not show an earlier failure.
  const hasFailedBefore = (await failedJobs(hub, ci, "all")).some((job) => job.run_attempt !== ci.run_attempt);
  if (!hasFailedBefore && (await runAgain(hub, ci))) return undefined;
  const ending = async (job: CiJob) =>
    `The job "${job.name}" ended with:\n\n${fenced(await logOf(hub, job), LOG_LENGTH)}`;
  return { evidence: () => Promise.all(fresh.slice(0, MOST_LOGS).map(ending)) };
}

async function failedJobs(hub: Hub, { id }: WorkflowRun, filter: "latest" | "all" = "latest"): Promise<CiJob[]> {
  const query = { ...where(hub), run_id: id, filter, per_page: 100 };
  const jobs = await hub.octokit.paginate(hub.octokit.actions.listJobsForWorkflowRun, query);
  return jobs.filter(({ conclusion }) => isFailure(conclusion));
}

/** The names of the jobs that fail where the branch left the base, or failing that, on the base as it is. */
async function failedOnBase(hub: Hub, { base }: Run, { workflow_id }: WorkflowRun): Promise<string[]> {
  const query = { ...where(hub), workflow_id, branch: base.branch, status: "completed", per_page: 100 } as const;
  const runs = (await hub.octokit.actions.listWorkflowRuns(query)).data.workflow_runs.filter(
    ({ conclusion, event }) => !event.startsWith("pull_request") && (conclusion === "success" || isFailure(conclusion)),
  );
  const ci = runs.find(({ head_sha }) => head_sha === (base.merged ?? base.commit)) ?? runs[0];
  return ci && isFailure(ci.conclusion) ? (await failedJobs(hub, ci)).map(({ name }) => name) : [];
}

/** A flaky job passes the second time, which costs less than an agent. False when GitHub will not run it again. */
async function runAgain(hub: Hub, { id, run_attempt }: WorkflowRun): Promise<boolean> {
  const ci = { ...where(hub), run_id: id };
  if (await unless([403, 409], hub.octokit.actions.reRunWorkflowFailedJobs(ci))) return true;
  const { data } = await hub.octokit.actions.getWorkflowRun(ci);
  return data.status !== "completed" || data.run_attempt !== run_attempt;
}

/** Up to the last error: what follows it is the runner cleaning up. */
async function logOf(hub: Hub, { id }: CiJob): Promise<string> {
  const reply = await unless(
    [404, 410],
    hub.octokit.actions.downloadJobLogsForWorkflowRun({ ...where(hub), job_id: id }),
  );
  const data: unknown = reply?.data ?? "GitHub no longer has this job's log.";
  const log = data instanceof ArrayBuffer ? new TextDecoder().decode(data) : String(data);
  const end = log.indexOf("\n", log.includes("##[error]") ? log.lastIndexOf("##[error]") : log.length);
  const tail = log.slice(0, end < 0 ? undefined : end).slice(-4 * LOG_LENGTH);
  return stripVTControlCharacters(tail).replace(/^\d{4}-\d\d-\d\dT[\d:.]+Z /gm, "");
}
