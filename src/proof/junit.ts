import type { CommandResult, Verdict } from "../run/run.ts";
import type { Weakening } from "./integrity/weakening.ts";

const NOT_MARKUP = /<!\[CDATA\[.*?(?:\]\]>|$)|<!--.*?(?:-->|$)/gs;

/** How many tests a JUnit report says were run. Suites' own totals are left alone: writers disagree on nested ones. */
export function testsRun(report: string): number {
  const markup = report.replace(NOT_MARKUP, "");
  return (markup.match(/<testcase[\s/>]/g)?.length ?? 0) - (markup.match(/<skipped[\s/>]/g)?.length ?? 0);
}

/** The gates that ran fewer tests than they did for `baseline`. */
export function fallenCounts(results: readonly CommandResult[], baseline: Verdict | undefined): Weakening[] {
  return results.flatMap(({ name, tests }): Weakening[] => {
    const earlier = baseline?.results.find((result) => result.name === name)?.tests;
    if (tests === undefined || earlier === undefined || tests >= earlier) return [];
    return [{ kind: "count", where: `The gate ${name}`, what: `ran fewer tests: ${tests}, down from ${earlier}` }];
  });
}
