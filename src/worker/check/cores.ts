import { availableParallelism } from "node:os";

/** A gate that keeps less of a core busy mostly waits, and is in nobody's way. */
const IDLE_SHARE = 0.25;

/** Lets no more gates run at once than the cores can serve, by what each was seen to use. First come, first served. */
export class Cores {
  readonly #count: number;
  /** By gate: the most cores that it has kept busy. A crowded machine shows fewer than it wants. */
  readonly #demands = new Map<string, number>();
  readonly #queue: { demand: number; start: () => void }[] = [];
  #busy = 0;

  constructor(count = availableParallelism()) {
    this.#count = count;
  }

  /** How many checks are worth having under way. Never one: a newer tip must not have to wait for an older. */
  get checksAtOnce(): number {
    return Math.max(2, Math.floor(this.#count / Math.max(0, ...this.#demands.values())));
  }

  /** `run` calls `used` with the share of the time that the gate spent on a core, which is above 1 for several. */
  async run<Result>(
    gate: string,
    signal: AbortSignal,
    run: (used: (share: number) => void) => Promise<Result>,
  ): Promise<Result> {
    const demand = this.#demands.get(gate) ?? 0;
    await this.#turn(demand, signal);
    try {
      return await run((share) => {
        const cores = Math.min(this.#count, Math.ceil(share - IDLE_SHARE));
        this.#demands.set(gate, Math.max(cores, this.#demands.get(gate) ?? 0));
      });
    } finally {
      this.#busy -= demand;
      this.#admit();
    }
  }

  /** An aborted gate starts nothing, so it need not wait. */
  #turn(demand: number, signal: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const start = () => {
        signal.removeEventListener("abort", start);
        this.#queue.splice(this.#queue.indexOf(entry), 1);
        this.#busy += demand;
        resolve();
      };
      const entry = { demand, start };
      this.#queue.push(entry);
      signal.addEventListener("abort", start);
      if (demand === 0 || signal.aborted) start();
      this.#admit();
    });
  }

  #admit(): void {
    while (this.#queue[0] && this.#busy + this.#queue[0].demand <= this.#count) this.#queue[0].start();
  }
}
