import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { SHIPPED_WORKFLOWS, startWorld } from "../support/world.ts";
import { openSample } from "./sample.ts";

test("a repository that holds nothing but Ralph's own files is built from a PRD", async () => {
  const { repo, build, savedRun } = await openSample("empty", "An empty repository");
  expect(repo.paths()).toEqual([".github/ralph.yml", ...Object.keys(SHIPPED_WORKFLOWS).sort()]);

  const pull = await build();
  const { branch, stories } = savedRun();
  // The first story's gate has no test to run yet.
  expect(pull.body).toContain("Of those, 1 passed the gates");
  expect(stories[1].attempts.map(({ outcome }) => outcome)).toEqual(["red", "changed"]);
  expect(repo.file("greet.js", branch)).toContain("Hello");
  expect(repo.commits(branch)[0].message).toMatch(/^US-002: Greet by name\n/);
});

test("a repository without a commit is told to commit the workflow", async () => {
  const world = await startWorld();
  onTestFinished(world.close);
  rmSync(join(world.repo.gitDir, "refs/heads/main"));
  const { body } = await world.commentOn(world.labelled("Greeter", "- [ ] Greet"), /empty repository/);
  expect(body).toContain("commit the workflow first");
  await world.github.settled();
});
