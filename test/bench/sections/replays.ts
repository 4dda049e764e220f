import { geometricMean, type Measure, seconds, sum, table, targets, times } from "../figures.ts";
import { replayLocally } from "../local.ts";
import { replayAll } from "../pacing.ts";
import { simulate } from "../simulate.ts";
import { boundMs, serialMs, type Trace } from "../traces.ts";

export const STORIES_PER_SECOND = 4;
const SPEED_UP_TARGETS = { 4: 2.4, 8: 3 };

type Timed = readonly { ms: number }[];

export function speedUp(traces: readonly Trace[], results: Timed, slots: number): Measure {
  const value = geometricMean(traces.map((trace, at) => serialMs(trace) / results[at].ms));
  return { name: `Speed-up over serial, ${slots} slots`, value, show: times, atLeast: SPEED_UP_TARGETS[slots] };
}

export function overBound(traces: readonly Trace[], results: Timed): Measure {
  const value = geometricMean(traces.map((trace, at) => results[at].ms / boundMs(trace, 8)));
  return { name: "Wall time ÷ bound, 8 slots", value, show: (ratio) => ratio.toFixed(2), atMost: 1.2 };
}

export function sessionsPerStory(traces: readonly Trace[], results: readonly { sessions: number }[]): Measure {
  const value = sum(results.map(({ sessions }) => sessions)) / sum(traces.map(({ stories }) => stories.length));
  return { name: "Sessions a story, 8 slots", value, show: (ratio) => ratio.toFixed(2), atMost: 1.25 };
}

export async function headline(traces: readonly Trace[]): Promise<string> {
  const [results] = await replayAll(traces, [8], STORIES_PER_SECOND, replayLocally);
  const gain = times(speedUp(traces, results, 8).value);
  return `With 8 slots, gates and conflicts included, \`ralph run\` is **${gain}** as fast as one story at a time.`;
}

export async function cli(traces: readonly Trace[]): Promise<string> {
  const [four, eight] = await replayAll(traces, [4, 8], STORIES_PER_SECOND, replayLocally);
  const rows = traces.map((trace, at) => [
    trace.name,
    trace.stories.length,
    ...[serialMs(trace), four[at].ms, eight[at].ms, boundMs(trace, 8)].map(seconds),
    `${four[at].sessions}, ${eight[at].sessions}`,
  ]);
  return [
    targets([
      speedUp(traces, four, 4),
      speedUp(traces, eight, 8),
      overBound(traces, eight),
      sessionsPerStory(traces, eight),
    ]),
    table(["Trace", "Stories", "Serial", "4 slots", "8 slots", "Bound at 8", "Sessions at 4, 8"], rows),
  ].join("\n\n");
}

export function simulation(traces: readonly Trace[]): string {
  const peaceful = traces.map((trace) => ({
    ...trace,
    stories: trace.stories.map((story) => ({ ...story, collidesWith: [] })),
  }));
  function row(name: string, set: readonly Trace[], handOverMs: number) {
    const [four, eight] = [4, 8].map((slots) => set.map((trace) => simulate(trace, { slots, handOverMs })));
    const measures = [speedUp(set, four, 4), speedUp(set, eight, 8), overBound(set, eight)];
    return [name, ...measures.map(({ value, show }) => show(value))];
  }
  return table(
    ["Case", "Speed-up, 4 slots", "Speed-up, 8 slots", "Wall time ÷ bound, 8 slots"],
    [
      row("No conflicts, no overhead", peaceful, 0),
      ...[0, 50, 100, 200].map((ms) => row(`${ms} ms per hand-over`, traces, ms)),
    ],
  );
}
