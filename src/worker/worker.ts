import { randomUUID } from "node:crypto";
import { narrate } from "../report/narration.ts";
import { resumesAt } from "../run/holds.ts";
import { hasWorkForNewcomer, WORTH_WAITING_MS } from "../run/leases.ts";
import type { Run } from "../run/run.ts";
import { dueTasks, startableTasks } from "../run/schedule.ts";
import { workerOf } from "../run/stories.ts";
import { redact } from "../secrets/redact.ts";
import { SaveRefused } from "../store/store.ts";
import { Alarm, systemClock } from "./alarm.ts";
import { type Effects, effectsOf } from "./effects.ts";
import { refusalOf, saveAndShow } from "./last-save.ts";
import { pickUpCheckouts } from "./pick-up.ts";
import { Scheduler } from "./scheduler/scheduler.ts";
import { StateSync } from "./state-sync.ts";
import { libraryOf, survey } from "./survey.ts";
import { Toolchain } from "./toolchain.ts";
import type { RunAccess, Scheduling, Workplace } from "./workplace.ts";

const SURPLUS = "The run has all the workers that it needs.";
const RESTORED = "The run's state had been deleted, so this worker has restored it from its own copy.";
const CUT_SHORT = "It was cancelled, or reached its time limit.";
/** Agents end this long before an unrenewed lease does, since another worker may then take their stories. */
const LEASE_MARGIN_MS = 60_000;
/** How long a worker that cannot save holds on to its work. */
const LONGEST_OUTAGE_MS = 30 * 60_000;

type Looping = RunAccess & Scheduling & Pick<Workplace, "pace" | "signal" | "retireAt" | "endAt">;

/** Takes a lease, does whatever the run has to do, and gives the lease back. False if it got none. */
export async function work(wired: Workplace): Promise<boolean> {
  const toolchain = await Toolchain.open(wired.repository, wired.ledger.run.base.commit);
  const place = { ...wired, config: { ...wired.config, listed: toolchain.listed }, clock: systemClock };
  return workUnderLease(place, async (id) => {
    const [library] = await Promise.all([
      libraryOf(place.repository, place.ledger.run),
      holdsLease(place.ledger.run, id) && survey(place, id, toolchain),
    ]);
    if (holdsLease(place.ledger.run, id)) await pickUpCheckouts(place, id);
    return () => effectsOf(place, toolchain, library);
  });
}

/** `work`, without the machine. What `prepare` tells the Run is saved with the lease, and each loop gets fresh effects. */
export async function workUnderLease(
  place: Looping,
  prepare: (worker: string) => Promise<() => Effects>,
): Promise<boolean> {
  const { ledger, journal } = place;
  ledger.onRestore = () => journal.note(RESTORED);
  const id = join(place, place.slots);
  const createEffects = await prepare(id);
  const refusal = await refusalOf(place, () => ledger.save());
  const isNeeded = holdsLease(ledger.run, id);
  if (!isNeeded) journal.note(SURPLUS);
  // Even the first save may land something: the cars that an earlier refusal left on the train.
  if (refusal !== undefined) await leaveAtOnce(place, id);
  // Giving the lease back is refused when a command has brought new work meanwhile.
  while (holdsLease(ledger.run, id)) await new WorkLoop(place, id, createEffects()).run();
  return isNeeded;
}

/** For a job that has not yet installed anything. If it would find nothing to do, nobody waits for it any longer. */
export async function leaveIfSurplus(access: RunAccess): Promise<boolean> {
  const { ledger, journal } = access;
  ledger.apply({ type: "timePassed" });
  const { run } = ledger;
  if (hasWorkForNewcomer(run) || (run.leases.workers.length === 0 && isAboutToResume(run, ledger.now()))) return false;
  await leaveAtOnce(access, join(access, 1));
  journal.note(SURPLUS);
  return true;
}

async function leaveAtOnce(access: RunAccess, worker: string): Promise<void> {
  const { ledger } = access;
  // A place may come free while this is saved, and then the lease is granted after all.
  do {
    ledger.apply({ type: "workerLeft", worker, forced: true });
    await saveAndShow(access, worker);
  } while (holdsLease(ledger.run, worker));
}

function join({ ledger, job }: RunAccess, slots: number): string {
  const id = randomUUID().slice(0, 8);
  ledger.apply({ type: "timePassed" });
  ledger.apply({ type: "workerJoined", lease: { id, job: job.id, url: job.url, slots }, dispatch: job.dispatch });
  return id;
}

function holdsLease(run: Run, worker: string): boolean {
  return run.leases.workers.some(({ id }) => id === worker);
}

