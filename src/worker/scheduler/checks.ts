import type { Run } from "../../run/run.ts";
import { dueChecks } from "../../run/schedule.ts";
import type { Checkout } from "../checkout.ts";
import { Checkouts } from "../checkouts.ts";
import type { Effects } from "../effects.ts";
import { newPushRisk } from "../survey.ts";
import type { Scheduling } from "../workplace.ts";
import type { Activities } from "./activities.ts";

/** Decides which commits this worker checks, and where. */
export class Checks {
  readonly #place: Scheduling;
  readonly #activities: Activities;
  readonly #effects: Effects;
  readonly #gates: Checkouts;
  /** For what an attempt waits for, and for checking the message of a chore. */
  readonly #spare: Checkouts;
  /** The commits at the gates, oldest first. */
  readonly #running = new Map<AbortController, string>();

  constructor(place: Scheduling, effects: Effects, activities: Activities) {
    const count = Math.min(place.slots, 1 + Math.ceil(place.slots / 3));
    this.#place = place;
    this.#activities = activities;
    this.#effects = effects;
    this.#gates = new Checkouts(effects.openCheckout, "gate", place.slots, count);
    this.#spare = new Checkouts(effects.openCheckout, "gate", place.slots + count, 2);
  }

  borrow<Result>(use: (checkout: Checkout) => Promise<Result>): Promise<Result> {
    return this.#spare.borrow(use);
  }

  start(): void {
    const { run } = this.#place.ledger;
    for (const commit of dueChecks(run)) {
      if (this.#gates.free > 0 && this.#running.size < this.#effects.checksAtOnce()) this.#check(run, commit);
      else this.#makeRoom(run);
    }
  }

  /** The newest gate run gives way to a newer tip. The oldest never does, so something always lands. */
  #makeRoom(run: Run): void {
    const running = [...this.#running];
    if (running.some(([controller]) => controller.signal.aborted)) return;
    const [, ...newer] = running.filter(([, commit]) => commit !== run.head);
    newer.at(-1)?.[0].abort();
  }

  #check(run: Run, commit: string): void {
    const activities = this.#activities;
    if (activities.tell({ type: "checkStarted", commit })) return;
    const { checkout, release } = this.#gates.take();
    const isWanted = (now: Run) =>
      now.train.checks.some((check) => check.commit === commit && check.worker === activities.worker);
    const controller = activities.begin(isWanted, async (signal) => {
      const checked = await this.#effects.check(checkout, run, commit, signal);
      release();
      this.#running.delete(controller);
      const workflows = signal.aborted ? [] : await newPushRisk(this.#place, commit);
      if (workflows.length > 0) activities.tell({ type: "pushRiskSeen", workflows });
      activities.tell(signal.aborted ? { type: "checkDropped", commit } : { type: "checkEnded", ...checked });
    });
    this.#running.set(controller, commit);
  }
}
