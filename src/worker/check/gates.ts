import pLimit from "p-limit";
import type { Gate } from "../../run/gates.ts";
import type { CommandResult } from "../../run/run.ts";
import type { Station } from "../station.ts";
import type { Workplace } from "../workplace.ts";
import { countTests } from "./junit.ts";

interface Round {
  station: Station;
  signal: AbortSignal;
  /** Puts the checkout back as the commit has it. */
  reset: () => Promise<unknown>;
  deservesRetry: (result: CommandResult) => boolean;
}

/** Runs gates, for all of a worker's stations. */
export class GateRunner {
  readonly #place: Workplace;
  readonly #exclusively = pLimit(1);

  constructor(place: Workplace) {
    this.#place = place;
  }

  /** Runs each in order, and the failed ones once more. */
  async all(gates: readonly Gate[], { station, signal, reset, deservesRetry }: Round): Promise<CommandResult[]> {
    const results: CommandResult[] = [];
    for (const gate of gates) results.push(await this.one(station, gate, signal));
    const last = results.findLastIndex(deservesRetry);
    if (last < 0) return results;

    // A gate that mends its own cause, as a formatter does, must not pass on what its first run left.
    await reset();
    for (const [index, gate] of gates.slice(0, last + 1).entries()) {
      // Earlier gates run again too, since a later one may need what they build.
      const again = await this.one(station, gate, signal);
      const first = results[index];
      if (first && !first.ok) results[index] = again.ok ? { ...again, flaky: true } : again;
    }
    return results;
  }

  one(station: Station, gate: Gate, signal: AbortSignal): Promise<CommandResult> {
    const run = async () => {
      const result = await station.shell(gate.name, gate.run, this.#place.config.limits.gate, signal, gate.dir);
      return gate.junit ? { ...result, tests: await countTests(station.seat.checkout, gate.junit) } : result;
    };
    return gate.exclusive ? this.#exclusively(run) : run();
  }
}
