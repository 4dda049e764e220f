import { summaryOf } from "../../config/detect/recipes.ts";
import { treeEntries } from "../../git/changes.ts";
import { dueGates, standingResult } from "../../proof/due-gates.ts";
import { fingerprintOf } from "../../proof/fingerprint.ts";
import { fallenCounts } from "../../proof/integrity/counts.ts";
import { forbidden } from "../../proof/integrity/permission.ts";
import { lostRedTests, redTestsOf } from "../../proof/integrity/red.ts";
import { describeWeakenings, type Weakening } from "../../proof/integrity/weakening.ts";
import type { EventOf } from "../../run/events.ts";
import { type Gate, gatesInForce } from "../../run/gates.ts";
import type { CheckResult, CommandResult, NewTests, Run, RunStory, Verdict, Work } from "../../run/run.ts";
import { asStory, choreKind, isChore } from "../../run/stories.ts";
import { withGates } from "../../run/train.ts";
import { lastGreen } from "../../run/verdicts.ts";
import type { Redness } from "../attempt/assignment.ts";
import type { Checkout } from "../checkout.ts";
import type { Toolchain } from "../toolchain.ts";
import type { Workplace } from "../workplace.ts";
import { tryWithoutFix } from "./bug-fix.ts";
import { Cars, findingsOf, type SeenCar } from "./cars.ts";
import { offersProof, prove } from "./evidence.ts";
import { GateRunner } from "./gates.ts";
import { commandsFor, tryNewTests } from "./new-tests.ts";
import { Trials, testFinder } from "./trials.ts";

type Checked = Pick<EventOf<"checkEnded">, "verdict" | "found">;

interface Visit {
  checkout: Checkout;
  run: Run;
  commit: string;
  signal: AbortSignal;
}

/** Judges commits, in checkouts that no agent has touched: first their integrity, then the gates, then the criteria. */
export class Checker {
  readonly #place: Workplace;
  readonly #toolchain: Toolchain;
  readonly #cars: Cars;
  readonly #gates: GateRunner;
  /** The latest check of the feature branch itself. It gives no verdict if it is ended early. */
  #headCheck: Promise<Verdict | undefined> | undefined;

  constructor(place: Workplace, toolchain: Toolchain) {
    this.#place = place;
    this.#toolchain = toolchain;
    this.#cars = new Cars(place, toolchain);
    this.#gates = new GateRunner(place);
  }

  check(checkout: Promise<Checkout>, run: Run, commit: string, signal: AbortSignal): Promise<Checked> {
    const checked = checkout.then((opened) => this.#check({ checkout: opened, run, commit, signal }));
    if (commit === run.head)
      this.#headCheck = checked.then(
        ({ verdict }) => (signal.aborted ? undefined : verdict),
        () => undefined,
      );
    return checked;
  }

