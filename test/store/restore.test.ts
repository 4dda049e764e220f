import { expect, test } from "vitest";
import { prdOf, scene, WRITE_FILE } from "../action/scene.ts";
import { prd, project } from "../support/project.ts";

const RESTORED = "restored it from its own copy";

test("a job restores the refs of its run when they are deleted, and ends in the same pull request", async () => {
  const p = project();
  const agent = `${WRITE_FILE}; [ $RALPH_STORY = US-001 ] || until [ -e '${p.env.NOTES}/deleted' ]; do sleep 0.05; done`;
  const { github, repo, maintainer, labelled, readyPull, workers } = await scene(agent);
  labelled("Shop", prdOf("Cart", "Tax"));
  const pull = await github.until(() => repo.pulls[0]);
  for (const ref of repo.refs("refs/ralph/")) maintainer.deleteRef(repo, ref);
  p.mark("deleted");

  expect(await readyPull()).toBe(pull);
  await github.settled();
  expect(repo.commits(pull.head)).toHaveLength(3);
  expect(repo.file("events.jsonl", "refs/ralph/_state/issue-1-1")).toMatch(/^{"type":"started"/);
  expect(workers().map(({ log }) => log.filter((line) => line.includes(RESTORED)).length)).toEqual([1]);
});

test("a local run restores its deleted state, and builds no story twice", async () => {
  const p = project({
    plan: prd({ A: [], B: ["A"] }),
    agent: "write; [ $RALPH_STORY = A ] || await deleted",
  });
  const { ended } = p.start("run", p.planPath);
  await p.until(async () => (await p.ralph("status", "--json")).statuses.A === "done");
  p.git("--git-dir=.git/ralph/repository.git", "update-ref", "-d", "refs/ralph/_state/sample");
  p.mark("deleted");

  expect(await ended).toMatchObject({ code: 0, stdout: expect.stringContaining(RESTORED) });
  expect((await p.ralph("status", "--json")).statuses).toEqual({ A: "done", B: "done" });
  expect(p.sessions()).toEqual(["implement A", "implement B"]);
});
