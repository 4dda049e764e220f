import type { WorkerEvent } from "../../run/events.ts";
import { isHalted } from "../../run/holds.ts";
import type { Run } from "../../run/run.ts";
import { redact } from "../../secrets/redact.ts";
import type { Scheduling } from "../workplace.ts";

type Unsigned<Event> = Event extends unknown ? Omit<Event, "worker"> : never;

export interface Calls {
  wake: () => void;
  /** Other workers must hear of this soon. */
  saveNow: () => void;
  crash: (error: unknown) => void;
}

/** What a worker has under way, and its one way of telling the Run. */
export class Activities {
  readonly worker: string;
  readonly saveNow: () => void;
  readonly #place: Scheduling;
  readonly #calls: Calls;
  /** Each with the test of whether the Run still wants it. */
  readonly #running = new Map<AbortController, (run: Run) => boolean>();

  constructor(place: Scheduling, worker: string, calls: Calls) {
    this.worker = worker;
    this.saveNow = calls.saveNow;
    this.#place = place;
    this.#calls = calls;
  }

  get isBusy(): boolean {
    return this.#running.size > 0;
  }

  get isAlone(): boolean {
    return this.#place.ledger.run.settings.workers === 1;
  }

  /** Gives the refusal, if there is one. */
  tell(event: Unsigned<WorkerEvent>): string | undefined {
    return this.#place.ledger.apply(redact({ ...event, worker: this.worker }, this.#place.secrets()));
  }

  begin(isWanted: (run: Run) => boolean, act: (signal: AbortSignal) => Promise<void>): AbortController {
    const controller = new AbortController();
    this.#running.set(controller, isWanted);
    act(controller.signal)
      .catch(this.#calls.crash)
      .finally(() => {
        this.#running.delete(controller);
        this.#calls.wake();
      });
    return controller;
  }

  endUnwanted(run: Run): void {
    for (const [controller, isWanted] of this.#running) if (isHalted(run) || !isWanted(run)) controller.abort();
  }

  endAll(): void {
    for (const controller of this.#running.keys()) controller.abort();
  }
}
