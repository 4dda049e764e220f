import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { decodeRun } from "../../../src/store/format.ts";

const stored = JSON.parse(
  readFileSync(new URL("../../fixtures/format-1/runs/github-finished.json", import.meta.url), "utf8"),
);
const entry = (ref?: number) => ({ by: "7:writer", at: 5, ref });
const made = (id: number) => ({ state: "made", id });
const GONE = { state: "gone" };

test.each([
  ["pull", 2, { pull: made(2) }],
  ["pull", undefined, { pull: { state: "reserved", by: "7:writer", at: 5 } }],
  ["pull-refused", 0, { wasPullRefused: true }],
  ["ready:1234", 2, { readyFor: [1234] }],
  ["home", 3, { home: made(3) }],
  ["status", 0, { statuses: { 1: GONE } }],
  ["status-2", 40, { statuses: { 2: made(40) } }],
  ["N1", 41, { notices: { N1: made(41) } }],
  ["closed:N1", 41, { closedDecisions: ["N1"] }],
  ["webhook:N1", 200, { webhooks: { N1: GONE } }],
  ["thread:ADD-1:done:1", 42, { threads: { "ADD-1:done:1": made(42) } }],
])("the outbox's %s with the ref %s moves into GitHub's record", (key, ref, part) => {
  const { github } = decodeRun(JSON.stringify({ ...stored, outbox: { [key]: entry(ref) } }));
  expect(github).toMatchObject(part);
});

test("a record that says a thing is made, and not which, is refused", () => {
  const run = decodeRun(JSON.stringify(stored));
  const damaged = { ...run, github: { ...run.github, pull: { state: "made" } } };
  expect(() => decodeRun(JSON.stringify(damaged))).toThrow("github.pull.id");
});
