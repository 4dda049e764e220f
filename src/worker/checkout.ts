import { rmSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { COREPACK_ENV, supplyOf } from "../config/detect/recipes.ts";
import type { SetupInputs } from "../git/setup-inputs.ts";
import { type Contents, Workspace } from "../git/workspace.ts";
import { findAnnotations } from "../report/annotations.ts";
import { refusalNote } from "../run/hosts.ts";
import type { CommandResult, Run } from "../run/run.ts";
import type { Env, Seat } from "../sandbox/sandbox.ts";
import { redact } from "../secrets/redact.ts";
import { withHostsRecorded } from "./hosts.ts";
import { keepLog, Log } from "./logs.ts";
import { scriptOf, type Toolchain } from "./toolchain.ts";
import type { Workplace } from "./workplace.ts";

type Role = "agent" | "gate";
export type OpenCheckout = (role: Role, index: number) => Promise<Checkout>;

/** Checkouts of one role, opened as they are first needed. */
export class Checkouts {
  readonly #open: (index: number) => Promise<Checkout>;
  readonly #opened = new Map<number, Promise<Checkout>>();
  /** The most recently used comes last: it is the warmest. */
  readonly #free: number[];
  readonly #waiting: (() => void)[] = [];

  constructor(open: OpenCheckout, role: Role, first: number, count: number) {
    this.#open = (index) => open(role, index);
    this.#free = Array.from({ length: count }, (_, offset) => first + count - 1 - offset);
  }

  get free(): number {
    return this.#free.length;
  }

  /** Waits for a free checkout. */
  async borrow<Result>(use: (checkout: Checkout) => Promise<Result>): Promise<Result> {
    while (this.free === 0) await new Promise<void>((resolve) => this.#waiting.push(resolve));
    const { checkout, release } = this.take();
    try {
      return await use(await checkout);
    } finally {
      release();
      this.#waiting.shift()?.();
    }
  }

  take(): { index: number; checkout: Promise<Checkout>; release: () => void } {
    const index = this.#free.pop();
    if (index === undefined) throw new Error("No checkout is free.");
    const checkout = this.#opened.get(index) ?? this.#open(index);
    this.#opened.set(index, checkout);
    return { index, checkout, release: () => this.#free.push(index) };
  }
}

interface ShellOptions {
  dir?: string;
  onLine?: (line: string) => void;
  /** The script is the project's own setup or gate, and no agent has had a say in it. */
  isProjects?: boolean;
}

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
  /** The setup whose result the checkout holds. */
  #installedBy: string | undefined;
  /** The tree that it ran on. Absent when there is no setup. */
  #installedOn: string | undefined;
  /** What it read there, besides manifests. */
  #inputs: SetupInputs | undefined;
  /** It has held nothing but the base commit. */
  #isOnlyBase = true;

  constructor(place: Workplace, toolchain: Toolchain, seat: Seat, index: number) {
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
    const { config, repository, ledger } = this.#place;
    this.refusedHosts.clear();
    this.#isOnlyBase &&= contents.tree === (await repository.treeOf(ledger.run.base.commit));
    const [tools] = await Promise.all([
      config.setup === "" ? undefined : this.toolchain.at(contents.tree),
      this.workspace.fill(contents),
      this.seat.refresh(),
    ]);
    const script = config.setup ?? scriptOf(tools?.setup ?? []);
    const key = `${script}\n${tools?.setupKey}`;
    if (this.workspace.isWarm && key === this.#installedBy && (await this.#hasSameInputs(contents.tree)))
      return undefined;
    await this.workspace.discardInstalled();
    this.#installedOn = script ? contents.tree : undefined;
    if (!script) return undefined;
    if (waiting) this.#place.journal.note(`${waiting}: setup is running, and the agent starts after it`);
    const reads = await this.workspace.watchReads(contents);
    const result = await this.shell("setup", script, config.limits.setup, signal, { isProjects: true });
    this.#inputs = reads((path) => tools?.setupFiles.has(path) ?? false);
    // Even a failed setup's files must not be taken for the story's.
    await this.workspace.keepInstalled(contents.tree);
    this.#installedBy = result.ok ? key : undefined;
    return result.ok ? undefined : result;
  }

  async #hasSameInputs(tree: string): Promise<boolean> {
    const inputs = this.#inputs;
    if (!inputs || inputs.isEmpty || !this.#installedOn || this.isSetUpOn(tree)) return true;
    const changed = await this.#place.repository.changedPaths(this.#installedOn, tree);
    return !changed.some((path) => inputs.includes(path));
  }

  /** Whether the checkout holds nothing from a setup on another tree. */
  isSetUpOn(tree: string): boolean {
    return (this.#installedOn ?? tree) === tree;
  }

  /** Makes the next `prepare` start from nothing. */
  forgetSetup(): void {
    this.#installedBy = undefined;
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
    { dir, onLine, isProjects }: ShellOptions = {},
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
    const ok = exit.ended === "exited" && exit.code === 0;
    const end =
      exit.ended === "timeout"
        ? `Ended at its time limit of ${timeoutMs / 1000} s.`
        : `Exit code ${exit.code ?? "none"}.`;
    // Paths differ by checkout, and the output is read in another one.
    const whole = (printed.text || exit.tail).replaceAll(`${this.seat.checkout}/`, "").trimEnd();
    // Before it is cut, since no scan knows the rest of a secret.
    const output = redact(whole, this.#place.secrets());
    if (ok) return { name, ok, ms: exit.ms, output: output.slice(-PASSING_OUTPUT) };
    const annotations = findAnnotations(stripVTControlCharacters(exit.tail), this.seat.checkout, dir);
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
