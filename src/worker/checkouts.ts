import type { Checkout } from "./checkout.ts";

type Role = "agent" | "gate";
export type OpenCheckout = (role: Role, index: number) => Promise<Checkout>;

/** Checkouts of one role, opened as they are first needed. */
export class Checkouts {
  readonly #open: (index: number) => Promise<Checkout>;
  readonly #opened = new Map<number, Promise<Checkout>>();
  /** The most recently used comes last: it is the warmest. */
  readonly #free: number[];
  readonly #waiting: (() => void)[] = [];

  constructor(open: OpenCheckout, role: Role, first: number, count: number) {
    this.#open = (index) => open(role, index);
    this.#free = Array.from({ length: count }, (_, offset) => first + count - 1 - offset);
  }

  get free(): number {
    return this.#free.length;
  }

  /** Waits for a free checkout. */
  async borrow<Result>(use: (checkout: Checkout) => Promise<Result>): Promise<Result> {
    while (this.free === 0) await new Promise<void>((resolve) => this.#waiting.push(resolve));
    const { checkout, release } = this.take();
    try {
      return await use(await checkout);
    } finally {
      release();
      this.#waiting.shift()?.();
    }
  }

  take(): { index: number; checkout: Promise<Checkout>; release: () => void } {
    const index = this.#free.pop();
    if (index === undefined) throw new Error("No checkout is free.");
    const checkout = this.#opened.get(index) ?? this.#open(index);
    this.#opened.set(index, checkout);
    return { index, checkout, release: () => this.#free.push(index) };
  }
}
