import type { Step } from "../../config/detect/detect.ts";
import { summaryOf } from "../../config/detect/recipes.ts";
import { treeEntries } from "../../git/changes.ts";
import { dueGates, isLastCheck, standingResult } from "../../proof/due-gates.ts";
import { fingerprintOf } from "../../proof/fingerprint.ts";
import { lostTests } from "../../proof/lost-tests.ts";
import type { Observed, RanTest } from "../../proof/test-list.ts";
import type { EventOf } from "../../run/events.ts";
import { type Gate, gatesInForce } from "../../run/gates.ts";
import type { CheckResult, CommandResult, Run, RunStory, Verdict, Work } from "../../run/run.ts";
import { choreKind } from "../../run/stories.ts";
import { withGates } from "../../run/train.ts";
import { lastGreen } from "../../run/verdicts.ts";
import type { Checkout } from "../checkout.ts";
import type { Toolchain } from "../toolchain.ts";
import type { Workplace } from "../workplace.ts";
import { Cars, type SeenCar } from "./cars.ts";
import type { Site } from "./evidence.ts";
import { Judgements } from "./judgements.ts";
import { findLapsed, type Proof, proveRivals, proveUnchanged } from "./proof.ts";
import { whyNotRed } from "./red-turn.ts";
import { GateMemory, testsOf, Visit } from "./visit.ts";

export type Checked = Pick<EventOf<"checkEnded">, "verdict" | "found">;

/** Judges commits, in checkouts that no agent has touched: the gates on the newest, then each car on its own. */
export class Checker {
  readonly #place: Workplace;
  readonly #toolchain: Toolchain;
  readonly #cars: Cars;
  readonly #memory: GateMemory;
  readonly #judgements = new Judgements();
  /** The latest check of the feature branch itself. It gives no verdict if it is ended early. */
  #headCheck: Promise<Verdict | undefined> | undefined;

  constructor(place: Workplace, toolchain: Toolchain) {
    this.#place = place;
    this.#toolchain = toolchain;
    this.#cars = new Cars(place, toolchain);
    this.#memory = new GateMemory(place);
  }

  check(checkout: Promise<Checkout>, run: Run, commit: string, signal: AbortSignal): Promise<Checked> {
    const checked = checkout.then((opened) => this.#check(this.#visit(opened, run, signal), commit));
    if (commit === run.head)
      this.#headCheck = checked.then(
        ({ verdict }) => (signal.aborted ? undefined : verdict),
        () => undefined,
      );
    return checked;
  }

  checksAtOnce(): number {
    return this.#memory.runner.cores.checksAtOnce;
  }

