import { EventEmitter, once, setMaxListeners } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startQueuedJobs } from "./actions/jobs.ts";
import type { Conclusion, Job, Runner } from "./actions/records.ts";
import { ISSUER_PATH, signIdToken } from "./auth/oidc.ts";
import { createFaults } from "./faults.ts";
import { installHook } from "./git/smart-http.ts";
import { restoreRepo } from "./restore.ts";
import { serve } from "./server.ts";
import { type AppOptions, accountNamed, createApp, createRepo, type RepoOptions } from "./setup.ts";
import { type Repo, type Role, type State, track } from "./state.ts";
import { createUser } from "./user.ts";
import { until } from "./waiting.ts";
import { createWebhookFaults } from "./webhooks.ts";

type Patience = { timeout?: number };

export async function startGitHub({ runner }: { runner?: Runner } = {}) {
  const server = createServer({ keepAliveTimeout: 0 }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  let skew = 0;
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const state = createState({ url, runner, closing: closing.signal, now: () => Date.now() + skew });
  server.on("request", (request, response) => track(state, serve(state, request, response)));

  const runs = () => [...state.repos.values()].flatMap((repo) => repo.runs);
  const settled = (patience?: Patience) => until(state, () => state.inFlight.size === 0, patience);

  async function close() {
    if (closing.signal.aborted) return;
    closing.abort();
    for (const run of runs()) for (const { cancellation } of [run, ...run.jobs]) cancellation.abort();
    await settled().finally(() => {
      server.close().closeAllConnections();
      rmSync(state.root, { recursive: true, force: true, maxRetries: 3 });
    });
    if (state.violations.length) throw new Error([...new Set(state.violations)].join("\n"));
  }

  return {
    url,
    apiUrl: `${url}/api/v3`,
    oidcIssuer: url + ISSUER_PATH,
    createUser: (login: string, role?: Role) => createUser(state, login, role),
    createRepo: (fullName: string, options?: RepoOptions) => createRepo(state, fullName, options),
    restore: (repo: Repo, saved: Parameters<typeof restoreRepo>[2]) => restoreRepo(state, repo, saved),
    createApp: (options: AppOptions) => createApp(state, options),
    /** Without a runner, jobs stay queued. */
    setRunner(next: Runner | undefined) {
      state.runner = next;
      startQueuedJobs(state);
    },
    takeJob: (patience?: Patience) => takeJob(state, patience),
    /** A validly signed OIDC token with any claims. */
    signIdToken: (claims: Record<string, unknown>) => signIdToken(state, claims),
    clock: {
      now: state.now,
      advance(ms: number) {
        skew += ms;
        const jobs = runs().flatMap((run) => run.jobs);
        for (const job of jobs) if (job.deadline && job.deadline <= state.now()) job.cancellation.abort();
        state.changes.emit("change");
      },
    },
    apps: state.apps,
    faults: state.faults,
    webhooks: state.webhookFaults,
    requests: state.requests,
    pushes: state.pushes,
    deliveries: state.deliveries,
    violations: state.violations,
    until: <T>(probe: () => T, patience?: Patience) => until(state, probe, patience),
    settled,
    close,
  };
}

function createState(given: Pick<State, "url" | "runner" | "closing" | "now">): State {
  const root = mkdtempSync(join(tmpdir(), "local-github-"));
  installHook(root);
  // Far from any issue number, so that using one for the other fails.
  let lastId = 1_000_000;
  const directory = { accounts: new Map(), nextId: () => ++lastId };
  const bot = Object.assign(accountNamed(directory, "github-actions[bot]", "Bot"), { id: 41898282 });
  return {
    ...given,
    ...directory,
    root,
    changes: new EventEmitter().setMaxListeners(0),
    inFlight: new Set(),
    defaultRoles: new Map(),
    repos: new Map(),
    apps: [],
    actionsApp: { id: 15368, slug: "github-actions", bot, permissions: {}, events: [] },
    installations: [],
    tokens: new Map(),
    oidcRequests: new Map(),
    queuedJobs: [],
    faults: createFaults(),
    webhookFaults: createWebhookFaults(),
    requests: [],
    pushes: [],
    deliveries: [],
    violations: [],
  };
}

/** Starts the next queued job with the test as its runner. It runs until `finish`, or until it is cancelled. */
async function takeJob(state: State, patience?: Patience) {
  const queued = await until(state, () => state.queuedJobs.shift(), patience);
  return new Promise<Job & { finish(conclusion?: Conclusion): void }>((taken) => {
    void queued.start(
      (job) =>
        new Promise((conclude) => {
          job.signal.addEventListener("abort", () => conclude("cancelled"));
          taken({ ...job, finish: (conclusion = "success") => conclude(conclusion) });
        }),
    );
  });
}
