import { startWorld } from "../../support/world.ts";
import { geometricMean, type Measure, seconds, sum, table, targets } from "../figures.ts";
import { replayAll } from "../pacing.ts";
import { isWhole, replayConfig, replayFiles } from "../script.ts";
import { boundMs, GATE_SECONDS, planOf, scaledMs, serialMs, type Trace } from "../traces.ts";
import { overBound, sessionsPerStory, speedUp } from "./replays.ts";

/** Here a story also costs the App's and the local GitHub's time, and pushes come 60 times as often as in life. */
const STORIES_PER_SECOND = 2;
const JOB_START_SECONDS = 45;
const SYNC_SECONDS = 12;
const COMMENT_OR_PULL_WRITE = /^(POST|PATCH|PUT|DELETE) .*\/(comments|pulls)\b(?!.*reactions)/;

function billedMinutes(jobSeconds: readonly number[]): number {
  return sum(jobSeconds.map((each) => Math.ceil((JOB_START_SECONDS + each) / 60)));
}

function isWrite({ route, body }): boolean {
  return COMMENT_OR_PULL_WRITE.test(route) || /^\s*mutation/.test(body?.query ?? "");
}

/** From the label to the ready pull request. */
async function replayOnGitHub(trace: Trace, parallel: number, workers = 1) {
  const config = { ...replayConfig, parallel, workers, sync: `${scaledMs(SYNC_SECONDS)}ms` };
  const world = await startWorld({ config, files: { ...replayFiles(trace), "prd.json": planOf(trace) } });
  try {
    const { github, repo, runner } = world;
    const jobSeconds: number[] = [];
    github.setRunner(async (job) => {
      const started = performance.now();
      return runner(job).finally(() => jobSeconds.push((performance.now() - started) / scaledMs(1)));
    });
    const start = performance.now();
    world.labelled(trace.name, "prd.json");
    await world.readyPull({ timeout: serialMs(trace) * 2 + 60_000 });
    const ms = performance.now() - start;
    await github.settled();
    const { branch, stories } = world.savedRun();
    if (!(await isWhole(trace, repo.paths(branch), (path) => repo.file(path, branch))))
      throw new Error(`The pull request for ${trace.name} is incomplete.`);
    const stateSaves = github.pushes.filter(({ ref }) => ref.startsWith("refs/ralph/_state/"));
    return {
      ms,
      sessions: sum(stories.map(({ attempts }) => attempts.length)),
      jobs: jobSeconds.length,
      // Every push carries the state, so this counts an atomic push of several refs once.
      pushRate: stateSaves.length / (ms / scaledMs(60)),
      writes: github.requests.filter(isWrite).length / trace.stories.length,
      billed: billedMinutes(jobSeconds) / billedMinutes(trace.stories.map((story) => story.seconds + GATE_SECONDS)),
    };
  } finally {
    await world.close();
  }
}

export async function github(traces: readonly Trace[]): Promise<string> {
  const [results] = await replayAll(traces, [8], STORIES_PER_SECOND, replayOnGitHub);
  const show = (value: number) => value.toFixed(2);
  function mean(name: string, key: "pushRate" | "writes" | "billed", atMost: number): Measure {
    return { name, value: geometricMean(results.map((result) => result[key])), show, atMost };
  }
  function row(name: string, { ms, jobs, pushRate, writes, billed }) {
    return [name, seconds(ms), jobs, ...[pushRate, writes, billed].map(show)];
  }
  const room = (trace: Trace) => boundMs(trace, 4) / boundMs(trace, 8);
  const [widest] = traces.toSorted((a, b) => room(b) - room(a));
  const shared = await replayOnGitHub(widest, 4, 2);
  return [
    targets([
      speedUp(traces, results, 8),
      overBound(traces, results),
      sessionsPerStory(traces, results),
      mean("Billed minutes ÷ those of one job per story", "billed", 0.25),
      mean("Comment and pull request writes per story", "writes", 2),
      mean("Pushes per traced minute", "pushRate", 6),
    ]),
    table(
      ["Trace", "Label to ready", "Jobs", "Pushes a minute", "Writes per story", "Billed share"],
      [...traces.map(({ name }, at) => row(name, results[at])), row(`${widest.name}, 2 workers of 4 slots`, shared)],
    ),
  ].join("\n\n");
}
