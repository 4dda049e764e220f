import type { Config } from "../../config/config.ts";
import { type Hub, where } from "../../github/client.ts";
import { parseAction } from "../../setup/origin.ts";
import { unless } from "../../store/http.ts";
import { type Finding, findingsOf } from "./finding.ts";
import type { Workflow } from "./workflow.ts";

const { ok, warning, problem } = findingsOf("settings");
/** The rules that refuse a plain push, or the tidying afterwards. */
const BLOCKING = /^(creation|update|deletion|pull_request|merge_queue|required_(status_checks|deployments))$/;

export async function checkActions(hub: Hub, workflow: Workflow | undefined): Promise<Finding[]> {
  const { data } = await hub.octokit.actions.getGithubActionsPermissionsRepository(where(hub));
  const page = `${hub.url}/settings/actions`;
  if (!data.enabled) return [problem("GitHub Actions is turned off.", `Turn it on at ${page}`)];
  const action = parseAction(workflow?.uses ?? "");
  if (!action || data.allowed_actions === "all" || action.owner.toLowerCase() === hub.owner.toLowerCase())
    return [ok("GitHub Actions is on.")];
  const fix = `At ${page}, allow ${action.owner}/${action.repo}/action@*, or use a fork that ${hub.owner} owns.`;
  return data.allowed_actions === "local_only"
    ? [problem(`Only the actions of ${hub.owner} may run.`, fix)]
    : [warning("Only selected actions may run, and Ralph's must be among them.", fix)];
}

/** Only a warning, as GitHub does not say here whether Ralph may bypass a rule. */
export async function checkRules(hub: Hub, config: Config | undefined): Promise<Finding[]> {
  const branch = (config?.branch ?? "ralph/{issue}-{slug}").replace(/\{\w+\}/g, "1");
  // A private repository on a free plan has no rulesets, and answers 403.
  const reply = await unless([403, 404], hub.octokit.repos.getBranchRules({ ...where(hub), branch, per_page: 100 }));
  const rules = [...new Set(reply?.data.map(({ type }) => type))].filter((type) => BLOCKING.test(type));
  if (rules.length === 0) return [ok("No ruleset blocks Ralph's branches.")];
  const pattern = branch.replace(/\/.*/, "/**");
  const fix = `At ${hub.url}/settings/rules, exclude ${pattern} or let Ralph bypass the rules.`;
  return [warning(`Rules apply to ${pattern}: ${rules.join(", ")}.`, fix)];
}
