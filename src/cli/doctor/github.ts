import type { Config } from "../../config/config.ts";
import { type Hub, where } from "../../github/client.ts";
import { START_LABEL } from "../../github/labels.ts";
import { isEnterprise, WORKFLOW_FILE, WORKFLOW_PATH, workflowFault } from "../../github/workflow.ts";
import { agentsOf, keysOf } from "../../setup/keys.ts";
import { parseAction } from "../../setup/origin.ts";
import { httpStatus, unless } from "../../store/http.ts";
import { read } from "../../store/rest.ts";
import { locateAction, missingAction } from "../init/action.ts";
import { addSecret, LABEL_COMMANDS } from "../init/advice.ts";
import { type Checkout, connect } from "../init/checkout.ts";
import { type Finding, findingsOf } from "./finding.ts";
import { checkMode } from "./mode.ts";
import { enterpriseFaults, type Workflow, type WorkflowReading } from "./workflow.ts";

const settings = findingsOf("settings");
/** The rules that refuse a plain push, or the tidying afterwards. */
const BLOCKING = /^(creation|update|deletion|pull_request|merge_queue|required_(status_checks|deployments))$/;

const secrets = findingsOf("secrets");

const { ok, warning, problem, skipped } = findingsOf("github");
const UNCHECKED = "Secrets, labels and settings were not checked.";

interface Given {
  workflow: WorkflowReading;
  config?: Config;
  offline?: boolean;
}

export async function checkGitHub({ address }: Checkout, { config, offline, ...given }: Given): Promise<Finding[]> {
  if (!address)
    return [skipped("The repository has no remote on GitHub.", "gh repo create --source . --private --push")];
  const hub = offline ? { error: "Leave out --offline." } : connect(address);
  if ("error" in hub) return [skipped(UNCHECKED, hub.error)];
  const name = `${hub.owner}/${hub.repo}`;
  const reply = await hub.octokit.repos.get(where(hub)).catch((error: Error) => error);
  if (reply instanceof Error) {
    return [401, 403, 404].includes(httpStatus(reply) ?? 0)
      ? [problem(`Your token cannot read ${name}: ${reply.message}`, 'Check "git remote -v" and "gh auth status".')]
      : [skipped(`${UNCHECKED} GitHub did not answer: ${reply.message}`, "Try again when it can be reached.")];
  }
  const { archived, has_issues, default_branch } = reply.data;
  const workflow = given.workflow && "text" in given.workflow ? given.workflow : undefined;
  const checks = await Promise.all([
    archived ? [problem(`${name} is archived.`, `gh repo unarchive ${name}`)] : [],
    has_issues ? [] : [problem("Issues are turned off.", `gh repo edit ${name} --enable-issues`)],
    workflow && isEnterprise(reply) ? enterpriseFaults(workflow) : [],
    attempt("The label", checkLabel(hub)),
    workflow ? attempt("The pushed workflow", checkPushed(hub, default_branch, workflow)) : [],
    workflow ? attempt("The action", checkAction(address.server, workflow)) : [],
    workflow && config ? attempt("The secrets", checkSecrets(hub, workflow, config)) : [],
    workflow ? attempt("The App, or the setting that is needed without it,", checkMode(hub, workflow)) : [],
    attempt("The Actions policy", checkActions(hub, workflow)),
    attempt("The rulesets", checkRules(hub, config)),
  ]);
  return checks.flat();
}

/** Some checks need an admin's token, and the others must not fail with them. */
function attempt(what: string, check: Promise<Finding[]>): Promise<Finding[]> {
  return check.catch((error: Error) => {
    const isRefused = [403, 404].includes(httpStatus(error) ?? 0);
    const fix = isRefused ? "Run this again with the token of one of the repository's admins." : "Try again.";
    return [skipped(`${what} could not be checked: ${error.message.replace(/ - https:.*/, "")}`, fix)];
  });
}

async function checkLabel(hub: Hub): Promise<Finding[]> {
  const label = await unless([404], hub.octokit.issues.getLabel({ ...where(hub), name: START_LABEL }));
  const fix = LABEL_COMMANDS.join("\n");
  return [label ? ok(`The label "${START_LABEL}" exists.`) : problem(`There is no label "${START_LABEL}".`, fix)];
}

