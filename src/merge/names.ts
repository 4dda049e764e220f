import { followsBlankLine, type Item, isComment, type List, wholeText } from "./list.ts";
import { type Syntax, tally, textOf, wordsOf } from "./syntax.ts";
import { each, type Three, Uncertain } from "./versions.ts";

function keysOf({ role: { names = [], labels = [] } }: Item): string[] {
  return [...names.map((name) => `name ${name}`), ...labels.map((label) => `label ${label}`)];
}

/** The pairs of items, ours and theirs, that bring the same name or label into a list. */
export function rivalsIn(lists: Three<List>): [Item, Item][] {
  const counts = each((side) => tally(lists[side].items.flatMap(keysOf)));
  const isNew = (key: string) => {
    const before = counts.base.get(key) ?? 0;
    const hasGrown = (counts.ours.get(key) ?? 0) > before && (counts.theirs.get(key) ?? 0) > before;
    return hasGrown && (before === 0 || key.startsWith("name"));
  };
  const brought = (item: Item) =>
    keysOf(item).filter((key) => isNew(key) && !(item.origin && keysOf(item.origin).includes(key)));
  const theirs = lists.theirs.items
    .map((item) => ({ item, keys: brought(item) }))
    .filter(({ keys }) => keys.length > 0);
  return lists.ours.items.flatMap((ours) => {
    const keys = brought(ours);
    return theirs.flatMap(({ item, keys: others }): [Item, Item][] =>
      // Two edits of one item are compared inside it.
      others.some((key) => keys.includes(key)) && !(ours.origin && ours.origin === item.origin) ? [[ours, item]] : [],
    );
  });
}

/** The new comments that stand directly above it. */
export function commentsOn(item: Item): Item[] {
  const { previous } = item;
  return previous && isComment(previous) && !previous.origin && !followsBlankLine(item)
    ? [...commentsOn(previous), previous]
    : [];
}

/** Whether `copy` can be left out because `kept` says all that it says. */
export function repeats(copy: Item, kept: Item): boolean {
  const { kind, sortKey, names = [] } = copy.role;
  const notes = (item: Item) => commentsOn(item).map(wholeText).join("\n");
  if (copy.origin || (notes(copy) !== "" && notes(copy) !== notes(kept))) return false;
  if (wholeText(copy) === wholeText(kept))
    return ["import", "declaration", "entry"].includes(kind) || !!copy.role.isInert;
  const words = wordsOf(wholeText(kept));
  return (
    kind === "import" &&
    sortKey === kept.role.sortKey &&
    sameFrame(copy.node, kept.node) !== undefined &&
    names.every((name) => kept.role.names?.includes(name)) &&
    wordsOf(wholeText(copy)).every((word) => words.includes(word))
  );
}

/** The lists of two imports that differ in nothing else, if they bind no name to two different things. */
export function sameFrame(one: Syntax, other: Syntax): [Syntax, Syntax] | undefined {
  const listIn = (node: Syntax): Syntax | undefined => (node.list ? node : node.children().map(listIn).find(Boolean));
  const [a, b] = [listIn(one), listIn(other)];
  if (!a || !b) return undefined;
  const frame = (node: Syntax, list: Syntax) =>
    `${node.source.slice(node.start, list.start)}\0${node.source.slice(list.end, node.end)}`;
  const bound = new Map(a.children().map((item) => [item.role?.().names?.join(), textOf(item)]));
  const agrees = b
    .children()
    .every((item) => (bound.get(item.role?.().names?.join()) ?? textOf(item)) === textOf(item));
  return agrees && frame(one, a) === frame(other, b) ? [a, b] : undefined;
}

/** Refuses a list from which one side takes a definition of which the other makes new use. */
export function checkRemovals(nodes: Three<Syntax>, lists: Three<List>): void {
  const defined = each(
    (side) =>
      new Set(
        lists[side].items.flatMap(({ role }) =>
          role.kind === "entry" || role.kind === "branch" ? [] : (role.names ?? []),
        ),
      ),
  );
  for (const [remover, user] of [
    ["ours", "theirs"],
    ["theirs", "ours"],
  ] as const) {
    const gone = [...defined.base].filter((name) => !defined[remover].has(name) && defined[user].has(name));
    if (gone.length === 0) continue;
    const [before, after] = [nodes.base, nodes[user]].map((node) => tally(wordsOf(textOf(node))));
    const word = gone
      .map((name) => wordsOf(name).at(-1) ?? "")
      .find((last) => (after?.get(last) ?? 0) > (before?.get(last) ?? 0));
    if (word) throw new Uncertain(`One side removes ${word}, and the other uses it.`);
  }
}
