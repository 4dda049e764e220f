import { affectsSetup } from "../../config/detect/detect.ts";
import { programOf } from "../../proof/check-files.ts";
import { isForTests, isNamedAsTest, isSample } from "../../proof/files.ts";
import { commandsIn } from "../../proof/shell.ts";
import type { RanTest } from "../../proof/test-list.ts";
import type { Change, Inspection, NewTests, ProofResult, RunStory, Work } from "../../run/run.ts";
import { isIn, landingOf } from "../../run/stories.ts";
import { failedProof } from "../../run/verdicts.ts";
import { withBroken, withOldCode } from "./check-files.ts";
import {
  criteriaWhere,
  type Exhibit,
  offeredBy,
  refutations,
  runWith,
  runWithout,
  type Site,
  uncoverOldTests,
  uncoverPipes,
} from "./evidence.ts";
import type { Inspected } from "./inspect.ts";
import { testFinder } from "./trials.ts";

const MOST_TEST_FILES = 10;
const NOTHING_FAILS =
  "This story fixes a bug, but no test fails without the fix, so nothing shows that the bug is gone. " +
  "Add one to the repository's tests, and give it as evidence.";

export interface Proof {
  found: Pick<Inspection, "proven" | "holds" | "newTests">;
  red: ProofResult[];
}

interface Built {
  story: RunStory;
  work: Work;
  inspected: Inspected;
  /** Tests that are known to be older than the story. */
  earlier: readonly RanTest[];
}

/** Runs a story's evidence and new tests on its own commit, and then on the code before it. */
export async function prove(built: Built, site: Site): Promise<Proof> {
  const { story, work, inspected } = built;
  const { exhibits: given, byGates, red } = await offeredBy(story, work.commit, site);
  const exhibits = [...given, ...(await uncitedTests(built, given, site))];
  await runWith(site, work.commit, exhibits);
  red.push(...refutations(story, exhibits));
  if (red.length > 0) return { found: {}, red };

  const before = exhibits.length > 0 || story.stated?.bug ? await codeBefore(built, exhibits, site) : work.start;
  await runWithout(site, before, exhibits);
  await uncoverPipes(site, work.commit, exhibits);
  const added = new Set(inspected.files.flatMap(({ from, to }) => (from ? [] : to)));
  const mayBeOld = exhibits.filter(({ run }) => typeof run === "string" || !added.has(run.path));
  await uncoverOldTests(site, work.start, mayBeOld);
  // A test inside a new file of code has nowhere to run without it.
  const needsStory = ({ run, before: trial }: Exhibit) =>
    trial?.outcome === "failed" ||
    (trial?.outcome === "absent" && typeof run !== "string" && added.has(run.path) && !isForTests(run.path));
  const proven = criteriaWhere(exhibits, needsStory);
  const passing = [...criteriaWhere(exhibits, ({ trial }) => trial?.outcome === "passed"), ...byGates];
  const holds = [...new Set(passing)].filter((number) => !proven.includes(number));
  red.push(...refutations(story, exhibits));
  if (story.stated?.bug && !(await showsBug(built, before, exhibits.filter(needsStory), site))) {
    const of = { kind: "criterion", story: story.id, number: story.result.evidence?.[0]?.criterion ?? 1 } as const;
    const output = [
      NOTHING_FAILS,
      ...new Set(given.map((exhibit) => whyNoRegressionTest(exhibit, needsStory(exhibit)))),
    ];
    red.push(failedProof(of, { ms: 0, output: output.join("\n") }));
  }
  return { found: { proven, holds, newTests: newTestsOf(built, exhibits, needsStory) }, red };
}

/** For a story that changed nothing, whose evidence can at best hold. */
export async function proveUnchanged(story: RunStory, commit: string, site: Site): Promise<Proof> {
  const { exhibits, red } = await offeredBy(story, commit, site);
  await runWith(site, commit, exhibits);
  await uncoverPipes(site, commit, exhibits);
  const holds = criteriaWhere(exhibits, ({ trial }) => trial?.outcome === "passed");
  return { found: { holds }, red: [...red, ...refutations(story, exhibits)] };
}

/** The criteria that were met on their story's commit and are not on the last one. `passed` need not run again. */
export async function findLapsed(
  stories: readonly RunStory[],
  commit: string,
  passed: readonly RanTest[],
  site: Site,
): Promise<{ story: string; lapsed: number[]; red: ProofResult[] }[]> {
  const files = new Set(passed.map(({ file }) => file));
  const offers = [];
  for (const story of stories) {
    const met = [...(story.inspection.proven ?? []), ...(story.inspection.holds ?? [])];
    if (met.length === 0 || !isIn(story, "done", "queued", "satisfied") || landingOf(story)?.commit === commit)
      continue;
    const { exhibits, red } = await offeredBy({ ...story, tries: { failures: 0, conflicts: 0 } }, commit, site);
    const isDue = ({ of, run }: Exhibit) =>
      of?.kind === "criterion" && (typeof run === "string" || !files.has(run.path));
    offers.push({ story, met, red, exhibits: exhibits.filter(isDue) });
  }
  await runWith(
    site,
    commit,
    offers.flatMap(({ exhibits }) => exhibits),
  );
  return offers.flatMap(({ story, met, red, exhibits }) => {
    const failed = [...red, ...refutations(story, exhibits)].filter(({ number }) => met.includes(number));
    const lapsed = met.filter((number) => failed.some((result) => result.number === number));
    return lapsed.length > 0 || story.inspection.lapsed?.length ? { story: story.id, lapsed, red: failed } : [];
  });
}

