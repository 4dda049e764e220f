import { isSetting } from "../../proof/check-files.ts";
import { isForTests, isNamedAsTest, languageOf } from "../../proof/files.ts";
import { lostTests } from "../../proof/lost-tests.ts";
import type { Observed, RanTest } from "../../proof/test-list.ts";
import type { Gate } from "../../run/gates.ts";
import type { Change, Work } from "../../run/run.ts";
import { excerpt } from "../checkout.ts";
import { type CheckFile, pathsOf, withBroken, withOldChecks } from "./check-files.ts";
import { testFinder } from "./trials.ts";
import { testsOf, type Visit } from "./visit.ts";

const MOST_NAMED = 15;
const OUTPUT_SHOWN = 600;

/** A commit's change to the checks, and what is needed to try it. */
export interface ChecksTrial {
  visit: Visit;
  change: Change;
  work: Work;
  checks: readonly CheckFile[];
  /** Those that were in force before it. */
  gates: readonly Gate[];
  /** The gates' results on the commit under check, which is this one or a later one. */
  latest: readonly Observed[];
  /** Some test that ran before the train no longer does. */
  hasTrainLostTests: boolean;
}

export interface ChecksOutcome {
  /** The existing checks that it touches. */
  changed: CheckFile[];
  /** How the checks now ask less or something else, as far as the runs showed. */
  effects: string[];
  /** The files, or else the gates, behind those effects that neither the agent declared nor a person allowed. */
  undeclared: string[];
  /** Tests that are known to be older than the commit. */
  earlier: RanTest[];
}

export function covers(declared: string, file: Pick<CheckFile, "from" | "to">): boolean {
  return [file.from, file.to].some((path) => `${path}/`.startsWith(`${declared.replace(/\/$/, "")}/`));
}

/** Runs a commit's code against the checks as they were before it, and compares which tests ran. */
export async function tryOldChecks(trial: ChecksTrial): Promise<ChecksOutcome> {
  const { change, checks, latest } = trial;
  const changed = checks.filter(({ from, path }) => from !== undefined || isSetting(path));
  const declared = [...(change.result.changedChecks ?? []).map(({ path }) => path), ...(change.allowed.checks ?? [])];
  const isDeclared = (file: Pick<CheckFile, "from" | "to">) => declared.some((path) => covers(path, file));
  const uncovered = changed.filter((file) => !isDeclared(file));
  const gates = gatesFor(trial, changed);
  const outcome: ChecksOutcome = { changed, effects: [], undeclared: [], earlier: [] };

  if (changed.length > 0 && gates.length > 0) {
    const old = await failuresWith(trial, checks, gates, uncovered.length > 0);
    outcome.earlier = testsOf(old.results);
    outcome.effects =
      old.failures.length > 0 ? old.failures.map(describeFailure) : await bluntedGates(trial, changed, old);
    // A declared test may need a new setting, or what was only added to a helper. Both are shown with it.
    const suspects = uncovered.filter(({ removed }) => uncovered.length === changed.length || removed > 0);
    const isBlamed =
      outcome.effects.length > 0 &&
      (suspects.length === changed.length ||
        (suspects.length > 0 && (await failuresWith(trial, suspects, gates, true)).failures.length > 0));
    if (isBlamed) outcome.undeclared = suspects.map(({ path }) => path);
  }

  function isCovered({ file = "" }: RanTest): boolean {
    // A test can be made from data, or be left out by a setting.
    return pathsOf(changed).includes(file) ? isDeclared({ from: file }) : declared.length > 0;
  }
  const lost = await lostBy(trial, outcome.earlier, isCovered);
  if (lost.length > 0) outcome.effects.push(`These tests ran before, and no longer do:\n${named(lost)}`);
  const unexplained = lost.filter((test) => !isCovered(test));
  outcome.undeclared = [...new Set([...outcome.undeclared, ...unexplained.flatMap(({ file }) => file ?? [])])];
  // Go and Cargo do not tell which file a test is in.
  if (unexplained.length > 0 && outcome.undeclared.length === 0)
    outcome.undeclared =
      changed.length > 0
        ? changed.map(({ path }) => path)
        : [latest.find(({ ran }) => ran)?.name ?? gates[0]?.name ?? ""];
  return outcome;
}

/** A gate that this check left out runs too when a changed test may be one of its own. */
function gatesFor({ gates, latest }: ChecksTrial, changed: readonly CheckFile[]): Gate[] {
  const files = new Set(testsOf(latest).map(({ file }) => file));
  const isUnseen = changed.some(({ path, to }) => !files.has(to ?? path));
  return gates.filter(({ name, final }) => latest.some((result) => result.name === name) || (final && isUnseen));
}

