import { strict as assert } from "node:assert";
import { tipOf } from "../../src/run/stories.ts";

const MISHAPS = [
  { as: "failed", reason: "It broke." },
  { as: "asked", questions: [{ text: "Which?", options: ["This", "That"] }] },
  { as: "blocked", blocker: "Help." },
  { as: "limited", reason: "Slow down." },
];

function changeFor({ id, description, origin, kind, mechanical }) {
  return { story: id, description, mendsBase: origin === "base-fix", undoes: kind === "revert" && mechanical.start };
}

/** Agents, git and gates that take virtual time, and end as the seed picks. */
export function simulatedEffects({ world, remote, agents }, self) {
  function endOf({ run, task: { kind, change }, signal }) {
    const interrupted = signal.aborted && { as: "interrupted" };
    if (kind === "link") return { outcome: interrupted || { as: "linked", graph: {} } };
    if (kind === "review") {
      const findings = world.chance(0.3) ? [{ title: "Mend", description: "" }] : [];
      return { outcome: interrupted || { as: "reviewed", findings } };
    }
    if (world.isHostile && world.chance(0.15)) return { outcome: interrupted || world.pick(MISHAPS) };
    const start = tipOf(run);
    const flaws = world.isHostile && { isBroken: world.chance(0.2), isRefused: world.chance(0.02) };
    const commit = remote.commit(start, { ...changeFor(change), ...flaws });
    return { outcome: interrupted || { as: "changed" }, work: { start, commit, files: [world.pick(["a", "b"])] } };
  }

  return {
    openCheckout: async () => ({}),
    checksAtOnce: () => Number.POSITIVE_INFINITY,

    async attempt(assignment) {
      const { task, signal } = assignment;
      // An edit frees a story from its claim, and the old text's worker stops only once it hears of that.
      const agent = { self, signal, story: task.change && `${task.change.id} ${task.change.description}` };
      const isRival = (other) => other.story === agent.story && other.self.isAlive && !other.signal.aborted;
      assert(!agent.story || ![...agents].some(isRival), `two agents work on ${agent.story}`);
      agents.add(agent);
      // A few outlast the lease, which then has to be renewed.
      await self.sleep(world.chance(0.02) ? 15 * 60_000 : 10_000, signal);
      if (task.change && task.kind !== "resolve" && world.chance(0.3)) {
        const start = tipOf(assignment.run);
        const isRefused = world.isHostile && world.chance(0.1);
        const commit = remote.commit(start, { ...changeFor(task.change), isHalfDone: true, isRefused });
        assignment.onCheckpoint({ start, commit, files: ["a"], missing: [] });
        await self.sleep(30_000, signal);
      }
      agents.delete(agent);
      return { spend: { usd: 0.01 }, ...endOf(assignment) };
    },

    async stack(run, finished) {
      await self.pause();
      const { work, mechanical, files = [] } = finished;
      const change = work.commit === mechanical?.commit ? changeFor(finished) : remote.changeOf(work.commit);
      assert(!change.isHalfDone, `a checkpoint of ${finished.id} was taken for finished work`);
      const parent = tipOf(run);
      if (work.start !== parent && world.chance(0.2)) return { type: "conflicted", paths: files };
      const merged = work.start !== parent && !finished.tries.mismerged && world.chance(0.2) ? files : undefined;
      return { type: "stacked", parent, commit: remote.commit(parent, change), merged };
    },

    async check(_checkout, _run, commit, signal) {
      await self.sleep(5000, signal);
      const ok = !signal.aborted && remote.runGates(commit);
      return { found: [], verdict: { commit, results: [{ kind: "gate", name: "test", ok, ms: 1, output: "" }] } };
    },
  };
}