/** What fails, on a commit that was merged by syntax, of the evidence of the stories that it was merged with. */
export async function proveRivals(
  { id, work }: Change,
  below: readonly RunStory[],
  passed: readonly RanTest[],
  site: Site,
): Promise<ProofResult[]> {
  if (!work?.merged) return [];
  const { paths, before } = work.merged;
  const rivals = [];
  for (const story of below) {
    const commit = story.files?.some((path) => paths.includes(path)) && (landingOf(story) ?? story.work)?.commit;
    // What a revert starts from is the story that it undoes.
    if (commit && !(await site.visit.place.repository.isAncestor(commit, before.start))) rivals.push(story);
  }
  const lapses = await findLapsed(rivals, work.commit, passed, site);
  // It is this change that has to answer for them.
  return lapses.flatMap(({ red }) => red.map((result) => ({ ...result, story: id })));
}

function testFilesOf({ checks }: Inspected): string[] {
  return checks.flatMap(({ to, mixed, lines, removed }) =>
    to && lines > removed && (isNamedAsTest(to) || (mixed && to.endsWith(".rs"))) ? to : [],
  );
}

async function uncitedTests({ work, inspected }: Built, given: readonly Exhibit[], site: Site): Promise<Exhibit[]> {
  const cited = new Set(given.map(({ run }) => typeof run !== "string" && run.path));
  const files = testFilesOf(inspected);
  if (files.some((path) => cited.has(path))) return [];
  const findTest = testFinder(site.visit.place, work.commit, site.script);
  const found = await Promise.all(files.slice(0, MOST_TEST_FILES).map((path) => findTest(path)));
  return found.flatMap((run) => (typeof run === "object" ? { text: run.path, run, isUncited: true } : []));
}

/** It has the story's tests, its manifests and any new script that is offered alone, or those would fail for want of a file. */
function codeBefore({ work, inspected }: Built, exhibits: readonly Exhibit[], { visit }: Site): Promise<string> {
  const scripts = exhibits.flatMap(({ run }) => {
    const [words = [], ...more] = typeof run === "string" ? commandsIn(run) : [];
    const program = programOf(words);
    return program && more.length === 0 && words.at(-1)?.endsWith(program) ? program : [];
  });
  const others = inspected.files.filter(
    ({ from, to }) => affectsSetup(to ?? from ?? "") || (!from && scripts.includes(to ?? "")),
  );
  return withOldCode(visit.place.repository, work, inspected.checks, others);
}

function newTestsOf(
  { inspected, earlier }: Built,
  exhibits: readonly Exhibit[],
  needsStory: (exhibit: Exhibit) => boolean,
): NewTests {
  const files = testFilesOf(inspected);
  const own = exhibits.filter(
    ({ run }) => typeof run !== "string" && inspected.files.some(({ to }) => to === run.path),
  );
  if (own.some(needsStory)) return "fail";
  const tried = own.filter(({ before }) => before?.outcome === "passed");
  if (tried.length === 0) return files.length > 0 ? "unknown" : "none";
  const known = new Set(earlier.map(({ name }) => name));
  return tried.some(({ trial }) => trial?.result.ran?.some(({ name }) => !known.has(name))) ? "pass" : "none";
}

/** Whether a test of the repository's own fails without the fix. Where there are no tests, any command counts. */
async function showsBug(
  { work, inspected }: Built,
  before: string,
  failing: readonly Exhibit[],
  site: Site,
): Promise<boolean> {
  const { visit, gates } = site;
  const { repository } = visit.place;
  // A fix that is all in tests or manifests cannot be taken out of them.
  if ((await repository.treeOf(before)) === (await repository.treeOf(work.commit))) return true;
  if (failing.some(({ run }) => typeof run !== "string")) return true;
  if (failing.length > 0) {
    const paths = (await repository.listFiles(work.start, "")) ?? [];
    if (!paths.some((path) => isForTests(path) && !isSample(path))) return true;
    // A command that runs the story's tests fails once those are broken.
    const tests = inspected.files.flatMap(({ to }) => (to && isForTests(to) ? to : []));
    const probes = tests.length > 0 ? failing.map(({ text, run }): Exhibit => ({ text, run })) : [];
    await runWith(site, await withBroken(repository, work.commit, tests), probes);
    if (probes.some(({ trial }) => trial?.outcome === "failed")) return true;
  }
  // The gates run the tests that Ralph does not know how to run alone.
  return (await visit.results(before, gates)).some(({ ok }) => !ok);
}

function whyNoRegressionTest({ text, before }: Exhibit, needsStory: boolean): string {
  if (needsStory) return `\`${text}\` fails on the old code, but runs no test that this change adds or edits.`;
  return `\`${text}\` ${before?.outcome === "passed" ? "passes" : "did not run"} on the old code.`;
}
