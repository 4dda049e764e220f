import { LRUCache } from "lru-cache";
import type { Observed, RanTest } from "../../proof/test-list.ts";
import type { Gate } from "../../run/gates.ts";
import type { CommandResult, Run } from "../../run/run.ts";
import type { Checkout } from "../checkout.ts";
import type { Workplace } from "../workplace.ts";
import { GateRunner } from "./gates.ts";

const PASSES_REMEMBERED = 64;

/** What all of a worker's checks share. */
export class GateMemory {
  readonly runner: GateRunner;
  /** By gate and contents. Lists of tests are too long for the Run. */
  readonly passes = new LRUCache<string, Observed>({ max: PASSES_REMEMBERED });

  constructor(place: Workplace) {
    this.runner = new GateRunner(place);
  }
}

export function testsOf(results: readonly Observed[]): RanTest[] {
  return results.flatMap(({ ran = [] }) => ran);
}

/** One use of a checkout that no agent has touched, in which any commit can be opened and run. */
export class Visit {
  readonly place: Workplace;
  readonly run: Run;
  readonly checkout: Checkout;
  readonly signal: AbortSignal;
  readonly #memory: GateMemory;

  constructor(place: Workplace, memory: GateMemory, run: Run, checkout: Checkout, signal: AbortSignal) {
    this.place = place;
    this.run = run;
    this.checkout = checkout;
    this.signal = signal;
    this.#memory = memory;
  }

  get runner(): GateRunner {
    return this.#memory.runner;
  }

  /** Gives the result of a setup that failed. With `isFresh`, nothing that another setup made is kept. */
  async open(commit: string, isFresh = false): Promise<CommandResult | undefined> {
    const tree = await this.place.repository.treeOf(commit);
    const setup = await this.checkout[isFresh ? "prepareAfresh" : "prepare"]({ head: commit, tree }, this.signal);
    return setup && !this.run.gates.waived.includes(setup.name) ? setup : undefined;
  }

  /** How the gates do on a commit. They are not run where all of them are known to pass. */
  async results(commit: string, gates: readonly Gate[]): Promise<Observed[]> {
    const known = await this.knownPasses(commit, gates);
    return known.length === gates.length ? known : this.runGates(commit, gates);
  }

  async knownPasses(commit: string, gates: readonly Gate[]): Promise<Observed[]> {
    const tree = await this.place.repository.treeOf(commit);
    return gates.flatMap((gate) => this.#memory.passes.get(keyOf(gate, tree)) ?? []);
  }

  /** Runs each once, since a later one may need what an earlier one builds. */
  async runGates(commit: string, gates: readonly Gate[]): Promise<Observed[]> {
    const setup = await this.open(commit);
    const results: Observed[] = [];
    for (const gate of gates)
      results.push(setup ? { ...setup, name: gate.name } : await this.runner.one(this.checkout, gate, this.signal));
    await this.remember(commit, gates, results);
    return results;
  }

  /** A gate that was skipped is remembered with the tests of the run that stands in for it. */
  async remember(commit: string, gates: readonly Gate[], results: readonly Observed[]): Promise<void> {
    const { passes } = this.#memory;
    const tree = await this.place.repository.treeOf(commit);
    for (const gate of gates) {
      const result = results.find(({ name }) => name === gate.name);
      const pass = result?.skipped ? passes.get(keyOf(gate, result.fingerprint)) : result;
      if (!pass?.ok) continue;
      for (const contents of [tree, pass.fingerprint ?? tree]) passes.set(keyOf(gate, contents), pass);
    }
  }
}

function keyOf({ name, run }: Gate, contents: string | undefined): string {
  return [name, run, contents].join("\0");
}
