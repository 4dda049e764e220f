/** How long a CLI has to exit by itself once it has given its result. */
const LINGER_MS = 5000;

/** Whether a silent session is at work, and whether one that is over is slow to exit. */
export class Activity {
  readonly #calls = new Set<unknown>();
  readonly #lingering = new AbortController();
  #trafficAt = 0;
  #timer: NodeJS.Timeout | undefined;

  /** By `performance.now()`: the latest sign of work, other than the CLI's output. */
  get latest(): number {
    return this.#calls.size > 0 ? performance.now() : this.#trafficAt;
  }

  /** Aborts when the CLI has outstayed its result, as it does to wait for a server that the model left running. */
  get lingering(): AbortSignal {
    return this.#lingering.signal;
  }

  /** A tool call has begun. */
  open(id: unknown): void {
    this.#calls.add(id);
  }

  close(id: unknown): void {
    this.#calls.delete(id);
  }

  /** Bytes went to the model, or came from it. */
  traffic(): void {
    this.#trafficAt = performance.now();
  }

  /** The CLI has given its result. */
  conclude(): void {
    this.#timer ??= setTimeout(() => this.#lingering.abort(), LINGER_MS).unref();
  }

  /** The CLI has begun another turn after all. */
  goOn(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }
}
