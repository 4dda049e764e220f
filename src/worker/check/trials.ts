import { LRUCache } from "lru-cache";
import { citedTest } from "../../proof/citation.ts";
import type { Project } from "../../proof/runners/runner.ts";
import { type TestCommand, type Trial, testCommand } from "../../proof/test-command.ts";
import type { Checkout } from "../checkout.ts";
import type { Workplace } from "../workplace.ts";
import { type Observation, observe } from "./observe.ts";

/** Runs tests and commands in a checkout as it stands, each distinct command once. */
export class Trials {
  readonly #place: Workplace;
  readonly #checkout: Checkout;
  readonly #signal: AbortSignal;
  readonly #runs = new Map<string, Observation>();
  readonly #retried = new Set<string>();

  constructor(place: Workplace, checkout: Checkout, signal: AbortSignal) {
    this.#place = place;
    this.#checkout = checkout;
    this.#signal = signal;
  }

  /** A plain script passes or fails by its exit status. */
  async run(command: TestCommand | string): Promise<Trial> {
    const script = scriptOf(command);
    const timeoutMs = this.#place.config.limits.gate;
    const { result, entries } =
      this.#runs.get(script) ??
      (await observe(this.#checkout, { name: "evidence", script, timeoutMs, signal: this.#signal }));
    this.#runs.set(script, { result, entries });
    if (typeof command !== "string") return command.judge(result, entries);
    return { outcome: result.ok ? "passed" : "failed", result };
  }

  /** A failure gets a second try, as a gate's does, unless it used up its time. */
  async runPatiently(command: TestCommand | string): Promise<Trial> {
    const script = scriptOf(command);
    const trial = await this.run(command);
    const isFinal = this.#retried.has(script) || trial.result.ms >= this.#place.config.limits.gate;
    if (trial.outcome !== "failed" || isFinal || this.#signal.aborted) return trial;
    this.#retried.add(script);
    this.#runs.delete(script);
    return this.run(command);
  }
}

function scriptOf(command: TestCommand | string): string {
  return typeof command === "string" ? command.trim() : command.script;
}

/** Finds the commands for cited tests in one commit, reading each file once. */
export function testFinder(
  { repository }: Workplace,
  commit: string,
  gates: string,
): (cited: string) => Promise<TestCommand | "missing" | undefined> {
  const files = new LRUCache<string, Promise<string | undefined>>({
    max: 200,
    memoMethod: (path) => repository.readFile(commit, path),
  });
  const project: Project = { gates, read: (path) => files.memo(path) };
  return async (cited) => {
    const { path, name = [] } = citedTest(cited) ?? {};
    if (!path) return "missing";
    const text = await project.read(path);
    if (text !== undefined) return testCommand({ path, text }, name, project);
    return (await repository.listFiles(commit, path)) ? undefined : "missing";
  };
}
