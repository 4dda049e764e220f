import type { JobRecord, WorkflowRun } from "../actions/records.ts";
import type { Workflow } from "../actions/workflows.ts";
import { readCommit } from "../git/objects.ts";
import type { CheckRun, Scene } from "../state.ts";
import { apiUrl, htmlUrl, presentAccount, presentApp, presentRepo } from "./accounts.ts";
import { presentPullsAt } from "./pulls.ts";

export function presentCheckRun(scene: Scene, check: CheckRun) {
  const { state, repo } = scene;
  const { id, name, status, conclusion } = check;
  const html_url = htmlUrl(state, repo, `/runs/${id}`);
  const pull_requests = presentPullsAt(scene, check.headSha);
  return {
    id,
    node_id: `CR_${id}`,
    name,
    status,
    conclusion,
    head_sha: check.headSha,
    external_id: check.externalId ?? "",
    details_url: check.detailsUrl ?? html_url,
    started_at: check.startedAt,
    completed_at: check.completedAt,
    output: { ...check.output, annotations_count: check.annotations.length },
    app: presentApp(state, check.app),
    check_suite: { id: check.app.id, head_sha: check.headSha, pull_requests },
    pull_requests,
    url: apiUrl(state, repo, `/check-runs/${id}`),
    html_url,
  };
}

export function presentWorkflow({ state, repo }: Scene, { id, name, path }: Workflow) {
  const html_url = htmlUrl(state, repo, `/blob/${repo.defaultBranch}/${path}`);
  const url = apiUrl(state, repo, `/actions/workflows/${id}`);
  return { id, node_id: `W_${id}`, name, path, state: repo.disabledWorkflows[path] ?? "active", url, html_url };
}

export function presentRun(scene: Scene, run: WorkflowRun) {
  const { state, repo } = scene;
  const { id, event, status, conclusion } = run;
  const { tree, message, author, committer } = readCommit(repo.gitDir, run.sha);
  return {
    id,
    node_id: `WFR_${id}`,
    name: run.workflow.document["run-name"] ? run.displayTitle : run.workflow.name,
    display_title: run.displayTitle,
    path: run.workflow.path,
    workflow_id: run.workflow.id,
    run_number: run.number,
    run_attempt: run.attempt,
    event,
    status,
    conclusion,
    head_branch: run.branch,
    head_sha: run.sha,
    head_commit: { id: run.sha, tree_id: tree, message, author, committer, timestamp: committer.date },
    pull_requests: presentPullsAt(scene, run.sha),
    actor: presentAccount(state, run.actor),
    triggering_actor: presentAccount(state, run.actor),
    repository: presentRepo(state, repo),
    head_repository: presentRepo(state, repo),
    created_at: run.createdAt,
    run_started_at: run.createdAt,
    updated_at: run.updatedAt,
    url: apiUrl(state, repo, `/actions/runs/${id}`),
    jobs_url: apiUrl(state, repo, `/actions/runs/${id}/jobs`),
    html_url: htmlUrl(state, repo, `/actions/runs/${id}`),
  };
}

export function presentJob({ state, repo }: Scene, run: WorkflowRun, job: JobRecord) {
  const { id, name, status, conclusion } = job;
  return {
    id,
    node_id: `CR_${id}`,
    name,
    status,
    conclusion,
    run_id: run.id,
    run_attempt: job.attempt,
    workflow_name: run.workflow.name,
    head_sha: run.sha,
    head_branch: run.branch,
    created_at: job.startedAt,
    started_at: job.startedAt,
    completed_at: job.completedAt,
    steps: [],
    url: apiUrl(state, repo, `/actions/jobs/${id}`),
    run_url: apiUrl(state, repo, `/actions/runs/${run.id}`),
    check_run_url: apiUrl(state, repo, `/check-runs/${id}`),
    html_url: htmlUrl(state, repo, `/actions/runs/${run.id}/job/${id}`),
  };
}
