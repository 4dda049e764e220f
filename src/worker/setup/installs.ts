import { once } from "node:events";
import { dirname, join } from "node:path";
import { removeLarge } from "../../sandbox/layout.ts";
import type { Seat } from "../../sandbox/sandbox.ts";
import { readUntrusted } from "../../sandbox/untrusted.ts";
import type { Workplace } from "../workplace.ts";
import { SetupResult } from "./result.ts";
import { differsFor, type SetupRequest, type SetupRun } from "./setup.ts";

/** Besides the newest and the feature branch's. */
const OLDER_RESULTS_KEPT = 2;
const LARGEST_SCRIPT = 2 ** 20;
/** A setup that uses these makes something for one seat, such as its database. */
const SEAT_VARIABLE = /\bRALPH_(SLOT|PORT_FIRST|PORT_LAST)\b/;

/** A checkout in which nothing but setup runs. */
interface Installer {
  seat: Seat;
  install(
    request: SetupRequest,
    signal: AbortSignal,
    seed?: SetupResult,
  ): Promise<{ setup: SetupRun; roots: string[] }>;
}

interface Installers {
  borrow<Result>(use: (installer: Installer) => Promise<Result>): Promise<Result>;
}

interface Install {
  request: SetupRequest;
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
  readonly #installs = new Set<Install>();
  /** The scripts that each checkout has to run for itself. */
  readonly #unshared = new Set<string>();
  /** Each installer's folder of results, once an earlier worker's are gone. */
  readonly #emptied = new Map<string, Promise<void>>();
  /** The latest result for the feature branch itself. Nothing starts from a story that has not landed. */
  #landed: SetupResult | undefined;
  #count = 0;

  constructor(place: Workplace, installers: Installers) {
    this.#place = place;
    this.#installers = installers;
  }

  /** Nothing if the result cannot be shared, or the signal aborts. */
  async resultFor(request: SetupRequest, signal: AbortSignal, onWait: () => void): Promise<SetupResult | undefined> {
    if (SEAT_VARIABLE.test(request.script) || /\$\{?PORT\b/.test(request.script))
      this.#giveUp(request, "it uses a seat's own variables");
    const tried = new Set<Install>();
    while (!signal.aborted && !this.#unshared.has(request.script)) {
      const others = [...this.#installs].filter(
        (install) => install.request.key === request.key && !tried.has(install),
      );
      const install = others.findLast(({ result }) => result) ?? others[0] ?? this.#start(request);
      tried.add(install);
      if (!install.result && (others.length === 0 || (await this.#mayServe(install, request)))) {
        onWait();
        await this.#waitFor(install, signal);
      }
      if (!install.result || !(await this.#serves(install.result, request))) continue;
      if (this.#installs.delete(install)) this.#installs.add(install);
      return install.result;
    }
    return undefined;
  }

  /** For when a setup has passed after all. */
  async forgetFailures({ key }: SetupRequest): Promise<void> {
    await this.#drop([...this.#installs].filter(({ request, result }) => request.key === key && result?.setup.failure));
  }

  /** A failure may have stopped short of some input, so it stands only for its own tree. */
  async #serves({ setup, roots }: SetupResult, { contents }: SetupRequest): Promise<boolean> {
    const { tree } = setup.request.contents;
    if (setup.failure) return tree === contents.tree;
    return !(await differsFor(this.#place.repository, setup, [tree, contents.tree], roots));
  }

  /** A setup under way is likely to read what the last one did. */
  async #mayServe(install: Install, { contents }: SetupRequest): Promise<boolean> {
    const last = [...this.#installs].findLast(({ result }) => result)?.result?.setup;
    return !last || !(await differsFor(this.#place.repository, last, [install.request.contents.tree, contents.tree]));
  }

  /** An install ends when the last that waits for it has left. */
  async #waitFor(install: Install, signal: AbortSignal): Promise<void> {
    const over = new AbortController();
    install.waiting++;
    try {
      if (!signal.aborted) await Promise.race([install.ended, once(signal, "abort", { signal: over.signal })]);
    } finally {
      over.abort();
      install.waiting--;
    }
    if (install.waiting > 0 || install.result) return;
    this.#installs.delete(install);
    install.stop.abort();
    await install.ended;
  }

  #start(request: SetupRequest): Install {
    const stop = new AbortController();
    const ended = this.#installers
      .borrow((installer) => this.#install(installer, request, stop.signal))
      .then(async (result) => {
        install.result = result;
        const kept = [...this.#installs].filter(
          (each) => each.result && each !== install && each.result !== this.#landed,
        );
        await this.#drop(kept.slice(0, -OLDER_RESULTS_KEPT));
      })
      .finally(() => install.result ?? this.#installs.delete(install));
    const install: Install = { request, stop, waiting: 0, ended };
    this.#installs.add(install);
    return install;
  }

  async #install(installer: Installer, request: SetupRequest, signal: AbortSignal): Promise<SetupResult | undefined> {
    if (signal.aborted) return undefined;
    const { repository, ledger } = this.#place;
    const { seat } = installer;
    const seed =
      request.isIncremental && this.#landed?.setup.request.script === request.script ? this.#landed : undefined;
    const { setup, roots } = await installer.install(
      request,
      signal,
      seed && (await this.#serves(seed, request)) ? seed : undefined,
    );
    if (signal.aborted) return undefined;
    const using = await fileUsingSeat(seat, setup);
    if (using) return this.#giveUp(request, `${using} uses a seat's own variables`);
    const result = await SetupResult.take(setup, roots, seat, await this.#newFolder(seat)).catch((error: Error) =>
      this.#giveUp(request, error.message),
    );
    if (!setup.failure && request.contents.tree === (await repository.treeOf(ledger.run.head))) this.#landed = result;
    return result;
  }

  async #newFolder(seat: Seat): Promise<string> {
    const results = join(dirname(seat.checkout), "results");
    if (!this.#emptied.has(results)) this.#emptied.set(results, removeLarge(results));
    await this.#emptied.get(results);
    return join(results, String(this.#count++));
  }

  async #drop(installs: readonly Install[]): Promise<void> {
    for (const install of installs) this.#installs.delete(install);
    await Promise.all(installs.map(({ result }) => result?.remove()));
  }

  #giveUp({ script }: SetupRequest, why: string): undefined {
    if (!this.#unshared.has(script)) this.#place.journal.note(`Each checkout runs setup for itself: ${why}`);
    this.#unshared.add(script);
  }
}

async function fileUsingSeat({ checkout }: Seat, { request, inputs }: SetupRun): Promise<string | undefined> {
  for (const path of [...request.manifests, ...inputs.flatMap(({ read }) => [...read])])
    if (SEAT_VARIABLE.test(String(await readUntrusted(join(checkout, path), LARGEST_SCRIPT)))) return path;
  return undefined;
}