function isAboutToResume(run: Run, now: number): boolean {
  return (resumesAt(run) ?? Number.POSITIVE_INFINITY) - now < WORTH_WAITING_MS && dueTasks(run).length > 0;
}

/** One stretch of work, from holding a lease to trying to give it back. */
class WorkLoop {
  readonly #place: Looping;
  readonly #worker: string;
  readonly #alarm: Alarm;
  readonly #sync: StateSync;
  readonly #scheduler: Scheduler;
  #trouble: { error: unknown } | undefined;
  /** Since when the saved lease has been too near its end to work under. */
  #lapsedAt: number | undefined;

  constructor(place: Looping, worker: string, effects: Effects) {
    this.#place = place;
    this.#worker = worker;
    this.#alarm = new Alarm(place.clock);
    this.#sync = new StateSync(place, worker);
    const calls = {
      wake: () => this.#alarm.ring(),
      saveNow: () => this.#sync.hurry(),
      crash: (error: unknown) => this.#crash(error),
    };
    this.#scheduler = new Scheduler(place, worker, effects, calls);
  }

  async run(): Promise<void> {
    const { ledger, signal, journal, pace } = this.#place;
    const wake = () => this.#alarm.ring();
    let told = ledger.run;
    ledger.onChange = () => {
      for (const line of narrate(told, ledger.run)) journal.note(line);
      told = ledger.run;
      this.#sync.nudge();
      wake();
    };
    signal.addEventListener("abort", wake);
    const syncing = this.#sync.run().catch((error) => this.#crash(error));
    for (;;) {
      this.#watchLease();
      if (this.#mustEnd || this.#lapsedAt !== undefined) this.#scheduler.endAll();
      else this.#scheduler.step(!this.#isRetiring);
      if (!this.#scheduler.isBusy && (this.#mustEnd || !this.#expectsWork)) break;
      // The deadlines pass without any event.
      await this.#alarm.wait(Math.min(pace.pollMs, LEASE_MARGIN_MS / 2));
    }
    signal.removeEventListener("abort", wake);
    this.#sync.stop();
    await this.#leave(syncing);
  }

  #crash(error: unknown): void {
    this.#trouble ??= { error };
    this.#alarm.ring();
  }

  #watchLease(): void {
    const { ledger } = this.#place;
    const { deadline = 0 } = ledger.saved.leases.workers.find(({ id }) => id === this.#worker) ?? {};
    this.#lapsedAt = ledger.now() < deadline - LEASE_MARGIN_MS ? undefined : (this.#lapsedAt ?? ledger.now());
  }

  #isPast(time = Number.POSITIVE_INFINITY): boolean {
    return this.#place.ledger.now() >= time;
  }

  get #isCutShort(): boolean {
    const { signal, endAt } = this.#place;
    return signal.aborted || this.#isPast(endAt) || this.#isPast(this.#lapsedAt && this.#lapsedAt + LONGEST_OUTAGE_MS);
  }

  get #mustEnd(): boolean {
    return this.#isCutShort || this.#trouble !== undefined || !holdsLease(this.#place.ledger.run, this.#worker);
  }

  get #isRetiring(): boolean {
    return this.#isPast(this.#place.retireAt);
  }

  /** A claim or the lease is on its way to being saved, or a rate limit is about to lift. */
  get #expectsWork(): boolean {
    const { ledger } = this.#place;
    const { run } = ledger;
    if (this.#lapsedAt !== undefined) return true;
    if (this.#isRetiring) return false;
    return (
      startableTasks(run).some(({ change }) => change && workerOf(change) === this.#worker) ||
      isAboutToResume(run, ledger.now())
    );
  }

  async #leave(syncing: Promise<void>): Promise<void> {
    const { ledger } = this.#place;
    const worker = this.#worker;
    const cutShort = this.#isCutShort ? CUT_SHORT : undefined;
    const forced = this.#mustEnd || this.#isRetiring;
    await syncing;
    const trouble = this.#trouble?.error;
    if (this.#trouble && !(trouble instanceof SaveRefused))
      ledger.apply({
        type: "faulted",
        reason: redact(`Ralph itself failed: ${String(trouble)}`, this.#place.secrets()),
      });
    ledger.apply({ type: "workerLeft", worker, forced: forced || this.#trouble !== undefined, cutShort });
    // After a cancel there are only seconds, so the work is saved without waiting for a comment in flight.
    if (this.#sync.showing) await Promise.all([ledger.save().catch(() => {}), this.#sync.showing]);
    await saveAndShow(this.#place, worker);
  }
}
