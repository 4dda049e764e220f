import type { KeyObject } from "node:crypto";
import type { EventEmitter } from "node:events";
import type { QueuedJob, Runner, WorkflowRun } from "./actions/records.ts";
import type { Faults } from "./faults.ts";
import type { Ruleset } from "./git/rulesets.ts";
import type { WebhookFaults } from "./webhooks.ts";

// biome-ignore lint/suspicious/noExplicitAny: wire data is checked at run time, against GitHub's OpenAPI
export type Json = any;

export type Role = "none" | "read" | "triage" | "write" | "admin";
export type Permissions = Record<string, string>;
export type Account = { id: number; login: string; type: "User" | "Bot" | "Organization" };

export type App = {
  id: number;
  slug: string;
  bot: Account;
  permissions: Permissions;
  events: string[];
  publicKey?: KeyObject;
  webhookSecret?: string;
  webhookUrl?: string;
};

export type Installation = { id: number; app: App; account: Account; repos: Set<Repo> };

/** What a token stands for. An installation's token and a job's GITHUB_TOKEN are both an App's grant. */
export type Credential =
  | { kind: "anonymous"; account?: undefined }
  | { kind: "user"; account: Account }
  | { kind: "app"; account: Account; app: App }
  | Grant;

export type Grant = {
  kind: "installation" | "job";
  account: Account;
  app: App;
  installation?: Installation;
  repos: Set<Repo>;
  permissions: Permissions;
  expiresAt: number;
};

export type Label = { id: number; name: string; color: string; description: string | null };
export type Reaction = { id: number; user: Account; content: string; createdAt: string };

export type Authored = {
  id: number;
  user: Account;
  app?: App;
  createdAt: string;
  updatedAt: string;
  lastEdit?: { at: string; by: Account };
  reactions: Reaction[];
};

export type Comment = Authored & { body: string };
export type ReviewComment = Comment & { path: string; line: number; sha: string; reviewId: number; inReplyTo?: number };
export type Review = { id: number; user: Account; body: string; state: string; sha: string; submittedAt: string };
export type IssueEvent = { id: number; event: string; actor: Account; createdAt: string; details: object };

export type Issue = Authored & {
  number: number;
  title: string;
  body: string | null;
  state: "open" | "closed";
  stateReason: string | null;
  closedAt: string | null;
  /** Names, as the repository spells them. */
  labels: string[];
  comments: Comment[];
  events: IssueEvent[];
  subIssues: Issue[];
  blockedBy: Issue[];
};

export type Pull = Issue & {
  head: string;
  headSha: string;
  base: string;
  baseSha: string;
  draft: boolean;
  merged?: { at: string; by: Account; sha: string };
  reviews: Review[];
  reviewComments: ReviewComment[];
};

export type CheckRun = {
  id: number;
  app: App;
  name: string;
  headSha: string;
  status: string;
  conclusion: string | null;
  startedAt: string;
  completedAt: string | null;
  externalId?: string;
  detailsUrl?: string;
  output: { title?: string; summary?: string; text?: string };
  annotations: { path: string; start_line: number; end_line: number; annotation_level: string; message: string }[];
  actions: { label: string; description: string; identifier: string }[];
};

export type CommitStatus = {
  id: number;
  sha: string;
  state: string;
  context: string;
  description: string | null;
  targetUrl: string | null;
  createdAt: string;
};

export type Repo = {
  id: number;
  owner: Account;
  name: string;
  fullName: string;
  private: boolean;
  defaultBranch: string;
  gitDir: string;
  createdAt: string;
  /** By login; overrides the role that the user was created with. */
  roles: Record<string, Role>;
  secrets: Record<string, string>;
  variables: Record<string, string>;
  actionsCanCreatePullRequests: boolean;
  /** Globs of branches that change only through a pull request. */
  protectedBranches: string[];
  /** Globs of full ref names that a pre-receive hook refuses, as an Enterprise Server's may. */
  refusedRefs: string[];
  /** The Actions policy; `none` is Actions turned off. It is reported, not enforced. */
  allowedActions: "all" | "local_only" | "selected" | "none";
  rulesets?: Ruleset[];
  /** Public SSH keys, by their owner's address. */
  signingKeys?: Record<string, string>;
  signsCommits?: boolean;
  /** Makes its server an Enterprise Server as old as 3.17. */
  isEnterprise?: boolean;
  maxFileBytes: number;
  labels: Label[];
  issues: Issue[];
  pulls: Pull[];
  /** Those made through the API; a job's own check run is on the job. */
  checkRuns: CheckRun[];
  statuses: CommitStatus[];
  runs: WorkflowRun[];
  /** The state of each workflow that is not active, by its path. */
  disabledWorkflows: Record<string, "disabled_manually" | "disabled_inactivity">;
};

export type RefChange = { ref: string; before?: string; after?: string };
export type LoggedPush = RefChange & { at: number; repo: string; actor: string; via: "git" | "api" };
export type LoggedRequest = { at: number; route: string; path: string; status: number; actor?: string; body?: Json };
export type Delivery = { at: number; id: string; name: string; payload: Json; status?: number | "dropped" | "failed" };

export type State = {
  url: string;
  root: string;
  now(): number;
  nextId(): number;
  /** Emits `change` after anything that a test might be waiting for. */
  changes: EventEmitter;
  /** Webhooks, pushes and jobs under way. */
  inFlight: Set<Promise<unknown>>;
  closing: AbortSignal;
  accounts: Map<string, Account>;
  defaultRoles: Map<Account, Role>;
  repos: Map<string, Repo>;
  apps: App[];
  actionsApp: App;
  installations: Installation[];
  tokens: Map<string, Credential>;
  /** From a job's request token to its claims. */
  oidcRequests: Map<string, Record<string, string>>;
  runner?: Runner;
  queuedJobs: QueuedJob[];
  faults: Faults;
  webhookFaults: WebhookFaults;
  requests: LoggedRequest[];
  pushes: LoggedPush[];
  deliveries: Delivery[];
  violations: string[];
};

/** Who is doing something, and where. */
export type Scene = { state: State; repo: Repo; credential: Credential; actor: Account };

export function isPull(issue: Issue): issue is Pull {
  return "head" in issue;
}

/** GitHub's times have no milliseconds, so two events often share one. */
export function timestamp(state: State, at = state.now()) {
  return `${new Date(at).toISOString().slice(0, 19)}Z`;
}

/** Runs work in the background, where `settled()` sees it and a bug in it fails the test. */
export function track(state: State, work: Promise<unknown>) {
  const tracked = work
    .catch((error) => state.violations.push(`The local GitHub failed: ${error.stack}`))
    .finally(() => {
      state.inFlight.delete(tracked);
      state.changes.emit("change");
    });
  state.inFlight.add(tracked);
}
