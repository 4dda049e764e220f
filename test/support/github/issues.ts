import { announce } from "./events.ts";
import { branchTip } from "./git/refs.ts";
import { presentIssue, presentLabel } from "./present/issues.ts";
import { presentPull } from "./present/pulls.ts";
import { invalid, limitLength } from "./refusal.ts";
import { type Authored, type Issue, isPull, type Label, type Repo, type Scene, timestamp } from "./state.ts";

export const BODY_LIMIT = 65_536;

export function authored({ state, actor, credential }: Scene): Authored {
  const now = timestamp(state);
  const app = "app" in credential ? credential.app : undefined;
  return { id: state.nextId(), user: actor, app, createdAt: now, updatedAt: now, reactions: [] };
}

export function threadsOf(repo: Repo): Issue[] {
  return [...repo.issues, ...repo.pulls];
}

function checkText(title: string, body: string | null | undefined) {
  if (!title.trim()) throw invalid("Issue", { field: "title", code: "missing_field" });
  limitLength("Issue", "title", title, 256);
  limitLength("Issue", "body", body, BODY_LIMIT);
}

export function newIssue(scene: Scene, title: string, body?: string | null): Issue {
  checkText(title, body);
  const number = scene.repo.issues.length + scene.repo.pulls.length + 1;
  const lists = { labels: [], comments: [], events: [], subIssues: [], blockedBy: [] };
  const opened = { state: "open", stateReason: null, closedAt: null } as const;
  return { ...authored(scene), ...opened, ...lists, number, title, body: body || null };
}

export function announceIssue(scene: Scene, issue: Issue, action: string, details = {}) {
  issue.updatedAt = timestamp(scene.state);
  if (isPull(issue)) {
    const payload = () => ({ number: issue.number, pull_request: presentPull(scene, issue), ...details });
    announce(scene, { name: "pull_request", action, pull: issue, payload });
    return;
  }
  announce(scene, { name: "issues", action, payload: () => ({ issue: presentIssue(scene, issue), ...details }) });
}

export function recordEvent({ state, actor }: Scene, issue: Issue, event: string, details = {}) {
  issue.events.push({ id: state.nextId(), event, actor, createdAt: timestamp(state), details });
}

export function editIssue(scene: Scene, issue: Issue, edit: { title?: string; body?: string | null }) {
  const { title = issue.title, body = issue.body } = edit;
  checkText(title, body);
  const changes: Record<string, { from: string }> = {};
  if (title !== issue.title) {
    changes.title = { from: issue.title };
    recordEvent(scene, issue, "renamed", { rename: { from: issue.title, to: title } });
  }
  if ((body || null) !== issue.body) {
    changes.body = { from: issue.body ?? "" };
    issue.lastEdit = { at: timestamp(scene.state), by: scene.actor };
  }
  Object.assign(issue, { title, body: body || null });
  if (changes.title || changes.body) announceIssue(scene, issue, "edited", { changes });
}

export function setIssueState(scene: Scene, issue: Issue, wanted = issue.state, reason = "completed") {
  if (wanted === issue.state) return;
  if (isPull(issue) && issue.merged && wanted === "open") {
    throw invalid("PullRequest", { field: "state", message: "state cannot be changed. The pull request was merged." });
  }
  if (isPull(issue) && wanted === "open" && !branchTip(scene.repo, issue.head)) {
    const message = `state cannot be changed. The ${issue.head} branch has been deleted.`;
    throw invalid("PullRequest", { field: "state", message });
  }
  const action = wanted === "closed" ? "closed" : "reopened";
  issue.state = wanted;
  issue.closedAt = wanted === "closed" ? timestamp(scene.state) : null;
  if (!isPull(issue)) issue.stateReason = wanted === "closed" ? reason : "reopened";
  recordEvent(scene, issue, action);
  announceIssue(scene, issue, action);
}

export function findLabel(repo: Repo, name: string) {
  return repo.labels.find((label) => label.name.toLowerCase() === name.toLowerCase());
}

export function createLabel({ state, repo }: Scene, fields: Partial<Label> & { name: string }) {
  const label = { id: state.nextId(), color: "ededed", description: null, ...fields };
  if (findLabel(repo, label.name)) throw invalid("Label", { field: "name", code: "already_exists" });
  checkLabel(label);
  repo.labels.push(label);
  return label;
}

export function checkLabel({ name, color, description }: Label) {
  limitLength("Label", "name", name, 50);
  limitLength("Label", "description", description, 100);
  if (!/^[0-9a-f]{6}$/i.test(color)) throw invalid("Label", { field: "color", code: "invalid" });
}

/** Labels that the repository lacks are created. */
export function labelsNamed(scene: Scene, given: (string | { name: string })[]) {
  const names = given.map((label) => (typeof label === "string" ? label : label.name));
  return [...new Set(names.map((name) => findLabel(scene.repo, name) ?? createLabel(scene, { name })))];
}

export function announceLabel(scene: Scene, issue: Issue, label: Label, action: "labeled" | "unlabeled") {
  recordEvent(scene, issue, action, { label });
  announceIssue(scene, issue, action, { label: presentLabel(scene, label) });
}

export function setLabels(scene: Scene, issue: Issue, given: (string | { name: string })[]) {
  const wanted = labelsNamed(scene, given);
  const had = labelsNamed(scene, issue.labels);
  issue.labels = wanted.map(({ name }) => name);
  for (const label of had) if (!wanted.includes(label)) announceLabel(scene, issue, label, "unlabeled");
  for (const label of wanted) if (!had.includes(label)) announceLabel(scene, issue, label, "labeled");
}
