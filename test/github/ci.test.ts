import { describe, expect, test } from "vitest";
import { createOctokit } from "../../src/github/client.ts";
import { added, commentsWith, MODES, prd, stage } from "./stage.ts";

const CI = {
  ".github/workflows/ci.yml":
    "name: CI\non: {push: {branches: [main]}, pull_request: }\njobs: {lint: {runs-on: ubuntu-latest, steps: [{run: lint}]}}\n",
};

describe("with GITHUB_TOKEN", () => {
  test("a forbidden pull request gets one comment with the setting and a link, and a person's is adopted", async () => {
    const { start, worker, repo, maintainer, sweep } = await stage({
      mode: MODES[1],
      actionsCanCreatePullRequests: false,
    });
    const issue = await start();
    const agent = await worker();
    await agent.land("US-1");
    await agent.land("US-2");
    await agent.leave();
    await sweep();
    expect(commentsWith(issue, "Allow GitHub Actions to create").map(({ body }) => body)).toEqual([
      expect.stringContaining("/compare/main...ralph/1-cart"),
    ]);
    expect(commentsWith(issue, "DONE")).toHaveLength(1);

    const pull = maintainer.openPull(repo, { head: "ralph/1-cart", body: "Opened by hand." });
    await sweep();
    expect(pull.body).toMatch(/^Opened by hand\.[\s\S]*Closes #1/);
  });

  test("the pull request says when its CI awaits approval", async () => {
    const { finished, repo, maintainer, sweep } = await stage({ mode: MODES[1], files: CI });
    const { pull } = await finished("US-1");
    expect(pull.body).toContain("awaits approval");
    maintainer.rerun(repo.runs.find(({ conclusion }) => conclusion === "action_required"));
    await sweep();
    expect(pull.body).not.toContain("awaits approval");
  });
});

describe.each(MODES)("the repository's CI, %s", (mode) => {
  function failing(job) {
    job.log(
      "\u001b[31mUS-1.txt:1 no trailing totals\u001b[0m\n##[error]Process completed with exit code 1.\nCleaning up",
    );
    return "failure";
  }

  test("a failure that the run caused is repaired from its log, up to the limit", async () => {
    const world = await stage({ mode, files: CI, config: { limits: { ciRepairs: 1 } } });
    world.ci = async (job) => failing(job);
    const { issue } = await world.finished("US-1");
    await world.approveCi();
    // No workflow hears of a run that a job's token started again.
    if (mode === MODES[1]) await world.sweep();
    const [repair, ...others] = added(await world.run());
    expect(repair.description).toMatch(/^US-1\.txt:1 no trailing totals$/m);
    expect(repair.description).not.toContain("Cleaning up");
    expect(others).toEqual([]);

    await (await world.worker()).land(repair.id);
    await world.approveCi();
    await world.sweep();
    expect(added(await world.run())).toHaveLength(1);
    expect(commentsWith(issue, "limits.ciRepairs")).toHaveLength(1);
  });

  test("another app's check or status is repaired from what it reports, unless it fails on the base", async () => {
    const { github, repo, finished, quiet, sweep, run, worker } = await stage({ mode });
    const manifest = { name: "Scanner", default_permissions: { checks: "write", statuses: "write" } };
    const token = github.createApp({ manifest }).install(repo).token();
    const { checks, repos } = createOctokit({ baseUrl: github.apiUrl, token: async () => token });
    const heard = mode === MODES[0] ? quiet : sweep;
    async function status(sha, context, state = "failure") {
      await repos.createCommitStatus({ ...repo.params, sha, context, state, description: "Coverage fell to 61%" });
      await heard();
    }
    const { pull } = await finished("US-1");
    await status(repo.sha(), "licence");
    await status(pull.headSha, "licence");
    await status(pull.headSha, "preview", "error");
    expect(commentsWith(pull, "**licence** fails here")).toHaveLength(1);
    expect(added(await run())).toEqual([]);

    const mark = { path: "US-1.txt", start_line: 1, end_line: 1, annotation_level: "failure", message: "Unescaped" };
    const output = { title: "1 finding", summary: "Injection", annotations: [mark] };
    await checks.create({ ...repo.params, name: "scan", head_sha: pull.headSha, conclusion: "failure", output });
    await heard();
    await status(await (await worker()).land("CI-1"), "coverage");
    expect(added(await run()).map(({ title, description }) => [title, description])).toEqual([
      ["Make scan pass", expect.stringContaining("Injection\nUS-1.txt:1: Unescaped")],
      ["Make coverage pass", expect.stringContaining("Coverage fell to 61%")],
    ]);
  });

  test("a flaky job is run again, and no agent is spent on it", async () => {
    const world = await stage({ mode, files: CI });
    let tries = 0;
    world.ci = async (job) => (++tries === 1 ? failing(job) : "success");
    await world.finished("US-1");
    await world.approveCi();
    await world.sweep();
    expect(tries).toBe(2);
    expect(added(await world.run())).toEqual([]);
  });

  test("a job that fails on the base too is named once and left alone", async () => {
    const world = await stage({ mode, files: CI });
    world.ci = async (job) => failing(job);
    world.maintainer.push(world.repo, { files: { "broken.txt": "x" } });
    const issue = await world.start(prd("US-1", "US-2"));
    const agent = await world.worker();
    await agent.land("US-1");
    await agent.land("US-2");
    await world.approveCi();
    await world.sweep();
    expect(added(await world.run())).toEqual([]);
    expect([issue, ...world.repo.pulls].flatMap((thread) => commentsWith(thread, "leaves it alone"))).toHaveLength(1);
  });
});
