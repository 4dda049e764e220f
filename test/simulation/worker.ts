import { strict as assert } from "node:assert";
import { gitHubMirror } from "../../src/github/mirror.ts";
import { briefOf } from "../../src/run/attempts.ts";
import { storiesToClaim } from "../../src/run/claims.ts";
import { isHalted } from "../../src/run/holds.ts";
import { dueChecks, stackable, startableTasks } from "../../src/run/schedule.ts";
import { findChange, tipOf, workerOf } from "../../src/run/stories.ts";
import { Ledger } from "../../src/store/ledger.ts";
import { publish, publishFully } from "../../src/store/mirror.ts";

const SLOTS = 2;

function changeFor({ id, description, origin }) {
  return { story: id, description, mendsBase: origin === "base-fix" };
}

/** A worker that does anything the rules allow, in any order: more orders than the real crew would ever choose. */
export async function work({ world, remote, github, agents }, self, job) {
  const ledger = await Ledger.open(remote.storeFor(self, true), remote.run.id, () => world.now);
  const mirror = gitHubMirror(github.hubFor(self), { job: String(job.id) });
  const worker = `w${job.id}`;
  const tell = (event) => ledger.apply({ ...event, worker });
  const holdsLease = () => ledger.run.leases.workers.some(({ id }) => id === worker);
  const activities = new Set();
  let attempts = 0;
  let isSyncing = false;

  function begin(end) {
    const activity = () => activities.delete(activity) && end();
    activities.add(activity);
  }

  function attempt({ kind, change: story }) {
    const ids = { attempt: `${worker}.${++attempts}`, story: story?.id };
    const start = tipOf(ledger.run);
    if (tell({ type: "attemptStarted", ...ids, kind, slot: 0, start, brief: story && briefOf(story) })) return;
    assert(!story || !agents.get(story.id)?.isAlive, `two agents work on ${story?.id}`);
    if (story) agents.set(story.id, self);
    begin(() => {
      agents.delete(story?.id);
      tell({ type: "attemptEnded", ...ids, spend: { usd: 0.01 }, ...endOf(kind, story, start) });
    });
  }

  function endOf(kind, story, start) {
    if (kind === "link") return { outcome: { as: "linked", graph: {} } };
    if (kind === "review")
      return { outcome: { as: "reviewed", findings: world.chance(0.3) ? [{ title: "Mend", description: "" }] : [] } };
    const mishaps = [
      { as: "failed", reason: "It broke." },
      { as: "asked", questions: [{ text: "Which?", options: ["This", "That"] }] },
      { as: "blocked", blocker: "Help." },
      { as: "limited", reason: "Slow down." },
    ];
    if (world.isHostile && world.chance(0.15)) return { outcome: world.pick(mishaps) };
    const commit = remote.commit(start, { ...changeFor(story), isBroken: world.isHostile && world.chance(0.2) });
    const outcome = { as: isHalted(ledger.run) ? "interrupted" : "changed" };
    return { outcome, work: { start, commit, files: [world.pick(["a", "b"])] } };
  }

  function stack(finished) {
    const { id: story, work, mechanical, files = [] } = finished;
    const change = work.commit === mechanical?.commit ? changeFor(finished) : remote.changeOf(work.commit);
    const parent = tipOf(ledger.run);
    if (work.start !== parent && world.chance(0.2)) tell({ type: "conflicted", story, paths: files });
    else tell({ type: "stacked", story, parent, commit: remote.commit(parent, change) });
  }

  function check(commit) {
    if (tell({ type: "checkStarted", commit })) return;
    begin(() =>
      tell({
        type: "checkEnded",
        found: [],
        verdict: { commit, results: [{ kind: "gate", name: "test", ok: remote.runGates(commit), ms: 1, output: "" }] },
      }),
    );
  }

  function sync(how) {
    isSyncing = true;
    how()
      .catch(world.tolerate)
      .finally(() => (isSyncing = false));
  }

  function cancel() {
    for (const activity of activities) activity();
    tell({ type: "workerLeft", forced: true, cutShort: "It was cancelled." });
  }

  function moves() {
    const { run, saved } = ledger;
    if (!holdsLease()) return [...activities];
    const isAlone = run.settings.workers === 1;
    const tasks = startableTasks(run).filter(({ change }) => !agents.has(change?.id) || agents.get(change.id) !== self);
    const isMine = (change) => change && workerOf(change) === worker;
    const isSure = ({ change }) => isAlone || !change || isMine(findChange(saved, change.id));
    const claims = isAlone ? [] : storiesToClaim(run, worker, SLOTS);
    return [
      ...activities,
      ...tasks
        .filter(isSure)
        .slice(0, SLOTS)
        .map((task) => () => attempt(task)),
      ...tasks
        .filter((task) => !isSure(task) && isMine(task.change))
        .map(() => () => isSyncing || sync(() => ledger.save())),
      ...(claims.length > 0 ? [() => tell({ type: "storiesClaimed", stories: claims })] : []),
      ...stackable(run)
        .filter((change) => (workerOf(change) ?? worker) === worker)
        .map((story) => () => stack(story)),
      ...dueChecks(run).map((commit) => () => check(commit)),
    ];
  }

  ledger.apply({
    type: "workerJoined",
    lease: { id: worker, job: String(job.id), slots: SLOTS },
    dispatch: job.display_title,
  });
  if (remote.hasRiskyCi) tell({ type: "pushRiskSeen", workflows: ["ci.yml"] });
  await ledger.save();
  do {
    for (let next = moves(); next.length > 0 || isSyncing; next = moves()) {
      if (!isSyncing && world.chance(0.3)) sync(() => (ledger.dirty ? publish(ledger, mirror) : ledger.refresh()));
      else if (world.chance(isSyncing ? 0.2 : 1)) world.pick(next)?.();
      await self.pause();
      if (world.isHostile && world.chance(0.002)) cancel();
    }
    tell({ type: "workerLeft" });
    await publishFully(ledger, mirror);
  } while (holdsLease());
}
