import { affectsSetup } from "../../config/detect/detect.ts";
import { withFilesFrom } from "../../git/changes.ts";
import { isForTests } from "../../proof/files.ts";
import type { TestCommand } from "../../proof/test-command.ts";
import type { NewTests, Work } from "../../run/run.ts";
import type { Checkout } from "../checkout.ts";
import type { Workplace } from "../workplace.ts";
import type { Inspected } from "./inspect.ts";
import { Trials, testFinder } from "./trials.ts";

const MOST_FILES = 10;

interface Candidate {
  work: Work;
  inspected: Inspected;
  /** The gates' commands, as one script. */
  gates: string;
}

/** The commands that run these files. Tests that share a file with the code cannot be had without it. */
export async function commandsFor(
  place: Workplace,
  commit: string,
  gates: string,
  paths: readonly string[],
): Promise<TestCommand[]> {
  const findTest = testFinder(place, commit, gates);
  const files = [...new Set(paths)].filter(isForTests).slice(0, MOST_FILES);
  const found = await Promise.all(files.map((path) => findTest(path)));
  return found.filter((command) => typeof command === "object");
}

/** The tree before a story, with its tests. Manifests go with those, which would otherwise fail only for want of a library. */
export function withOnlyTests({ repository }: Workplace, work: Work, { files }: Inspected): Promise<string> {
  const carried = files
    .flatMap(({ from, to }) => [from ?? [], to ?? []].flat())
    .filter((path) => isForTests(path) || affectsSetup(path));
  return withFilesFrom(repository, work.start, work.commit, carried);
}

/** Runs the files that hold a story's new tests on the code as it was before the story. */
export async function tryNewTests(
  place: Workplace,
  checkout: Checkout,
  { work, inspected, gates }: Candidate,
  signal: AbortSignal,
): Promise<NewTests> {
  const paths = inspected.newTests.map(({ path }) => path);
  const commands = await commandsFor(place, work.commit, gates, paths);
  if (commands.length === 0) return "unknown";

  async function outcomes(tree: string, wanted: TestCommand[]): Promise<string[]> {
    if (await checkout.prepare({ head: work.start, tree }, signal)) return [];
    const trials = new Trials(place, checkout, signal);
    const all = [];
    for (const command of wanted) all.push((await trials.run(command)).outcome);
    return all;
  }
  const without = await outcomes(await withOnlyTests(place, work, inspected), commands);
  const failing = commands.filter((_, index) => without[index] === "failed");
  if (failing.length === 0) return without.includes("passed") ? "pass" : "unknown";
  // A failure counts only if the same command passes with the story.
  return (await outcomes(await place.repository.treeOf(work.commit), failing)).includes("passed") ? "fail" : "unknown";
}
