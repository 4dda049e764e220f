import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { chooseAgent } from "../../src/agents/choose.ts";
import { defaultConfig } from "../../src/config/config.ts";
import { Repository } from "../../src/git/repository.ts";
import { createRun } from "../../src/run/start.ts";
import { openSandbox } from "../../src/sandbox/open.ts";
import { withSessionTools } from "../../src/sandbox/session-tools.ts";
import { gitStore } from "../../src/store/git.ts";
import { Ledger } from "../../src/store/ledger.ts";
import { work } from "../../src/worker/worker.ts";
import { planWith, story } from "../report/runs.ts";
import { project } from "../support/project.ts";

const TOOLS = new URL("../../dist/tools.mjs", import.meta.url);

/** A run in a bare remote, and real workers in this process, whose clock and wiring a test can change. */
export async function workersOn({ agent, stories = { A: [] }, config: changes = {}, files = {} }) {
  const p = project({ agent, files });
  const root = dirname(p.folder);
  const url = join(root, "remote.git");
  p.git("clone", "--quiet", "--bare", ".", url);
  const config = {
    ...defaultConfig,
    agent: { name: "command", command: `sh ${root}/agent.sh` },
    gates: { test: { run: "! ls broken* 2>/dev/null" } },
    setup: "",
    review: false,
    ...changes,
  };
  let skew = 0;
  let copies = 0;
  const now = () => Date.now() + skew;
  const author = { name: "Ralph", email: "ralph@example.com" };
  const copy = () => Repository.open({ folder: join(root, `copy-${++copies}`), env: p.env, remote: { url }, author });
  const plan = planWith(Object.entries(stories).map(([id, dependsOn]) => story(id, { dependsOn })));
  const base = { branch: "main", commit: p.git("rev-parse", "HEAD") };
  const reading = { kind: "plan", plan };
  const { run } = createRun({
    id: "one",
    now: now(),
    startedBy: "maintainer",
    title: "",
    reading,
    prd: "",
    base,
    config,
  });
  const observer = gitStore(await copy());
  await Ledger.create(observer, run, "");
  const remote = (...args) => p.git(`--git-dir=${url}`, ...args);

  return {
    ...p,
    url,
    remote,
    now,
    branch: run.branch,
    skip: (ms) => (skew += ms),
    saved: () => JSON.parse(remote("show", "refs/ralph/_state/one:run.json")),
    tell: async (event) => (await Ledger.open(observer, "one", now)).record(event),
    onPush: (script) => writeFileSync(join(url, "hooks/pre-receive"), `#!/bin/sh\n${script}`, { mode: 0o755 }),
    async work({ wrap = (store) => store, ...wiring } = {}) {
      const repository = await copy();
      const env = await withSessionTools(p.env, `${repository.folder}-bin`, TOOLS);
      const sandbox = await openSandbox({ root: `${repository.folder}-seats`, env, gateEnv: p.env });
      onTestFinished(() => sandbox.close());
      await work({
        ledger: await Ledger.open(wrap(gitStore(repository)), "one", now),
        mirror: { reservations: () => [], show: async () => {} },
        repository,
        sandbox,
        config,
        agentFor: (chosen) => chooseAgent(chosen, p.env),
        journal: { note() {}, transcript: () => ({ write() {}, end() {} }) },
        job: { id: String(copies) },
        slots: 2,
        pace: { saveMs: 100, pollMs: 200, checkpointMs: 60_000 },
        signal: new AbortController().signal,
        unpushable: [],
        secrets: () => [],
        download: async () => undefined,
        ...wiring,
      });
    },
  };
}
