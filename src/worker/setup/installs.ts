import { once } from "node:events";
import { dirname, join } from "node:path";
import { removeLarge } from "../../sandbox/layout.ts";
import type { Seat } from "../../sandbox/sandbox.ts";
import { readUntrusted } from "../../sandbox/untrusted.ts";
import type { Workplace } from "../workplace.ts";
import { SetupResult } from "./result.ts";
import { differsFor, type Order, type Setup } from "./setup.ts";

/** Besides the newest and the feature branch's. */
const OLDER_RESULTS_KEPT = 2;
const LARGEST_SCRIPT = 2 ** 20;
/** A setup that uses these makes something for one seat, such as its database. */
const SEAT_VARIABLE = /\bRALPH_(SLOT|PORT_FIRST|PORT_LAST)\b/;

/** A checkout in which nothing but setup runs. */
interface Installer {
  seat: Seat;
  install(order: Order, signal: AbortSignal, seed?: SetupResult): Promise<{ setup: Setup; roots: string[] }>;
}

interface Installers {
  borrow<Result>(use: (installer: Installer) => Promise<Result>): Promise<Result>;
}

interface Job {
  order: Order;
  stop: AbortController;
  waiting: number;
  ended: Promise<void>;
  result?: SetupResult;
}

/** Runs setup once for each state of its inputs, for all of a worker's checkouts. */
export class Installs {
  readonly #place: Workplace;
  readonly #installers: Installers;
  /** Running or with a result. The most recently wanted comes last. */
  readonly #jobs = new Set<Job>();
  /** The scripts that each checkout has to run for itself. */
  readonly #unshared = new Set<string>();
  /** Each installer's folder of results, once an earlier worker's are gone. */
  readonly #shelves = new Map<string, Promise<void>>();
  /** The latest result for the feature branch itself. Nothing starts from a story that has not landed. */
  #landed: SetupResult | undefined;
  #count = 0;

  constructor(place: Workplace, installers: Installers) {
    this.#place = place;
    this.#installers = installers;
  }

  /** Nothing if the result cannot be shared, or the signal aborts. */
  async resultFor(order: Order, signal: AbortSignal, onWait: () => void): Promise<SetupResult | undefined> {
    if (SEAT_VARIABLE.test(order.script) || /\$\{?PORT\b/.test(order.script))
      this.#giveUp(order, "it uses a seat's own variables");
    const tried = new Set<Job>();
    while (!signal.aborted && !this.#unshared.has(order.script)) {
      const others = [...this.#jobs].filter((job) => job.order.key === order.key && !tried.has(job));
      const job = others.findLast(({ result }) => result) ?? others[0] ?? this.#start(order);
      tried.add(job);
      if (!job.result && (others.length === 0 || (await this.#mayServe(job, order)))) {
        onWait();
        await this.#waitFor(job, signal);
      }
      if (!job.result || !(await this.#serves(job.result, order))) continue;
      if (this.#jobs.delete(job)) this.#jobs.add(job);
      return job.result;
    }
    return undefined;
  }

  /** For when a setup has passed after all. */
  async forgetFailures({ key }: Order): Promise<void> {
    await this.#drop([...this.#jobs].filter(({ order, result }) => order.key === key && result?.setup.failure));
  }

  /** A failure may have stopped short of some input, so it stands only for its own tree. */
  async #serves({ setup, roots }: SetupResult, { contents }: Order): Promise<boolean> {
    const { tree } = setup.order.contents;
    if (setup.failure) return tree === contents.tree;
    return !(await differsFor(this.#place.repository, setup, [tree, contents.tree], roots));
  }

  /** A setup under way is likely to read what the last one did. */
  async #mayServe(job: Job, { contents }: Order): Promise<boolean> {
    const last = [...this.#jobs].findLast(({ result }) => result)?.result?.setup;
    return !last || !(await differsFor(this.#place.repository, last, [job.order.contents.tree, contents.tree]));
  }

  /** A job ends when the last that waits for it has left. */
  async #waitFor(job: Job, signal: AbortSignal): Promise<void> {
    const over = new AbortController();
    job.waiting++;
    try {
      if (!signal.aborted) await Promise.race([job.ended, once(signal, "abort", { signal: over.signal })]);
    } finally {
      over.abort();
      job.waiting--;
    }
    if (job.waiting > 0 || job.result) return;
    this.#jobs.delete(job);
    job.stop.abort();
    await job.ended;
  }

  #start(order: Order): Job {
    const stop = new AbortController();
    const ended = this.#installers
      .borrow((installer) => this.#install(installer, order, stop.signal))
      .then(async (result) => {
        job.result = result;
        const kept = [...this.#jobs].filter((each) => each.result && each !== job && each.result !== this.#landed);
        await this.#drop(kept.slice(0, -OLDER_RESULTS_KEPT));
      })
      .finally(() => job.result ?? this.#jobs.delete(job));
    const job: Job = { order, stop, waiting: 0, ended };
    this.#jobs.add(job);
    return job;
  }

  async #install(installer: Installer, order: Order, signal: AbortSignal): Promise<SetupResult | undefined> {
    if (signal.aborted) return undefined;
    const { repository, ledger } = this.#place;
    const { seat } = installer;
    const seed = order.isIncremental && this.#landed?.setup.order.script === order.script ? this.#landed : undefined;
    const { setup, roots } = await installer.install(
      order,
      signal,
      seed && (await this.#serves(seed, order)) ? seed : undefined,
    );
    if (signal.aborted) return undefined;
    const using = await fileUsingSeat(seat, setup);
    if (using) return this.#giveUp(order, `${using} uses a seat's own variables`);
    const result = await SetupResult.take(setup, roots, seat, await this.#newFolder(seat)).catch((error: Error) =>
      this.#giveUp(order, error.message),
    );
    if (!setup.failure && order.contents.tree === (await repository.treeOf(ledger.run.head))) this.#landed = result;
    return result;
  }

  async #newFolder(seat: Seat): Promise<string> {
    const shelf = join(dirname(seat.checkout), "results");
    if (!this.#shelves.has(shelf)) this.#shelves.set(shelf, removeLarge(shelf));
    await this.#shelves.get(shelf);
    return join(shelf, String(this.#count++));
  }

  async #drop(jobs: readonly Job[]): Promise<void> {
    for (const job of jobs) this.#jobs.delete(job);
    await Promise.all(jobs.map(({ result }) => result?.remove()));
  }

  #giveUp({ script }: Order, why: string): undefined {
    if (!this.#unshared.has(script)) this.#place.journal.note(`Each checkout runs setup for itself: ${why}`);
    this.#unshared.add(script);
  }
}

async function fileUsingSeat({ checkout }: Seat, { order, inputs }: Setup): Promise<string | undefined> {
  for (const path of [...order.manifests, ...inputs.flatMap(({ read }) => [...read])])
    if (SEAT_VARIABLE.test(String(await readUntrusted(join(checkout, path), LARGEST_SCRIPT)))) return path;
  return undefined;
}
