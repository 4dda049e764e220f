import * as z from "zod";
import type { Exit } from "../sandbox/sandbox.ts";
import { Activity } from "./activity.ts";
import type { Ending } from "./agent.ts";
import { type Charge, combined, isEmpty } from "./charges.ts";
import { explain, type Fault, failure, falseStart, type Identity } from "./faults.ts";

export const count = z.number().nonnegative().catch(0);
export const toolInput = z.record(z.string(), z.unknown()).catch({});

/** Of the model's words, this much of the end is kept. */
const MOST_WORDS = 16_384;
const TARGETS = ["command", "cmd", "file_path", "filePath", "path", "pattern", "url", "query", "description"];

interface Calls {
  progress(line: string): void;
  spent(): void;
  stop(ending: Ending): void;
}

export function parseJson<Value>(schema: z.ZodType<Value>, text: string): Value | undefined {
  try {
    return schema.safeParse(JSON.parse(text)).data;
  } catch {
    return undefined;
  }
}

/** What one session has said, spent and come to. Adapters fill it from their CLI's events. */
export class Watcher {
  /** A subscription pays. */
  notional = false;
  /** Replaced by each later verdict, since a CLI may recover from a fault. */
  verdict: Fault | "finished" | undefined;
  /** For a CLI that chooses the conversation's id itself. */
  id: string | undefined;
  readonly activity = new Activity();
  readonly #charges = new Map<unknown, Charge>();
  readonly #metered = new Map<unknown, Charge>();
  readonly #calls: Calls;
  readonly #identity: Identity;
  #unfinished = "";
  #hasBegun = false;
  #words = "";
  #latest: "words" | "call" | undefined;

  constructor(calls: Calls, identity: Identity) {
    this.#calls = calls;
    this.#identity = identity;
  }

  /** As the CLI reports them. */
  get charges(): Charge[] {
    return [...this.#charges.values()];
  }

  /** All that the session has cost, by the CLI's count and the proxy's. */
  get account(): Charge[] {
    return combined(this.charges, [...this.#metered.values()]);
  }

  get lastWords(): string {
    return this.#words.trim();
  }

  /** Whether the model has said something since its latest call. */
  get endsInWords(): boolean {
    return this.#latest === "words";
  }

  /** Whether the CLI has printed an event. */
  get hasBegun(): boolean {
    return this.#hasBegun;
  }

  /** Whether the model has said, done or cost anything. */
  get hasAnswered(): boolean {
    return this.#latest !== undefined || !this.account.every(isEmpty);
  }

  /** Takes lines, and passes on those that are events of this shape. */
  events<Event>(schema: z.ZodType<Event>, handle: (event: Event) => void): (line: string) => void {
    return (line) => {
      const event = parseJson(schema, line);
      if (event === undefined) return;
      this.#hasBegun = true;
      handle(event);
    };
  }

  /** Text that arrives in pieces is shown in whole lines. */
  #show(piece: string): void {
    const lines = piece.split(/\r?\n/);
    lines[0] = this.#unfinished + lines[0];
    this.#unfinished = lines.pop() ?? "";
    for (const line of lines) if (line.trim()) this.#calls.progress(line);
  }

  say(text: string): void {
    this.#show(`\n${text}\n`);
  }

  /** A whole message of the model's. */
  message(text: string): void {
    this.say(text);
    if (!text.trim()) return;
    this.#words = text.slice(-MOST_WORDS);
    this.#latest = "words";
  }

  /** A piece of a message of the model's, which lasts until its next call. */
  stream(piece: string): void {
    this.#show(piece);
    if (this.#latest !== "words" && !piece.trim()) return;
    this.#words = this.#latest === "words" ? this.#words + piece : piece;
    // Cutting copies the text, which is too dear for every line.
    if (this.#words.length > 2 * MOST_WORDS) this.#words = this.#words.slice(-MOST_WORDS);
    this.#latest = "words";
  }

  call(tool: string, input: Record<string, unknown>): void {
    this.#latest = "call";
    const target = TARGETS.map((key) => input[key]).find((value) => typeof value === "string");
    this.say(target ? `${tool}: ${target.slice(0, 300).replace(/\s+/g, " ")}` : tool);
  }

  chargeFor(id: string): Charge | undefined {
    return this.#charges.get(id);
  }

  /** A charge replaces an earlier one with the same `id`. */
  charge(charge: Charge, id: unknown = charge): void {
    this.#charges.set(id, charge);
    this.#calls.spent();
  }

  /** The proxy's latest count for one call. */
  meter(charge: Charge, call: unknown): void {
    this.#metered.set(call, charge);
    this.#calls.spent();
  }

  /** The CLI's closing account replaces what was counted on the way, unless it is empty. */
  settle(charges: readonly Charge[]): void {
    if (charges.every(isEmpty)) return;
    this.#charges.clear();
    for (const charge of charges) this.#charges.set(charge, charge);
  }

  explain(fault: Fault): Ending {
    return explain(fault, this.#identity);
  }

  /** Ends the session now, for when the CLI would go on retrying in vain. */
  stop(fault: Fault): void {
    this.#calls.stop(this.explain(fault));
  }

  /** For a CLI that exited by itself. */
  ending(exit: Exit): Ending {
    if (typeof this.verdict === "object") return this.explain(this.verdict);
    if (this.verdict && exit.code === 0) return { as: "finished" };
    // Above 128, a wrapper is reporting a signal.
    const gaveUp = !this.#hasBegun && exit.code !== null && exit.code > 0 && exit.code < 128;
    return gaveUp ? falseStart(exit, this.#identity) : failure(exit);
  }
}
