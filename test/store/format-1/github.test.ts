import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { describe, expect, onTestFinished, test } from "vitest";
import { moveGitHubRun, moveGitHubRuns } from "../../../src/store/format-1/github.ts";
import { gitHubListing, gitHubStore } from "../../../src/store/open.ts";
import { scene } from "../../action/scene.ts";
import { commentsWith, MODES, stage } from "../../github/stage.ts";
import { project } from "../../support/project.ts";
import { serveDashboard } from "../../web/served-app.ts";
import { GITHUB_STAGES, moved, printedFor, restoreOnGitHub } from "./fixtures.ts";

const ID = "issue-1-1";
const BRANCH = `ralph-state/${ID}`;
const STATE = `refs/ralph/_state/${ID}`;

async function released(name, options?) {
  const world = await stage(options);
  await restoreOnGitHub(world, name);
  const { repo } = world;
  const refs = () => Object.fromEntries(repo.refs().map((ref) => [ref, repo.sha(ref)]));
  return { ...world, issue: repo.issues[0], refs, before: refs() };
}

/** Saves as the release does: one more commit on the branch. */
function saveOnBranch({ repo, maintainer }, change, from = BRANCH) {
  const run = JSON.parse(repo.file("run.json", from));
  change(run);
  return maintainer.push(repo, { branch: BRANCH, from, files: { "run.json": JSON.stringify(run) } });
}

const steered = (text) => (run) => run.steering.push({ text, by: "maintainer" });

/** Has a job in progress hold the lease of the stage `running`. */
function leaseTo(world, job) {
  const lease = { job: String(job), since: Date.now(), deadline: Date.now() + 600_000 };
  return saveOnBranch(world, (run) => Object.assign(run.workers[0], lease));
}

/** A hub that calls `act` before each of its requests. */
function interrupted({ hub }, act) {
  const own = hub();
  own.octokit.hook.before("request", act);
  return own;
}

test.each(GITHUB_STAGES)("the stage %s is read in place, then moves with every commit as it was", async (name) => {
  const { hub, refs, before, writes, github } = await released(name);
  const { id, branch } = printedFor(`github-${name}`);
  const from = github.requests.length;
  const unmoved = await gitHubStore(hub()).load(id);
  expect(unmoved.run).toMatchObject({ id, branch });
  expect(writes(from)).toEqual([]);

  await moveGitHubRuns(hub());
  expect(refs()).toEqual(moved(before));
  expect(await gitHubStore(hub()).load(id)).toEqual(unmoved);
});

describe("before the move", () => {
  test.each(["question-open", "archived"])("someone who may only read sees the run at %s", async (name) => {
    const { github, outsider, refs, before } = await released(name);
    const p = project();
    Object.assign(p.env, { GH_HOST: new URL(github.url).host, GH_ENTERPRISE_TOKEN: outsider.token });
    const address = `${github.url}/acme/shop/issues/1`;
    const { id, status } = printedFor(`github-${name}`);
    expect((await p.ralph("status", address, "--json")).json).toMatchObject({ id, status });
    expect((await p.ralph("events", address)).stdout).toContain("maintainer");
    expect(refs()).toEqual(before);
  });

  test("a listing shows the runs, and costs one request again once they have moved", async () => {
    const { hub, github } = await released("archived-and-live");
    const list = gitHubListing(hub());
    const unmoved = await list();
    expect([...unmoved.keys()]).toEqual(["issue-1-1", "issue-1-2"]);
    await moveGitHubRuns(hub());
    expect(await list()).toEqual(unmoved);
    const from = github.requests.length;
    await list();
    expect(github.requests.slice(from)).toMatchObject([{ status: 304 }]);
  });

  test("the dashboard shows the open run and the archived one", async () => {
    const { github, app, outsider, refs, before } = await released("archived-and-live");
    const site = await serveDashboard(github, app);
    onTestFinished(site.close);
    expect((await site.as(outsider).read("/api/runs")).items).toMatchObject([
      { id: "acme~shop~issue-1-2", status: "waiting" },
      { id: "acme~shop~issue-1-1", status: "done" },
    ]);
    expect(refs()).toEqual(before);
  });

  test("a new run of an issue counts on from the one in the archive", async () => {
    const { issue, maintainer, relabel, repo } = await released("archived");
    maintainer.reopen(issue);
    await relabel(issue);
    expect(repo.refs("refs/ralph/_state/")).toEqual(["refs/ralph/_state/issue-1-2"]);
  });

  test("a command moves the run, and leaves the release a signpost that it cannot take for a run", async () => {
    const { issue, say, run, repo } = await released("blocked");
    await say(issue, "/ralph steer Use tabs");
    expect((await run()).guidance.steering).toMatchObject([{ text: "Use tabs" }]);
    expect(repo.paths(BRANCH)).toEqual(["run.json"]);
    expect(JSON.parse(repo.file("run.json", BRANCH))).toEqual({ version: 2, movedTo: STATE });
  });

  test("a run that is closed meanwhile joins the runs of the archive's branch", async () => {
    const { maintainer, repo, quiet, sweep, hub } = await released("archived-and-live");
    const first = repo.file(`${ID}/run.json`, "ralph-archive");
    maintainer.close(repo.pulls[1]);
    await quiet();
    expect(await gitHubStore(hub()).listArchived()).toEqual(["issue-1-1", "issue-1-2"]);
    await sweep();
    expect(repo.refs("refs/heads/ralph-")).toEqual([]);
    expect(repo.file(`${ID}/run.json`, "refs/ralph/_archive")).toBe(first);
    expect(repo.paths("refs/ralph/_archive")).toContain("issue-1-2/events.jsonl");
  });
});

