import { HOW_TO_CITE } from "../../proof/citation.ts";
import { evidenceFor, planCommandsOf } from "../../proof/criteria.ts";
import { lostTests } from "../../proof/lost-tests.ts";
import { provesNothing } from "../../proof/shell.ts";
import type { TestCommand, Trial } from "../../proof/test-command.ts";
import type { Observed } from "../../proof/test-list.ts";
import type { Gate } from "../../run/gates.ts";
import type { CommandResult, ProofResult, RunStory } from "../../run/run.ts";
import { failedOn } from "../../run/standing.ts";
import { failedProof, type ProofOf } from "../../run/verdicts.ts";
import { Trials, testFinder } from "./trials.ts";
import type { Visit } from "./visit.ts";

/** The status of a command whose reader has stopped reading. */
const BROKEN_PIPE = 141;
const HOW_TO_MEND = `Write the test, or correct the evidence. ${HOW_TO_CITE}`;

/** One test or command, and what it is offered for. Without `of`, its failure blames nobody. */
export interface Exhibit {
  of?: ProofOf;
  /** As it was given. */
  text: string;
  run: TestCommand | string;
  /** A test file that nobody offered, and that is not worth a run of the gates. */
  isUncited?: boolean;
  /** Known once it has run with the story. */
  trial?: Trial;
  /** It passes only with what the gates build. */
  needsGates?: boolean;
  /** A test that passes only where a gate runs it, with options that Ralph does not know. */
  runsInGates?: boolean;
  /** Known once it has run without the story. */
  before?: Trial;
}

/** Where evidence is run. */
export interface Site {
  visit: Visit;
  /** Those that may build what evidence needs. */
  gates: readonly Gate[];
  /** The gates' commands, as one script. */
  script: string;
  /** Whether a gate with this very command has passed. */
  hasPassed(command: string): boolean;
}

export interface Offered {
  exhibits: Exhibit[];
  /** Criteria whose evidence is a gate's own command. */
  byGates: number[];
  red: ProofResult[];
}

export function offersProof(story: RunStory): boolean {
  return (
    planCommandsOf(story).length > 0 || story.criteria.some((_, index) => evidenceFor(story, index + 1).length > 0)
  );
}

/** What a story and its plan offer that can be run on a commit. */
export async function offeredBy(story: RunStory, commit: string, site: Site): Promise<Offered> {
  const findTest = testFinder(site.visit.place, commit, site.script);
  const offered: Offered = { exhibits: [], byGates: [], red: [] };
  function addCommand(of: ProofOf, command: string | undefined): void {
    const text = command?.trim();
    if (!text || provesNothing(text)) return;
    if (!site.hasPassed(text)) offered.exhibits.push({ of, text, run: text });
    else if (of.kind === "criterion") offered.byGates.push(of.number);
  }
  for (const index of story.criteria.keys()) {
    const of = { kind: "criterion", story: story.id, number: index + 1 } as const;
    const count = () => offered.exhibits.length + offered.byGates.length + offered.red.length;
    const known = count();
    for (const { test, command } of evidenceFor(story, of.number)) {
      addCommand(of, command);
      const run = test?.trim() ? await findTest(test) : undefined;
      if (run === "missing")
        offered.red.push(refuted(story, of, `There is no file for the test ${test}. ${HOW_TO_MEND}`));
      else if (test && run) offered.exhibits.push({ of, text: test, run });
    }
    if (count() === known && failedOn(story, of))
      offered.red.push(
        refuted(story, of, "Its evidence failed before, so it needs a test or a command that can fail."),
      );
  }
  for (const [index, command] of planCommandsOf(story).entries())
    addCommand({ kind: "plan check", story: story.id, number: index + 1 }, command);
  return offered;
}

/** Runs exhibits on a commit as it is. What fails gets a second try, after the gates have built whatever they build. */
export async function runWith(site: Site, commit: string, exhibits: readonly Exhibit[]): Promise<void> {
  await runAll(site, commit, exhibits, false, (exhibit, trial) => Object.assign(exhibit, { trial }));
  const limit = site.visit.place.config.limits.gate;
  const again = exhibits.filter(
    ({ trial, isUncited }) => !isUncited && trial?.outcome === "failed" && trial.result.ms < limit,
  );
  await runAll(site, commit, again, true, (exhibit, alone, inGates) => {
    const runsInGates = alone.outcome !== "passed" && inGates?.outcome === "passed";
    Object.assign(exhibit, { trial: runsInGates ? inGates : alone, needsGates: true, runsInGates });
  });
}

/** Runs the exhibits that have passed on a commit that lacks the story, each in the way in which it passed. */
export async function runWithout(site: Site, commit: string, exhibits: readonly Exhibit[]): Promise<void> {
  const passed = exhibits.filter(({ trial, of }) => trial?.outcome === "passed" && of?.kind !== "plan check");
  for (const afterGates of [false, true]) {
    const group = passed.filter(({ needsGates = false }) => needsGates === afterGates);
    await runAll(site, commit, group, afterGates, (exhibit, alone, inGates) =>
      Object.assign(exhibit, { before: exhibit.runsInGates ? inGates : alone }),
    );
  }
}

