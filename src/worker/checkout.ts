import { rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { COREPACK_ENV, isIncrementalStep, supplyOf } from "../config/detect/recipes.ts";
import { type Contents, Workspace } from "../git/workspace.ts";
import { findAnnotations } from "../report/annotations.ts";
import { refusalNote } from "../run/hosts.ts";
import type { CommandResult, Run } from "../run/run.ts";
import type { Env, Seat } from "../sandbox/sandbox.ts";
import { redact } from "../secrets/redact.ts";
import { withHostsRecorded } from "./hosts.ts";
import { keepLog, Log } from "./logs.ts";
import type { Installs } from "./setup/installs.ts";
import type { SetupResult } from "./setup/result.ts";
import { differsFor, type SetupRequest, type SetupRun } from "./setup/setup.ts";
import { scriptOf, type Toolchain } from "./toolchain.ts";
import type { Workplace } from "./workplace.ts";

interface ShellOptions {
  dir?: string;
  onLine?: (line: string) => void;
  /** The script is the project's own setup or gate, and no agent has had a say in it. */
  isProjects?: boolean;
  /** Takes its time on cores, as a share of the time that it ran. */
  onUsed?: (share: number) => void;
}

const LOOK_MS = 50;
const PASSING_OUTPUT = 1500;
const FAILING_OUTPUT = 12_000;

function scratchOf({ repository, ledger }: Workplace, index: number): string {
  return join(repository.folder, "indexes", ledger.run.id, String(index));
}

/** It exists while a checkout holds the files of a session that has not handed them in. */
export function sessionFileOf(place: Workplace, index: number): string {
  return join(scratchOf(place, index), "session.json");
}

/** A seat and its working tree, kept warm from one use to the next. */
export class Checkout {
  readonly index: number;
  readonly seat: Seat;
  readonly workspace: Workspace;
  /** Since it was last prepared. */
  readonly refusedHosts = new Set<string>();
  readonly #place: Workplace;
  readonly toolchain: Toolchain;
  readonly #installs: Installs;
  /** The setup whose result the checkout holds. */
  #setup: SetupRun | undefined;
  /** Absent when that ran here. */
  #copyOf: SetupResult | undefined;
  /** It has held nothing but the base commit. */
  #isOnlyBase = true;

  constructor(place: Workplace, toolchain: Toolchain, installs: Installs, seat: Seat, index: number) {
    this.#installs = installs;
    this.index = index;
    this.seat = withHostsRecorded(seat, place, this.refusedHosts);
    this.#place = place;
    this.toolchain = toolchain;
    this.forgetSession();
    this.workspace = new Workspace(place.repository, seat.checkout, scratchOf(place, index));
  }

  /** From now on, what the checkout holds is no session's work, and no later process may pick it up. */
  forgetSession(): void {
    rmSync(sessionFileOf(this.#place, this.index), { force: true });
  }

  /**
   * Fills the checkout and makes sure that it is set up. Gives the setup's result when it failed.
   * People are told when the session named `waiting` has to wait for that.
   */
  async prepare(contents: Contents, signal: AbortSignal, waiting?: string): Promise<CommandResult | undefined> {
    const request = await this.#fill(contents);
    if (await this.#isWarmFor(request)) return undefined;
    let isTold = !waiting;
    const onWait = () => {
      if (!isTold) this.#place.journal.note(`${waiting}: setup is running, and the agent starts after it`);
      isTold = true;
    };
    await this.#discardSetup();
    if (!request.script) return undefined;
    const shared = await this.#installs.resultFor(request, signal, onWait);
    // The base's gates are watched for the hosts that they contact, so they must find nothing that a story has made.
    const wouldBlind = !waiting && this.#isOnlyBase && !shared?.setup.isObserved;
    if (shared && !wouldBlind && (await this.#takeCopy(shared, contents))) {
      await this.workspace.keepInstalled(contents.tree);
      [this.#setup, this.#copyOf] = [shared.setup, shared];
    } else {
      onWait();
      await this.#runSetup(request, signal);
      // Setup's `.git` is made to trust the files' times, so it would miss an agent's quick edit.
      if (waiting) await this.workspace.fill(contents);
    }
    const failure = this.#setup?.failure;
    if (!failure || !waiting || !(await this.#awaitBaseCheck(signal))) return failure;
    return this.prepare(contents, signal, waiting);
  }

  /** As a newcomer would: setup runs in this very checkout, on this very tree, from nothing. */
  async prepareAfresh(contents: Contents, signal: AbortSignal): Promise<CommandResult | undefined> {
    const request = await this.#fill(contents);
    if (!this.#copyOf && this.isSetUpOn(contents.tree) && (await this.#isWarmFor(request))) return undefined;
    await this.#discardSetup();
    if (!request.script) return undefined;
    const { failure } = await this.#runSetup(request, signal);
    if (!failure) await this.#installs.forgetFailures(request);
    return failure;
  }

  /** Runs setup for other checkouts' sake. */
  async install(
    request: SetupRequest,
    signal: AbortSignal,
    seed?: SetupResult,
  ): Promise<{ setup: SetupRun; roots: string[] }> {
    await this.#fill(request.contents);
    await this.#discardSetup();
    return { setup: await this.#runSetup(request, signal, seed), roots: this.workspace.installedRoots };
  }

  /** Whether the checkout holds nothing from a setup on another tree. */
  isSetUpOn(tree: string): boolean {
    return !this.#setup || (this.#setup.isFromNothing && this.#setup.request.contents.tree === tree);
  }

  async #fill(contents: Contents): Promise<SetupRequest> {
    const { config, repository, ledger } = this.#place;
    this.refusedHosts.clear();
    this.#isOnlyBase &&= contents.tree === (await repository.treeOf(ledger.run.base.commit));
    const [tools] = await Promise.all([
      config.setup === "" ? undefined : this.toolchain.at(contents.tree),
      this.workspace.fill(contents),
      this.seat.refresh(),
    ]);
    const script = config.setup ?? scriptOf(tools?.setup ?? []);
    const isIncremental = config.setup === undefined && (tools?.setup.every(isIncrementalStep) ?? false);
    return {
      script,
      key: `${script}\n${tools?.setupKey}`,
      manifests: tools?.setupFiles ?? new Set(),
      contents,
      isIncremental,
    };
  }

  async #isWarmFor({ key, contents }: SetupRequest): Promise<boolean> {
    const setup = this.#setup;
    if (!this.workspace.isWarm || setup?.request.key !== key || setup.failure) return false;
    if (await differsFor(this.#place.repository, setup, [setup.request.contents.tree, contents.tree])) return false;
    return this.#hasCopied(this.#copyOf?.copyHomeTo(this.seat));
  }

  async #discardSetup(): Promise<void> {
    this.#setup = undefined;
    this.#copyOf = undefined;
    await Promise.all([this.workspace.discardInstalled(), this.seat.forgetDownloads?.()]);
  }

  /** Leaves no part of a copy that failed. */
  async #takeCopy(result: SetupResult, { tree }: Contents): Promise<boolean> {
    this.#isOnlyBase &&= result.setup.isObserved;
    if (await this.#hasCopied(result.copyTo(this.seat))) return true;
    await this.workspace.keepInstalled(tree);
    await this.workspace.discardInstalled();
    return false;
  }

  async #hasCopied(copying: Promise<void> | undefined): Promise<boolean> {
    try {
      await copying;
      return true;
    } catch (error) {
      this.#place.journal.note(`Setup runs again, since its result was not copied: ${(error as Error).message}`);
      return false;
    }
  }

  async #runSetup(request: SetupRequest, signal: AbortSignal, seed?: SetupResult): Promise<SetupRun> {
    const { script, contents, manifests } = request;
    const reads = await this.workspace.watchReads(contents);
    if (seed && !(await this.#takeCopy(seed, contents))) return this.#runSetup(request, signal);
    const result = await this.shell("setup", script, this.#place.config.limits.setup, signal, { isProjects: true });
    const inputs = [reads((path) => manifests.has(path)), ...(seed?.setup.inputs ?? [])];
    // Even a failed setup's files must not be taken for the story's.
    await this.workspace.keepInstalled(contents.tree);
    const failure = result.ok ? undefined : result;
    this.#setup = { request, inputs, isFromNothing: !seed, isObserved: this.#isOnlyBase, failure };
    return this.#setup;
  }

  /** That check tries setup once more, and else asks a person, which ends the attempt. False if none was under way. */
  async #awaitBaseCheck(signal: AbortSignal): Promise<boolean> {
    const { ledger } = this.#place;
    const isUnderWay = () => ledger.run.train.checks.some(({ commit }) => commit === ledger.run.head);
    if (!isUnderWay()) return false;
    while (isUnderWay() && !signal.aborted) await sleep(LOOK_MS);
    return !signal.aborted;
  }

  /** The variables with which an agent finds the tools that Ralph supplies to setup and the gates. */
  async suppliedTools({ setup, detected }: Run["gates"], signal: AbortSignal): Promise<Env> {
    const lines = supplyOf([...(Array.isArray(setup) ? setup : []), ...detected]);
    if (lines.length === 0) return {};
    const script = ["was=$PATH", ...lines, '[ "$PATH" = "$was" ] || echo "PATH=$PATH"'].join("; ");
    const env: Record<string, string> = { ...COREPACK_ENV };
    await this.shell("tools", script, this.#place.config.limits.setup, signal, {
      onLine(line) {
        if (line.startsWith("PATH=")) env.PATH = line.slice("PATH=".length);
      },
    });
    return env;
  }

  async shell(
    name: string,
    script: string,
    timeoutMs: number,
    signal: AbortSignal,
    { dir, onLine, isProjects, onUsed }: ShellOptions = {},
  ): Promise<CommandResult> {
    // In a script of several lines, any line's failure counts.
    const args = [script.trim().includes("\n") ? "-ec" : "-c", script];
    const printed = new Log();
    function take(line: string): void {
      const plain = stripVTControlCharacters(line);
      printed.add(plain);
      onLine?.(plain);
    }
    const launch = { command: "bash", args, env: { CI: "true" }, timeoutMs, signal, onLine: take };
    const exit = await this.seat.run({ ...launch, isObserved: isProjects && this.#isOnlyBase });
    if (exit.cpuMs !== undefined) onUsed?.(exit.cpuMs / exit.ms);
    const ok = exit.ended === "exited" && exit.code === 0;
    const end =
      exit.ended === "timeout"
        ? `Ended at its time limit of ${timeoutMs / 1000} s.`
        : `Exit code ${exit.code ?? "none"}.`;
    // Paths differ by checkout, and the output is read in another one.
    const whole = (printed.text || exit.tail).replaceAll(`${this.seat.workdir}/`, "").trimEnd();
    // Before it is cut, since no scan knows the rest of a secret.
    const output = redact(whole, this.#place.secrets());
    if (ok) return { name, ok, ms: exit.ms, output: output.slice(-PASSING_OUTPUT) };
    const annotations = findAnnotations(stripVTControlCharacters(exit.tail), this.seat.workdir, dir);
    const log = await keepLog(this.#place, `${output}\n${end}\n`);
    return {
      name,
      ok,
      ms: exit.ms,
      output: [excerpt(output, FAILING_OUTPUT), end, refusalNote(this.refusedHosts)].filter(Boolean).join("\n"),
      annotations,
      log,
    };
  }
}

/** Compilers put what matters first, and test runners last. */
export function excerpt(output: string, length: number): string {
  if (output.length <= length) return output;
  return `${output.slice(0, length / 3)}\n[…]\n${output.slice((-length * 2) / 3)}`;
}
