import { aborted } from "node:util";
import { LRUCache } from "lru-cache";
import { asStory } from "../../run/stories.ts";
import type { SeenCar } from "./cars.ts";
import { type GreenTrain, type Judgement, judgeCar } from "./judge.ts";

type Car = Required<SeenCar>;

const CARS_REMEMBERED = 200;

/** Judges each car once, though every check of a longer train meets it again. Checks under way share the work. */
export class Judgements {
  /** Each gives nothing, and is forgotten, unless its car passes. */
  readonly #passes = new LRUCache<string, Promise<Judgement | undefined>>({ max: CARS_REMEMBERED });

  /** In the cars' order, up to the first red one. An aborted check gives no verdict, so it gets none. */
  async of(cars: readonly Car[], train: GreenTrain): Promise<Judgement[]> {
    const keys = await Promise.all(cars.map((car) => keyOf(car, train)));
    const { signal } = train.site.visit;
    const own = new Map<Car, Judgement>();
    // What no other check has begun comes first, so that nobody waits while there is work to do.
    for (const [index, car] of cars.entries()) {
      const key = keys[index] ?? "";
      if (signal.aborted) return [];
      if (!this.#passes.has(key)) own.set(car, await this.#judge(key, car, train));
      if (own.get(car)?.red.length) break;
    }
    const all: Judgement[] = [];
    for (const [index, car] of cars.entries()) {
      const key = keys[index] ?? "";
      const known = own.get(car) ?? (await this.#passOf(key, signal));
      if (signal.aborted) return [];
      all.push(known ?? (await this.#judge(key, car, train)));
      if (all.at(-1)?.red.length) break;
    }
    return all;
  }

  /** A check that is ended must not wait for another, since a newer tip needs its checkout. */
  async #passOf(key: string, signal: AbortSignal): Promise<Judgement | undefined> {
    const pass = this.#passes.get(key);
    return pass && Promise.race([pass, aborted(signal, pass).then(() => undefined)]);
  }

  #judge(key: string, car: Car, train: GreenTrain): Promise<Judgement> {
    const judging = judgeCar(car, train);
    const forget = () => void this.#passes.delete(key);
    const isPass = ({ red }: Judgement) => red.length === 0 && !train.site.visit.signal.aborted;
    this.#passes.set(
      key,
      judging.then((judged) => (isPass(judged) ? judged : forget()), forget),
    );
    return judging;
  }
}

/** Everything that a judgement depends on. */
async function keyOf({ change, written: { work } }: Car, { site, latest }: GreenTrain): Promise<string> {
  const trees = await Promise.all([work.start, work.commit].map((id) => site.visit.place.repository.treeOf(id)));
  const { criteria, checks, proofs, stated, hats } = asStory(change) ?? {};
  const { evidence, changedChecks } = change.result;
  const asked = [evidence, changedChecks, change.allowed.checks, criteria, checks, proofs, stated, hats?.red];
  return JSON.stringify([change.id, trees, asked, latest.map(({ name }) => name)]);
}
