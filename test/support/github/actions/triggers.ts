import picomatch from "picomatch";
import { eventPayload, type RepoEvent } from "../events.ts";
import { changesBetween, mergeBase } from "../git/history.ts";
import { readCommit } from "../git/objects.ts";
import { branchOf, branchTip, readRef } from "../git/refs.ts";
import { presentRepo } from "../present/accounts.ts";
import { Refusal } from "../refusal.ts";
import type { Json, Repo, Scene } from "../state.ts";
import { createRun } from "./runs.ts";
import { type Workflow, workflowsAt } from "./workflows.ts";

const USUAL_PULL_ACTIONS = ["opened", "synchronize", "reopened"];
const QUIET_MS = 60 * 24 * 3_600_000;
const SKIP_MARK = /\[(skip ci|ci skip|no ci|skip actions|actions skip)\]|^skip-checks: ?true$/im;

/** Which commit's workflows an event runs. */
function sourceOf(repo: Repo, { change, pull }: Partial<RepoEvent> = {}) {
  if (change) return { ref: change.ref, sha: change.after, branch: change.ref.replace(/^refs\/\w+\//, "") };
  if (pull) return { ref: `refs/pull/${pull.number}/merge`, sha: pull.headSha, branch: pull.head };
  return { ref: `refs/heads/${repo.defaultBranch}`, sha: branchTip(repo), branch: repo.defaultBranch };
}

/** GitHub's "Disabling and enabling a workflow": nothing triggers a disabled one. */
function activeWorkflows(repo: Repo, sha: string) {
  return workflowsAt(repo, sha).filter(({ path }) => !repo.disabledWorkflows[path]);
}

/** The same page: in a public repository, 60 days without activity disable each workflow that has a schedule, whole. */
function disableForInactivity({ state, repo }: Scene, sha: string) {
  const lastPush = state.pushes.findLast((push) => push.repo === repo.fullName)?.at ?? Date.parse(repo.createdAt);
  if (repo.private || state.now() - lastPush < QUIET_MS) return;
  for (const { path, triggers } of activeWorkflows(repo, sha))
    if (triggers.schedule) repo.disabledWorkflows[path] = "disabled_inactivity";
}

export function startTriggeredRuns(scene: Scene, event: RepoEvent, payload: () => Json) {
  const { repo, credential } = scene;
  // A run that a job's token started or ran again causes no `workflow_run` either. GitHub's "Triggering a workflow"
  // lists the exceptions to its rule on that token, and this is not among them; many repositories report the same.
  const byJob = credential.kind === "job";
  const needsApproval = byJob && event.name === "pull_request" && USUAL_PULL_ACTIONS.includes(event.action ?? "");
  const { sha, ...source } = sourceOf(repo, event);
  if (!sha || (byJob && !needsApproval) || source.ref.startsWith("refs/tags/")) return;
  for (const workflow of activeWorkflows(repo, sha)) {
    if (!workflow.triggers[event.name] || !passesFilters(repo, workflow, event, sha, payload)) continue;
    createRun(scene, { workflow, event: event.name, payload: payload(), sha, ...source }, { needsApproval });
  }
}

function passesFilters(repo: Repo, workflow: Workflow, event: RepoEvent, sha: string, payload: () => Json) {
  const { name, action, change, pull } = event;
  const filters = workflow.triggers[name];
  const types = filters.types ?? (name === "pull_request" ? USUAL_PULL_ACTIONS : undefined);
  if (types && ![types].flat().includes(action)) return false;
  if (name === "workflow_run") {
    const { workflow: finished, workflow_run: run } = payload();
    const named = finished.path !== workflow.path && selects(filters, "workflows", () => [finished.name]);
    return named && selects(filters, "branches", () => [run.head_branch]);
  }
  if (name !== "push" && name !== "pull_request") return true;
  if (SKIP_MARK.test(readCommit(repo.gitDir, sha).message)) return false;
  if ((filters.tags || filters["tags-ignore"]) && !filters.branches && !filters["branches-ignore"]) return false;
  const paths = () => {
    const from = change?.before ?? mergeBase(repo.gitDir, pull?.baseSha ?? branchTip(repo) ?? sha, sha);
    return changesBetween(repo.gitDir, from, sha).map(({ path }) => path);
  };
  const branch = pull?.base ?? branchOf(change?.ref ?? "") ?? "";
  return selects(filters, "branches", () => [branch]) && selects(filters, "paths", paths);
}

/** The last pattern that matches decides, so `!` takes back an earlier match. */
function selects(filters: Json, key: string, values: () => string[]) {
  const patterns: string[] = [filters[key] ?? filters[`${key}-ignore`] ?? []].flat();
  const listed = (value: string) => {
    const last = patterns.findLast((pattern) => picomatch.isMatch(value, pattern.replace(/^!/, ""), { dot: true }));
    return last !== undefined && !last.startsWith("!");
  };
  return patterns.length === 0 || values().some((value) => listed(value) === key in filters);
}

export function fireSchedule(scene: Scene) {
  const { state, repo } = scene;
  const { sha, ...source } = sourceOf(repo);
  if (!sha) return [];
  disableForInactivity(scene, sha);
  return activeWorkflows(repo, sha)
    .filter(({ triggers }) => triggers.schedule)
    .map((workflow) => {
      const payload = { schedule: workflow.triggers.schedule[0].cron, repository: presentRepo(state, repo) };
      return createRun(scene, { workflow, event: "schedule", payload, sha, ...source });
    });
}

export function dispatch(scene: Scene, path: string, name: string, given: Record<string, unknown>) {
  const { repo } = scene;
  const ref = [name, `refs/heads/${name}`, `refs/tags/${name}`].find((candidate) => readRef(repo.gitDir, candidate));
  const sha = ref && readRef(repo.gitDir, ref);
  if (!ref || !sha) throw new Refusal(422, `No ref found for: ${name}`);
  const workflow = workflowsAt(repo, sha).find((candidate) => candidate.path === path);
  const trigger = workflow?.triggers.workflow_dispatch;
  if (!workflow || !trigger) throw new Refusal(422, "Workflow does not have 'workflow_dispatch' trigger");
  if (repo.disabledWorkflows[path])
    throw new Refusal(422, "Cannot trigger a 'workflow_dispatch' on a disabled workflow");
  const declared = trigger.inputs ?? {};
  // "Workflow syntax", in Enterprise Server's edition, has no `cache-mode` and at most 10 inputs.
  if (repo.isEnterprise && ("cache-mode" in workflow.document || Object.keys(declared).length > 10))
    throw new Refusal(422, "Invalid Argument - failed to parse workflow");
  const texts = checkedInputs(declared, given);
  const event = "workflow_dispatch";
  const payload = eventPayload(scene, { name: event, payload: () => ({ inputs: texts, ref, workflow: path }) });
  // The payload holds strings; in the `inputs` context only booleans get their type back.
  const inputs = Object.fromEntries(
    Object.entries(texts).map(([key, text]) => [key, declared[key]?.type === "boolean" ? text === "true" : text]),
  );
  return createRun(scene, { workflow, event, payload, inputs, ref, sha, branch: ref.replace(/^refs\/\w+\//, "") });
}

function checkedInputs(declared: Record<string, Json>, given: Record<string, unknown>) {
  const unexpected = Object.keys(given).filter((key) => !(key in declared));
  if (unexpected.length) throw new Refusal(422, `Unexpected inputs provided: ${JSON.stringify(unexpected)}`);
  if (JSON.stringify(given).length > 65_535) throw new Refusal(422, "inputs are too large.");
  if (Object.keys(declared).length > 25) throw new Refusal(422, "you may only define up to 25 `inputs`");
  const texts: Record<string, string> = {};
  for (const [key, input] of Object.entries(declared)) {
    const { type, required, options, default: fallback = type === "boolean" ? false : "" } = input ?? {};
    const value = given[key] ?? "";
    if (typeof value === "object") throw new Refusal(422, `Invalid value for input '${key}'`);
    const text = String(value === "" ? fallback : value);
    if (required && !text) throw new Refusal(422, `Required input '${key}' not provided`);
    const allowed = type === "boolean" ? ["true", "false"] : options?.map(String);
    if (text && (allowed?.includes(text) === false || (type === "number" && Number.isNaN(Number(text))))) {
      throw new Refusal(422, `Provided value '${text}' for input '${key}' not in the list of allowed values`);
    }
    if (text) texts[key] = text;
  }
  return texts;
}
