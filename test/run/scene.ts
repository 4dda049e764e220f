import { expect } from "vitest";
import { advance } from "../../src/run/advance.ts";
import { commandFromWords } from "../../src/run/commands.ts";
import { runSchema } from "../../src/run/run.ts";
import { changeById, tipOf } from "../../src/run/stories.ts";
import { gate, planWith, runOf, START, story } from "../report/runs.ts";

/** A run on a green base with one worker, moved by events alone. It is stored and read again after each. */
export function scene(run = runOf([story("A"), story("B")])) {
  let commits = 0;
  const newCommit = () => `c${++commits}`.padEnd(40, "f");
  const it = {
    run: { ...run, train: { ...run.train, verdict: { commit: run.head, results: [gate("test", true)] } } },
    at: START,
    newCommit,
    tell(event) {
      const { run, refusal } = advance(it.run, { at: ++it.at, ...event });
      const stored = JSON.parse(JSON.stringify(run));
      it.run = runSchema.parse(stored);
      expect(it.run).toEqual(stored);
      return refusal;
    },
    story: (id) => changeById(it.run, id),
    states: () => it.run.stories.map(({ progress }) => progress.state),
    join: (id = "w", job = id) => it.tell({ type: "workerJoined", lease: { id, job, slots: 1 } }),
    command: (command) => it.tell({ type: "commanded", by: "maintainer", command, hash: it.run.proposal?.hash }),
    /** A command as a person types it. */
    say(line) {
      const [name, ...rest] = line.split(" ");
      return it.command(commandFromWords(name, rest.join(" ")).command);
    },
    propose: (stories, more = {}) =>
      it.tell({ type: "planEdited", plan: planWith(stories), prd: `Edit ${it.at}`, ...more }),
    edit(...stories) {
      it.propose(stories);
      expect(it.say("approve")).toBeUndefined();
    },
    start(id, more = {}) {
      const ids = { worker: "w", story: id, attempt: `a${it.at}` };
      it.tell({ type: "attemptStarted", ...ids, kind: "implement", slot: 0, start: it.run.head, ...more });
      return ids;
    },
    end(ids, more = {}) {
      const work = { start: it.run.head, commit: newCommit(), files: [] };
      it.tell({ type: "attemptEnded", ...ids, outcome: { as: "changed" }, spend: {}, work, ...more });
    },
    stack(id) {
      const commit = newCommit();
      it.tell({ type: "stacked", worker: "w", story: id, parent: tipOf(it.run), commit });
      return commit;
    },
    judge(result, worker = "w", commit = tipOf(it.run)) {
      return it.tell({ type: "checkEnded", worker, found: [], verdict: { commit, results: [result] } });
    },
    /** Takes a story, or a chore that is ready, to the branch. */
    land(id) {
      if (it.story(id).progress.state === "pending") it.end(it.start(id));
      const commit = it.stack(id);
      it.judge(gate("test", true));
      return commit;
    },
    block: (id) => it.end(it.start(id), { outcome: { as: "blocked", blocker: "Needs a key" }, work: undefined }),
  };
  it.join();
  return it;
}
