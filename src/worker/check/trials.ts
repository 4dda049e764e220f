import { stripVTControlCharacters } from "node:util";
import { LRUCache } from "lru-cache";
import type { Project, TestCommand } from "../../proof/test-command.ts";
import { testCommand } from "../../proof/test-command.ts";
import type { CommandResult } from "../../run/run.ts";
import type { Checkout } from "../checkout.ts";
import type { Workplace } from "../workplace.ts";

interface Trial {
  outcome: ReturnType<TestCommand["judge"]>;
  result: CommandResult;
}

const MOST_LINES = 200_000;
const LINE_LENGTH = 1000;

/** Runs tests and commands in a checkout as it stands, each distinct command once. */
export class Trials {
  readonly #place: Workplace;
  readonly #checkout: Checkout;
  readonly #signal: AbortSignal;
  readonly #runs = new Map<string, { result: CommandResult; lines: string[] }>();
  readonly #retried = new Set<string>();

  constructor(place: Workplace, checkout: Checkout, signal: AbortSignal) {
    this.#place = place;
    this.#checkout = checkout;
    this.#signal = signal;
  }

  async run({ script, judge }: TestCommand): Promise<Trial> {
    const { result, lines } = this.#runs.get(script) ?? (await this.#execute(script));
    return { outcome: judge(lines, result.ok), result };
  }

  /** A failure gets a second try, as a gate's does, unless it used up its time. */
  async runPatiently(command: TestCommand): Promise<Trial> {
    const trial = await this.run(command);
    const isFinal = this.#retried.has(command.script) || trial.result.ms >= this.#place.config.limits.gate;
    if (trial.outcome !== "failed" || isFinal || this.#signal.aborted) return trial;
    this.#retried.add(command.script);
    this.#runs.delete(command.script);
    return this.run(command);
  }

  async #execute(script: string): Promise<{ result: CommandResult; lines: string[] }> {
    const lines: string[] = [];
    function onLine(line: string): void {
      if (lines.length === MOST_LINES) lines.splice(0, MOST_LINES / 2);
      lines.push(stripVTControlCharacters(line.slice(0, LINE_LENGTH)));
    }
    const result = await this.#checkout.shell(
      "evidence",
      script,
      this.#place.config.limits.gate,
      this.#signal,
      ".",
      onLine,
    );
    this.#runs.set(script, { result, lines });
    return { result, lines };
  }
}

/** Finds the commands for tests in one commit, reading each file once. */
export function testFinder(
  { repository }: Workplace,
  commit: string,
  gates: string,
): (path: string, name: string[]) => Promise<TestCommand | "missing" | undefined> {
  const files = new LRUCache<string, Promise<string | undefined>>({
    max: 200,
    memoMethod: (path) => repository.readFile(commit, path),
  });
  const project: Project = { gates, read: (path) => files.memo(path) };
  return async (path, name) => {
    const text = await project.read(path);
    if (text !== undefined) return testCommand({ path, text }, name, project);
    return (await repository.listFiles(commit, path)) ? undefined : "missing";
  };
}
