import { citedTest } from "../../proof/criteria.ts";
import { isForTests } from "../../proof/files.ts";
import type { TestCommand } from "../../proof/test-command.ts";
import type { Gate } from "../../run/gates.ts";
import type { ProofResult } from "../../run/run.ts";
import { failedProof } from "../../run/verdicts.ts";
import type { Station } from "../station.ts";
import type { Workplace } from "../workplace.ts";
import type { SeenCar } from "./cars.ts";
import type { GateRunner } from "./gates.ts";
import { withOnlyTests } from "./new-tests.ts";
import { Trials, type testFinder } from "./trials.ts";

const NOTHING_FAILS =
  "This story fixes a bug, but its evidence and the gates also pass without the fix, so nothing shows that the bug is gone. " +
  "Add a test that fails without the fix, and give it as evidence.";

interface Trial {
  place: Workplace;
  station: Station;
  signal: AbortSignal;
  findTest: ReturnType<typeof testFinder>;
  /** Those that have passed with the fix. */
  gates: readonly Gate[];
  runner: GateRunner;
}

/** Runs a bug fix's evidence on the code before it, with the story's tests. Gives a red result unless something fails. */
export async function tryWithoutFix({ change: story, work, inspected }: SeenCar, trial: Trial): Promise<ProofResult[]> {
  const { place, station, signal } = trial;
  if (!inspected) return [];
  const tree = await withOnlyTests(place, work, inspected);
  // A fix that is all in tests or manifests, or whose tests share a file with the code, cannot be taken out of them.
  const isInCode = inspected.newTests.some(({ path }) => !isForTests(path));
  if (isInCode || tree === (await place.repository.treeOf(work.commit))) return [];

  const commands: TestCommand[] = [];
  for (const { test, command } of story.result.evidence ?? []) {
    const cited = test ? citedTest(test) : undefined;
    const found = cited && (await trial.findTest(cited.path, cited.name));
    if (typeof found === "object") commands.push(found);
    if (command?.trim()) commands.push({ script: command, judge: (_, ok) => (ok ? "passed" : "failed") });
  }
  await station.prepare({ head: work.start, tree }, signal);
  const trials = new Trials(place, station, signal);
  for (const command of commands) if ((await trials.run(command)).outcome === "failed") return [];
  // They run the tests that Ralph does not know how to run alone.
  for (const gate of trial.gates) if (!(await trial.runner.one(station, gate, signal)).ok) return [];
  const number = story.result.evidence?.[0]?.criterion ?? 1;
  return [failedProof({ kind: "criterion", story: story.id, number }, { ms: 0, output: NOTHING_FAILS })];
}
