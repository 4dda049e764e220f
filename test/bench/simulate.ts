import { defaultConfig } from "../../src/config/config.ts";
import { readPlan } from "../../src/plan/read.ts";
import { advance } from "../../src/run/advance.ts";
import { ranked } from "../../src/run/ranking.ts";
import type { Run, RunStory } from "../../src/run/run.ts";
import { dueChecks, stackable, startableTasks, type Task } from "../../src/run/schedule.ts";
import { createRun } from "../../src/run/start.ts";
import { tipOf } from "../../src/run/stories.ts";
import { GATE_SECONDS, planOf, RESOLVE_SECONDS, scaledMs, sharedFiles, type Trace } from "./traces.ts";

export interface Setting {
  slots: number;
  /** From one agent's end to its dependant's start. */
  handOverMs: number;
}

/** How a hand-over's time is divided. */
const SHARE = { collect: 0.35, stack: 0.25, prepare: 0.4 };

/** Replays a trace in virtual time. The engine decides everything; this stands in for `Scheduler`, git and the agent. */
export function simulate(trace: Trace, setting: Setting): { ms: number; resolves: number } {
  const run = new Simulation(trace, setting).finish();
  const resolves = run.stories.flatMap(({ attempts }) => attempts).filter(({ kind }) => kind === "resolve").length;
  return { ms: run.ledger.updatedAt, resolves };
}

function startRun(trace: Trace): Run {
  const prd = planOf(trace);
  const base = { branch: "main", commit: "base" };
  const start = { id: "1", now: 0, startedBy: "maintainer", title: trace.name, prd, base, config: defaultConfig };
  return createRun({ ...start, reading: readPlan(prd, "prd.json") }).run;
}

class Simulation {
  #run: Run;
  #now = 0;
  #serial = 0;
  #timers: { at: number; act: () => void }[] = [];
  #freeSlots: number;
  #isStacking = false;
  readonly #trace: Trace;
  readonly #setting: Setting;
  readonly #shared: ReturnType<typeof sharedFiles>;
  /** The stories that each commit holds. */
  readonly #contents = new Map<string, string[]>([["base", []]]);

  constructor(trace: Trace, setting: Setting) {
    this.#run = startRun(trace);
    this.#trace = trace;
    this.#setting = setting;
    this.#freeSlots = setting.slots;
    this.#shared = sharedFiles(trace);
  }

  finish(): Run {
    this.#tell({ type: "workerJoined", lease: { id: "worker", job: "job", slots: this.#setting.slots } });
    while (this.#run.finishedAt === undefined) {
      this.#step();
      const next = this.#timers.sort((a, b) => a.at - b.at).shift();
      if (!next) throw new Error(`The schedule of ${this.#trace.name} stalled with nothing running.`);
      this.#now = next.at;
      next.act();
    }
    return this.#run;
  }

  #step(): void {
    const [story] = stackable(this.#run);
    if (story && !this.#isStacking) this.#stack(story);
    if (this.#isStacking) return;
    for (const task of ranked(this.#run, startableTasks(this.#run)).slice(0, this.#freeSlots)) this.#attempt(task);
    for (const commit of dueChecks(this.#run)) this.#check(commit);
  }

  #tell(event): void {
    const worker = event.type === "workerJoined" ? {} : { worker: "worker" };
    const { run, refusal } = advance(this.#run, { ...event, ...worker, at: this.#now });
    if (refusal) throw new Error(`${event.type} was refused: ${refusal}`);
    this.#run = run;
  }

  #after(tracedSeconds: number, handOverShare: number, act: () => void): void {
    this.#timers.push({ at: this.#now + scaledMs(tracedSeconds) + handOverShare * this.#setting.handOverMs, act });
  }

  #commit(parent: string, story: string): string {
    const commit = `commit-${this.#serial++}`;
    this.#contents.set(commit, [...this.#contents.get(parent), story]);
    return commit;
  }

  #sharedBy(story: string) {
    return this.#shared.filter(({ pair }) => pair.includes(story));
  }

  #stack({ id, work }: RunStory): void {
    const parent = tipOf(this.#run);
    const unseen = this.#contents.get(parent).filter((other) => !this.#contents.get(work.start).includes(other));
    const paths = this.#sharedBy(id).flatMap(({ path, pair }) => (pair.some((it) => unseen.includes(it)) ? path : []));
    this.#isStacking = true;
    this.#after(0, SHARE.stack, () => {
      this.#isStacking = false;
      if (paths.length > 0) this.#tell({ type: "conflicted", story: id, paths });
      else this.#tell({ type: "stacked", story: id, parent, commit: this.#commit(parent, id) });
    });
  }

  #attempt({ kind, change: story }: Task): void {
    const start = tipOf(this.#run);
    const ids = { attempt: `attempt-${this.#serial++}`, story: story?.id };
    const traced = this.#trace.stories.find(({ id }) => id === story?.id);
    this.#tell({ type: "attemptStarted", ...ids, kind, slot: 0, start });
    this.#freeSlots--;
    this.#after(kind === "resolve" ? RESOLVE_SECONDS : (traced?.seconds ?? 0), SHARE.prepare + SHARE.collect, () => {
      this.#freeSlots++;
      const end = story ? this.#changed(story.id, start) : { outcome: { as: "reviewed", findings: [] } };
      this.#tell({ type: "attemptEnded", ...ids, spend: {}, ...end });
    });
  }

  #changed(story: string, start: string) {
    const files = [`stories/${story}`, ...this.#sharedBy(story).map(({ path }) => path)];
    return { outcome: { as: "changed" }, work: { start, commit: this.#commit(start, story), files } };
  }

  #check(commit: string): void {
    const { slots } = this.#setting;
    const {
      head,
      train: { checks },
    } = this.#run;
    if (checks.length >= Math.min(slots, 1 + Math.ceil(slots / 3))) {
      const [, ...newer] = checks.filter((check) => check.commit !== head);
      if (newer.length === 0) return;
      this.#tell({ type: "checkDropped", commit: newer.at(-1).commit });
    }
    this.#tell({ type: "checkStarted", commit });
    this.#after(GATE_SECONDS, SHARE.prepare, () => {
      if (!this.#run.train.checks.some((check) => check.commit === commit)) return;
      const results = [{ kind: "gate" as const, name: "test", ok: true, ms: scaledMs(GATE_SECONDS), output: "" }];
      this.#tell({ type: "checkEnded", verdict: { commit, results }, found: [] });
    });
  }
}
