import picomatch from "picomatch";
import { parseDocument } from "yaml";
import type { Config } from "../config/config.ts";
import { isMapping } from "../config/values.ts";
import type { Repository } from "../git/repository.ts";
import type { Run } from "../run/run.ts";

/** Events that Ralph's pushes and pull request cause, directly or through another workflow. */
const CAUSED = ["push", "create", "pull_request", "pull_request_target", "workflow_run"];
const USES_SECRETS = /\$\{\{(?:(?!\}\})[\s\S])*?\bsecrets\b(?!\.GITHUB_TOKEN\b)|^\s*secrets:\s*["']?inherit/im;

const OWN_WORKFLOW = ".github/workflows/ralph.yml";

/** The workflows that a push of the run's branch would start with secrets or write permissions. */
export async function riskyWorkflows(repository: Repository, run: Run, config: Config): Promise<string[]> {
  if (config.ci === "allow" || config.workflow.report) return [];
  const risky: string[] = [];
  for (const path of (await repository.listFiles(run.head, ".github/workflows")) ?? []) {
    if (path === OWN_WORKFLOW || !/\.ya?ml$/.test(path)) continue;
    if (isRiskyWorkflow((await repository.readFile(run.head, path)) ?? "", run.branch)) risky.push(path);
  }
  return risky;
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
