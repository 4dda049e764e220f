import { isHeld } from "./holds.ts";
import type { Attempt, Run, RunStory, Spend } from "./run.ts";
import { dueTasks } from "./schedule.ts";
import { allAttempts } from "./status.ts";
import { isIn } from "./stories.ts";

const DAY_MS = 86_400_000;
const SESSIONS_PER_RUN = 50;
const SESSIONS_PER_STORY = 20;
const SPEND_STEP = 0.005;
const ESTIMATE =
  "Some of that is an estimate: a model without a price counts at its vendor's highest rate, which may be many times its own. Name its dollars per million tokens as `agent.price: {input, cached, output}`.";

/** Real dollars, those of running and killed attempts included. */
export function charged(attempts: readonly Attempt[], since = 0): number {
  return attempts.reduce(
    (sum, { usd = 0, notional, startedAt }) => (notional || startedAt < since ? sum : sum + usd),
    0,
  );
}

/** A running attempt is recorded in steps of the smallest cap, or without a price whenever its tokens have doubled. */
export function isWorthRecording(run: Run, recorded: Spend, spend: Spend): boolean {
  const { usd, storyUsd = usd, dailyUsd = usd } = run.settings.limits;
  if (spend.usd === undefined) return tokensIn(spend) > 2 * tokensIn(recorded);
  return spend.usd - (recorded.usd ?? 0) >= Math.min(usd, storyUsd, dailyUsd) * SPEND_STEP;
}

function tokensIn({ tokens }: Spend): number {
  return tokens ? tokens.input + tokens.cached + tokens.output : 0;
}

export function startOfDay(at: number): number {
  return at - (at % DAY_MS);
}

function runnerMs(run: Run, at: number): number {
  return run.leases.workers.reduce(
    (sum, { since, deadline }) => sum + Math.min(at, deadline) - since,
    run.usage.runner.ms,
  );
}

/** The cap that keeps the run from going on, in a sentence. */
export function capReached(run: Run, at: number): string | undefined {
  const attempts = allAttempts(run);
  const money = moneyCap(run, attempts, at);
  if (money && attempts.some(isSpending)) return money;
  const cap = money ?? effortCap(run, attempts, at);
  return cap && dueTasks(run).length > 0 ? cap : undefined;
}

/** A hold of any kind lets running sessions finish, but not past a cap on dollars. */
export function isCutOff(run: Run, attempt: Attempt, at: number): boolean {
  return isHeld(run) && isSpending(attempt) && moneyCap(run, allAttempts(run), at) !== undefined;
}

function isSpending({ endedAt, usd, notional }: Attempt): boolean {
  return endedAt === undefined && Boolean(usd) && !notional;
}

/** The dollars that a session may spend from now, on `story` if it has one, before the run reaches a cap. */
export function allowance(run: Run, story: string | undefined, at: number): number {
  const attempts = allAttempts(run);
  const own = run.stories.find(({ id }) => id === story);
  const day = isDayGranted(run, at) ? Infinity : leftToday(run, attempts, at);
  return Math.min(run.settings.limits.usd - charged(attempts), day, own ? leftFor(run, own) : Infinity);
}

function moneyCap(run: Run, attempts: readonly Attempt[], at: number): string | undefined {
  const cap = capOnDollars(run, attempts, at);
  const isEstimate = cap && attempts.some(({ estimated, notional }) => estimated && !notional);
  return isEstimate ? `${cap} ${ESTIMATE}` : cap;
}

function capOnDollars(run: Run, attempts: readonly Attempt[], at: number): string | undefined {
  const { usd, dailyUsd, storyUsd } = run.settings.limits;
  const spent = charged(attempts);
  if (spent >= usd) return `The run has spent $${spent.toFixed(2)} of its $${usd} budget.`;
  if (!isDayGranted(run, at) && leftToday(run, attempts, at) <= 0) {
    return `This repository's runs have spent today's $${dailyUsd}.`;
  }
  if (storyUsd === undefined) return undefined;
  const story = run.stories.find((each) => isIn(each, "pending", "running") && leftFor(run, each) <= 0);
  return story && `${story.id} has spent the $${storyUsd} that one story may.`;
}

function leftFor({ settings, usage }: Run, { attempts }: RunStory): number {
  return (settings.limits.storyUsd ?? Infinity) - charged(attempts, usage.grant?.at);
}

function isDayGranted({ usage }: Run, at: number): boolean {
  return usage.grant?.day === startOfDay(at);
}

function leftToday({ settings, usage: { elsewhere } }: Run, attempts: readonly Attempt[], at: number): number {
  const { dailyUsd } = settings.limits;
  const today = startOfDay(at);
  const others = elsewhere && elsewhere.at >= today ? elsewhere.usd : 0;
  return dailyUsd === undefined ? Infinity : dailyUsd - (charged(attempts, today) + others);
}

function effortCap(run: Run, attempts: readonly Attempt[], at: number): string | undefined {
  const perStory = Math.max(SESSIONS_PER_STORY, run.settings.limits.activations);
  const { time, sessions = SESSIONS_PER_RUN + perStory * run.stories.length } = run.settings.limits;
  const { at: granted = 0, runnerMs: grantedMs = 0 } = run.usage.grant ?? {};
  const made = attempts.filter(({ startedAt, outcome }) => startedAt >= granted && outcome !== "interrupted").length;
  if (made >= sessions) return `The run has made the ${sessions} attempts that it may.`;
  return runnerMs(run, at) - grantedMs >= time
    ? `The run has used its ${Math.round(time / 60_000)} minutes.`
    : undefined;
}

/** Sets the run's cap, and lets it go on past any other that it has reached. */
export function grant(run: Run, usd: number, at: number): string | undefined {
  const spent = charged(allAttempts(run));
  if (usd <= spent)
    return `The run has spent $${spent.toFixed(2)}. Give a new total above that with the budget command.`;
  run.settings.limits.usd = usd;
  if (!run.holds.budget) return undefined;
  const day = leftToday(run, allAttempts(run), at) <= 0 ? startOfDay(at) : undefined;
  run.usage.grant = { at, runnerMs: runnerMs(run, at), day };
  delete run.holds.budget;
  return undefined;
}
