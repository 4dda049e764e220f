import type { CommandResult } from "../run/run.ts";
import { block } from "./sections.ts";

/** How TAP, Node, Vitest, Jest, Go, Cargo and pytest report a test that passed. */
const PASSED = /^\s*(?:ok \d+\b|[✓✔√] |(?:--- )?PASS\b|test \S+ \.{3} ok$|\S+::\S+ PASSED\b)/;
const TAP_FRAME = /^\s*(?:# Subtest: |# time=|\d+\.\.\d+$)/;
/** A shorter repeat may be chance, and costs little. */
const SHORTEST_REPEAT = 8;

/** What failing checks printed, less the tests that passed and what an earlier check printed too. */
export function failureOutputs(results: readonly CommandResult[]): string[] {
  const shown: { name: string; lines: string[] }[] = [];
  for (const { name, output } of results) {
    const text = output
      .split("\n")
      .filter((line) => !PASSED.test(line) && !TAP_FRAME.test(line))
      .join("\n");
    shown.push({ name, lines: shown.reduce(withoutEnding, text.replace(/\n\s*\n/g, "\n\n").split("\n")) });
  }
  return shown.map(({ name, lines }) => `Output of ${name}:\n${block(lines.join("\n"))}`);
}

/** One script often runs another, as `posttest` runs the linter, and then both end alike. */
function withoutEnding(lines: string[], earlier: { name: string; lines: string[] }): string[] {
  let shared = 0;
  while (shared < lines.length && lines.at(-1 - shared) === earlier.lines.at(-1 - shared)) shared++;
  return shared < SHORTEST_REPEAT
    ? lines
    : [...lines.slice(0, -shared), `[It ends as the output of ${earlier.name} does.]`];
}
