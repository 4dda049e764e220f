import type { Run } from "../../run/run.ts";
import { stackable } from "../../run/schedule.ts";
import { findChange, isChore, workerOf } from "../../run/stories.ts";
import type { Effects } from "../effects.ts";
import type { Scheduling } from "../workplace.ts";
import { Activities, type Calls } from "./activities.ts";
import { Checks } from "./checks.ts";
import { Slots } from "./slots.ts";

/** Compares what the Run asks for with what this worker is doing, and starts or ends the difference. */
export class Scheduler {
  readonly #place: Scheduling;
  readonly #activities: Activities;
  readonly #slots: Slots;
  readonly #checks: Checks;
  readonly #effects: Effects;
  #isStacking = false;

  constructor(place: Scheduling, worker: string, effects: Effects, calls: Calls) {
    this.#place = place;
    this.#effects = effects;
    this.#activities = new Activities(place, worker, calls);
    this.#checks = new Checks(place, effects, this.#activities);
    this.#slots = new Slots(place, effects, this.#activities, this.#checks);
  }

  get isBusy(): boolean {
    return this.#activities.isBusy;
  }

  endAll(): void {
    this.#activities.endAll();
  }

  step(mayStartAttempts: boolean): void {
    const { run } = this.#place.ledger;
    this.#activities.endUnwanted(run);
    this.#stackNext(run);
    // A moment later the tip is newer, and the story's dependants can compete for the slot.
    if (this.#isStacking) return;
    if (mayStartAttempts) this.#slots.fill(run);
    this.#checks.start();
  }

  #stackNext(run: Run): void {
    const story = stackable(run).find(
      (each) => (workerOf(each) ?? this.#activities.worker) === this.#activities.worker,
    );
    if (!story || this.#isStacking) return;
    this.#isStacking = true;
    this.#activities.begin(
      () => true,
      async (signal) => {
        const stacking = await this.#effects.stack(run, story, { borrow: (use) => this.#checks.borrow(use), signal });
        const now = findChange(this.#place.ledger.run, story.id);
        // A message whose check was cut short is not used.
        const isWhole = !(signal.aborted && isChore(story));
        if (isWhole && now?.work?.commit === story.work?.commit)
          this.#activities.tell({ ...stacking, story: story.id });
        if (!this.#activities.isAlone && stacking.type === "stacked") this.#activities.saveNow();
        this.#isStacking = false;
      },
    );
  }
}
