import fc from "fast-check";
import { expect, test } from "vitest";
import { groupTitle, promptLines, readAttempt } from "../../src/report/job-log.ts";
import * as statistics from "../../src/report/statistics.ts";
import { logText } from "../../src/report/text.ts";
import { attempt, land, runOf, START, story } from "../report/runs.ts";

const MINUTE = 60_000;

/** Two of four stories took ten minutes each, with a night between them. */
function halfDone(costs = [1, 3]) {
  const run = runOf([story("A", { phase: "Core" }), story("B"), story("C"), story("D")]);
  for (const [index, usd] of costs.entries()) {
    const startedAt = START + index * 600 * MINUTE;
    const endedAt = startedAt + 10 * MINUTE;
    land(run, index, { attempts: [attempt({ startedAt, endedAt, usd, tokens: { input: 5, cached: 0, output: 1 } })] });
    run.stories[index].progress.landing.at = endedAt;
    run.ledger.updatedAt = endedAt;
  }
  return run;
}

test("projects from the time that agents worked, not the time that the run waited", () => {
  const run = halfDone();
  expect(statistics.velocity(run)).toBe(6);
  expect(statistics.projection(run)).toEqual({ finishAt: run.ledger.updatedAt + 20 * MINUTE, usd: 8 });
  expect(statistics.burnDown(run).map(({ stories }) => stories)).toEqual([4, 3, 2]);
  expect(statistics.costOverTime(run).map(({ usd }) => usd)).toEqual([0, 1, 4]);
  expect(statistics.attemptsByOutcome(run)).toEqual([{ outcome: "changed", attempts: 2 }]);
  expect(statistics.tokensByPhase(run).map(({ phase, tokens }) => `${phase} ${tokens.input}`)).toEqual([
    "Core 5",
    "Stories 5",
  ]);
});

test("projects nothing that it cannot know", () => {
  expect(statistics.projection(halfDone([]))).toEqual({});
  expect(statistics.projection(halfDone([1, undefined]))).not.toHaveProperty("usd");
  expect(statistics.projection({ ...halfDone(), holds: { paused: { reason: "" } } })).toEqual({ usd: 8 });
});

test("attempts at the same time count once as active time", () => {
  const run = runOf([story("A")]);
  run.attempts = [0, 1, 2].map((minute) => attempt({ startedAt: START + minute * MINUTE }));
  expect(statistics.activeMs(run)).toBe(3 * MINUTE);
});

test("an attempt is read back from a job's log, whatever its neighbours and its agent print", () => {
  const tricky = ["##[endgroup]", "##[group]x (attempt b)", "(end of the prompt)", "| more", "::endgroup::", ""];
  const text = fc.array(fc.oneof(fc.string(), fc.constantFrom(...tricky))).map((lines) => lines.join("\n"));
  const property = fc.property(text, text, text, (title, prompt, log) => {
    const group = (id, printed) => [
      `##[group]${groupTitle(title, id)}`,
      ...promptLines(prompt),
      ...logText(printed).split("\n"),
      "##[endgroup]",
    ];
    const lines = [...group("a", `other\n${log}`), ...group("b", log)];
    const served = `\uFEFF${lines.map((line) => `2026-01-05T09:00:00.1234567Z ${line}\r\n`).join("")}`;
    expect(readAttempt(served, "b")).toEqual({ prompt: logText(prompt), log: logText(log) });
    expect(readAttempt(served, "c")).toBeUndefined();
  });
  fc.assert(property, { seed: 1 });
});
