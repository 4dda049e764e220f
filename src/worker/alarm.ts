export interface Clock {
  now(): number;
  /** Gives a way to cancel the call. */
  after(ms: number, call: () => void): () => void;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  after(ms, call) {
    const timer = setTimeout(call, ms);
    return () => clearTimeout(timer);
  },
};

/** Lets a loop sleep until something happens. A ring that comes while it is awake is not lost. */
export class Alarm {
  readonly #clock: Clock;
  #hasRung = false;
  #wake: (() => void) | undefined;

  constructor(clock = systemClock) {
    this.#clock = clock;
  }

  ring(): void {
    this.#hasRung = true;
    this.#wake?.();
  }

  async wait(ms?: number): Promise<void> {
    if (!this.#hasRung) {
      let cancel: (() => void) | undefined;
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
        if (ms !== undefined) cancel = this.#clock.after(ms, resolve);
      });
      cancel?.();
    }
    this.#hasRung = false;
  }
}
