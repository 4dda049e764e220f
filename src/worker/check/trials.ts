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

  constructor(place: Workplace, checkout: Checkout, signal: AbortSignal) {
    this.#place = place;
    this.#checkout = checkout;
    this.#signal = signal;
  }

  /** A plain script passes or fails by its exit status, unless it starts a runner that runs no test. */
  async run(command: TestCommand | string): Promise<Trial> {
    const script = typeof command === "string" ? command : command.script;
    const timeoutMs = this.#place.config.limits.gate;
    const { result, entries } =
      this.#runs.get(script) ??
      (await observe(this.#checkout, { name: "evidence", script, timeoutMs, signal: this.#signal }));
    this.#runs.set(script, { result, entries });
    if (typeof command !== "string") return command.judge(result, entries);
    return {
      outcome: !result.ok ? "failed" : result.ran?.length === 0 ? "absent" : "passed",
      result,
      tests: result.ran,
    };
  }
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