  async whyNotRed(checkout: Checkout, run: Run, work: Work, signal: AbortSignal): Promise<string | undefined> {
    return whyNotRed(this.#visit(checkout, run, signal), work, await this.#gatesAt(run, work.commit));
  }

  async proveUnchanged(
    checkout: Checkout,
    run: Run,
    story: RunStory,
    commit: string,
    signal: AbortSignal,
  ): Promise<Proof> {
    const site = siteOf(this.#visit(checkout, run, signal), await this.#gatesAt(run, commit), []);
    return proveUnchanged(story, commit, site);
  }

  #visit(checkout: Checkout, run: Run, signal: AbortSignal): Visit {
    return new Visit(this.#place, this.#memory, run, checkout, signal);
  }

  async #gatesAt(run: Run, commit: string): Promise<Gate[]> {
    const detected = withGates(run.gates.detected, (await this.#toolchain.at(commit)).gates);
    return gatesInForce(run, this.#place.config, detected);
  }

  async #check(visit: Visit, commit: string): Promise<Checked> {
    const { run } = visit;
    const { cars, detected } = await this.#cars.upTo(run, commit);
    const found = new Map(cars.map(({ change, newGates }) => [change.id, { story: change.id, newGates }]));
    const inForce = gatesInForce(run, this.#place.config, detected);
    const needsBaseline = inForce.some(({ paths, final }) => paths || final);
    const baseline = commit === run.head ? undefined : await this.#baseline(run, needsBaseline);
    const gates = dueGates(run, commit, inForce, baseline);
    const waiting = cars.filter(({ hasPassed }) => !hasPassed);
    // Marks in the plan's file need no second install.
    const isOnlyRecord = baseline && !baseline.partial && waiting.every(({ change }) => choreKind(change) === "record");
    const isLast = isLastCheck(run, commit) && !isOnlyRecord;
    const { results, isFresh } = await this.#runGates(visit, commit, gates, baseline, isLast);
    const partial = gates.length < inForce.length || !(isFresh || isOnlyRecord);
    const conclude = (red: readonly CheckResult[] = []): Checked => ({
      verdict: { commit, results: [...results.map(stored), ...red], ...(partial && { partial }) },
      found: [...found.values()],
    });
    if (results.some(({ ok }) => !ok)) return conclude();

    const site = siteOf(
      visit,
      gates,
      this.#place.config.gates ? [] : await this.#passed(commit, detected, gates),
      true,
    );
    const latest = results.filter(({ skipped, kind }) => !skipped && kind === "gate");
    const written = waiting.filter((car): car is Required<SeenCar> => car.written !== undefined);
    const earlier = written.length > 0 ? await this.#testsBefore(visit, gates, latest) : [];
    const hasTrainLostTests = lostTests(earlier, testsOf(latest)).length > 0;
    const train = { site, cars: this.#cars, gates: inForce, latest, earlier, hasTrainLostTests };
    for (const [index, judged] of (await this.#judgements.of(written, train)).entries()) {
      Object.assign(found.get(written[index]?.change.id ?? "") ?? {}, judged.found);
      if (judged.red.length > 0) return conclude(judged.red);
    }
    const stories = run.stories.map((story) => ({
      ...story,
      inspection: { ...story.inspection, ...found.get(story.id) },
    }));
    for (const { change } of waiting.filter((car) => car.change.work?.merged)) {
      const above = run.train.cars.slice(run.train.cars.findIndex((car) => car.change === change.id));
      const below = stories.filter(({ id }) => !above.some((car) => car.change === id));
      const red = await proveRivals(change, below, testsOf(latest), site);
      if (red.length > 0) return conclude(red);
    }
    if (!isLast) return conclude();
    const last = cars.findLast(({ change }) => choreKind(change) !== "record");
    const others = stories.filter(({ id }) => id !== last?.change.id);
    for (const { red: _, ...each } of await findLapsed(others, commit, testsOf(latest), site))
      found.set(each.story, { newGates: [], ...found.get(each.story), ...each });
    return conclude();
  }

  /** The detected steps that a green run of these gates has passed. */
  async #passed(commit: string, detected: readonly Step[], gates: readonly Gate[]): Promise<Step[]> {
    const ran = detected.filter(({ name }) => gates.some((gate) => gate.name === name));
    return ran.length < detected.length ? ran : [...ran, ...(await this.#toolchain.at(commit)).covered];
  }

  /** `isFresh` tells that the setup under them ran on this very commit. */
  async #runGates(
    visit: Visit,
    commit: string,
    gates: readonly Gate[],
    baseline: Verdict | undefined,
    isLast: boolean,
  ) {
    const { checkout, signal, run } = visit;
    const { fingerprints, standing } = await this.#compare(commit, gates, baseline);
    const owed = gates.filter(({ name }) => !standing.has(name));
    let ran: Observed[] = [];
    if (owed.length > 0) {
      const deservesRetry = retryPolicy(visit, commit);
      // What an older commit's setup built may be the cause of a failure, or may hide one from the hunt for its story.
      const reset = () => visit.open(commit, true);
      let setup = await visit.open(commit, isLast || run.train.cars.some(({ red }) => red && !red.partial));
      if (setup && deservesRetry(setup)) setup = await reset();
      if (setup) return { results: [{ ...setup, kind: "setup" } as Observed & CheckResult], isFresh: true };
      ran = await visit.runner.all(owed, { checkout, signal, reset, deservesRetry });
    }
    const results = gates
      .flatMap(({ name }): Observed | [] => standing.get(name) ?? ran.find((result) => result.name === name) ?? [])
      .map((result): Observed & CheckResult => ({
        ...result,
        kind: "gate",
        fingerprint: fingerprints.get(result.name),
      }));
    await visit.remember(commit, gates, results);
    const isFresh = owed.length === 0 || checkout.isSetUpOn(await this.#place.repository.treeOf(commit));
    return { results, isFresh };
  }

  /** The verdict that the train stands on. It is worth waiting for only when something is compared with it. */
  async #baseline(run: Run, isNeeded: boolean): Promise<Verdict | undefined> {
    const { verdict } = lastGreen(run);
    if (verdict || !isNeeded) return verdict;
    const awaited = await this.#headCheck;
    return awaited?.commit === run.head ? awaited : undefined;
  }

  /** The tests that these gates ran on the commit under the train. Another worker's lists have to be made again. */
  async #testsBefore(visit: Visit, gates: readonly Gate[], latest: readonly Observed[]): Promise<RanTest[]> {
    const baseline = await this.#baseline(visit.run, true);
    const listing = gates.filter(({ name, final }) => {
      const [now, was] = [latest, baseline?.results].map((results) => results?.find((result) => result.name === name));
      return now && (was ? was.tests : now.tests && !final);
    });
    const commit = baseline?.commit ?? visit.run.head;
    const known = await visit.knownPasses(commit, listing);
    if (known.length === listing.length) return testsOf(known);
    const results = await visit.runGates(commit, gates.slice(0, gates.indexOf(listing.at(-1) as Gate) + 1));
    return testsOf(results.filter(({ name }) => listing.some((gate) => gate.name === name)));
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

function siteOf(visit: Visit, gates: readonly Gate[], steps: readonly Step[], havePassed = false): Site {
  const typed = steps.filter(({ dir }) => dir === ".").map(summaryOf);
  const passed = new Set(havePassed ? [...gates.map(({ run }) => run), ...typed].map(spelling) : []);
  return {
    visit,
    gates: gates.filter(({ final }) => !final),
    script: gates.map(({ run }) => run).join("\n"),
    hasPassed: (command) => passed.has(spelling(command)),
  };
}

function stored({ ran: _, ...result }: Observed & CheckResult): CheckResult {
  return result;
}

/** While hunting for the story that broke a gate, only the verdict that would blame one needs a second opinion. */
function retryPolicy({ run, signal }: Visit, commit: string): (result: CommandResult) => boolean {
  const knownRed =
    run.train.cars[0]?.commit === commit
      ? []
      : run.train.cars.flatMap((car) => car.red?.results.filter(({ ok }) => !ok) ?? []);
  return ({ name, ok }) => !ok && !signal.aborted && !knownRed.some((red) => red.name === name);
}

function spelling(command = ""): string {
  return command.trim().replace(/^(npm|pnpm|yarn) run /, "$1 ");
}
