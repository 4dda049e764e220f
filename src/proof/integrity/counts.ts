import type { CommandResult, Verdict } from "../../run/run.ts";
import type { Weakening } from "./weakening.ts";

/** The gates that ran fewer tests than they did for `baseline`. */
export function fallenCounts(results: readonly CommandResult[], baseline: Verdict | undefined): Weakening[] {
  return results.flatMap(({ name, tests }): Weakening[] => {
    const earlier = baseline?.results.find((result) => result.name === name)?.tests;
    if (tests === undefined || earlier === undefined || tests >= earlier) return [];
    return [{ kind: "count", where: `The gate ${name}`, what: `ran fewer tests: ${tests}, down from ${earlier}` }];
  });
}
