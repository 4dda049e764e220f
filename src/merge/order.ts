import { followsBlankLine, type Item, isComment } from "./list.ts";
import type { Kind, Role } from "./syntax.ts";

/** Whether the two mean the same in either order. */
export function commute(one: Role, other: Role): boolean {
  const has = (kind: Kind) => one.kind === kind || other.kind === kind;
  const either = (test: (a: Role, b: Role) => boolean | undefined) => Boolean(test(one, other) || test(other, one));
  if (has("fixed")) return false;
  if (has("comment")) return true;
  if (one.family !== undefined && one.family === other.family) return false;
  if (either((a, b) => isUsed(a.names, b))) return false;
  if (one.route !== undefined && other.route !== undefined && mayShadow(one.route, other.route)) return false;
  if (has("declaration") || has("entry") || either((a) => a.isInert)) return true;
  if (has("effect")) return false;
  if (has("import")) return true;
  if (has("branch")) return one.subject === other.subject;
  if (one.kind === "registration" && other.kind === "registration") return true;
  return !either((a, b) => isUsed(a.alters, b));
}

/** `a.b` is used by whatever mentions `a`, `a.b` or `a.b.c`. */
function isUsed(paths: readonly string[] | undefined, { uses }: Role): boolean {
  const isWithin = (inner: string, outer: string) =>
    inner.startsWith(outer) && !/^[\w$]/.test(inner.slice(outer.length));
  return paths?.some((path) => uses?.().some((used) => isWithin(used, path) || isWithin(path, used))) ?? false;
}

/** In many routers the first match wins, so `/users/:id` must not come before `/users/me`. */
function mayShadow(one: string, other: string): boolean {
  const [a = [], b = []] = [one, other].map((route) => route.split("/").filter(Boolean));
  if (a.join("/") === b.join("/")) return false;
  for (let index = 0; index < Math.max(a.length, b.length); index++) {
    const segments = [a[index], b[index]];
    if (segments.some((segment) => segment !== undefined && /[*?(^]|\.\.\.|path[:}]/.test(segment))) return true;
    if (segments.includes(undefined)) return false;
    if (a[index] !== b[index] && !segments.some((segment) => /[:{<[]/.test(segment ?? ""))) return false;
  }
  return true;
}

/** It ends in a comment on what follows it, so nothing may come between. */
export function leadsOn(run: readonly Item[]): boolean {
  const last = run.at(-1);
  return last !== undefined && isComment(last) && last.next !== undefined && !followsBlankLine(last.next);
}

/** Puts in order what two sides add at one place. Nothing, if no order keeps each comment with its subject. */
export function arrange(first: Item[], second: Item[]): Item[] | undefined {
  if (leadsOn(first) && leadsOn(second)) return undefined;
  const sorted = mergeSorted(first, second);
  if (sorted) return sorted;
  const [[firstImports, firstRest], [secondImports, secondRest]] = [cutAfterImports(first), cutAfterImports(second)];
  const rests = [firstRest, secondRest].sort((a, b) => lateness(a) - lateness(b));
  return [...(mergeSorted(firstImports, secondImports) ?? [...firstImports, ...secondImports]), ...rests.flat()];
}

function cutAfterImports(run: Item[]): [Item[], Item[]] {
  const code = run.findIndex((item) => !isComment(item) && item.role.kind !== "import");
  const end = run.slice(0, code < 0 ? undefined : code).findLastIndex((item) => !isComment(item)) + 1;
  return [run.slice(0, end), run.slice(end)];
}

/** What continues the paragraph above goes first, and what runs goes after what is only declared. */
function lateness(run: readonly Item[]): number {
  if (leadsOn(run)) return 4;
  const runs = run.some(({ role }) => role.kind === "effect" || role.hasDefault);
  return (run[0] && followsBlankLine(run[0]) ? 2 : 0) + (runs ? 1 : 0);
}

/** Keeps a sorted list sorted, since formatters and linters insist on that. */
function mergeSorted(...runs: [Item[], Item[]]): Item[] | undefined {
  const compare = (a: Item, b: Item) => {
    const [one = "", other = ""] = [a, b].map(({ role }) => role.sortKey?.toLowerCase());
    return one < other ? -1 : Number(one > other);
  };
  const isSorted = (run: Item[]) =>
    run.every((item, index) => {
      const { previous, next, role } = item;
      const isAlike = (other: Item | undefined): other is Item => other?.role.kind === role.kind;
      if (role.sortKey === undefined || (index > 0 && followsBlankLine(item))) return false;
      const before = isAlike(previous) && !followsBlankLine(item) ? compare(previous, item) : undefined;
      const after = isAlike(next) && !followsBlankLine(next) ? compare(item, next) : undefined;
      return before !== 1 && after !== 1 && (role.kind === "import" || (before ?? after) !== undefined);
    });
  const [one, other] = runs.map(([item]) => item && `${item.role.kind} ${followsBlankLine(item)}`);
  return one === other && runs.every(isSorted) ? runs.flat().sort(compare) : undefined;
}