/**
 * An old test does not load without the story once a new one beside it calls new code. So where no test failed, the
 * exhibit also runs on the commit before the story as it is, and that counts if the same tests pass there.
 */
export async function uncoverOldTests(site: Site, start: string, exhibits: readonly Exhibit[]): Promise<void> {
  const unloaded = exhibits.filter(
    ({ of, trial, before }) =>
      of && trial?.tests?.length && before?.outcome === "failed" && !before.tests?.some(({ ok }) => !ok),
  );
  const again = unloaded.map((exhibit): Exhibit => ({ ...exhibit, before: undefined }));
  await runWithout(site, start, again);
  for (const [index, exhibit] of unloaded.entries()) {
    const { before } = again[index] ?? {};
    if (before?.outcome === "passed" && lostTests(exhibit.trial?.tests ?? [], before.tests ?? []).length === 0)
      exhibit.before = before;
  }
}

/** A pipeline's status is that of its last command. Where that passes whatever the code, the others are asked too. */
export async function uncoverPipes(site: Site, commit: string, exhibits: readonly Exhibit[]): Promise<void> {
  const piped = exhibits.filter(({ run, of, trial, before }) => {
    const isIdle = trial?.outcome === "passed" && before?.outcome !== "failed";
    return typeof run === "string" && /(?<!\|)\|(?!\|)/.test(run) && of?.kind === "criterion" && isIdle;
  });
  const strict = piped.map(
    ({ text }): Exhibit => ({ text, run: `(set -o pipefail; ${text}\n) || [ $? = ${BROKEN_PIPE} ]` }),
  );
  await runWith(site, commit, strict);
  for (const [index, exhibit] of piped.entries()) {
    const { trial } = strict[index] ?? {};
    if (trial?.outcome !== "failed") continue;
    const output = `It passes without the story too, and a command before the end of its pipe fails.\n${trial.result.output}`;
    exhibit.trial = { ...trial, result: { ...trial.result, output } };
  }
}

async function runAll(
  { visit, gates }: Site,
  commit: string,
  exhibits: readonly Exhibit[],
  afterGates: boolean,
  keep: (exhibit: Exhibit, alone: Trial, inGates: Trial | undefined) => void,
): Promise<void> {
  if (exhibits.length === 0 || visit.signal.aborted) return;
  const { place, checkout, signal } = visit;
  if (await visit.open(commit)) return;
  const results: Observed[] = [];
  if (afterGates) for (const gate of gates) results.push(await visit.runner.one(checkout, gate, signal));
  const trials = new Trials(place, checkout, signal);
  let mayBeAltered = afterGates;
  for (const exhibit of exhibits) {
    // Evidence must find what the commit holds, and not what a gate or other evidence has written over it.
    if (mayBeAltered) await checkout.workspace.discardEdits();
    mayBeAltered = typeof exhibit.run === "string";
    keep(exhibit, await trials.run(exhibit.run), trialAmong(results, exhibit));
  }
}

/** How a cited test did in the first of these gates that ran it. */
function trialAmong(results: readonly Observed[], { run }: Exhibit): Trial | undefined {
  if (typeof run === "string") return undefined;
  const trials = results.map((result) => {
    const own = result.ran?.filter(({ file }) => file === run.path) ?? [];
    return run.judge(
      result,
      own.map(({ file, name, ok }) => ({ kind: ok ? "passed" : "failed", file, name: name.split("::") })),
    );
  });
  return trials.find(({ tests }) => tests?.length);
}

/** One red result for each criterion or plan's check that an exhibit fails. */
export function refutations(story: RunStory, exhibits: readonly Exhibit[]): ProofResult[] {
  const red = new Map<string, ProofResult>();
  for (const { of, text, run, trial } of exhibits) {
    if (!of || !trial || trial.outcome === "passed" || trial.outcome === "no runner") continue;
    const isAbsent = trial.outcome === "absent";
    const cause =
      typeof run === "string"
        ? `$ ${text}${isAbsent ? "\nIt ran no test." : ""}`
        : isAbsent
          ? `No test that ran matches ${text}. ${HOW_TO_MEND}`
          : `The test ${text} failed.`;
    const result = refuted(story, of, `${cause}\n${trial.result.output}`, trial.result);
    if (!red.has(result.name)) red.set(result.name, result);
  }
  return [...red.values()];
}

function refuted(story: RunStory, of: ProofOf, output: string, ran?: CommandResult): ProofResult {
  const about =
    of.kind === "criterion"
      ? `Criterion ${of.number} of ${story.id} is not proven: ${story.criteria[of.number - 1]?.slice(0, 500)}`
      : `The plan of ${story.id} gives this check.`;
  return failedProof(of, { ms: 0, ...ran, output: `${about}\n${output}` });
}

export function criteriaWhere(exhibits: readonly Exhibit[], isSo: (exhibit: Exhibit) => boolean): number[] {
  return [
    ...new Set(
      exhibits.flatMap((exhibit) => (exhibit.of?.kind === "criterion" && isSo(exhibit) ? exhibit.of.number : [])),
    ),
  ];
}
