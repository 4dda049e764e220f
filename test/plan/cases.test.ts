import { existsSync, readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { readPlan } from "../../src/plan/read.ts";

const folder = new URL("../../../shared/cases/", import.meta.url);
const present = existsSync(new URL("expected.json", folder));
const read = (name) => readFileSync(new URL(name, folder), "utf8");

/** A reading in the terms of `expected.json`. */
function factsOf({ kind, plan }) {
  const stories = plan?.stories ?? [];
  const idsOf = (test) => stories.filter(test).map(({ id }) => id);
  return {
    kind,
    stories: stories.length,
    done: idsOf((story) => story.done).length,
    ids: idsOf(() => true),
    open: idsOf((story) => !story.done),
    manual: idsOf((story) => story.aside?.as === "manual"),
    titles: stories.map(({ title }) => title),
    criteria: stories.flatMap(({ criteria }) => criteria).length,
    dependsOn: Object.fromEntries(stories.map(({ id, dependsOn }) => [id, dependsOn])),
  };
}

describe("plan files that are easy to misread", () => {
  if (!present) it.skip("need ../shared/cases, which is absent");

  for (const [name, { or, ...expected }] of Object.entries(present ? JSON.parse(read("expected.json")) : {})) {
    if (name.startsWith("issue-")) continue;
    it(`reads ${name}`, () => {
      expect(factsOf(readPlan(read(name), name))).toMatchObject(expected);
    });
  }
});
