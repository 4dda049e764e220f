import * as z from "zod";
import { type Hub, where } from "../../github/client.ts";
import { defaultBranch, SWEEP_FILE, WATCH_FILE, WORKFLOW_PATH, workflowPath } from "../../github/workflow.ts";
import { unless } from "../../store/http.ts";
import { read } from "../../store/rest.ts";
import { ALLOW_PULLS } from "../init/advice.ts";
import { type Finding, findingsOf } from "./finding.ts";
import { lacksPermission, mayWrite, UPGRADE, type Workflow } from "./workflow.ts";

const health = z.object({ ok: z.literal(true), registered: z.boolean().default(true) });

/** Checks what the App needs, or else what doing without it needs. */
export async function checkMode(hub: Hub, workflow: Workflow): Promise<Finding[]> {
  const appUrl = await appUrlOf(hub, workflow);
  if (appUrl) {
    const lacksIdentity = workflow.takesEvents && !mayWrite(workflow, "id-token");
    return [await checkApp(appUrl), ...(lacksIdentity ? [lacksPermission("id-token")] : [])];
  }
  const { problem } = findingsOf("settings");
  if (!workflow.takesEvents) {
    const fix = "gh variable set RALPH_APP_URL --body <the App's address>, or delete the workflow and run: ralph init";
    return [problem("Nothing hears labels: the workflow names no App and has no event job.", fix)];
  }
  return [...(await checkCompanions(hub, workflow)), ...(await checkPulls(hub))];
}

/** Without the App, something must sweep. */
async function checkCompanions(hub: Hub, workflow: Workflow): Promise<Finding[]> {
  const { problem, warning } = findingsOf("workflow");
  if (workflow.hasSchedule) return [warning(UPGRADE.why, UPGRADE.how)];
  const branch = await defaultBranch(hub);
  // The workflow itself has a finding for that.
  if ((await read(hub, branch, WORKFLOW_PATH)) === undefined) return [];
  const findings: Finding[] = [];
  for (const path of [SWEEP_FILE, WATCH_FILE].map(workflowPath)) {
    const text = await read(hub, branch, path);
    if (text === undefined) findings.push(problem(`${path} is not on ${branch}.`, "ralph init"));
    else if (!text.includes(workflow.uses))
      findings.push(warning(`${path} uses another release of Ralph.`, `Write there: uses: ${workflow.uses}`));
  }
  return findings;
}

async function checkPulls(hub: Hub): Promise<Finding[]> {
  const { ok, problem } = findingsOf("settings");
  const { data } = await hub.octokit.actions.getGithubActionsDefaultWorkflowPermissionsRepository(where(hub));
  if (data.can_approve_pull_request_reviews) return [ok("Jobs may open pull requests.")];
  const path = `repos/${hub.owner}/${hub.repo}/actions/permissions/workflow`;
  const fix = `${ALLOW_PULLS} Or:\ngh api -X PUT ${path} -F can_approve_pull_request_reviews=true`;
  return [problem("Jobs may not open pull requests.", fix)];
}

export async function appUrlOf(hub: Hub, workflow: Workflow): Promise<string | undefined> {
  const written = workflow.with["app-url"];
  const variable = /\bvars\.(\w+)/.exec(written ?? "")?.[1]?.toUpperCase();
  if (!variable) return written;
  const { actions, paginate } = hub.octokit;
  const query = { ...where(hub), per_page: 30 };
  const own = await paginate(actions.listRepoVariables, query);
  const shared = (await unless([404, 422], paginate(actions.listRepoOrganizationVariables, query))) ?? [];
  return [...own, ...shared].find(({ name }) => name === variable)?.value;
}

async function checkApp(url: string): Promise<Finding> {
  const { ok, problem } = findingsOf("app");
  const answer = await fetch(`${url.replace(/\/$/, "")}/ping`, { signal: AbortSignal.timeout(10_000) })
    .then(async (reply) => health.parse(await reply.json()))
    .catch(() => undefined);
  if (!answer)
    return problem(`No Ralph App answers at ${url}.`, `Start it (ralph serve --url ${url}), or correct the address.`);
  if (!answer.registered) return problem("The App is not registered yet.", 'Open the link that "ralph serve" printed.');
  return ok(`The App answers at ${url}.`);
}
