import { STORY_DONE } from "../../config/workflow.ts";
import { withPatch } from "../../git/changes.ts";
import { HOW_TO_DECLARE } from "../../prompts/failures.ts";
import { criteriaOf } from "../../proof/criteria.ts";
import { hatFor } from "../../run/agent-choice.ts";
import { withHandedIn } from "../../run/attempts.ts";
import type { CheckAnswer } from "../../run/notebook.ts";
import type { Change, Run, RunStory, Verdict } from "../../run/run.ts";
import { shownByRuns } from "../../run/standing.ts";
import { asStory, isChore } from "../../run/stories.ts";
import { redResults } from "../../run/verdicts.ts";
import { offersProof } from "../check/evidence.ts";
import type { Proof } from "../check/proof.ts";
import { testFinder } from "../check/trials.ts";
import type { StoryAssignment } from "./assignment.ts";
import { findLeftOut, type Opening, protectedAmong } from "./changes.ts";
import type { Draft } from "./check-requests.ts";
import { hiddenNote } from "./hidden.ts";
import { leakAdvice } from "./leaks.ts";
import type { Result } from "./result.ts";
import type { Examiner } from "./session.ts";

const ALREADY_RED = ", as it does without your change. Mend that only if your story asks for it";

/** Looks at a story's work before its session is over, for the faults that the harness would find afterwards. */
export class StoryExaminer implements Examiner {
  readonly start: string;
  readonly #assignmentFor: (result: Result | undefined) => StoryAssignment;
  readonly #opening: Opening;
  readonly #detected: Run["gates"]["detected"];
  readonly #unchanged = new Map<string, Promise<Proof>>();

  /** A goal's criteria are part of its result, so the story depends on that. */
  constructor(
    assignmentFor: (result: Result | undefined) => StoryAssignment,
    opening: Opening,
    detected: Run["gates"]["detected"],
  ) {
    this.start = opening.start;
    this.#assignmentFor = assignmentFor;
    this.#opening = opening;
    this.#detected = detected;
  }

