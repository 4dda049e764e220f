import type { CommandResult } from "../run/run.ts";
import { block } from "./sections.ts";

/** A shorter repeat may be chance, and costs little. */
const SHORTEST_REPEAT = 8;

export const HOW_TO_DECLARE =
  'If the story calls for that, give each in the result: "changedChecks":[{"path":"…","why":"…"}]. ' +
  "Otherwise put the checks back, and make the code pass them as they were.";

/** What failing checks printed, less what an earlier one printed too, and where each one's whole log is. */
export function failureOutputs(results: readonly CommandResult[], logs?: ReadonlyMap<string, string>): string[] {
  const shown: { name: string; lines: string[] }[] = [];
  return results.map(({ name, output, log = "" }) => {
    const lines = shown.reduce(withoutEnding, output.split("\n"));
    shown.push({ name, lines });
    const whole = logs?.has(log) ? `\nThe whole log: ${logs.get(log)}` : "";
    return `Output of ${name}:\n${block(lines.join("\n"))}${whole}`;
  });
}

/** One script often runs another, as `posttest` runs the linter, and then both end alike. */
function withoutEnding(lines: string[], earlier: { name: string; lines: string[] }): string[] {
  let shared = 0;
  while (shared < lines.length && lines.at(-1 - shared) === earlier.lines.at(-1 - shared)) shared++;
  return shared < SHORTEST_REPEAT
    ? lines
    : [...lines.slice(0, -shared), `[It ends as the output of ${earlier.name} does.]`];
}