describe("a move", () => {
  test("that dies at any request leaves the runs readable, and the next one finishes it", async () => {
    for (let survived = 0, isWhole = false; !isWhole; survived++) {
      const world = await released("archived-and-live");
      const { hub, refs, before } = world;
      let left = survived;
      const dying = interrupted(world, () => {
        if (left-- <= 0) throw new Error("Killed");
      });
      await moveGitHubRuns(dying).catch((error) => expect(error.message).toBe("Killed"));
      isWhole = left >= 0;
      for (const id of ["issue-1-1", "issue-1-2"]) expect((await gitHubStore(hub()).load(id)).run.id).toBe(id);
      await moveGitHubRuns(hub());
      expect(refs()).toEqual(moved(before));
    }
  });

  test("is made by the scheduled job, where there is no App", async () => {
    const { sweep, refs, before } = await released("archived", { mode: MODES[1] });
    await sweep();
    expect(refs()).toEqual(moved(before));
  });

  test("whose reply is lost is made once", async () => {
    const { hub, refs, before, github } = await released("archived-and-live");
    github.faults.fail({ route: "POST /graphql", when: "after" });
    await moveGitHubRuns(hub());
    expect(refs()).toEqual(moved(before));
  });

  test("by several movers at once is made once", async () => {
    const { hub, refs, before } = await released("archived-and-live");
    await Promise.all([1, 2, 3, 4].map(() => moveGitHubRuns(hub())));
    expect(refs()).toEqual(moved(before));
  });

  test.each(["question-open", "archived"])("between any two requests of a reader hides no run at %s", async (name) => {
    for (let request = 0, isReached = true; isReached; request++) {
      const world = await released(name);
      let left = request;
      const reader = interrupted(world, async () => left-- === 0 && (await moveGitHubRuns(world.hub())));
      expect((await gitHubStore(reader).load(ID)).run.id).toBe(ID);
      isReached = left < 0;
    }
  });

  test("takes in a save that the release makes at the last moment", async () => {
    const world = await released("blocked");
    let last;
    const mover = interrupted(world, ({ url }) => {
      if (url.endsWith("graphql")) last ??= saveOnBranch(world, steered("Late"));
    });
    await moveGitHubRuns(mover);
    expect(world.refs()).toEqual(moved({ ...world.before, [`refs/heads/${BRANCH}`]: last }));
  });

  test.each(["ralph-state/notes", "ralph-archive"])("leaves a person's own branch %s alone", async (branch) => {
    const { hub, maintainer, repo } = await released("finished");
    const notes = maintainer.push(repo, { branch, files: { "notes/today.md": "Mine" } });
    await moveGitHubRuns(hub());
    expect(repo.sha(branch)).toBe(notes);
  });
});

