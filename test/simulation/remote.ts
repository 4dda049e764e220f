import { strict as assert } from "node:assert";
import { changesOf, commitsOf, landingOf } from "../../src/run/stories.ts";
import { SaveRefused } from "../../src/store/store.ts";

/** Git, reduced to what the rules are about: a commit is a parent and the changes that its tree holds. */
export function createRemote(world) {
  const commits = new Map();
  const passed = new Set();
  let saved;
  const remote = {
    branch: undefined,
    isProtected: false,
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
      function save({ run, events, parent }) {
        for (const { type, reason } of events) assert(type !== "faulted" || !reason.startsWith("Ralph itself"), reason);
        if (parent !== saved?.revision) return undefined;
        const held = changesOf(run).flatMap(({ work, attempts }) => [work, ...attempts.map((each) => each.checkpoint)]);
        if (held.some((work) => work && remote.changeOf(work.commit)?.isRefused))
          throw new SaveRefused("A commit holds a secret.");
        if (isWorker && run.head !== (seenBranch ?? run.base.commit)) {
          if (remote.branch !== seenBranch) return undefined;
          if (remote.isProtected) throw new SaveRefused("The branch is protected.");
          if (remote.changes(run.head).some(({ isRefused }) => isRefused))
            throw new SaveRefused("A commit holds a secret.");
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
      function look(known, branch) {
        if (known?.revision === saved.revision && branch === seenBranch) return known;
        if (!branch || branch === saved.run.head) return { ...saved };
        const held = remote.history(branch);
        const moved = saved.run.stories.flatMap((story) =>
          commitsOf(story).flatMap(({ commit }) => (held.includes(commit) ? [] : { story: story.id, was: commit })),
        );
        return { ...saved, observed: [{ type: "branchMoved", commit: branch, moved, at: world.now }] };
      }
      async function load(_id, known) {
        const { stored, branch } = await self.call(() => {
          const branch = isWorker ? remote.branch : undefined;
          return { stored: look(known, branch), branch };
        });
        seenBranch = branch;
        return stored;
      }
      return { save: (change) => self.call(() => save(change)), load };
    },
    start(run) {
      saved = { run, revision: "1" };
    },
  };
  return remote;
}
