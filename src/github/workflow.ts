import { unless } from "../store/http.ts";
import { type Hub, where } from "./client.ts";

export const WORKFLOW_FILE = "ralph.yml";
export const SWEEP_FILE = "ralph-sweep.yml";
export const WATCH_FILE = "ralph-watch.yml";
export const WORKFLOW_FILES = [WORKFLOW_FILE, SWEEP_FILE, WATCH_FILE];
export const WORKFLOW_PATH = workflowPath(WORKFLOW_FILE);

export function workflowPath(file: string): string {
  return `.github/workflows/${file}`;
}

export async function defaultBranch(hub: Hub): Promise<string> {
  return (await hub.octokit.repos.get(where(hub))).data.default_branch;
}

/** Enterprise Server names its version in every reply. */
export function isEnterprise({ headers }: { headers: object }): boolean {
  return "x-github-enterprise-version" in headers;
}

/** Why no worker could be dispatched, if that can be told beforehand. */
export async function workflowFault(hub: Hub): Promise<string | undefined> {
  const reply = await unless([404], hub.octokit.actions.getWorkflow({ ...where(hub), workflow_id: WORKFLOW_FILE }));
  if (!reply || reply.data.state === "deleted") {
    return `The workflow \`${WORKFLOW_PATH}\` is missing from the default branch. Add it with \`ralph init\`, or copy it from Ralph's repository.`;
  }
  if (reply.data.state === "active") return undefined;
  return `The workflow \`${WORKFLOW_PATH}\` is disabled. Enable it in the repository's Actions tab.`;
}

interface DispatchedJob {
  id: number;
  status: string | null;
  display_title: string;
  html_url: string;
}

export async function recentJobs(hub: Hub): Promise<DispatchedJob[]> {
  const query = { ...where(hub), workflow_id: WORKFLOW_FILE, event: "workflow_dispatch", per_page: 100 };
  return (await unless([404], hub.octokit.actions.listWorkflowRuns(query)))?.data.workflow_runs ?? [];
}

/** The workflow run that a recent dispatch started: the dispatch's id is in its name. */
export async function findJob(hub: Hub, dispatch: string): Promise<{ job: string; url: string } | undefined> {
  const found = (await recentJobs(hub)).find((run) => run.display_title.includes(dispatch));
  return found && { job: String(found.id), url: found.html_url };
}