describe("a worker of the release", () => {
  test("keeps its run until it leaves, and a command given meanwhile is carried out then", async () => {
    const world = await released("running");
    const { maintainer, repo, issue, takeJob, say, sweep, run, jobs } = world;
    maintainer.dispatch(repo, "ralph.yml", { run: ID });
    leaseTo(world, (await takeJob()).runId);
    await sweep();
    expect(await say(issue, "/ralph steer Mine")).toEqual([expect.stringContaining("earlier release")]);
    expect(repo.sha(STATE)).toBeUndefined();
    expect(jobs()).toHaveLength(1);

    saveOnBranch(world, steered("Theirs"));
    maintainer.cancel(jobs()[0]);
    await world.github.until(() => jobs()[0].status === "completed");
    await world.quiet();
    await sweep();
    expect((await run()).guidance.steering.map(({ text }) => text)).toEqual(["Theirs", "Mine"]);
    expect(repo.sha(BRANCH)).toBeUndefined();
  });

  test("that takes its lease during the move keeps the run", async () => {
    const world = await released("running");
    world.maintainer.dispatch(world.repo, "ralph.yml", { run: ID });
    const { runId } = await world.takeJob();
    let leased;
    const mover = interrupted(world, ({ url }) => {
      if (url.endsWith("graphql")) leased ??= leaseTo(world, runId);
    });
    expect(await moveGitHubRun(mover, ID)).toMatchObject({ outcome: "stays" });
    expect(world.refs()).toEqual({ ...world.before, [`refs/heads/${BRANCH}`]: leased });
  });

  test("that comes after the move can push neither its state nor its commits", async () => {
    const { hub, repo, maintainer, refs, before } = await released("running");
    await moveGitHubRuns(hub());
    const p = project();
    const url = repo.cloneUrl(maintainer.token);
    const loaded = before[`refs/heads/${BRANCH}`];
    p.git("fetch", "--quiet", repo.gitDir, loaded);
    const lease = `--force-with-lease=refs/heads/${BRANCH}:${loaded}`;
    const push = ["push", "--atomic", lease, url, `${loaded}:refs/heads/${BRANCH}`, "+main:refs/heads/ralph/1-shop"];
    await expect(promisify(execFile)("git", push, { cwd: p.folder, env: p.env })).rejects.toThrow("stale info");
    expect(refs()).toEqual(moved(before));
  });

  test("is left to work by a job of this release, which ends well", async () => {
    const world = await scene("unused");
    const { github, repo, maintainer, runner } = world;
    await restoreOnGitHub(world, "running");
    github.setRunner(undefined);
    maintainer.dispatch(repo, "ralph.yml", { run: ID });
    const leased = leaseTo(world, (await github.takeJob()).runId);
    github.setRunner(runner);
    const second = maintainer.dispatch(repo, "ralph.yml", { run: ID });
    await github.until(() => second.status === "completed" && github.deliveries.every(({ status }) => status));
    expect(second.conclusion).toBe("success");
    expect(second.jobs[0].log.join("\n")).toContain("earlier release");
    expect(repo.sha(BRANCH)).toBe(leased);
  });
});

test("a branch that the release writes after the move is kept apart from the run, and named once", async () => {
  const world = await released("blocked");
  const { repo, issue, say, sweep, before, run } = world;
  await say(issue, "/ralph steer Mine");
  const theirs = saveOnBranch(world, steered("Theirs"), before[`refs/heads/${BRANCH}`]);
  await sweep();
  await sweep();
  const aside = `refs/ralph/_unmerged/${ID}-${theirs.slice(0, 7)}`;
  expect(repo.sha(aside)).toBe(theirs);
  expect(commentsWith(issue, aside)).toHaveLength(1);
  expect((await run()).guidance.steering).toMatchObject([{ text: "Mine" }]);
  expect(repo.sha(BRANCH)).toBeUndefined();
});

describe("where a rule", () => {
  const rule = (...rules) => ({ rulesets: [{ name: "Keep", include: ["ralph-*", "ralph-*/*"], rules }] });

  test("forbids deleting the branches, the runs move all the same, and only once", async () => {
    const { hub, repo, refs, before } = await released("archived-and-live", rule("deletion"));
    await moveGitHubRuns(hub());
    const after = refs();
    expect(after).toMatchObject(moved(before));
    await moveGitHubRuns(hub());
    expect(refs()).toEqual(after);
    repo.rulesets = [];
    await moveGitHubRuns(hub());
    expect(refs()).toEqual(moved(before));
  });

  test("forbids writing the branch, a command names it, and counts once the rule is lifted", async () => {
    const { repo, issue, say, sweep, run } = await released("blocked", rule("update"));
    expect(await say(issue, "/ralph steer Mine")).toEqual([expect.stringContaining(BRANCH)]);
    repo.rulesets = [];
    await sweep();
    expect((await run()).guidance.steering).toMatchObject([{ text: "Mine" }]);
  });
});
