import type { Run } from "../../run/run.ts";
import { type Hub, where } from "../client.ts";
import { homeOf } from "../places.ts";
import { createOnce, isRefusal } from "../retry.ts";
import { findJob, isEnterprise, WORKFLOW_FILE, WORKFLOW_PATH, workflowFault } from "../workflow.ts";
import type { Pass } from "./pass.ts";

export interface StartedJob {
  job: string;
  url: string;
}

/** Starts the job of a reserved dispatch. When GitHub refuses, the run is told why and the reservation is given up. */
export async function dispatch({ hub, run, report }: Pass, id: string): Promise<StartedJob | undefined> {
  try {
    return await createOnce(
      () => send(hub, run, id),
      () => findJob(hub, id),
    );
  } catch (error) {
    if (!isRefusal(error)) throw error;
    const refused = `GitHub refused to start \`${WORKFLOW_PATH}\`: ${error.message}. Compare it with the workflow that Ralph ships, its inputs and \`actions: write\` above all.`;
    report({ type: "faulted", reason: (await workflowFault(hub)) ?? refused });
    report({ type: "jobLost", job: id });
    return undefined;
  }
}

async function send(hub: Hub, run: Run, id: string): Promise<StartedJob | undefined> {
  const repository = await hub.octokit.repos.get(where(hub));
  const reply = await hub.octokit.actions.createWorkflowDispatch({
    ...where(hub),
    workflow_id: WORKFLOW_FILE,
    ref: repository.data.default_branch,
    inputs: { run: run.id, dispatch: id, issue: String(homeOf(run) ?? "") },
    // Before 3.21, Enterprise Server refuses the field.
    ...(!isEnterprise(repository) && { return_run_details: true }),
  });
  const details = reply.data as { workflow_run_id?: number; html_url: string } | undefined;
  // Without them, the job says which it is, or the sweeper finds it by its name.
  return details?.workflow_run_id ? { job: String(details.workflow_run_id), url: details.html_url } : undefined;
}
