import { type Item, isComment, wholeText } from "./list.ts";
import { tally, wordsOf } from "./syntax.ts";
import { common } from "./versions.ts";

type Pair = [Item, Item];
type Matcher = (before: Item[], after: Item[]) => Pair[];

const LEAST_LIKENESS = 0.5;
const MOST_COMPARISONS = 2500;

function by(key: (item: Item) => string | undefined): Matcher {
  return (...lists) => {
    const [before = [], after = []] = lists.map((items) => items.filter((item) => key(item) !== undefined));
    const keys = (items: Item[]) => items.map((item) => key(item) ?? "");
    return common(keys(before), keys(after)).map(([from, to]) => [before[from], after[to]] as Pair);
  };
}

function identity({ node, role }: Item): string | undefined {
  // An `if` is still the same one once it has an `else`.
  if (role.kind === "branch") return undefined;
  const name = role.kind === "import" ? role.sortKey : role.names?.join();
  return name ? `${node.type} ${name}` : undefined;
}

function likeness(before: Item, after: Item): number {
  if (before.node.type !== after.node.type || isComment(before)) return 0;
  // A group of definitions is still the same one when it has gained another.
  const sharesName = before.role.names?.some((name) => after.role.names?.includes(name));
  if (identity(before) && identity(after) && !sharesName) return 0;
  if (before.role.subject && after.role.subject && before.role.names?.[0] !== after.role.names?.[0]) return 0;
  if (!sharesName && before.role.labels?.[0] !== after.role.labels?.[0]) return 0;
  const [old, now] = [wordsOf(before.text), wordsOf(after.text)];
  const counts = tally(now);
  const shared = [...tally(old)].reduce((sum, [word, count]) => sum + Math.min(count, counts.get(word) ?? 0), 0);
  const beginsAlike = before.text.split("\n", 1)[0] === after.text.split("\n", 1)[0];
  return (2 * shared) / (old.length + now.length || 1) + (beginsAlike ? LEAST_LIKENESS : 0);
}

/** The most alike pair, and the like on either side of it. */
const byLikeness: Matcher = (before, after) => {
  if (before.length * after.length > MOST_COMPARISONS) return [];
  let best: { score: number; pair?: Pair } = { score: LEAST_LIKENESS };
  for (const old of before) {
    for (const now of after) {
      const score = likeness(old, now);
      if (score > best.score) best = { score, pair: [old, now] };
    }
  }
  return best.pair ? refine(before, after, [best.pair], byLikeness) : [];
};

/** Adds what `matcher` finds between the pairs that are known. */
function refine(before: Item[], after: Item[], known: readonly Pair[], matcher: Matcher): Pair[] {
  const pairs: Pair[] = [];
  let [from, to] = [0, 0];
  for (const pair of [...known, undefined]) {
    const [old, now] = pair
      ? [before.indexOf(pair[0], from), after.indexOf(pair[1], to)]
      : [before.length, after.length];
    if (old > from && now > to) pairs.push(...matcher(before.slice(from, old), after.slice(to, now)));
    if (pair) pairs.push(pair);
    [from, to] = [old + 1, now + 1];
  }
  return pairs;
}

const sameComments = by((item) => (isComment(item) ? wholeText(item) : undefined));

const MATCHERS: Matcher[] = [
  by((item) => (isComment(item) ? undefined : item.text)),
  by(identity),
  byLikeness,
  // From the end, since a comment belongs to what follows it.
  (before, after) => sameComments(before.toReversed(), after.toReversed()).reverse(),
];

/** Gives each of a side's items its `origin`, and maps the base's positions to the side's. */
export function align(base: Item[], side: Item[]): Map<number, number> {
  const pairs = MATCHERS.reduce<Pair[]>((known, matcher) => refine(base, side, known, matcher), []);
  for (const [old, now] of pairs) now.origin = old;
  const positions = new Map(base.map((item, index) => [item, index]));
  return new Map(
    side.flatMap(({ origin }, index): [number, number][] => (origin ? [[positions.get(origin) ?? 0, index]] : [])),
  );
}
