import { commitFiles } from "../../git/files.ts";
import { isForTests, isSample } from "../../proof/files.ts";
import type { Gate } from "../../run/gates.ts";
import type { ProofResult, Work } from "../../run/run.ts";
import { failedProof } from "../../run/verdicts.ts";
import type { Checkout } from "../checkout.ts";
import type { Workplace } from "../workplace.ts";
import type { SeenCar } from "./cars.ts";
import type { GateRunner } from "./gates.ts";
import type { Inspected } from "./inspect.ts";
import { withOnlyTests } from "./new-tests.ts";
import { Trials, type testFinder } from "./trials.ts";

const NOTHING_FAILS =
  "This story fixes a bug, but no test fails without the fix, so nothing shows that the bug is gone. " +
  "Add one to the repository's tests, and give it as evidence.";
/** A syntax error in any language. */
const NO_PROGRAM = ")(\n";

interface Trial {
  place: Workplace;
  checkout: Checkout;
  signal: AbortSignal;
  findTest: ReturnType<typeof testFinder>;
  /** Those that have passed with the fix. */
  gates: readonly Gate[];
  runner: GateRunner;
}

/** Runs a bug fix's evidence on the code before it, with the story's tests. Gives a red result unless a test fails. */
export async function tryWithoutFix({ change: story, work, inspected }: SeenCar, trial: Trial): Promise<ProofResult[]> {
  const { place, checkout, signal } = trial;
  if (!inspected) return [];
  const tree = await withOnlyTests(place, work, inspected);
  // A fix that is all in tests or manifests, or whose tests share a file with the code, cannot be taken out of them.
  const isInCode = inspected.newTests.some(({ path }) => !isForTests(path));
  if (isInCode || tree === (await place.repository.treeOf(work.commit))) return [];

  await checkout.prepare({ head: work.start, tree }, signal);
  const trials = new Trials(place, checkout, signal);
  const rejected = new Set<string>();
  const failing = new Set<string>();
  for (const { test, command } of story.result.evidence ?? []) {
    const found = test && (await trial.findTest(test));
    if (typeof found === "object") {
      const { outcome } = await trials.run(found);
      if (outcome === "failed") return [];
      rejected.add(`\`${test}\` ${outcome === "passed" ? "passes" : "did not run"} on the old code.`);
    } else if (test) rejected.add(`Ralph cannot run \`${test}\` by itself. Give the command that runs it.`);
    if (!command?.trim()) continue;
    if (await fails(trials, command)) failing.add(command);
    else rejected.add(`\`${command}\` passes on the old code.`);
  }
  if (failing.size > 0 && (await holdsTest([...failing], work, inspected, trial))) return [];
  for (const command of failing)
    rejected.add(`\`${command}\` fails on the old code, but runs no test that this change adds or edits.`);

  // They run the tests that Ralph does not know how to run alone.
  if (failing.size > 0) await checkout.prepare({ head: work.start, tree }, signal);
  for (const gate of trial.gates) if (!(await trial.runner.one(checkout, gate, signal)).ok) return [];
  const number = story.result.evidence?.[0]?.criterion ?? 1;
  const output = [NOTHING_FAILS, ...rejected].join("\n");
  return [failedProof({ kind: "criterion", story: story.id, number }, { ms: 0, output })];
}

async function fails(trials: Trials, script: string): Promise<boolean> {
  return (await trials.run(script)).outcome === "failed";
}

/**
 * Whether one of these commands, which pass with the fix, runs the story's tests: then it fails once those are broken.
 * Where the repository has no tests, any command counts.
 */
async function holdsTest(commands: string[], work: Work, { files }: Inspected, trial: Trial): Promise<boolean> {
  const { place, checkout, signal } = trial;
  const { repository } = place;
  const before = (await repository.listFiles(work.start, "")) ?? [];
  if (!before.some((path) => isForTests(path) && !isSample(path))) return true;
  const broken = files.flatMap(({ to }) => (to && isForTests(to) ? { path: to, text: NO_PROGRAM } : []));
  if (broken.length === 0) return false;
  const commit = await commitFiles(repository, work.commit, broken, "Break the tests");
  await checkout.prepare({ head: commit, tree: await repository.treeOf(commit) }, signal);
  const trials = new Trials(place, checkout, signal);
  for (const command of commands) if (await fails(trials, command)) return true;
  return false;
}
