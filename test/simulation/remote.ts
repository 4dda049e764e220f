import { strict as assert } from "node:assert";
import { commitsOf, landingOf } from "../../src/run/stories.ts";

/** Git, reduced to what the rules are about: a commit is a parent and the changes that its tree holds. */
export function createRemote(world) {
  const commits = new Map();
  const passed = new Set();
  let saved;
  const remote = {
    branch: undefined,
    hasRiskyCi: world.chance(0.2),
    get run() {
      return saved.run;
    },
    get revision() {
      return saved.revision;
    },
    commit(parent, change) {
      const id = (commits.size + 1).toString(16).padStart(40, "0");
      commits.set(id, { parent, change });
      return id;
    },
    parentOf: (id) => commits.get(id).parent,
    changeOf: (id) => commits.get(id).change,
    history(id) {
      const ids = [];
      for (let at = id; at; at = commits.get(at).parent) ids.push(at);
      return ids;
    },
    changes: (id) => remote.history(id).flatMap((each) => commits.get(each).change ?? []),
    isGreen(id) {
      const changes = remote.changes(id);
      const isMended = changes.some(({ mendsBase }) => mendsBase);
      return changes.every(({ isBroken, breaksBase }) => !isBroken && (isMended || !breaksBase));
    },
    runGates(id) {
      const isGreen = remote.isGreen(id);
      if (isGreen) passed.add(id);
      return isGreen;
    },

    /** A worker's store moves the branch with the state and sees people's pushes; the App's does neither. */
    storeFor(self, isWorker) {
      let seenBranch;
      function save({ run, parent }) {
        if (parent !== saved?.revision) return undefined;
        if (isWorker && run.head !== (seenBranch ?? run.base.commit)) {
          if (remote.branch !== seenBranch) return undefined;
          assert(!remote.branch || remote.history(run.head).includes(remote.branch), "the branch was rewritten");
          assert(passed.has(run.head), "the branch moved to a commit that never passed the gates");
          assert(
            !remote.hasRiskyCi || run.repository.riskyWorkflows?.length === 0,
            "it was pushed before a person allowed that",
          );
          remote.branch = run.head;
          seenBranch = run.head;
        }
        for (const before of saved?.run.stories.filter(landingOf) ?? []) {
          const now = run.stories.find(({ id }) => id === before.id);
          const { commit } = landingOf(before);
          const isKept = [now.progress.landing, ...now.commits].some((each) => each?.commit === commit);
          const isGone =
            !remote.history(remote.branch).includes(commit) || run.chores.some(({ story }) => story === now.id);
          assert(isKept || isGone, `${now.id} has forgotten its commit`);
        }
        saved = { run, revision: String(Number(parent ?? 0) + 1) };
        return saved.revision;
      }
      function load(known) {
        const hasMoved = isWorker && remote.branch !== seenBranch;
        if (known?.revision === saved.revision && !hasMoved) return known;
        if (isWorker) seenBranch = remote.branch;
        if (!seenBranch || seenBranch === saved.run.head) return { ...saved };
        const held = remote.history(seenBranch);
        const moved = saved.run.stories.flatMap((story) =>
          commitsOf(story).flatMap(({ commit }) => (held.includes(commit) ? [] : { story: story.id, was: commit })),
        );
        return { ...saved, observed: [{ type: "branchMoved", commit: seenBranch, moved, at: world.now }] };
      }
      return { save: (change) => self.call(() => save(change)), load: (_id, known) => self.call(() => load(known)) };
    },
    start(run) {
      saved = { run, revision: "1" };
    },
  };
  return remote;
}
