import type { RunEvent } from "../run/events.ts";
import { LEASE_MS, nextExpiry, RENEWAL_MS } from "../run/leases.ts";
import type { Run } from "../run/run.ts";
import { isLandingDue } from "../run/schedule.ts";
import { SAVES_TIMED } from "../store/ledger.ts";
import { reserveFor, showSaved } from "../store/mirror.ts";
import { SaveRefused } from "../store/store.ts";
import { Alarm } from "./alarm.ts";
import type { RunAccess, Workplace } from "./workplace.ts";

const LONGEST_BACKOFF_MS = 30_000;
/** A pass that takes longer is followed by a rest, so that saving a huge run stays a small share of the time. */
const QUICK_PASS_MS = 120;
const REST_FACTOR = 8;
const LONGEST_REST_MS = 3000;

type Syncing = RunAccess & Pick<Workplace, "pace">;

/** Carries a worker's events out and other writers' in, behind the work and never in its way. */
export class StateSync {
  readonly #place: Syncing;
  readonly #worker: string;
  readonly #alarm: Alarm;
  /** Calls of `hurry` that no save has answered yet. */
  #hurries = 0;
  /** Attempts whose checkpoint was in a save that the remote refused. */
  readonly #unsavable = new Set<string>();
  #isStopped = false;
  #isShown = true;
  /** A rate limit can hold a comment up for an hour, so saving never waits for showing. */
  #showing: Promise<void> | undefined;
  #failures = { save: 0, show: 0 };
  #savedAt = 0;
  /** The earliest times for any save, one that nobody waits for, the next showing, and the next look at the remote. */
  #retryAt = 0;
  #restUntil = 0;
  #showAt = 0;
  #pollAt: number;

  constructor(place: Syncing, worker: string) {
    this.#place = place;
    this.#worker = worker;
    this.#alarm = new Alarm(place.clock);
    this.#pollAt = place.clock.now() + place.pace.pollMs;
  }

  /** There may be something to save. */
  nudge(): void {
    this.#alarm.ring();
  }

  hurry(): void {
    this.#hurries++;
    this.nudge();
  }

  stop(): void {
    this.#isStopped = true;
    this.nudge();
  }

  /** Runs until stopped. Rejects when a save is refused for good. */
  async run(): Promise<void> {
    while (!this.#isStopped) await this.#step().catch((error) => this.#stumble(error));
  }

  /** The pass over the mirror that is in flight, if one is. It never rejects. */
  get showing(): Promise<void> | undefined {
    return this.#showing;
  }

  #stumble(error: Error): void {
    if (error instanceof SaveRefused) {
      if (!this.#giveUpCheckpoints()) throw error;
      this.#place.journal.note(`The files of running sessions are not saved until those end: ${error.message}`);
      return;
    }
    this.#place.journal.note(`Will try again: ${error.message}`);
    this.#retryAt = this.#place.clock.now() + backoff(this.#failures.save++);
  }

  /** Half-done work must not hold the run. False when the refused save had none. */
  #giveUpCheckpoints(): boolean {
    const known = this.#unsavable.size;
    for (const event of this.#place.ledger.unsaved)
      if (event.type === "checkpointed") this.#unsavable.add(event.attempt);
    return this.#unsavable.size > known;
  }

  #dropUnsavable(): void {
    const { ledger } = this.#place;
    const isUnsavable = (event: RunEvent) => event.type === "checkpointed" && this.#unsavable.has(event.attempt);
    if (ledger.unsaved.some(isUnsavable)) ledger.amend((unsaved) => unsaved.filter((event) => !isUnsavable(event)));
  }

  async #step(): Promise<void> {
    const { ledger, pace, clock } = this.#place;
    this.#dropUnsavable();
    this.#keepTime();
    const now = clock.now();
    const showAt = this.#isShown || this.#showing ? Number.POSITIVE_INFINITY : this.#showAt;
    const saveAt = ledger.dirty || this.#savedAt === 0 ? this.#saveAt() : Number.POSITIVE_INFINITY;
    if (now >= showAt) return this.#show();
    if (now >= saveAt) return this.#save(now);
    if (now < this.#pollAt) return this.#alarm.wait(Math.min(this.#pollAt, saveAt, showAt) - now);
    this.#pollAt = now + pace.pollMs;
    await ledger.refresh();
  }

  #saveAt(): number {
    const { ledger, pace } = this.#place;
    const lease = ledger.saved.leases.workers.find(({ id }) => id === this.#worker);
    const isAtRisk = lease && lease.deadline - ledger.now() < LEASE_MS / 2;
    if (isAtRisk) return this.#retryAt;
    const isUrgent = this.#hurries > 0;
    const paced = nextSaveAt(ledger.saved, this.#savedAt, pace.saveMs, isUrgent);
    return Math.max(this.#retryAt, paced, isUrgent ? 0 : this.#restUntil);
  }

  async #save(startedAt: number): Promise<void> {
    const { ledger, mirror, clock } = this.#place;
    const hurries = this.#hurries;
    let isDue = true;
    reserveFor(ledger, mirror);
    // The writer that comes first may have used up the room.
    await ledger.save(() => {
      isDue = clock.now() >= this.#saveAt();
      return isDue;
    });
    if (!isDue) return;
    this.#hurries -= hurries;
    this.#savedAt = startedAt;
    this.#failures.save = 0;
    this.#isShown = false;
    const now = clock.now();
    this.#restUntil = now + Math.min(Math.max(0, now - startedAt - QUICK_PASS_MS) * REST_FACTOR, LONGEST_REST_MS);
  }

  #show(): void {
    const { ledger, mirror, journal, clock } = this.#place;
    this.#isShown = true;
    this.#showing = showSaved(ledger, mirror)
      .then(
        () => {
          this.#failures.show = 0;
        },
        (error: Error) => {
          journal.note(`Will try again: ${error.message}`);
          this.#isShown = false;
          this.#showAt = clock.now() + backoff(this.#failures.show++);
        },
      )
      .finally(() => {
        this.#showing = undefined;
        this.nudge();
      });
  }

  #keepTime(): void {
    const { ledger } = this.#place;
    const now = ledger.now();
    const lease = ledger.run.leases.workers.find(({ id }) => id === this.#worker);
    // Any event of the worker's would land what is due; a renewal is the one that is always true.
    const isDue = lease && (lease.deadline - now < LEASE_MS - RENEWAL_MS || isLandingDue(ledger.run, now));
    if (isDue) ledger.apply({ type: "leaseRenewed", worker: this.#worker });
    if ((nextExpiry(ledger.run) ?? Number.POSITIVE_INFINITY) <= now) ledger.apply({ type: "timePassed" });
  }
}

export function backoff(failures: number): number {
  return Math.min(250 * 2 ** failures, LONGEST_BACKOFF_MS);
}

/**
 * The earliest time for a worker's next save, given every writer's latest ones. A run makes at most six saves in five
 * times `saveMs`. Saves that nobody waits for use a worker's share of that only, and leave room for those that are urgent.
 */
export function nextSaveAt(
  { ledger: { savedAt }, leases: { workers } }: Run,
  ownAt: number,
  saveMs: number,
  isUrgent: boolean,
): number {
  const roomAt = (savedAt.at(-SAVES_TIMED) ?? 0) + (SAVES_TIMED - 1) * saveMs;
  if (isUrgent) return roomAt;
  return Math.max(roomAt, ownAt + (2 * Math.max(1, workers.length) - 1) * saveMs);
}
