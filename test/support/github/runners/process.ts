import type { ChildProcess } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { parse } from "yaml";
import { type Contexts, holds, interpolate, interpolateAll } from "../actions/expressions.ts";
import type { Job } from "../actions/records.ts";
import type { Json } from "../state.ts";
import { commandReader, readAssignments } from "./commands.ts";
import { checkOut, type Machine, onFreshMachines, type RunnerOptions } from "./machine.ts";

type Options = RunnerOptions & {
  /** How long a cancelled step has after SIGINT, and then after SIGTERM. */
  graceMs?: [number, number];
};

/** Where a list of steps runs: in the job, or in a composite action. */
type Scope = {
  job: Job;
  machine: Machine;
  options: Options;
  contexts: Contexts;
  env: Record<string, string>;
  /** What steps have added through GITHUB_ENV and GITHUB_PATH, for the whole job. */
  added: { env: Record<string, string>; path: string[] };
  signal: AbortSignal;
};

type Result = { ok: boolean; outputs: Record<string, string> };

export function processRunner(options: Options = {}) {
  return onFreshMachines(options, async (job, machine) => {
    const definition = job.workflow.jobs[job.key];
    const contexts = {
      ...job.contexts,
      github: { ...job.contexts.github, workspace: machine.workspace, event_path: machine.eventPath },
      runner: { os: "Linux", temp: machine.temp, environment: "self-hosted" },
      job: { services: servicesOf(definition) },
    };
    const env = interpolateAll({ ...job.workflow.env, ...definition.env }, contexts);
    const scope = { job, machine, options, contexts, env, added: { env: {}, path: [] }, signal: job.signal };
    const { ok, outputs } = await runSteps(scope, definition.steps, definition.outputs);
    Object.assign(job.outputs, outputs);
    return ok ? "success" : "failure";
  });
}

async function runSteps(scope: Scope, list: Json[], outputs: Record<string, string>): Promise<Result> {
  const steps: Record<string, object> = {};
  let ok = true;
  const contextsWith = (env = {}) => ({ ...scope.contexts, steps, env: { ...scope.env, ...scope.added.env, ...env } });
  for (const step of list) {
    if (scope.machine.killed) break;
    const contexts = contextsWith(interpolateAll(step.env, contextsWith()));
    const wanted = () => {
      const { secrets, ...visible } = contexts as Contexts;
      const cancelled = scope.signal.aborted;
      return holds(step.if, visible, { success: ok && !cancelled, failure: !ok, cancelled });
    };
    const result = wanted() ? await runStep({ ...scope, contexts, env: contexts.env }, step, wanted) : undefined;
    const outcome = result ? (result.ok ? "success" : "failure") : "skipped";
    const excused = outcome === "failure" && interpolate(step["continue-on-error"], contexts) === "true";
    if (outcome === "failure" && !excused) ok = false;
    if (step.id)
      steps[step.id] = { outputs: result?.outputs ?? {}, outcome, conclusion: excused ? "success" : outcome };
  }
  return { ok, outputs: interpolateAll(outputs, contextsWith()) };
}

async function runStep(scope: Scope, step: Json, stillWanted: () => boolean) {
  const stop = new AbortController();
  const onCancel = () => stillWanted() || stop.abort();
  const minutes = Number(interpolate(step["timeout-minutes"], scope.contexts));
  const timer = minutes ? setTimeout(() => stop.abort(), minutes * 60_000) : undefined;
  scope.signal.addEventListener("abort", onCancel);
  try {
    const result = await (step.uses ? runAction : runScript)({ ...scope, signal: stop.signal }, step);
    return { ...result, ok: result.ok && !stop.signal.aborted };
  } finally {
    clearTimeout(timer);
    scope.signal.removeEventListener("abort", onCancel);
  }
}