  /** Runs nothing unless the agent changed nothing, since the story's dependants are waiting. */
  async objections(result: Result): Promise<string[]> {
    const assignment = this.#assignmentFor(result);
    const { place, checkout } = assignment;
    if (!isBuilding(assignment)) return [];
    const tree = await checkout.workspace.snapshot();
    const [files, ignored] = await Promise.all([
      place.repository.changedPaths(this.start, tree),
      checkout.workspace.ignored(),
    ]);
    const findTest = testFinder(place, tree, "");
    const missing = [];
    for (const { test } of result.evidence)
      if (test && (await findTest(test)) === "missing") missing.push(`There is no file for the test ${test}.`);
    const unchanged = files.length === 0 && missing.length === 0 ? await this.#whyNotUnchanged(result) : [];
    return [
      ...strayEvidence(assignment, result),
      ...missing,
      ...(await this.#lostFiles(assignment, tree, ignored)),
      ...unchanged,
    ];
  }

  async check(result: Result | undefined, { patch, ignored }: Draft, signal: AbortSignal): Promise<CheckAnswer> {
    const assignment = this.#assignmentFor(result);
    const { place, checker } = assignment;
    if (!isBuilding(assignment)) return { objections: [], notes: [] };
    const tree = await withPatch(place.repository, this.start, patch);
    const objections = [...strayEvidence(assignment, result), ...(await this.#lostFiles(assignment, tree, ignored))];
    if (patch.length === 0)
      return { objections: [...objections, ...(result ? await this.#whyNotUnchanged(result) : [])], notes: [] };
    if (hatFor(place.config, assignment.task)?.expect === "red") return { objections, notes: [] };

    const commit = await place.repository.commit(tree, [this.start], "For a trial run");
    const change = withResultOf(assignment, result);
    const run = this.#runWith(assignment.run, change, commit);
    const { verdict, found } = await assignment.borrow((checkout) =>
      checker.check(Promise.resolve(checkout), run, commit, signal),
    );
    const red = verdict.results.filter((each) => !each.ok && !(each.kind === "integrity" && each.isDeclared));
    const { run: now } = place.ledger;
    const failures = red.map(({ kind, name, output }) => {
      if (kind !== "gate" && kind !== "setup") return kind === "integrity" ? `${output}\n${HOW_TO_DECLARE}` : output;
      const wasRed = redResults(now, now.train.verdict).some((each) => each.name === name);
      return `${name} fails${wasRed ? ALREADY_RED : ""}:\n${output}`;
    });
    const story = asStory(change);
    const inspection = found.find((each) => each.story === change.id) ?? {};
    const notes = story && red.length === 0 ? unprovenNotes({ ...story, inspection }) : [];
    const passed = verdict.results.flatMap(({ kind, ok, name }) => (kind === "gate" && ok ? name : []));
    const gates = passed.length > 0 ? [`These gates passed: ${passed.join(", ")}.`] : [];
    const files = await place.repository.changedPaths(this.start, tree);
    const guarded = (await protectedAmong(assignment, this.start, { tree, files })).map(
      (path) => `${path} is protected, so a person must allow its change. Put it back unless your story needs it.`,
    );
    return { objections: [...objections, ...failures], notes: [...gates, ...guarded, ...notes] };
  }

  /** Runs the evidence of an agent that found nothing to change. */
  proveUnchanged(result: Result): Promise<Proof> {
    const assignment = this.#assignmentFor(result);
    const { checker, run, signal } = assignment;
    const story = asStory(withResultOf(assignment, result));
    if (!story || !offersProof(story)) return Promise.resolve({ found: {}, red: [] });
    const key = JSON.stringify([story.criteria, story.result.evidence]);
    const proof =
      this.#unchanged.get(key) ??
      assignment.borrow((checkout) => checker.proveUnchanged(checkout, run, story, this.start, signal));
    this.#unchanged.set(key, proof);
    return proof;
  }

  async #whyNotUnchanged(result: Result): Promise<string[]> {
    const { place, task } = this.#assignmentFor(result);
    if (result.status === "satisfied") return (await this.proveUnchanged(result)).red.map(({ output }) => output);
    // A hat may only pass the story on.
    return hatFor(place.config, task)?.publishes.some((topic) => topic !== STORY_DONE)
      ? []
      : ['The status is "done", but nothing is changed. If nothing has to change, say "satisfied", and give evidence.'];
  }

  async #lostFiles(assignment: StoryAssignment, tree: string, ignored: readonly string[]): Promise<string[]> {
    const { repository } = assignment.place;
    const written = await repository.changedPaths(this.#opening.tree, tree);
    const before = this.#opening.tree;
    const filters = await assignment.checkout.workspace.filtersOf(written);
    const { offences, leaks, planFiles } = await findLeftOut(
      assignment,
      { paths: written, before, filters },
      async (path) => {
        const text = (await repository.readFile(tree, path)) ?? "";
        return { text, size: text.length, isText: true };
      },
    );
    return [
      ...[...offences].map(([path, offence]) => `${path} ${offence}, so it would be left out.`),
      ...[...leaks].map(([path, { offence }]) =>
        `${path} ${offence}, which would be masked. ${leakAdvice(leaks)}`.trim(),
      ),
      ...planFiles.map((path) => `${path} is the plan, which Ralph keeps, so your edit would be left out.`),
      ...(await hiddenNote(assignment, ignored, tree)),
    ];
  }

  /** The run as it would be with this work alone on the train. */
  #runWith(run: Run, change: Change, commit: string): Run {
    const { head, train } = run;
    const known = head === this.start ? train.verdict : train.cars.find((car) => car.commit === this.start)?.green;
    const verdict: Verdict = known ?? { commit: this.start, results: [], partial: true };
    const running: Change = { ...change, progress: { state: "running" } };
    const others = ({ id }: Change) => id !== change.id;
    return {
      ...run,
      head: this.start,
      stories: [...run.stories.filter(others), ...(isChore(running) ? [] : [running])],
      chores: [...run.chores.filter(others), ...(isChore(running) ? [running] : [])],
      gates: { ...run.gates, detected: this.#detected },
      train: { cars: [{ change: change.id, commit }], checks: [], verdict },
    };
  }
}

export function isBuilding({ place: { config }, task }: StoryAssignment): boolean {
  return !hatFor(config, task)?.readOnly && !config.workflow.report;
}

function withResultOf({ task: { change } }: StoryAssignment, result: Result | undefined): Change {
  return { ...change, result: { ...change.result, ...withHandedIn(change.result, result ?? {}) } };
}

function strayEvidence({ task }: StoryAssignment, result: Result | undefined): string[] {
  const count = asStory(task.change)?.criteria.length ?? 0;
  const strays = new Set(
    result?.evidence.flatMap(({ criterion }) => (criterion > count && count > 0 ? criterion : [])),
  );
  return [...strays].map((number) => `There is evidence for criterion ${number}, but the last one is ${count}.`);
}

function unprovenNotes(story: RunStory): string[] {
  return criteriaOf(story).flatMap(({ evidence, needsPerson }, index) => {
    const shown = shownByRuns(story, index + 1);
    if (shown === "proven" || needsPerson) return [];
    if (shown === "holds")
      return `Criterion ${index + 1} holds: its evidence passes, but did not fail without your change, in a run that keeps your tests, settings and manifests. Leave that if it is about those or only has to stay true, and otherwise give evidence that needs your change.`;
    const why =
      evidence.length > 0
        ? "Ralph cannot run its evidence, or that cannot fail. Give a command that fails without your change"
        : "it has no evidence";
    return `Criterion ${index + 1} would not be proven: ${why}.`;
  });
}