async function checkPushed(hub: Hub, branch: string, { text }: Workflow): Promise<Finding[]> {
  const pushed = await read(hub, branch, WORKFLOW_PATH);
  const push = `Commit ${WORKFLOW_PATH}, and push or merge it to ${branch}.`;
  if (pushed === undefined) return [problem(`The workflow is not on ${branch}.`, push)];
  if (await workflowFault(hub)) return [problem("The workflow is not active.", `gh workflow enable ${WORKFLOW_FILE}`)];
  const lines = (each: string) => each.trim().replaceAll("\r\n", "\n");
  if (lines(pushed) === lines(text)) return [ok(`The workflow is active on ${branch}.`)];
  return [warning(`The workflow on ${branch} differs from the one that was checked here.`, `Pull, or: ${push}`)];
}

async function checkAction(server: string, { uses }: Workflow): Promise<Finding[]> {
  const action = parseAction(uses);
  if (!action) return [];
  if (await locateAction(server, action)) return [ok(`${uses} resolves.`)];
  // GitHub Enterprise Server may fetch it from github.com, where this token is not valid.
  const fault = server === "https://github.com" ? problem : warning;
  return [fault(missingAction(action), "Push that commit of Ralph there, or correct the workflow's uses: lines.")];
}

export async function secretNames(hub: Hub): Promise<Set<string>> {
  const { actions, paginate } = hub.octokit;
  const query = { ...where(hub), per_page: 100 };
  const own = await paginate(actions.listRepoSecrets, query);
  // A personal account has no organisation to share any.
  const shared = (await unless([404, 422], paginate(actions.listRepoOrganizationSecrets, query))) ?? [];
  return new Set([...own, ...shared].map(({ name }) => name));
}

async function checkSecrets(hub: Hub, { env }: Workflow, config: Config): Promise<Finding[]> {
  const present = await secretNames(hub);
  /** The secret from which the workflow fills a variable. */
  const sourceOf = (variable: string) => /\bsecrets\.(\w+)/.exec(env[variable] ?? "")?.[1]?.toUpperCase() ?? [];

  const choices = agentsOf(config).map((agent) => keysOf(agent, env).flatMap(sourceOf));
  const findings = [...new Map(choices.map((names) => [names.join(), names])).values()].flatMap((names) => {
    const found = names.find((name) => present.has(name));
    if (found) return secrets.ok(`${found} is set.`);
    return names.length > 0 ? secrets.problem(`The secret ${names[0]} is not set.`, addSecret(names)) : [];
  });
  const missing = [...config.env, ...config.credentials].flatMap(sourceOf).filter((name) => !present.has(name));
  return [...findings, ...missing.map((name) => secrets.warning(`The secret ${name} is not set.`, addSecret([name])))];
}

async function checkActions(hub: Hub, workflow: Workflow | undefined): Promise<Finding[]> {
  const { data } = await hub.octokit.actions.getGithubActionsPermissionsRepository(where(hub));
  const page = `${hub.url}/settings/actions`;
  if (!data.enabled) return [settings.problem("GitHub Actions is turned off.", `Turn it on at ${page}`)];
  const action = parseAction(workflow?.uses ?? "");
  if (!action || data.allowed_actions === "all" || action.owner.toLowerCase() === hub.owner.toLowerCase())
    return [settings.ok("GitHub Actions is on.")];
  const fix = `At ${page}, allow ${action.owner}/${action.repo}/action@*, or use a fork that ${hub.owner} owns.`;
  return data.allowed_actions === "local_only"
    ? [settings.problem(`Only the actions of ${hub.owner} may run.`, fix)]
    : [settings.warning("Only selected actions may run, and Ralph's must be among them.", fix)];
}

/** Only a warning, as GitHub does not say here whether Ralph may bypass a rule. */
async function checkRules(hub: Hub, config: Config | undefined): Promise<Finding[]> {
  const branch = (config?.branch ?? "ralph/{issue}-{slug}").replace(/\{\w+\}/g, "1");
  // A private repository on a free plan has no rulesets, and answers 403.
  const reply = await unless([403, 404], hub.octokit.repos.getBranchRules({ ...where(hub), branch, per_page: 100 }));
  const rules = [...new Set(reply?.data.map(({ type }) => type))].filter((type) => BLOCKING.test(type));
  if (rules.length === 0) return [settings.ok("No ruleset blocks Ralph's branches.")];
  const pattern = branch.replace(/\/.*/, "/**");
  const fix = `At ${hub.url}/settings/rules, exclude ${pattern} or let Ralph bypass the rules.`;
  return [settings.warning(`Rules apply to ${pattern}: ${rules.join(", ")}.`, fix)];
}
