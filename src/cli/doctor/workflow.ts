import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseDocument } from "yaml";
import * as z from "zod";
import type { Config } from "../../config/config.ts";
import { WORKFLOW_FILE, WORKFLOW_PATH } from "../../github/workflow.ts";
import { agentsOf, keysOf } from "../../setup/keys.ts";
import { isPinned, parseAction } from "../../setup/origin.ts";
import { passSecret, template } from "../../setup/workflow.ts";
import type { Checkout } from "../init/checkout.ts";
import { type Finding, findingsOf } from "./finding.ts";

const { ok, warning, problem } = findingsOf("workflow");
const REWRITE = `Delete ${WORKFLOW_PATH}, and run: ralph init`;
export const UPGRADE = {
  why: `${WORKFLOW_PATH} starts a job every hour, even with no run open, and GitHub may disable it after 60 quiet days.`,
  how: 'To upgrade it, run "ralph init" in a terminal.',
};
/** Ralph sends these with every dispatch, and GitHub refuses an input that is not declared. */
const OWN_INPUTS = ["run", "dispatch"];
/** The placeholder in the workflow of 0.1.0. */
const STRANGER = "ralph-pr";

const texts = z.record(z.string(), z.coerce.string()).catch({});
const permissions = z.union([z.string(), z.record(z.string(), z.string())]).optional();
const step = z.object({ uses: z.string().optional(), with: texts, env: texts });
const job = z.object({ permissions, env: texts, steps: z.array(step).catch([]) });
const dispatch = z.object({ inputs: z.record(z.string(), z.unknown()) }).catch({ inputs: {} });
const schema = z.object({
  "run-name": z.string().catch(""),
  on: z.looseObject({ workflow_dispatch: dispatch }).catch({ workflow_dispatch: { inputs: {} } }),
  permissions,
  env: texts,
  jobs: z.record(z.string(), job),
});

export interface Workflow {
  text: string;
  runName: string;
  inputs: string[];
  /** Whether labels and comments start a job, as they must without the App. */
  takesEvents: boolean;
  hasSchedule: boolean;
  hasCacheMode: boolean;
  /** Of the worker's step, with what its job and the file give it. */
  uses: string;
  with: Record<string, string>;
  env: Record<string, string>;
  permissions: z.infer<typeof permissions>;
}

export type WorkflowReading = Workflow | { error: string } | undefined;

export function readWorkflow(top: string): WorkflowReading {
  const path = join(top, WORKFLOW_PATH);
  return existsSync(path) ? parseWorkflow(readFileSync(path, "utf8")) : undefined;
}

export function parseWorkflow(text: string): Workflow | { error: string } {
  const document = parseDocument(text);
  const [error] = document.errors;
  if (error) return { error: `is not valid YAML: ${error.message.split(/:?\n/)[0]}` };
  const file = schema.safeParse(contentsOf(document)).data;
  const steps = Object.values(file?.jobs ?? {}).flatMap((job) => job.steps.map((step) => ({ job, step })));
  const isRalph = ({ step }: (typeof steps)[number]) => /\/action(@|$)/.test(step.uses ?? "");
  const worker = steps.find(({ step }) => step.uses && "dispatch" in step.with) ?? steps.find(isRalph);
  if (!file || !worker) return { error: "has no job that uses Ralph's action" };
  return {
    text,
    runName: file["run-name"],
    inputs: Object.keys(file.on.workflow_dispatch.inputs),
    takesEvents: "issues" in file.on && "issue_comment" in file.on,
    hasSchedule: "schedule" in file.on,
    hasCacheMode: document.has("cache-mode"),
    uses: worker.step.uses ?? "",
    with: worker.step.with,
    env: { ...file.env, ...worker.job.env, ...worker.step.env },
    permissions: worker.job.permissions ?? file.permissions,
  };
}

