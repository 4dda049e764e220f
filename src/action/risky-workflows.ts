import picomatch from "picomatch";
import { parseDocument } from "yaml";
import { isMapping } from "../config/values.ts";
import { textsAt } from "../git/changes.ts";
import { fetchMissing, remoteRefs } from "../git/remote.ts";
import type { Repository } from "../git/repository.ts";
import { WORKFLOW_FILES, workflowPath } from "../github/workflow.ts";
import type { Run } from "../run/run.ts";

/** Events that Ralph's pushes and pull request cause, directly or through another workflow. */
const CAUSED = ["push", "create", "pull_request", "pull_request_target", "workflow_run"];
const USES_SECRETS = /\$\{\{(?:(?!\}\})[\s\S])*?\bsecrets\b(?!\.GITHUB_TOKEN\b)|^\s*secrets:\s*["']?inherit/im;

const WORKFLOW = /^\.github\/workflows\/[^/]+\.ya?ml$/;
const OWN_WORKFLOWS = WORKFLOW_FILES.map(workflowPath);

/**
 * The workflows that a push of this commit would start with secrets or write permissions. A pull request also starts
 * those that the base has by now.
 */
export async function riskyWorkflows(repository: Repository, run: Run, commit: string): Promise<string[]> {
  const base = [...(await remoteRefs(repository, [`refs/heads/${run.base.branch}`])).values()];
  await fetchMissing(repository, base);
  const risky = new Set<string>();
  for (const each of new Set([commit, ...base])) {
    for (const [path, text] of Object.entries(await textsAt(repository, each, ".github/workflows")))
      if (WORKFLOW.test(path) && !OWN_WORKFLOWS.includes(path) && isRiskyWorkflow(text, run.branch)) risky.add(path);
  }
  return [...risky];
}

/** Whether a push to `branch` would start this workflow with secrets or write permissions. Undeclared permissions may be write. */
export function isRiskyWorkflow(text: string, branch: string): boolean {
  const parsed = parseDocument(text);
  const workflow: unknown = parsed.errors.length === 0 ? parsed.toJS() : undefined;
  if (!isMapping(workflow)) return false;
  const events = isMapping(workflow.on)
    ? workflow.on
    : Object.fromEntries([workflow.on].flat().map((name) => [name, null]));
  if (!CAUSED.some((name) => name in events && (name !== "push" || coversBranch(events.push, branch)))) return false;
  const jobs = Object.values(isMapping(workflow.jobs) ? workflow.jobs : {}).filter(isMapping);
  const granted = [
    workflow.permissions ?? {},
    ...jobs.map((job) => job.permissions ?? workflow.permissions ?? "write"),
  ];
  return USES_SECRETS.test(text) || JSON.stringify(granted).includes("write");
}

function coversBranch(filter: unknown, branch: string): boolean {
  if (!isMapping(filter)) return true;
  const patterns = (key: string) =>
    [filter[key] ?? []]
      .flat()
      .map(String)
      .filter((pattern) => pattern && !pattern.startsWith("!"))
      // To GitHub, `**` crosses slashes wherever it stands.
      .flatMap((pattern) => [pattern, pattern.replaceAll("**", "*/**/*")]);
  if (filter.branches) return picomatch.isMatch(branch, patterns("branches"));
  if (filter["branches-ignore"]) return !picomatch.isMatch(branch, patterns("branches-ignore"));
  return !filter.tags && !filter["tags-ignore"];
}
