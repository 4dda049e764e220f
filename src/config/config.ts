import type { AgentConfig } from "./agent.ts";
import { defaultWorkflow, type Workflow } from "./workflow.ts";

export type AttemptKind = "implement" | "repair" | "resolve" | "link" | "plan" | "review";

export interface GateConfig {
  run: string;
  /** Never runs in two checkouts at once. */
  exclusive: boolean;
  /** Globs. The gate is skipped while nothing that they match has changed since it last passed. */
  paths?: string[];
  /** Runs only on the base and before the pull request is marked ready. */
  final?: boolean;
  /** A glob for the JUnit reports that it writes. */
  junit?: string;
}

/** Durations are in milliseconds. */
export interface Limits {
  attempts: number;
  resolves: number;
  reviews: number;
  ciRepairs: number;
  session: number;
  idle: number;
  setup: number;
  gate: number;
  usd: number;
  storyUsd?: number;
  /** For all of the repository's runs together. */
  dailyUsd?: number;
  /** Attempts in the whole run; when absent, it grows with the plan. */
  sessions?: number;
  /** Workers' time, summed. */
  time: number;
  /** Stories that agents may add. */
  tasks: number;
  /** Hats' turns on one story. */
  activations: number;
}

export interface Config {
  agent: AgentConfig;
  /** Detected when absent; empty for none. */
  setup?: string;
  /** Detected when absent. */
  gates?: Record<string, GateConfig>;
  /** The checks that the base's AGENTS.md lists. A worker fills this in; it is no key of the file. */
  listed?: string[];
  parallel?: number;
  workers: number;
  approval: "written" | "always" | "never";
  review: boolean;
  refactor: boolean;
  limits: Limits;
  base?: string;
  /** Names of the job's variables that setup, gates and a command agent get. */
  env: string[];
  /** Milliseconds between a worker's background pushes. */
  sync: number;
  /** Milliseconds until a question takes its recommendation. */
  deadline?: number;
  /** Groups tiny tasks by phase. */
  group: boolean;
  /** Bots whose reviews count. */
  reviewers: string[];
  /** When absent, everything is confined but a `command` agent on a person's machine. */
  isolation?: boolean;
  /** Takes the place of `agent` for a kind of attempt. */
  agents: Partial<Record<AttemptKind, AgentConfig>>;
  /** Take over, in order, from an agent that has met a long rate limit. */
  fallback: AgentConfig[];
  /** Takes over a story that has failed `after` times. */
  escalate?: { agent: AgentConfig; after: number };
  /** The preset, the config's own hats and `simplify`, put together. */
  workflow: Workflow;
  guardrails: string[];
  memory: boolean;
  /** Folds learnings into AGENTS.md at the end. */
  learn: boolean;
  /** Globs whose changes wait for a person, besides `.github/` and CODEOWNERS. */
  protect: string[];
  /** Whether to ask before pushes that start workflows with secrets or write permissions. */
  ci: "ask" | "allow";
  /** Runs once with the runner's rights, before isolation. */
  prepare?: string;
  /** Names of the job's variables that only the fetching of dependencies gets. */
  credentials: string[];
  /** Lets gates reach Docker's socket. */
  docker: boolean;
  /** Further hosts that an isolated seat may reach, or no filter at all. */
  network: string[] | "open";
  /** Detected when absent; empty for none. */
  format?: string;
  signoff: boolean;
  /** The feature branch's name, with `{issue}`, `{slug}` and `{run}` filled in. */
  branch?: string;
  /** The least time between pushes to the feature branch. */
  landEvery?: number;
}

/** Stored in run state, which is public and can be forged: so an agent's name, and never a command. */
export interface Overrides {
  agent?: string;
  model?: string;
  parallel?: number;
  preset?: string;
  limits?: Partial<Limits>;
}

const MINUTE = 60_000;

export const defaultConfig: Config = {
  agent: { name: "claude" },
  workers: 1,
  approval: "written",
  review: true,
  refactor: false,
  limits: {
    attempts: 3,
    resolves: 3,
    reviews: 2,
    ciRepairs: 2,
    session: 45 * MINUTE,
    idle: 10 * MINUTE,
    setup: 15 * MINUTE,
    gate: 20 * MINUTE,
    usd: 50,
    time: 24 * 60 * MINUTE,
    tasks: 10,
    activations: 20,
  },
  env: [],
  sync: 12_000,
  group: false,
  reviewers: [],
  agents: {},
  fallback: [],
  workflow: defaultWorkflow,
  guardrails: [],
  memory: true,
  learn: false,
  protect: [],
  ci: "ask",
  credentials: [],
  docker: false,
  network: [],
  signoff: false,
};
