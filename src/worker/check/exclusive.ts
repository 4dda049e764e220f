import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import type { CommandResult } from "../../run/run.ts";
import { isEphemeral } from "../../sandbox/listeners.ts";
import type { Listener } from "../../sandbox/sandbox.ts";
import type { Checkout } from "../checkout.ts";
import type { Workplace } from "../workplace.ts";

const LOOK_MS = 100;

/** What has been seen of one gate's own servers. */
interface Ports {
  ever: Set<number>;
  /** The fixed ones of its latest pass. */
  usual: number[];
}

/** Runs `exclusive` gates one at a time, and counts no run that may have met another seat's server. */
export class ExclusiveGates {
  readonly #place: Pick<Workplace, "sandbox" | "journal">;
  readonly #oneAtATime = pLimit(1);
  readonly #ports = new Map<string, Ports>();
  /** What a gate is waiting for now. */
  #awaited: readonly Listener[] = [];

  constructor(place: Pick<Workplace, "sandbox" | "journal">) {
    this.#place = place;
  }

  run<Result extends CommandResult>(
    name: string,
    { index }: Checkout,
    signal: AbortSignal,
    runGate: () => Promise<Result>,
  ): Promise<Result> {
    const ports = this.#ports.get(name) ?? { ever: new Set(), usual: [] };
    this.#ports.set(name, ports);
    const isRival = ({ seat, port }: Listener) => seat !== index && (ports.ever.has(port) || !isEphemeral(port));
    return this.#oneAtATime(async () => {
      // While its ports are known, another server is no reason to wait.
      let isInTheWay = (it: Listener) => isRival(it) && (ports.usual.length === 0 || ports.ever.has(it.port));
      for (;;) {
        await this.#waitFor(name, isInTheWay, signal);
        const { result, seen } = await this.#watch(runGate);
        const own = new Set(seen.flatMap(({ seat, port }) => (seat === index ? port : [])));
        for (const port of own) ports.ever.add(port);
        const rivals = seen.filter(isRival);
        const hadItsPorts =
          ports.usual.length > 0 &&
          ports.usual.every((port) => own.has(port)) &&
          !rivals.some(({ port }) => ports.ever.has(port));
        if (signal.aborted || rivals.length === 0 || (result.ok && hadItsPorts)) {
          if (result.ok) ports.usual = [...own].filter((port) => !isEphemeral(port));
          return result;
        }
        isInTheWay = isRival;
      }
    });
  }

  /** The ports of this seat that a gate is waiting for. */
  awaitedFrom(index: number): number[] {
    return portsOf(this.#awaited.filter(({ seat }) => seat === index));
  }

  async #waitFor(name: string, isInTheWay: (listener: Listener) => boolean, signal: AbortSignal): Promise<void> {
    for (let isFirst = true; ; isFirst = false) {
      this.#awaited = signal.aborted ? [] : (await this.#place.sandbox.listeners()).filter(isInTheWay);
      if (this.#awaited.length === 0) return;
      const ports = portsOf(this.#awaited).join(", ");
      if (isFirst)
        this.#place.journal.note(`The gate ${name} waits until another checkout has let go of port ${ports}`);
      await sleep(LOOK_MS);
    }
  }

  async #watch<Result>(runGate: () => Promise<Result>): Promise<{ result: Result; seen: Listener[] }> {
    const seen = new Map<string, Listener>();
    const running = runGate();
    const ended = running.then(() => true);
    for (let isOver = false; !isOver; ) {
      isOver = await Promise.race([ended, sleep(LOOK_MS, false)]);
      for (const it of await this.#place.sandbox.listeners()) seen.set(`${it.seat} ${it.port}`, it);
    }
    return { result: await running, seen: [...seen.values()] };
  }
}

function portsOf(listeners: readonly Listener[]): number[] {
  return [...new Set(listeners.map(({ port }) => port))];
}