/** An alias without its anchor shows only now. */
function contentsOf(document: ReturnType<typeof parseDocument>): unknown {
  try {
    return document.toJS();
  } catch {
    return undefined;
  }
}

export function mayWrite({ permissions }: Workflow, scope: string): boolean {
  return typeof permissions === "object" ? permissions[scope] === "write" : permissions === "write-all";
}

export function checkWorkflow({ address }: Checkout, workflow: WorkflowReading, config?: Config): Finding[] {
  if (!workflow) {
    const detail = `There is no ${WORKFLOW_PATH}, so Ralph runs only on this machine.`;
    return [(address ? problem : warning)(detail, "ralph init")];
  }
  if ("error" in workflow) return [problem(`${WORKFLOW_PATH} ${workflow.error}.`, REWRITE)];
  const model = parseWorkflow(template(WORKFLOW_FILE)) as Workflow;
  const faults = [...wiringFaults(workflow, model), ...(config ? variableFaults(workflow, config) : [])];
  return faults.length > 0 ? faults : [ok(`${WORKFLOW_PATH} has what Ralph needs.`)];
}

function* wiringFaults(workflow: Workflow, model: Workflow): Generator<Finding> {
  const action = parseAction(workflow.uses);
  const pin = "Write each uses: line of Ralph's as OWNER/REPO/action@COMMIT, naming a copy of Ralph that you trust.";
  if (workflow.uses === model.uses) yield problem(`${model.uses} is a placeholder.`, pin);
  else if (action?.owner.toLowerCase() === STRANGER)
    yield problem(`${workflow.uses} names an account that is not Ralph's, and whose code would get your key.`, pin);
  else if (action && !isPinned(action)) yield warning(`${workflow.uses} is not pinned to a commit.`, pin);
  if (!OWN_INPUTS.every((name) => workflow.runName.includes(`inputs.${name}`)))
    yield problem("Ralph cannot find its jobs by their run-name.", `Add at the top: run-name: ${model.runName}`);
  for (const name of OWN_INPUTS) {
    if (!workflow.inputs.includes(name))
      yield problem(`The input "${name}" is not declared.`, `Add under on.workflow_dispatch.inputs: ${name}: {}`);
    if (!workflow.with[name]?.includes(`inputs.${name}`))
      yield problem(`The action is not given "${name}".`, `Add under the step's with: ${name}: ${model.with[name]}`);
  }
  for (const scope of Object.keys(model.permissions ?? {})) {
    // With the App, the job's own token only reports failures.
    const isNeeded = (scope === "id-token") !== workflow.takesEvents;
    if (isNeeded && !mayWrite(workflow, scope)) yield lacksPermission(scope);
  }
}

export function enterpriseFaults({ hasCacheMode, inputs }: Workflow): Finding[] {
  const fewer = `Delete inputs that you do not use, such as max-stories, from ${WORKFLOW_PATH}.`;
  return [
    ...(hasCacheMode ? [problem("Enterprise Server refuses cache-mode.", `Delete it from ${WORKFLOW_PATH}.`)] : []),
    ...(inputs.length > 10 ? [warning("An older Enterprise Server allows only 10 inputs.", fewer)] : []),
  ];
}

export function lacksPermission(scope: string): Finding {
  return problem(`The worker lacks the permission ${scope}.`, `Add under its job's permissions: ${scope}: write`);
}

function* variableFaults({ env }: Workflow, config: Config): Generator<Finding> {
  const keys = agentsOf(config).map((agent) => keysOf(agent, env));
  const lacking = keys.flatMap((names) => (names.some((name) => name in env) ? [] : names.slice(0, 1)));
  const fix = (name: string) => `Add under the step's env: ${passSecret(name)}`;
  for (const name of new Set(lacking)) yield problem(`The worker is not given the agent's key ${name}.`, fix(name));
  for (const name of [...config.env, ...config.credentials]) {
    if (!(name in env)) yield warning(`The config lists ${name}, and the workflow does not set it.`, fix(name));
  }
}