  /** The tests that a hat's work adds, if it turns a gate red. Otherwise why it does not count as red. */
  async seeRed(checkout: Checkout, run: Run, work: Work, signal: AbortSignal): Promise<Redness> {
    const script = this.#cars.gateScript(run);
    const { written, newTests } = await this.#cars.inspect(work, script);
    const seen = { tests: redTestsOf(written) };
    const known =
      work.start === run.head ? run.train.verdict : run.train.cars.find(({ commit }) => commit === work.start)?.green;
    const red: string[] = [];
    for await (const name of this.#failing({ checkout, run, commit: work.commit, signal })) {
      if (known?.results.some((gate) => gate.name === name && gate.ok)) return seen;
      red.push(name);
    }
    if (red.length === 0) return { refusal: "A gate had to fail on this work, and none did." };

    // The story may stand on a commit that is red already. Then only its own tests can show anything.
    const paths = newTests.map(({ path }) => path);
    const trials = new Trials(this.#place, checkout, signal);
    for (const command of await commandsFor(this.#place, work.commit, script, paths))
      if ((await trials.run(command)).outcome === "failed") return seen;
    const own = new Set(red);
    for await (const name of this.#failing({ checkout, run, commit: work.start, signal })) own.delete(name);
    if (own.size > 0) return seen;
    return { refusal: `Only gates that fail without this work failed on it: ${red.join(", ")}.` };
  }

  async tryNewTests(checkout: Checkout, run: Run, work: Work, signal: AbortSignal): Promise<NewTests> {
    const gates = this.#cars.gateScript(run);
    return tryNewTests(
      this.#place,
      checkout,
      { work, gates, inspected: await this.#cars.inspect(work, gates) },
      signal,
    );
  }

  /** The gates that fail on a commit, each run only when it is asked for. */
  async *#failing({ checkout, run, commit, signal }: Visit): AsyncGenerator<string> {
    const { config, repository } = this.#place;
    const detected = withGates(run.gates.detected, (await this.#toolchain.at(commit)).gates);
    await checkout.prepare({ head: commit, tree: await repository.treeOf(commit) }, signal);
    for (const gate of gatesInForce(run, config, detected))
      if (!(await this.#gates.one(checkout, gate, signal)).ok) yield gate.name;
  }

  async #check(visit: Visit): Promise<Checked> {
    const { checkout, run, commit, signal } = visit;
    const { cars, detected } = await this.#cars.upTo(run, commit);
    const inForce = gatesInForce(run, this.#place.config, detected);
    const checked = new Map<SeenCar, number[]>();
    function conclude(results: CheckResult[], partial = false): Checked {
      const found = cars.flatMap((car) => findingsOf(car, checked.get(car)));
      return { verdict: { commit, results, ...(partial && { partial }) }, found };
    }
    const weakenings = cars.flatMap(({ change, inspected }) =>
      inspected
        ? forbidden(change, [
            ...inspected.weakenings,
            ...lostRedTests(asStory(change)?.hats.redTests ?? [], inspected.written),
          ])
        : [],
    );
    if (weakenings.length > 0) return conclude([integrityFailure(weakenings)]);

    const baseline = await this.#baseline(visit, inForce);
    const gates = dueGates(run, commit, inForce, baseline);
    const partial = gates.length < inForce.length;
    const { fingerprints, standing } = await this.#compare(commit, gates, baseline);
    const owed = gates.filter(({ name }) => !standing.has(name));
    const provable = cars.filter(
      (car): car is SeenCar & { change: RunStory } => !car.isProven && !isChore(car.change) && offersProof(car.change),
    );
    const fix = cars.find(({ change, isProven }) => asStory(change)?.stated?.bug && !isProven);
    if (owed.length + provable.length === 0 && !fix) return conclude([...standing.values()], partial);

    const contents = { head: commit, tree: await this.#place.repository.treeOf(commit) };
    const reset = () => checkout.prepare(contents, signal);
    const deservesRetry = retryPolicy(visit);
    let setup = await reset();
    if (setup && deservesRetry(setup)) setup = await reset();
    if (setup && !run.gates.waived.includes(setup.name)) return conclude([{ ...setup, kind: "setup" }]);
    const ran = (await this.#gates.all(owed, { checkout, signal, reset, deservesRetry })).map(
      ({ ran, ...result }) => result,
    );
    const results = gates
      .flatMap(({ name }) => standing.get(name) ?? ran.find((result) => result.name === name) ?? [])
      .map((result): CheckResult => ({ ...result, kind: "gate", fingerprint: fingerprints.get(result.name) }));
    if (results.some(({ ok }) => !ok)) return conclude(results, partial);
    const fallen = fallenCounts(results, baseline);
    if (fallen.length > 0 && !cars.some((car) => mayLowerCount(car, fallen)))
      return conclude([...results, integrityFailure(fallen)], partial);

    const typed = [
      ...gates.map((gate) => gate.run),
      ...(this.#place.config.gates
        ? []
        : detected.filter(({ name, dir }) => dir === "." && gates.some((gate) => gate.name === name)).map(summaryOf)),
    ];
    const passed = new Set(typed.map(spelling));
    const prover = {
      trials: new Trials(this.#place, checkout, signal),
      findTest: testFinder(this.#place, commit, this.#cars.gateScript(run, detected)),
      hasPassed: (command: string) => passed.has(spelling(command)),
    };
    for (const car of provable) {
      const proof = await prove(car.change, prover);
      checked.set(car, proof.checked);
      results.push(...proof.red);
    }
    // Last, since it changes the checkout.
    if (fix && results.every(({ ok }) => ok)) {
      const trial = { place: this.#place, checkout, signal, findTest: prover.findTest, gates, runner: this.#gates };
      results.push(...(await tryWithoutFix(fix, trial)));
    }
    return conclude(results, partial);
  }

  /** Only gates that are compared with an earlier run are worth waiting for the head's verdict. */
  async #baseline({ run, commit }: Visit, gates: readonly Gate[]): Promise<Verdict | undefined> {
    if (commit === run.head) return undefined;
    const { verdict } = lastGreen(run);
    if (verdict || !gates.some(({ paths, final, junit }) => paths || final || junit)) return verdict;
    const awaited = await this.#headCheck;
    return awaited?.commit === run.head ? awaited : undefined;
  }

  /** Finds the gates whose paths hold what they held when the gate passed. */
  async #compare(commit: string, gates: readonly Gate[], baseline: Verdict | undefined) {
    const scoped = gates.filter(({ paths }) => paths?.length);
    const entries = scoped.length > 0 ? await treeEntries(this.#place.repository, commit) : [];
    const fingerprints = new Map(scoped.map((gate) => [gate.name, fingerprintOf(gate, entries)]));
    const results = scoped.flatMap(({ name }) => standingResult(name, fingerprints.get(name), baseline) ?? []);
    return { fingerprints, standing: new Map(results.map((result) => [result.name, result])) };
  }
}

/** While hunting for the story that broke a gate, only the verdict that would blame one needs a second opinion. */
function retryPolicy({ run, commit, signal }: Visit): (result: CommandResult) => boolean {
  const knownRed =
    run.train.cars[0]?.commit === commit
      ? []
      : run.train.cars.flatMap((car) => car.red?.results.filter(({ ok }) => !ok) ?? []);
  return ({ name, ok }) => !ok && !signal.aborted && !knownRed.some((red) => red.name === name);
}

/** Whatever a car was seen to weaken by now, it had leave to. */
function mayLowerCount({ change, inspected, isProven }: SeenCar, fallen: Weakening[]): boolean {
  if (isProven || choreKind(change) === "record") return false;
  return Boolean(inspected?.weakenings.length) || forbidden(change, fallen).length === 0;
}

function integrityFailure(weakenings: Weakening[]): CheckResult {
  return { kind: "integrity", name: "test integrity", ok: false, ms: 0, output: describeWeakenings(weakenings) };
}

function spelling(command = ""): string {
  return command.trim().replace(/^(npm|pnpm|yarn) run /, "$1 ");
}
