import { defaultConfig } from "../../src/config/config.ts";
import { createRun } from "../../src/run/start.ts";

export const links = { repository: "https://github.example/acme/shop", pull: 8 };
export const START = Date.UTC(2026, 0, 5, 9);

export function commit(digit) {
  return String(digit).repeat(40).slice(0, 40);
}

export function story(id, fields = {}) {
  return {
    id,
    title: `Title of ${id}`,
    description: "",
    criteria: [],
    dependsOn: [],
    done: false,
    declared: true,
    ...fields,
  };
}

export function planWith(stories) {
  return {
    title: "Shopping cart",
    format: "prd",
    overview: "",
    stories,
    openQuestions: [],
    attachments: [],
    warnings: [],
  };
}

/** A fresh run that a test may change in place. */
export function runOf(stories, config = {}, start = {}) {
  const made = createRun({
    id: "7",
    now: START,
    startedBy: "maintainer",
    issue: 7,
    title: "Shopping cart",
    reading: { kind: "plan", plan: planWith(stories) },
    prd: "",
    base: { branch: "main", commit: commit(0) },
    config: { ...defaultConfig, review: false, gates: { test: { run: "npm test", exclusive: false } }, ...config },
    ...start,
  });
  if ("error" in made) throw new Error(made.error);
  return structuredClone(made.run);
}

export function attempt(fields = {}) {
  const times = { startedAt: START, endedAt: START + 180_000 };
  return {
    id: "a",
    kind: "implement",
    worker: "w",
    slot: 0,
    start: commit(0),
    outcome: "changed",
    ...times,
    ...fields,
  };
}

export function gate(name, ok, fields = {}) {
  return { kind: "gate", name, ok, ms: 4000, output: "", ...fields };
}

export function land(run, index, fields = {}) {
  const gates = run.gates.configured ?? [];
  const landing = { start: run.head, commit: commit(index + 1), at: START, gates };
  Object.assign(run.stories[index], {
    progress: { state: "done", landing },
    attempts: [attempt({ usd: 0.5 })],
    ...fields,
  });
  run.head = landing.commit;
  run.train.verdict = { commit: run.head, results: gates.map((name) => gate(name, true)) };
  return run;
}

export function finish(run) {
  run.ledger.updatedAt = START + 600_000;
  return Object.assign(run, { finishedAt: START + 600_000 });
}
