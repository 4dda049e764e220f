import { strict as assert } from "node:assert";
import { defaultConfig } from "../../src/config/config.ts";
import { followJobs } from "../../src/github/follow/jobs.ts";
import { gitHubMirror } from "../../src/github/mirror.ts";
import { planOf } from "../../src/run/plan-view.ts";
import { createRun } from "../../src/run/start.ts";
import { openQuestions, statusOf } from "../../src/run/status.ts";
import { changesOf } from "../../src/run/stories.ts";
import { Ledger } from "../../src/store/ledger.ts";
import { publishFully } from "../../src/store/mirror.ts";
import { checkEnding, checkMerge } from "./ending.ts";
import { createGitHub } from "./github.ts";
import { runJob } from "./job.ts";
import { createRemote } from "./remote.ts";
import { createWorld } from "./world.ts";

const HOSTILE_ROUNDS = 4;
const MOST_ROUNDS = 16;
const BETWEEN_SWEEPS_MS = 15 * 60_000;

function randomRun(world, config, base) {
  const ids = ["A", "B", "C", "D", "E"].slice(0, world.pick([2, 2, 2, 3, 3, 4, 5]));
  const declared = world.chance(0.8);
  const stories = ids.map((id, index) => {
    const dependsOn = ids.slice(0, index).filter(() => declared && world.chance(0.3));
    return { id, title: `Build ${id}`, description: "", criteria: [], dependsOn, declared, done: false };
  });
  const plan = {
    title: "Shop",
    format: "test",
    overview: "",
    stories,
    openQuestions: [],
    attachments: [],
    warnings: [],
  };
  const start = { id: "issue-1-1", issue: 1, now: world.now, startedBy: "maintainer", title: "Shop", prd: "" };
  return createRun({ ...start, reading: { kind: "plan", plan }, base: { branch: "main", commit: base }, config }).run;
}

/** One run from label to ready pull request, under everything that the seed can throw at it. Throws when a rule breaks. */
export async function runSchedule(seed) {
  const world = createWorld(seed);
  const remote = createRemote(world);
  const config = {
    ...defaultConfig,
    gates: { test: {} },
    workers: world.pick([1, 1, 2, 3]),
    parallel: world.pick([1, 1, 2, 3]),
    sync: world.pick([2000, 12_000]),
    landEvery: world.pick([undefined, undefined, 20_000]),
  };
  const scene = { world, remote, config, agents: new Set() };
  const github = createGitHub(world, remote, (job) =>
    world.spawn(
      (self) => runJob({ ...scene, github }, self, job),
      () => {
        job.status = "completed";
        deliver(() => {});
      },
    ),
  );
  const events = [];
  const pushed = [];
  let isEdited = false;
  /** The commit at which a person merged the pull request. */
  let merge;
  remote.start(
    randomRun(world, config, remote.commit(undefined, world.chance(0.15) ? { breaksBase: true } : undefined)),
  );

  function asApp(handle) {
    world.spawn(async (self) => {
      if (world.isHostile) await self.sleep(world.pick([2000, 30_000]));
      const hub = github.hubFor(self);
      const ledger = await Ledger.open(remote.storeFor(self, false), remote.run.id, hub.now);
      await followJobs(hub, ledger);
      followBranch(ledger);
      handle(ledger);
      await publishFully(ledger, gitHubMirror(hub));
    });
  }
  /** What the App finds when it looks at the pull request. */
  function followBranch(ledger) {
    const { head, closed, leases } = ledger.run;
    if (closed) return;
    if (merge) {
      const lacking = remote.history(head).filter((commit) => !remote.history(merge).includes(commit));
      ledger.apply({ type: "pullClosed", merged: true, comparedWith: head, lacking });
    } else if (remote.branch && remote.branch !== head && leases.workers.length === 0)
      ledger.apply({ type: "branchPushed", commit: remote.branch });
  }
  /** A webhook may be dropped, doubled or late. */
  function deliver(handle) {
    for (let copies = world.isHostile ? world.pick([0, 1, 1, 2]) : 1; copies > 0; copies--) asApp(handle);
  }
  function obey(ledger, event) {
    if (ledger.apply(event)) ledger.apply({ type: "timePassed", id: event.id });
  }
  function cause(body) {
    const event = { ...body, id: `event-${events.length}` };
    events.push(event);
    deliver((ledger) => obey(ledger, event));
  }
  function comment(command) {
    cause({ type: "commanded", by: "maintainer", command, hash: remote.run.proposal?.hash });
  }
  function editPlan() {
    const plan = structuredClone(planOf(remote.run));
    world.pick(plan.stories).description = "Now with coupons.";
    isEdited = true;
    cause({ type: "planEdited", plan, prd: "Edited" });
  }
  function meddle() {
    const story = world.pick(remote.run.stories).id;
    const text = `Note ${events.length}`;
    const commands = [
      { name: "steer", text },
      { name: "add", text },
      { name: "pause" },
      { name: "stop" },
      { name: "resume" },
      { name: "skip", story },
      { name: "revert", story: "A" },
    ];
    if (!isEdited && world.chance(0.2)) editPlan();
    const mergeBase = remote.run.base.commit;
    if (world.chance(0.15)) cause({ type: "baseConflicted", commit: remote.commit(mergeBase), mergeBase });
    if (world.chance(0.7)) comment(world.pick(commands));
    if (world.chance(0.5)) return;
    world.spawn(async (self) => {
      await self.sleep(60_000);
      if (!remote.branch) return;
      if (world.chance(0.15)) {
        merge ??= remote.branch;
        return;
      }
      // A force-push that drops the newest story.
      const isStory = remote.run.stories.some(({ id }) => id === remote.changeOf(remote.branch)?.story);
      remote.branch = remote.commit(isStory && world.chance(0.5) ? remote.parentOf(remote.branch) : remote.branch);
      pushed.push(remote.branch);
    });
  }
  function help() {
    if (remote.run.proposal) comment({ name: "approve" });
    for (const { id } of openQuestions(remote.run)) comment({ name: "answer", question: id, text: "1" });
    if (Object.keys(remote.run.holds).some((kind) => kind !== "limited")) comment({ name: "resume" });
    if (changesOf(remote.run).some(({ progress }) => progress.state === "blocked")) comment({ name: "retry" });
  }

  for (let round = 0, calm = 0; calm < 2; round++) {
    assert(round < MOST_ROUNDS, `the run never ends: it is ${statusOf(remote.run)}`);
    world.isHostile = round < HOSTILE_ROUNDS && statusOf(remote.run) !== "done";
    remote.isProtected = world.isHostile && world.chance(0.05);
    if (world.isHostile) meddle();
    help();
    // The sweeper finds the comments whose webhooks were lost.
    asApp((ledger) => {
      for (const event of events) obey(ledger, event);
      ledger.apply({ type: "timePassed" });
    });
    await world.drain();
    world.now += BETWEEN_SWEEPS_MS;
    calm = (merge ? remote.run.closed : statusOf(remote.run) === "done") ? calm + 1 : 0;
  }
  if (merge) checkMerge(remote, merge);
  else checkEnding(remote, github, events, pushed);
  return { crashes: world.crashes, jobs: github.jobs.length, endedAt: world.now };
}
