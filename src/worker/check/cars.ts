import { LRUCache } from "lru-cache";
import type { Step } from "../../config/detect/detect.ts";
import { withFilesFrom } from "../../git/changes.ts";
import { replay } from "../../git/replay.ts";
import { gatesInForce } from "../../run/gates.ts";
import type { Change, Run, Work } from "../../run/run.ts";
import { changeById, isChore, mechanicalOf } from "../../run/stories.ts";
import { withGates } from "../../run/train.ts";
import { lastGreen } from "../../run/verdicts.ts";
import type { Toolchain } from "../toolchain.ts";
import type { Workplace } from "../workplace.ts";
import { pathsOf } from "./check-files.ts";
import { type Inspected, inspect } from "./inspect.ts";
import { rewrittenAmong } from "./resolutions.ts";

/** A story or a chore on the train, and what its commit holds. */
export interface SeenCar {
  change: Change;
  /** What an agent wrote of it. Absent for chores that no agent has touched, and for cars that have passed already. */
  written?: { work: Work; inspected: Inspected; otherSide?: Work };
  hasPassed: boolean;
  newGates: Step[];
}

const COMMITS_REMEMBERED = 500;

/** Looks into the train's commits, each one once. */
export class Cars {
  readonly #place: Workplace;
  readonly #toolchain: Toolchain;
  readonly #inspected = new LRUCache<string, Promise<Inspected>>({ max: COMMITS_REMEMBERED });

  constructor(place: Workplace, toolchain: Toolchain) {
    this.#place = place;
    this.#toolchain = toolchain;
  }

  /** Each car may bring gates, and none can take one away. */
  async upTo(run: Run, commit: string): Promise<{ cars: SeenCar[]; detected: Step[] }> {
    const { cleared } = lastGreen(run);
    const cars: SeenCar[] = [];
    let detected = run.gates.detected;
    for (const [index, car] of run.train.cars
      .slice(0, run.train.cars.findIndex((each) => each.commit === commit) + 1)
      .entries()) {
      const change = changeById(run, car.change);
      if (!change) continue;
      const hasPassed = index < cleared;
      const work = { start: run.train.cars[index - 1]?.commit ?? run.head, commit: car.commit };
      const [written, tools] = await Promise.all([
        hasPassed ? undefined : this.#written(change, work, this.gateScript(run, detected)),
        this.#place.config.gates ? undefined : this.#toolchain.at(car.commit),
      ]);
      const all = tools ? withGates(withGates(detected, change.inspection.newGates ?? []), tools.gates) : detected;
      cars.push({ change, written, hasPassed, newGates: all.slice(detected.length) });
      detected = all;
    }
    return { cars, detected };
  }

  /** Of a chore, only what agents did is judged. A conflicted check that they rewrote is tried as each side had it. */
  async #written(change: Change, work: Work, gates: string): Promise<SeenCar["written"]> {
    if (!isChore(change)) return { work, inspected: await this.inspect(work, gates) };
    const mechanical = mechanicalOf(change);
    if (!mechanical || change.attempts.length === 0) return undefined;
    const { repository } = this.#place;
    const { tree, conflicts } = await replay(repository, mechanical, work.start);
    const resolved = await withFilesFrom(repository, tree, work.commit, conflicts);
    const from = async (side: string, paths: readonly string[]) => {
      const before = paths.length > 0 ? await withFilesFrom(repository, resolved, side, paths) : resolved;
      return { start: await repository.commit(before, [work.start], "Unaided"), commit: work.commit };
    };
    const rewritten = await rewrittenAmong(repository, conflicts, mechanical, work);
    const checksFrom = async (side: string) => {
      const { checks } = await this.inspect(await from(side, rewritten), gates);
      return pathsOf(checks).filter((path) => rewritten.includes(path));
    };
    const [ours = [], theirs = []] =
      rewritten.length > 0 ? await Promise.all([work.start, mechanical.commit].map(checksFrom)) : [];
    const own = await from(work.start, ours);
    const otherSide = theirs.length > 0 ? await from(mechanical.commit, theirs) : undefined;
    return { work: own, inspected: await this.inspect(own, gates), otherSide };
  }

  inspect(work: Work, gates: string): Promise<Inspected> {
    const key = `${work.start} ${work.commit}`;
    const inspected = this.#inspected.get(key) ?? inspect(this.#place.repository, work, gates);
    this.#inspected.set(key, inspected);
    return inspected;
  }

  gateScript(run: Run, detected?: readonly Step[]): string {
    return gatesInForce(run, this.#place.config, detected)
      .map((gate) => gate.run)
      .join("\n");
  }
}
