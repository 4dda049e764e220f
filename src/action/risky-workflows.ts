import { isRiskyWorkflow } from "../config/ci-risk.ts";
import type { Config } from "../config/config.ts";
import type { Repository } from "../git/repository.ts";
import type { Run } from "../run/run.ts";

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
