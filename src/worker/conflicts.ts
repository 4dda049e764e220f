import { join } from "node:path";
import { regenerateLockfile } from "../config/detect/detect.ts";
import type { Repository } from "../git/repository.ts";
import type { CommandResult } from "../run/run.ts";
import { readUntrusted } from "../sandbox/untrusted.ts";
import type { Checkout } from "./checkout.ts";

const MARKER = /^(?:<{7}|>{7}|\|{7})(?: .*)?\r?$/gm;
const HUNK = /^(?:.*\n){0,3}<{7} [\s\S]*?^>{7} .*(?:\n.*){0,3}/gm;
const LARGEST_TEXT = 50 * 2 ** 20;
const HUNKS_BUDGET = 12_000;

async function textOf(checkout: Checkout, path: string): Promise<string> {
  return (await readUntrusted(join(checkout.seat.checkout, path), LARGEST_TEXT))?.toString() ?? "";
}

/** Each file's conflicts with a few lines around them, within one budget for all. */
export async function hunksOf(
  checkout: Checkout,
  paths: readonly string[],
): Promise<{ path: string; hunks: string }[]> {
  const conflicts = [];
  let left = HUNKS_BUDGET;
  for (const path of paths) {
    const hunks = left > 0 ? ((await textOf(checkout, path)).match(HUNK) ?? []).join("\n…\n").slice(0, left) : "";
    left -= hunks.length;
    conflicts.push({ path, hunks });
  }
  return conflicts;
}

/** Conflicted files that hold more markers than their two sides did, which may well be about git. */
export async function withMarkers(
  repository: Repository,
  checkout: Checkout,
  paths: readonly string[],
  sides: readonly string[],
): Promise<string[]> {
  const marked = [];
  for (const path of paths) {
    const text = await textOf(checkout, path);
    const lines = [...(text.match(MARKER) ?? []), ...(text.match(/^={7}\r?$/gm) ?? [])];
    if (lines.length === 0) continue;
    const before = (await Promise.all(sides.map((side) => repository.readFile(side, path)))).join("\n").split(/\r?\n/);
    const count = (all: readonly string[], line: string) =>
      all.filter((each) => each.trimEnd() === line.trimEnd()).length;
    if (lines.some((line) => count(lines, line) > count(before, line))) marked.push(path);
  }
  return marked;
}

export function isLockfile(path: string): boolean {
  return regenerateLockfile(path) !== undefined;
}

/** Brings lockfiles in line with their merged manifests. Gives the result of one that could not be. */
export async function relock(
  checkout: Checkout,
  paths: readonly string[],
  timeoutMs: number,
  signal: AbortSignal,
): Promise<CommandResult | undefined> {
  for (const path of paths) {
    const result = await checkout.shell(path, regenerateLockfile(path) ?? "exit 1", timeoutMs, signal);
    if (!result.ok) return result;
  }
  return undefined;
}
