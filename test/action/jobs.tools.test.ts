import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { withTick } from "../demo/shop.ts";
import { prdOf, scene, WRITE_FILE } from "./scene.ts";

test("a dispatch by hand takes its overrides, and a story out of attempts is BLOCKED while the others land", async () => {
  const agent = `[ $RALPH_STORY = US-001 ] && echo "expected 3, got 4" > broken; ${WRITE_FILE}`;
  const world = await scene(agent);
  const { repo, maintainer } = world;
  maintainer.push(repo, { branch: "next", files: { "docs/prd.md": prdOf("Cart", "Total", "Coupons") } });
  const inputs = { prd: "docs/prd.md", base: "next", limits: "attempts=1", only: "US-001, US-002" };
  maintainer.dispatch(repo, "ralph.yml", inputs);
  await world.github.settled();

  const run = world.savedRun();
  expect(run.base.branch).toBe("next");
  expect(run.stories.slice(0, 3).map(({ progress, attempts }) => `${progress.state} ${attempts.length}`)).toEqual([
    "blocked 1",
    "done 1",
    "deferred 0",
  ]);
  const blocked = [...repo.issues, ...repo.pulls]
    .flatMap(({ comments }) => comments)
    .find(({ body }) => body.includes("BLOCKED"));
  expect(blocked.body).toMatch(/\/ralph retry US-001[\s\S]*expected 3, got 4/);
  expect(repo.pulls).toMatchObject([{ draft: true }]);
  expect(world.workers()).toMatchObject([{ conclusion: "failure" }]);
});

test("a cancelled job saves the unfinished work, and the next job goes on from it", async () => {
  const folder = mkdtempSync(join(tmpdir(), "cancel-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const begun = join(folder, "begun");
  const world = await scene(
    `if [ -e half ]; then ${WRITE_FILE}; else echo kept > half; touch '${begun}'; sleep 60; fi`,
  );
  world.labelled("Shop", prdOf("Cart"));
  await vi.waitUntil(() => existsSync(begun), { timeout: 40_000 });
  world.maintainer.cancel(world.repo.runs.find(({ event }) => event === "workflow_dispatch"));
  await world.readyPull();

  const { branch, stories } = world.savedRun();
  expect(world.repo.file("half", branch)).toBe("kept\n");
  expect(stories[0].attempts.map(({ outcome }) => outcome)).toEqual(["interrupted", "changed"]);
});

test("a missing key is named on the issue, with its fix", async () => {
  const world = await scene(WRITE_FILE, { config: { agent: "claude" } });
  const issue = world.labelled("Shop", prdOf("Cart"));
  const { body } = await world.commentOn(issue, /ERROR/);
  await world.github.settled();
  expect(body).toMatch(/has no key[\s\S]*ANTHROPIC_API_KEY[\s\S]*\/ralph resume/);
  expect(world.workers()).toMatchObject([{ conclusion: "failure" }]);
  expect(world.savedRun().leases).toMatchObject({ workers: [], dispatches: [] });
});

test("a job that the App refuses says so with its own token, and the run resumes once that is fixed", async () => {
  const world = await scene(WRITE_FILE);
  world.repo.variables.RALPH_APP_URL = world.app.url.replace("127.0.0.1", "localhost");
  const issue = world.labelled("Shop", prdOf("Cart"));
  const comment = await world.commentOn(issue, /ERROR/);
  await world.github.settled();
  expect(comment.body).toMatch(/"aud"[\s\S]*RALPH_APP_URL/);
  expect(comment.user.login).toBe("github-actions[bot]");

  world.repo.variables.RALPH_APP_URL = world.app.url;
  world.maintainer.comment(issue, "/ralph resume");
  expect((await world.readyPull()).body).toContain("Closes #1");
});

test("a bad input starts nothing, and the issue is told which", async () => {
  const { repo, maintainer, github, workers } = await scene(WRITE_FILE);
  const issue = maintainer.openIssue(repo, { title: "Shop", body: prdOf("Cart") });
  maintainer.dispatch(repo, "ralph.yml", { issue: "#1", "max-stories": "few" });
  await github.settled();
  expect(issue.comments).toMatchObject([{ body: expect.stringContaining('"max-stories" must be a whole number') }]);
  expect(workers()).toMatchObject([{ conclusion: "failure" }]);
  expect(repo.refs("refs/heads/")).toEqual(["refs/heads/main"]);
});

test("setup, the agent and the gates get the listed variables, and no token, OIDC variable or model key", async () => {
  const probe = (name) =>
    `env | grep -E 'gh[sp]_|sk-ant|^(ACTIONS|INPUT|GITHUB|RUNNER|DATABASE|UNLISTED)_' | cut -d= -f1 | sed s/^/${name}:/`;
  const world = await scene(
    `{ cat setup.log; ${probe("agent")}; git config --list | grep -i -e header -e token; true; } > seen`,
    {
      files: { ".gitignore": "setup.log\n" },
      secrets: { ANTHROPIC_API_KEY: "sk-ant-dummy-key" },
      machine: { env: { DATABASE_URL: "postgres://db", UNLISTED_VALUE: "1" } },
      config: {
        env: ["DATABASE_URL", "INPUT_TOKEN"],
        setup: `${probe("setup")} > setup.log`,
        gates: { test: probe("gate") },
      },
    },
  );
  world.labelled("Shop", prdOf("Cart"));
  await world.readyPull();
  const { branch, train } = world.savedRun();
  expect(world.repo.file("seen", branch)).toBe("setup:DATABASE_URL\nagent:DATABASE_URL\n");
  expect(train.verdict.results.find(({ name }) => name === "test").output.trim()).toBe("gate:DATABASE_URL");
});

test("without the App, event jobs carry a label and the answer to a DECISION", async () => {
  const question = { status: "decision", question: "Which colour?", options: ["Crimson", "Teal"], recommended: 1 };
  const agent = `if grep -q Teal; then echo Teal > colour; else echo '${JSON.stringify(question)}' > "$RALPH_RESULT"; fi`;
  const world = await scene(agent, { app: false });
  const issue = world.labelled("Shop", prdOf("Paint it"));
  const decision = await world.commentOn(issue, /DECISION Q1/);
  await world.github.settled();
  expect(world.workers()).toMatchObject([{ conclusion: "success" }]);

  world.maintainer.editComment(decision, withTick(decision.body, 2));
  const pull = await world.readyPull();
  expect(world.repo.file("colour", world.savedRun().branch)).toBe("Teal\n");
  expect(pull.user.login).toBe("github-actions[bot]");
  expect(pull.body).toContain("Which colour? **Teal** (maintainer)");
  expect(decision.body).toContain("Answered by **maintainer**");
});

test("without the App, a worker that is killed is replaced without a sweep", async () => {
  const folder = mkdtempSync(join(tmpdir(), "ralph-killed-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const world = await scene(`[ -e ${folder}/go ] || sleep 600; ${WRITE_FILE}`, { app: false });
  world.repo.disabledWorkflows[".github/workflows/ralph-sweep.yml"] = "disabled_manually";
  world.labelled("Shop", prdOf("Paint it"));
  const { leases } = await world.github.until(() => {
    const run = world.savedRun();
    return run?.stories[0].attempts.length > 0 && run;
  });
  world.runner.kill(Number(leases.workers[0].job));
  writeFileSync(join(folder, "go"), "");
  await world.readyPull();
  expect(world.workers()).toHaveLength(2);
  expect(world.repo.disabledWorkflows).toEqual({});
});
