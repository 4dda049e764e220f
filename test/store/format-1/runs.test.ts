import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { allAttempts } from "../../../src/run/status.ts";
import { changesOf, commitsOf } from "../../../src/run/stories.ts";
import { decodeRun } from "../../../src/store/format.ts";
import { projectPath } from "../../support/world.ts";
import { GITHUB_STAGES, LOCAL_STAGES } from "./fixtures.ts";

const stored = (name) => readFileSync(projectPath(`test/fixtures/format-1/runs/${name}.json`), "utf8");
const byId = (a, b) => a.id.localeCompare(b.id);

describe.each([...LOCAL_STAGES, ...GITHUB_STAGES.map((stage) => `github-${stage}`)])("the stored run %s", (name) => {
  const old = JSON.parse(stored(name));
  const run = decodeRun(stored(name));

  test("keeps every story, attempt, landed commit and word of guidance", () => {
    expect(
      changesOf(run)
        .map(({ id }) => id)
        .sort(),
    ).toEqual(old.stories.map(({ id }) => id).sort());
    expect(allAttempts(run).sort(byId)).toEqual([old, ...old.stories].flatMap(({ attempts }) => attempts).sort(byId));
    for (const story of run.stories) {
      const { state, landed } = old.stories.find(({ id }) => id === story.id);
      if (state === "done" && landed) expect(commitsOf(story)).toMatchObject([{ commit: landed.commit }]);
    }
    expect(run.guidance).toMatchObject({ steering: old.steering, learnings: old.learnings });
  });

  test("is the same after it is stored again", () => {
    expect(decodeRun(JSON.stringify(run))).toEqual(run);
  });
});

test("a damaged run is refused, with the field that is wrong", () => {
  const run = decodeRun(stored("running"));
  run.stories[0].progress = { state: "done" };
  expect(() => decodeRun(JSON.stringify(run))).toThrow(/stories.*progress.*landing/s);
});
