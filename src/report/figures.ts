import type { Attempt } from "../run/run.ts";
import { spendOf } from "../run/status.ts";

const BAR_CELLS = 20;

/** With commas. The first use of `Intl` would take a sixth of the time of `ralph status`. */
export function grouped(count: number): string {
  return String(count).replace(/\B(?=(?:\d{3})+$)/g, ",");
}

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${grouped(count)} ${count === 1 ? one : many}`;
}

export function storyCount(count: number): string {
  return counted(count, "story", "stories");
}

export function dollars(usd: number): string {
  if (usd > 0 && usd < 0.005) return "under $0.01";
  // As a float, 1.005 is a little less than it reads.
  const cents = Math.round(Number((usd * 100).toPrecision(15)));
  return `$${grouped(Math.floor(cents / 100))}.${String(cents % 100).padStart(2, "0")}`;
}

/** A cost that an agent did not report is unknown, never zero. */
export function cost(attempts: Attempt[]): string {
  const heard = attempts.filter(({ endedAt, usd }) => endedAt !== undefined || usd !== undefined);
  if (heard.length === 0) return "none reported yet";
  const { usd, estimated, unknown } = spendOf(heard);
  const covered = spendOf(heard.filter(({ notional }) => notional)).usd;
  const part = (amount: number, kind: string) =>
    amount > 0 ? `, ${amount === usd ? "all" : dollars(amount)} of it ${kind}` : "";
  const known = dollars(usd) + part(estimated, "estimated") + part(covered, "notional");
  if (unknown === 0) return known;
  return usd === 0 ? "unknown" : `${known}, plus ${counted(unknown, "attempt")} of unknown cost`;
}

export function duration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return seconds < 1 ? "under 1 s" : `${seconds} s`;
  const minutes = Math.round(seconds / 60);
  if (minutes < 60) return `${minutes} min`;
  return `${Math.floor(minutes / 60)} h${minutes % 60 ? ` ${minutes % 60} min` : ""}`;
}

export function moment(at: number): string {
  return `${new Date(at).toISOString().slice(0, 16).replace("T", " ")} UTC`;
}

/** Rounds down, so that only a finished run shows a full bar. */
export function progressBar(done: number, total: number): string {
  const full = Math.floor((BAR_CELLS * done) / total);
  return `\`${"█".repeat(full)}${"░".repeat(BAR_CELLS - full)}\``;
}
