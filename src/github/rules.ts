import type { Run } from "../run/run.ts";
import { unless } from "../store/http.ts";
import { type Hub, where } from "./client.ts";

/** Rules that no push of new commits can meet, by their names in the settings. */
const BLOCKING: Record<string, string> = {
  creation: "Restrict creations",
  update: "Restrict updates",
  pull_request: "Require a pull request before merging",
  required_status_checks: "Require status checks to pass",
  required_deployments: "Require deployments to succeed",
  merge_queue: "Require merge queue",
  workflows: "Require workflows to pass before merging",
  code_scanning: "Require code scanning results",
};
/** A plan without rulesets answers 403, and an older server 404. */
const UNAVAILABLE = [403, 404];

interface Rule {
  type: string;
  ruleset_id?: number;
  parameters?: object;
}

/**
 * Why a ruleset would refuse the run's pushes, with the fix. Where GitHub does not say whether Ralph may bypass one,
 * the first push finds out.
 */
export async function rulesFault(hub: Hub, run: Run): Promise<string | undefined> {
  const { branch } = run;
  for (const rule of run.settings.workflow.report ? [] : await rulesFor(hub, branch)) {
    if (rule.type === "creation" && run.head !== run.base.commit) continue;
    const objection = objectionOf(rule, branch);
    const ruleset = objection ? await rulesetOf(hub, rule) : undefined;
    if (ruleset?.bypass !== "never" && ruleset?.bypass !== "pull_requests_only") continue;
    return (
      `The ruleset "${ruleset.name}" would refuse Ralph's pushes to \`${branch}\`: ${objection} Under Settings → Rules → Rulesets, ` +
      `exclude \`${branch.replace(/\/.*/, "/*")}\` from its targets, or let the Ralph App bypass it.`
    );
  }
  return undefined;
}

/** Whether the run's commits must be signed. The base counts, since unsigned commits could not be merged into it. */
export async function requiresSignatures(hub: Hub, run: Run): Promise<boolean> {
  if (run.settings.workflow.report) return false;
  const rules = await Promise.all([run.branch, run.base.branch].map((branch) => rulesFor(hub, branch)));
  return rules.flat().some(({ type }) => type === "required_signatures");
}

async function rulesFor(hub: Hub, branch: string): Promise<Rule[]> {
  const request = hub.octokit.paginate(hub.octokit.repos.getBranchRules, { ...where(hub), branch, per_page: 100 });
  return (await unless(UNAVAILABLE, request)) ?? [];
}

async function rulesetOf(hub: Hub, { ruleset_id }: Rule): Promise<{ name: string; bypass?: string } | undefined> {
  if (ruleset_id === undefined) return undefined;
  const reply = await unless(UNAVAILABLE, hub.octokit.repos.getRepoRuleset({ ...where(hub), ruleset_id }));
  return reply && { name: reply.data.name, bypass: reply.data.current_user_can_bypass };
}

function objectionOf({ type, parameters }: Rule, branch: string): string | undefined {
  if (type === "branch_name_pattern")
    return allowsName(parameters ?? {}, branch) ? undefined : "it restricts the names of branches.";
  return BLOCKING[type] && `it has the rule "${BLOCKING[type]}".`;
}

/** A regular expression is left to GitHub: JavaScript's would differ from it, and could be made to run for ever. */
function allowsName(
  { operator, pattern = "", negate = false }: { operator?: string; pattern?: string; negate?: boolean },
  name: string,
): boolean {
  const matches = {
    starts_with: name.startsWith(pattern),
    ends_with: name.endsWith(pattern),
    contains: name.includes(pattern),
  };
  return Object.entries(matches).every(([each, isMatch]) => each !== operator || isMatch !== negate);
}
