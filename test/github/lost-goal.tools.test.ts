import { expect, test } from "vitest";
import { prdOf, scene, WRITE_FILE } from "../action/scene.ts";

/** Runs a goal to its end, deletes its state, and labels it again. `planner` is the script of every `plan` session. */
async function lostGoal(planner) {
  const world = await scene(`if [ $RALPH_KIND = plan ]; then ${planner}; else ${WRITE_FILE}; fi`, {
    config: { approval: "never" },
  });
  const issue = world.labelled("Shop", "Build a shop.");
  const pull = await world.readyPull();
  await world.github.settled();
  for (const ref of world.repo.refs("refs/ralph/")) world.maintainer.deleteRef(world.repo, ref);
  world.maintainer.unlabel(issue, "ralph");
  world.maintainer.label(issue, "ralph");
  await world.github.settled();
  return { pull, repo: world.repo, run: world.savedRun() };
}

const result = (json) => `echo '${JSON.stringify(json)}' > "$RALPH_RESULT"`;
const plan = (...ids) =>
  result({
    title: "Shop",
    stories: ids.map((id) => ({ id, title: `Build ${id}`, criteria: ["Works"], dependsOn: [] })),
  });

test("a lost goal that one session had built is recognised, with no further session", async () => {
  const { run, repo, pull } = await lostGoal(`echo shop > shop.txt; ${result({ title: "Shop", criteria: ["Sells"] })}`);

  expect(run).toMatchObject({
    id: "issue-1-2",
    attempts: [],
    stories: [{ progress: { state: "done" }, attempts: [] }],
  });
  expect(repo.pulls).toEqual([pull]);
  expect(pull.draft).toBe(false);
});

test("a lost goal's landed stories are recognised, and only the rest is planned", async () => {
  const { run } = await lostGoal(`if grep -q 'as they are: [AB], [AB]'; then ${plan("C")}; else ${plan("A", "B")}; fi`);

  const built = run.stories.map(({ id, progress, attempts }) => `${id} ${progress.state} ${attempts.length}`);
  expect(built.sort()).toEqual(["A done 0", "B done 0", "C done 1"]);
});

test("a mark that a lost run made is named when its story is reverted", async () => {
  const { github, repo, maintainer, labelled, readyPull, savedRun } = await scene(WRITE_FILE, {
    files: { "prd.md": prdOf("Cart", "Tax") },
  });
  const issue = labelled("Shop", "Build prd.md");
  await readyPull();
  await github.settled();
  for (const ref of repo.refs("refs/ralph/")) maintainer.deleteRef(repo, ref);
  maintainer.unlabel(issue, "ralph");
  maintainer.label(issue, "ralph");
  await github.settled();
  maintainer.comment(issue, "/ralph revert US-002");
  await github.settled();

  expect(savedRun().plan.warnings).toEqual([expect.stringContaining("does not show US-002 as done")]);
});
