import { diffArrays } from "diff";

export const SIDES = ["base", "ours", "theirs"] as const;
export type Side = (typeof SIDES)[number];
export type Three<T> = Record<Side, T>;

/** A stretch of text, as each side has it. Where it has been merged, all three agree. */
export type Versions = Three<string>;

/** Thrown when no part of a file's merge can be trusted. */
export class Uncertain extends Error {}

/** Larger files are mostly generated, and would hold up the worker. */
export const LARGEST_FILE = 512 * 1024;

/** Beyond this many differences, comparing takes seconds. */
const MOST_EDITS = 3000;

export function each<T>(make: (side: Side) => T): Three<T> {
  return { base: make("base"), ours: make("ours"), theirs: make("theirs") };
}

/** Takes the change, unless both sides made a different one. */
export function settle(versions: Versions): Versions {
  const { base, ours, theirs } = versions;
  if (base === ours) return each(() => theirs);
  return base === theirs || ours === theirs ? each(() => ours) : versions;
}

export function isSettled({ base, ours, theirs }: Versions): boolean {
  return base === ours && ours === theirs;
}

export function joined(pieces: readonly Versions[]): Versions {
  return each((side) => pieces.map((piece) => piece[side]).join(""));
}

/** The positions of a longest common subsequence, in `before` and in `after`. */
export function common(before: readonly string[], after: readonly string[]): [number, number][] {
  const changes = diffArrays([...before], [...after], { maxEditLength: MOST_EDITS });
  if (!changes) throw new Uncertain("Too much has changed.");
  const pairs: [number, number][] = [];
  let [from, to] = [0, 0];
  for (const { added, removed, count } of changes) {
    if (!added && !removed) for (let step = 0; step < count; step++) pairs.push([from + step, to + step]);
    if (!added) from += count;
    if (!removed) to += count;
  }
  return pairs;
}

/** Cuts three sequences at the elements that both sides kept. `kept` maps the base's positions to a side's. */
export function regions<T>(
  all: Three<readonly T[]>,
  kept: Record<"ours" | "theirs", ReadonlyMap<number, number>>,
): { between: Three<T[]>; shared?: Three<T> }[] {
  const found = [];
  let from = each(() => 0);
  for (const base of all.base.keys()) {
    const [ours, theirs] = [kept.ours.get(base), kept.theirs.get(base)];
    if (ours === undefined || theirs === undefined) continue;
    const to = { base, ours, theirs };
    found.push({
      between: each((side) => all[side].slice(from[side], to[side])),
      shared: each((side) => all[side][to[side]] as T),
    });
    from = each((side) => to[side] + 1);
  }
  return [...found, { between: each((side) => all[side].slice(from[side])) }];
}
