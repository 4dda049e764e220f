import { expect, test } from "vitest";
import { prdOf, scene, WRITE_FILE } from "./scene.ts";

test("with the App, a label leads through a red gate and its repair to a ready pull request", async () => {
  const agent = `
    case $RALPH_STORY.$RALPH_KIND in
      US-002.implement) echo "US-002.txt:1:1: error: the total is wrong" > broken ;;
      US-002.repair) grep -q "the total is wrong" && rm broken ;;
    esac
    echo "::error::forged by $RALPH_STORY"; ${WRITE_FILE}`;
  const world = await scene(agent);
  const { repo, github } = world;
  const issue = world.labelled("Shop", prdOf("Cart", "Total"));
  const pull = await world.readyPull();
  await github.settled();

  const { branch } = world.savedRun();
  expect(
    repo
      .commits(branch)
      .map(({ message }) => message.split("\n")[0])
      .sort(),
  ).toEqual(["Initial commit", "US-001: Cart", "US-002: Total"]);
  expect(repo.paths(branch)).not.toContain("broken");
  expect(pull.body).toContain(`Closes #${issue.number}`);
  expect(new Set([pull, ...issue.comments].map(({ user }) => user.login))).toEqual(new Set([world.app.login]));
  const checks = repo.checkRuns.filter((check) => check.name.startsWith("Ralph") && check.headSha === repo.sha(branch));
  expect(checks.map(({ name, conclusion }) => `${name}: ${conclusion}`).sort()).toEqual([
    "Ralph / story US-002: success",
    "Ralph / test: success",
    "Ralph: success",
  ]);

  const jobs = repo.runs.flatMap((run) => run.jobs).filter(({ conclusion }) => conclusion !== "skipped");
  expect(jobs).toMatchObject([{ key: "work", conclusion: "success" }]);
  expect(jobs[0].summaries.join()).toContain("Ralph is done");
  expect(jobs[0].log.filter((line) => /^##\[group\].*US-00/.test(line))).toHaveLength(3);
  expect(jobs[0].log.join("\n")).toContain("forged by US-001");
  expect(jobs[0].log.join("\n")).not.toContain("##[error]");
});

test("a base that conflicts only by an added function is merged in by syntax, with no session", async () => {
  const lib = (...names) => names.map((name) => `export function ${name}() {\n  return 1;\n}\n`).join("\n");
  const world = await scene(`printf '${lib("old", "story")}' > lib.js`, { files: { "lib.js": lib("old") } });
  const { repo, github, maintainer } = world;
  world.labelled("Shop", prdOf("Cart"));
  await world.readyPull();
  await github.settled();
  maintainer.push(repo, { files: { "lib.js": lib("old", "base") } });
  await github.settled();

  const { branch, chores } = world.savedRun();
  expect(chores).toMatchObject([{ kind: "merge", progress: { state: "done" }, attempts: [] }]);
  expect(repo.file("lib.js", branch)).toBe(lib("old", "story", "base"));
});
