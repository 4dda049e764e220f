import { readdir } from "node:fs/promises";
import { join, posix } from "node:path";
import picomatch from "picomatch";
import { readJunit } from "../../proof/junit.ts";
import type { Entry } from "../../proof/runners/runner.ts";
import type { Observed } from "../../proof/test-list.ts";
import type { Gate } from "../../run/gates.ts";
import type { CommandResult } from "../../run/run.ts";
import { readUntrusted } from "../../sandbox/untrusted.ts";
import type { Checkout } from "../checkout.ts";
import type { Workplace } from "../workplace.ts";
import { Cores } from "./cores.ts";
import { ExclusiveGates } from "./exclusive.ts";
import { observe } from "./observe.ts";

const LARGEST_REPORT = 100 * 2 ** 20;

interface Round {
  checkout: Checkout;
  signal: AbortSignal;
  /** Puts the checkout back as the commit has it. */
  reset: () => Promise<unknown>;
  deservesRetry: (result: CommandResult) => boolean;
}

/** Runs gates, for all of a worker's checkouts. */
export class GateRunner {
  readonly #place: Workplace;
  readonly exclusive: ExclusiveGates;
  readonly cores = new Cores();

  constructor(place: Workplace) {
    this.#place = place;
    this.exclusive = new ExclusiveGates(place);
  }

  /** Runs each in order, and the failed ones once more. */
  async all(gates: readonly Gate[], { checkout, signal, reset, deservesRetry }: Round): Promise<Observed[]> {
    const results: Observed[] = [];
    for (const gate of gates) results.push(await this.one(checkout, gate, signal));
    const last = results.findLastIndex(deservesRetry);
    if (last < 0) return results;

    // A gate that mends its own cause, as a formatter does, must not pass on what its first run left.
    await reset();
    for (const [index, gate] of gates.slice(0, last + 1).entries()) {
      // Earlier gates run again too, since a later one may need what they build.
      const again = await this.one(checkout, gate, signal);
      const first = results[index];
      if (first && !first.ok) results[index] = again.ok ? { ...again, flaky: true } : again;
    }
    return results;
  }

  one(checkout: Checkout, gate: Gate, signal: AbortSignal): Promise<Observed> {
    const { name, run: script, dir, junit } = gate;
    const timeoutMs = this.#place.config.limits.gate;
    const reported = junit ? () => reportedTests(checkout.seat.checkout, junit) : undefined;
    const command = { name, script, timeoutMs, signal, dir, reported, isProjects: true };
    const run = () =>
      this.cores.run(name, signal, async (onUsed) => (await observe(checkout, { ...command, onUsed })).result);
    return gate.exclusive ? this.exclusive.run(name, checkout, signal, run) : run();
  }
}

/** The tests run, over all the reports in a checkout that a glob matches. No link is followed. */
async function reportedTests(checkout: string, glob: string): Promise<Entry[]> {
  const pattern = posix.normalize(glob);
  const isReport = picomatch(pattern, { dot: true });
  const base = `${picomatch.scan(pattern).base}/`.replace(/^\/$/, "");
  const folders = [""];
  const reports: Entry[][] = [];
  for (const folder of folders) {
    for (const entry of await readdir(join(checkout, folder), { withFileTypes: true }).catch(() => [])) {
      const path = folder + entry.name;
      const leadsThere =
        base.startsWith(`${path}/`) || (path.startsWith(base) && !/^(?:\.git|\.venv|node_modules)$/.test(entry.name));
      if (entry.isDirectory() && leadsThere) folders.push(`${path}/`);
      else if (isReport(path))
        reports.push(readJunit((await readUntrusted(join(checkout, path), LARGEST_REPORT))?.toString() ?? ""));
    }
  }
  return reports.flat();
}