interface OldRun {
  commit: string;
  results: Observed[];
  failures: Observed[];
}

/** Only gates that pass on the commit as it is count: any other fails for a cause of its own. */
async function failuresWith(
  { visit, work }: ChecksTrial,
  restored: readonly CheckFile[],
  gates: readonly Gate[],
  deservesRetry: boolean,
): Promise<OldRun> {
  const commit = await withOldChecks(visit.place.repository, work, restored);
  let results = await visit.results(commit, gates);
  if (deservesRetry && results.some(({ ok }) => !ok)) results = await visit.results(commit, gates);
  if (results.every(({ ok }) => ok)) return { commit, results, failures: [] };
  const own = await visit.results(work.commit, gates);
  return { commit, results, failures: results.filter(({ ok }, index) => !ok && own[index]?.ok) };
}

function describeFailure({ name, ran = [], output }: Observed): string {
  const failed = ran.filter(({ ok }) => !ok);
  const detail = failed.length > 0 ? named(failed) : excerpt(output, OUTPUT_SHOWN);
  return `With the checks as they were, the gate ${name} fails:\n${detail}`;
}

/** A script that can no longer fail passes honest code too. So both versions are run on code that cannot be parsed. */
async function bluntedGates(
  { visit, work, gates, latest }: ChecksTrial,
  changed: readonly CheckFile[],
  old: OldRun,
): Promise<string[]> {
  const { repository } = visit.place;
  const listed = new Set(testsOf([...latest, ...old.results]).map(({ file }) => file));
  const hasList = latest.some(({ ran }) => ran);
  const holdsOnlyTests = ({ path, mixed }: CheckFile) =>
    listed.has(path) || /[.](?:rs|md)$/.test(path) || (mixed && path.endsWith(".py")) || (hasList && isForTests(path));
  const findTest = testFinder(visit.place, work.start, gates.map(({ run }) => run).join("\n"));
  // Had a gate run such a file, its runner would have listed the tests.
  const isUnused = async ({ path }: CheckFile) => isNamedAsTest(path) && typeof (await findTest(path)) === "object";
  const others = changed.filter((file) => !holdsOnlyTests(file));
  if ((await Promise.all(others.map(isUnused))).every(Boolean)) return [];
  const own = new Set(pathsOf(changed));
  const paths = (await repository.listFiles(work.commit, "")) ?? [];
  const code = paths.filter((path) => languageOf(path) && !own.has(path) && !isForTests(path) && !isSetting(path));
  const tried = gates.filter(({ name, final }) => !final && old.results.some((result) => result.name === name));
  if (code.length === 0) return [];
  const passing = (await visit.runGates(await withBroken(repository, work.commit, code), tried)).filter(({ ok }) => ok);
  if (passing.length === 0) return [];
  return (await visit.runGates(await withBroken(repository, old.commit, code), tried))
    .filter(({ ok, name }) => !ok && passing.some((result) => result.name === name))
    .map(({ name }) => `The gate ${name} now passes on code that cannot be parsed. It used to fail there.`);
}

/** The tests that this commit, of all on the train, keeps from running. */
async function lostBy(
  trial: ChecksTrial,
  old: readonly RanTest[],
  isCovered: (test: RanTest) => boolean,
): Promise<RanTest[]> {
  const { visit, work, latest } = trial;
  const gates = trial.gates.filter(({ name }) => latest.some((result) => result.name === name));
  const now = testsOf(latest);
  if (!trial.hasTrainLostTests && lostTests(old, now).length === 0) return [];
  const own = testsOf(await visit.results(work.commit, gates));
  const lostFrom = (before: readonly RanTest[]) => {
    const isGone = new Set(lostTests(before, now));
    return lostTests(before, own).filter((test) => isGone.has(test));
  };
  const lost = lostFrom(testsOf(await visit.results(work.start, gates)));
  if (lost.every(isCovered)) return lost;
  // A name that holds a time or an address differs on every run.
  const again = new Set(lostFrom(testsOf(await visit.runGates(work.start, gates))).map(({ name }) => name));
  return lost.filter(({ name }) => again.has(name));
}

function named(tests: readonly RanTest[]): string {
  const lines = tests.slice(0, MOST_NAMED).map(({ file, name }) => `- ${file ? `${file}::` : ""}${name.slice(0, 160)}`);
  return [...lines, ...(tests.length > MOST_NAMED ? [`and ${tests.length - MOST_NAMED} more`] : [])].join("\n");
}
