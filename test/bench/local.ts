import { join } from "node:path";
import { stringify } from "yaml";
import { sum } from "./figures.ts";
import { PROJECT, Scratch } from "./scratch.ts";
import { replayConfig, replayFiles } from "./script.ts";
import { planOf, type Trace } from "./traces.ts";

export const RALPH = join(PROJECT, "dist/ralph.js");

export function localFiles(trace: Trace, config: object): Record<string, string> {
  return { ...replayFiles(trace), ".github/ralph.yml": stringify({ ...replayConfig, ...config }) };
}

/** Times `ralph run` from start to exit. Throws unless its branch is whole. */
export async function runRalph(scratch: Scratch, trace: Trace, nodeOptions: string[] = []) {
  const plan = scratch.write("prd.json", planOf(trace));
  const { ms, stdout } = await scratch.must(process.execPath, [...nodeOptions, RALPH, "run", plan, "--json"]);
  const { branch, stories } = JSON.parse(stdout);
  if (!(await scratch.holdsWhole(trace, branch))) throw new Error(`Ralph left ${trace.name} incomplete.`);
  return { ms, sessions: sum(stories.map(({ attempts }) => attempts)) };
}

const replays = new Map<string, ReturnType<typeof runRalph>>();

/** Sections that need the same replay share it. */
export function replayLocally(trace: Trace, slots: number): ReturnType<typeof runRalph> {
  const key = `${trace.name} ${slots}`;
  const replay =
    replays.get(key) ?? Scratch.with(localFiles(trace, { parallel: slots }), (scratch) => runRalph(scratch, trace));
  replays.set(key, replay);
  return replay;
}
