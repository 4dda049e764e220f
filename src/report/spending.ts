import type { Attempt, Run } from "../run/run.ts";
import { allAttempts } from "../run/status.ts";
import { changesOf } from "../run/stories.ts";
import { cost, dollars, duration, moment } from "./figures.ts";
import { facts, table } from "./page.ts";
import { projection } from "./statistics.ts";
import { storyName } from "./stories.ts";
import { inline } from "./text.ts";

interface Share {
  name: () => string;
  attempts: Attempt[];
}

/** As GitHub bills them: each job's time, rounded up. */
function runnerMinutes({ usage, leases, ledger }: Run): number {
  const times = leases.workers.map(({ since, deadline }) => Math.min(ledger.updatedAt, deadline) - since);
  return times.reduce((sum, ms) => sum + Math.ceil(ms / 60_000), usage.runner.minutes);
}

export function agentMs(attempts: readonly Attempt[], now: number): number {
  return attempts.reduce((sum, { startedAt, endedAt = now }) => sum + endedAt - startedAt, 0);
}

/** Input, cached and output, or nothing when no attempt reported any. */
function tokenCounts(attempts: readonly Attempt[]): string[] | undefined {
  const reported = attempts.flatMap(({ tokens }) => tokens ?? []);
  if (reported.length === 0) return undefined;
  return (["input", "cached", "output"] as const).map((kind) =>
    reported.reduce((sum, tokens) => sum + tokens[kind], 0).toLocaleString("en-US"),
  );
}

export function costLine(run: Run): string {
  return `**Cost:** ${cost(allAttempts(run))} (limit ${dollars(run.settings.limits.usd)})`;
}

export function usageLine(run: Run): string {
  const [input, cached, output] = tokenCounts(allAttempts(run)) ?? [];
  const minutes = runnerMinutes(run);
  const { usd, finishAt } = projection(run);
  const outlook = [
    usd !== undefined && `${dollars(usd)} in all`,
    finishAt !== undefined && `done by ${moment(finishAt)}`,
  ];
  return facts(
    input !== undefined && `**Tokens:** ${input} input, ${cached} cached, ${output} output`,
    minutes > 0 && `**Runner:** ${minutes.toLocaleString("en-US")} min`,
    outlook.some(Boolean) && `**At this pace:** ${outlook.filter(Boolean).join(", ")}`,
  );
}

/** One row for the run's own attempts, and one for each story that has had any. */
export function storyShares(run: Run): Share[] {
  const stories = changesOf(run).map(({ id, title, attempts }) => ({
    name: () => storyName({ id, title }),
    attempts,
  }));
  return [{ name: () => "Planning and review", attempts: run.attempts }, ...stories].filter(
    ({ attempts }) => attempts.length > 0,
  );
}

export function attemptShares(run: Run): Share[] {
  return [{ id: undefined, attempts: run.attempts }, ...changesOf(run)].flatMap(({ id, attempts }) =>
    attempts.map((attempt) => ({
      name: () =>
        facts(
          id !== undefined && `**${inline(id, 40)}**`,
          attempt.kind,
          inline(attempt.agent ?? "", 80),
          attempt.outcome ?? "running",
        ),
      attempts: [attempt],
    })),
  );
}

/** Attempts share a runner, so its minutes are divided by the time that each took. */
export function spendingTable(run: Run, head: string, shares: readonly Share[], bytes: number): string {
  const minutesPerMs = runnerMinutes(run) / (agentMs(allAttempts(run), run.ledger.updatedAt) || 1);
  return table(
    [head, "Attempts", "Agent time", "Input", "Cached", "Output", "Cost", "Runner min"],
    shares,
    ({ name, attempts }) => [
      name(),
      String(attempts.length),
      duration(agentMs(attempts, run.ledger.updatedAt)),
      ...(tokenCounts(attempts) ?? ["", "", ""]),
      cost(attempts),
      (agentMs(attempts, run.ledger.updatedAt) * minutesPerMs).toFixed(1),
    ],
    bytes,
  );
}