async function runAction(scope: Scope, step: Json): Promise<Result> {
  const { job, machine, options } = scope;
  const [name] = step.uses.split("@");
  if (name === "actions/checkout") await checkOut(job, machine);
  if (name === "actions/checkout" || name === "actions/setup-node") return { ok: true, outputs: {} };
  const folder = name.startsWith("./") ? join(machine.workspace, name) : options.actions?.[name];
  const file = folder && join(folder, "action.yml");
  if (!file || !existsSync(file)) throw new Error(`No action.yml for ${step.uses}: map it in the runner's \`actions\``);
  const { inputs: declared = {}, outputs = {}, runs } = parse(readFileSync(file, "utf8"));
  if (runs.using !== "composite") throw new Error(`${step.uses} is not composite: run it with act`);
  if (runs.steps.some((inner: Json) => inner.run && !inner.shell)) throw new Error(`${file} has a step with no shell`);
  const undeclared = Object.keys(step.with ?? {}).find((key) => !(key in declared));
  if (undeclared) throw new Error(`${step.uses} has no input ${undeclared}`);
  // A composite action sees no `secrets`, `vars` or `needs`.
  const { github, runner } = scope.contexts;
  const contexts = { github: { ...github, action_path: folder }, runner, job: scope.contexts.job };
  const inputs = {
    ...interpolateAll(pick(declared, "default"), contexts),
    ...interpolateAll(step.with, scope.contexts),
  };
  const env = { ...scope.env, GITHUB_ACTION_PATH: folder };
  return runSteps({ ...scope, env, contexts: { ...contexts, inputs } }, runs.steps, pick(outputs, "value"));
}

/** No container is started: a test serves the ports itself. */
function servicesOf({ services }: Json) {
  const portsOf = ({ ports = [] }: Json) => Object.fromEntries(ports.map((it: string) => it.split(":").reverse()));
  return services && Object.fromEntries(Object.entries(services).map(([name, it]) => [name, { ports: portsOf(it) }]));
}

function pick(declarations: Record<string, Json>, field: string) {
  return Object.fromEntries(Object.entries(declarations).map(([name, declaration]) => [name, declaration?.[field]]));
}

async function runScript(scope: Scope, step: Json): Promise<Result> {
  const { job, machine, contexts, added, signal } = scope;
  if (step.shell && step.shell !== "bash") throw new Error(`Only bash steps are run, not ${step.shell}`);
  const folder = mkdtempSync(join(machine.temp, "step-"));
  const write = (name: string, text = "") => {
    writeFileSync(join(folder, name), text);
    return join(folder, name);
  };
  const read = (name: string) => readFileSync(join(folder, name), "utf8");
  const files = ["GITHUB_OUTPUT", "GITHUB_ENV", "GITHUB_PATH", "GITHUB_STEP_SUMMARY"].map((name) => [
    name,
    write(name),
  ]);
  // A step has the token only if the workflow passes it.
  const { GITHUB_TOKEN, ...variables } = job.env;
  const env = {
    RUNNER_OS: "Linux",
    RUNNER_ENVIRONMENT: "self-hosted",
    RUNNER_TEMP: machine.temp,
    GITHUB_WORKSPACE: machine.workspace,
    GITHUB_EVENT_PATH: machine.eventPath,
    ...machine.env,
    PATH: [...added.path, machine.env.PATH].join(delimiter),
    ...scope.env,
    ...variables,
    ...Object.fromEntries(files),
  };
  const flags = step.shell ? ["--noprofile", "--norc", "-eo", "pipefail"] : ["-e"];
  const script = write("script.sh", interpolate(step.run, contexts));
  const cwd = resolve(machine.workspace, interpolate(step["working-directory"], contexts));
  const { child, exitCode } = machine.start(["bash", ...flags, script], { cwd, env, onLine: commandReader(job) });
  signal.addEventListener("abort", () => interrupt(child, scope.options.graceMs));
  const code = await exitCode;
  if (code !== 0) job.log(`##[error]Process completed with exit code ${code ?? child.signalCode}.`);
  Object.assign(added.env, readAssignments(read("GITHUB_ENV")));
  added.path.unshift(...read("GITHUB_PATH").split("\n").filter(Boolean).reverse());
  if (read("GITHUB_STEP_SUMMARY")) job.summaries.push(read("GITHUB_STEP_SUMMARY"));
  return { ok: code === 0, outputs: readAssignments(read("GITHUB_OUTPUT")) };
}

/** GitHub's runner signals the step's own process and none of its children. */
function interrupt(child: ChildProcess, [afterInterrupt, afterTerminate] = [7500, 2500]) {
  child.kill("SIGINT");
  setTimeout(() => child.kill("SIGTERM"), afterInterrupt).unref();
  setTimeout(() => child.kill("SIGKILL"), afterInterrupt + afterTerminate).unref();
}
