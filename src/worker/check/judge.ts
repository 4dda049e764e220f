import { replay } from "../../git/replay.ts";
import type { Observed, RanTest } from "../../proof/test-list.ts";
import { expectsReview, hasRefusedChecks } from "../../run/review.ts";
import type { ChangedChecks, CheckResult, Inspection, IntegrityResult, Work } from "../../run/run.ts";
import { asStory } from "../../run/stories.ts";
import type { Cars, SeenCar } from "./cars.ts";
import { type ChecksOutcome, type ChecksTrial, covers, tryOldChecks } from "./changed-checks.ts";
import { pathsOf, testedDocuments } from "./check-files.ts";
import type { Site } from "./evidence.ts";
import { prove } from "./proof.ts";
import { testsOf } from "./visit.ts";

const MOST_FILES_KEPT = 40;
const DIFFS_KEPT = 8000;
const LONGEST_EFFECT = 4000;

export interface Judgement {
  found: Inspection;
  red: CheckResult[];
}

/** A train that has passed its gates. */
export interface GreenTrain extends Pick<ChecksTrial, "gates" | "hasTrainLostTests"> {
  site: Site;
  cars: Cars;
  latest: readonly Observed[];
  /** The tests that ran before it. */
  earlier: readonly RanTest[];
}

/** Judges one car by itself: first whether it changes what the checks ask, then its criteria. */
export async function judgeCar(car: Required<SeenCar>, train: GreenTrain): Promise<Judgement> {
  const { change, newGates, written } = car;
  const { work, inspected, otherSide } = written;
  const { site, latest, hasTrainLostTests } = train;
  const { visit } = site;
  const story = asStory(change);
  const gates = train.gates.filter(({ name }) => !newGates.some((gate) => gate.name === name));
  const ran = [...train.earlier, ...testsOf(latest)];
  const checks = [...inspected.checks, ...(await testedDocuments(visit.place.repository, work, inspected.files, ran))];
  const trial = { visit, change, work, checks, gates, latest, hasTrainLostTests };
  const outcomes = [await tryOldChecks(trial)];
  if (otherSide) {
    const { checks } = await train.cars.inspect(otherSide, site.script);
    outcomes.push(await tryOldChecks({ ...trial, work: otherSide, checks }));
  }
  if (story?.hats.red) outcomes.push(await tryRedTests(story.hats.red, trial, train));

  const changedChecks = await recordOf(outcomes, trial);
  const found = { lines: inspected.lines, newDependencies: inspected.newDependencies, changedChecks };
  const willBeRuledOn =
    story !== undefined && story.origin !== "learn" && expectsReview(visit.run) && !hasRefusedChecks(visit.run, story);
  const objection = objectionTo(outcomes, changedChecks, trial, willBeRuledOn);
  if (!story || (objection && !objection.isDeclared)) return { found, red: objection ? [objection] : [] };
  const earlier = [...train.earlier, ...(outcomes[0]?.earlier ?? [])];
  const proof = await prove({ story, work, inspected, earlier }, site);
  // Nobody is asked about work that has to be repaired anyway.
  return { found: { ...found, ...proof.found }, red: proof.red.length > 0 || !objection ? proof.red : [objection] };
}

/** The tests that a hat wrote to fail count as existing ones for the hats that follow. */
async function tryRedTests(red: Work, trial: ChecksTrial, { cars, site }: GreenTrain): Promise<ChecksOutcome> {
  const { repository } = trial.visit.place;
  const { tree, conflicts } = await replay(repository, red, trial.work.start);
  if (conflicts.length > 0) return { changed: [], effects: [], undeclared: [], earlier: [] };
  const work = { start: await repository.commit(tree, [trial.work.start], "Red"), commit: trial.work.commit };
  return tryOldChecks({ ...trial, work, checks: (await cars.inspect(work, site.script)).checks });
}

/** What the review and the pull request show. An edit that only adds is of no interest unless something else is. */
async function recordOf(
  outcomes: readonly ChecksOutcome[],
  { visit, change, work }: ChecksTrial,
): Promise<ChangedChecks> {
  const effect =
    outcomes
      .flatMap(({ effects }) => effects)
      .join("\n")
      .slice(0, LONGEST_EFFECT) || undefined;
  const declared = change.result.changedChecks ?? [];
  const changed = [
    ...new Map(outcomes.flatMap((outcome) => outcome.changed).map((file) => [file.path, file])).values(),
  ];
  const shown = changed
    .map((file) => ({ file, why: declared.find(({ path }) => covers(path, file))?.why }))
    .filter(({ file, why }) => effect || why !== undefined || (file.removed > 0 && !file.mixed))
    .sort((a, b) => Number(b.why !== undefined) - Number(a.why !== undefined))
    .slice(0, MOST_FILES_KEPT);
  const files = [];
  for (const { file, why } of shown) {
    const diff = effect || why ? await visit.place.repository.diff(work.start, work.commit, pathsOf([file])) : "";
    files.push({
      path: file.path,
      why,
      diff: clipped(whatChanged(diff), DIFFS_KEPT / shown.length),
    });
  }
  // Tests that are made from data go without any change to their file.
  const unchanged = effect ? declared.filter(({ path }) => !changed.some((file) => covers(path, file))) : [];
  return { files: [...files, ...unchanged.slice(0, MOST_FILES_KEPT).map((each) => ({ ...each, diff: "" }))], effect };
}

/** Hunks that only add would crowd out those that change what a check asks. */
function whatChanged(diff: string): string {
  const hunks = diff.slice(Math.max(0, diff.indexOf("@@"))).split(/^(?=@@)/m);
  const changing = hunks.filter((hunk) => hunk.includes("\n-"));
  return (changing.length > 0 ? changing : hunks).join("");
}

function clipped(diff: string, most: number): string {
  return diff.length > most ? `${diff.slice(0, Math.max(0, diff.lastIndexOf("\n", most)))}\n…` : diff;
}

function objectionTo(
  outcomes: readonly ChecksOutcome[],
  { files, effect }: ChangedChecks,
  { change }: ChecksTrial,
  willBeRuledOn: boolean,
): IntegrityResult | undefined {
  const undeclared = [...new Set(outcomes.flatMap((outcome) => outcome.undeclared))];
  const checks = [...new Set([...undeclared, ...files.map(({ path }) => path)])];
  const isAllowed = change.allowed.checks && checks.every((path) => change.allowed.checks?.includes(path));
  if (!effect || (undeclared.length === 0 && (willBeRuledOn || isAllowed))) return undefined;
  const reasons = files.flatMap(({ path, why }) => (why === undefined ? [] : `${path}: ${why}`));
  const output = [
    ...(undeclared.length > 0 ? [`Changed and not declared: ${undeclared.slice(0, MOST_FILES_KEPT).join(", ")}`] : []),
    ...reasons,
    effect,
  ].join("\n");
  const isDeclared = undeclared.length === 0 || undefined;
  return { kind: "integrity", name: "changed checks", ok: false, ms: 0, output, checks, isDeclared };
}
