import { align } from "./align.ts";
import {
  followsBlankLine,
  type Item,
  indentOf,
  isComment,
  type List,
  type Row,
  render,
  rowOf,
  split,
  wholeText,
} from "./list.ts";
import { checkRemovals, commentsOn, repeats, rivalsIn, sameFrame } from "./names.ts";
import { arrange, commute, leadsOn } from "./order.ts";
import { type Syntax, textOf } from "./syntax.ts";
import { each, isSettled, regions, SIDES, settle, type Three, Uncertain, type Versions } from "./versions.ts";

/** One file's merge, as it goes. */
export interface Merging {
  mergeNodes(nodes: Three<Syntax>): Versions;
  /** The items that were put in whole. The result must parse into each of them. */
  added: string[];
  /** Something was left that a merge by lines must not settle either. */
  isRefused: boolean;
}

/** Merges three versions of a list, sibling by sibling. Nothing, if they cannot be taken apart. */
export function mergeSiblings(nodes: Three<Syntax>, merging: Merging): Versions | undefined {
  const { base, ours, theirs } = each((side) => split(nodes[side], side));
  if (!base || !ours || !theirs) return undefined;
  const lists = { base, ours, theirs };
  if (isPositional(base) || !isIndentedAlike(lists)) return undefined;
  const kept = { ours: align(base.items, ours.items), theirs: align(base.items, theirs.items) };
  checkRemovals(nodes, lists);
  const cuts = regions(
    each((side) => lists[side].items),
    kept,
  );
  const places = new Map(
    cuts.flatMap(({ between, shared }, index) => [
      ...[...between.ours, ...between.theirs].map((item) => [item, 2 * index] as const),
      ...Object.values(shared ?? {}).map((item) => [item, 2 * index + 1] as const),
    ]),
  );
  const { dropped, disputed } = settleRivals(rivalsIn(lists), (item) => places.get(item) ?? 0, merging);
  for (const { shared } of cuts) for (const item of shared ? entangledWith(shared) : []) disputed.add(item);
  const rows = cuts.flatMap(({ between, shared }) => {
    const isDisputed = [...between.ours, ...between.theirs].some((item) => disputed.has(item));
    const arranged = isDisputed ? undefined : mergeBetween(between, dropped, lists);
    const items = arranged && buriesHeader(arranged) ? undefined : arranged;
    merging.added.push(...(items ?? []).map(({ text }) => text));
    if (!items && (between.base.length === 0 || isDisputed)) merging.isRefused = true;
    const open = () => SIDES.flatMap((side) => between[side].map((item) => ({ ...rowOf(item), only: side })));
    return [...(items?.map(rowOf) ?? open()), ...(shared ? [mergeShared(shared, disputed, merging)] : [])];
  });
  return render(rows, lists);
}

/** A comment that opens its file, and is not on a new definition, may work only there, as `@ts-nocheck` does. */
function buriesHeader(items: readonly Item[]): boolean {
  const header = items.slice(1).find((item) => isComment(item) && item.node.start === 0);
  if (!header) return false;
  const definitions = items.filter((item) => !isComment(item) && item.role.kind !== "import");
  return header.text.startsWith("#!") || !definitions.flatMap(commentsOn).includes(header);
}

/** Values on one line whose places matter, such as a pair of coordinates, are one expression. */
function isPositional({ items }: List): boolean {
  return (
    items.some(({ role }) => role.kind === "fixed") &&
    !items.some(({ space, text }) => (space + text).includes("\n")) &&
    items.length > 1
  );
}

function isIndentedAlike(lists: Three<List>): boolean {
  const firsts = SIDES.flatMap((side) => lists[side].items.find((item) => !isComment(item)) ?? []);
  return new Set(firsts.flatMap((item) => indentOf(item) ?? [])).size <= 1;
}

/** An item that one side edits, and those that the other puts or edits on the next line, if they may bear on it. */
function entangledWith(item: Three<Item>): Item[] {
  const editor = item.ours.text === item.base.text ? "theirs" : "ours";
  const [edited, untouched] = [item[editor], item[editor === "ours" ? "theirs" : "ours"]];
  if (untouched.text !== item.base.text || edited.text === item.base.text) return [];
  const differsAt = (line: 0 | -1, { text, origin }: Item) =>
    text.split("\n").at(line) !== origin?.text.split("\n").at(line);
  const { previous, next } = untouched;
  const neighbours = [
    previous && differsAt(0, edited) && differsAt(-1, previous) && !followsBlankLine(untouched) ? previous : [],
    next && differsAt(-1, edited) && differsAt(0, next) && !followsBlankLine(next) ? next : [],
  ].flat();
  const bearing = neighbours.filter(({ role }) => !commute(role, edited.role));
  return bearing.length > 0 ? [edited, ...bearing] : [];
}

function mergeShared(from: Three<Item>, disputed: ReadonlySet<Item>, merging: Merging): Row {
  const isDisputed = disputed.has(from.ours) || disputed.has(from.theirs);
  const text = isDisputed ? each((side) => from[side].text) : merging.mergeNodes(each((side) => from[side].node));
  return { from, text, after: settle(each((side) => from[side].after)) };
}

/** What both sides add appears once. Two different things of one name are `disputed`. */
function settleRivals(rivals: [Item, Item][], placeOf: (item: Item) => number, merging: Merging) {
  const [dropped, disputed] = [new Set<Item>(), new Set<Item>()];
  for (const pair of rivals) {
    const [first, second] = pair.toSorted((a, b) => placeOf(a) - placeOf(b)) as [Item, Item];
    const isTogether = placeOf(first) === placeOf(second);
    const isImport = first.role.kind === "import";
    const isTwin = isTogether && !second.origin && wholeText(first) === wholeText(second);
    if (repeats(second, first) || (isImport && absorb(first, second, merging))) drop(second);
    else if (isImport && repeats(first, second)) drop(first);
    else if (isTogether && gather(first, second, merging)) drop(second);
    else if (!isTogether) throw new Uncertain("Both sides define one name.");
    else if (!isTwin) disputed.add(first);
  }
  function drop(item: Item): void {
    for (const gone of [...commentsOn(item), item]) dropped.add(gone);
  }
  return { dropped, disputed };
}

/** Adds to one new import what another takes from the same module. */
function absorb(kept: Item, other: Item, merging: Merging): boolean {
  const frames = sameFrame(kept.node, other.node);
  const { source, start, end } = kept.node;
  const isUntouched = kept.text === source.slice(start, end);
  if (
    !frames ||
    !isUntouched ||
    kept.origin ||
    other.origin ||
    other.after !== kept.after ||
    commentsOn(other).length > 0
  )
    return false;
  const [ours, theirs] = frames;
  const names = united(ours, theirs, merging);
  if (names === undefined) return false;
  kept.text = source.slice(start, ours.start) + names + source.slice(ours.end, end);
  return true;
}

/** Adds to one new group the items of its namesake. */
function gather(kept: Item, other: Item, merging: Merging): boolean {
  const isNewGroup = (item: Item) => item.role.isGroup && !item.origin && item.text === textOf(item.node);
  const isAlike = isNewGroup(kept) && isNewGroup(other) && other.after === kept.after && commentsOn(other).length === 0;
  const text = isAlike ? united(kept.node, other.node, { ...merging, added: [] }) : undefined;
  if (text !== undefined) kept.text = text;
  return text !== undefined;
}

/** Two new nodes as one, with the items of both. Nothing, if they differ outside their lists. */
function united(ours: Syntax, theirs: Syntax, merging: Merging): string | undefined {
  if (ours.list && theirs.list) {
    const items = mergeSiblings({ base: { ...ours, end: ours.start, children: () => [] }, ours, theirs }, merging);
    return items && isSettled(items) ? items.ours : undefined;
  }
  const [frame, otherFrame] = [frameOf(ours), frameOf(theirs)];
  if (frame.join("\0") !== otherFrame.join("\0")) return undefined;
  const parts = ours.children().map((child, index) => united(child, theirs.children()[index] as Syntax, merging));
  return parts.includes(undefined) ? undefined : frame.map((text, index) => text + (parts[index] ?? "")).join("");
}

/** The texts before, between and after its children. */
function frameOf({ source, start, end, children }: Syntax): string[] {
  const all = children();
  return [...all, undefined].map((child, index) => source.slice(all[index - 1]?.end ?? start, child?.start ?? end));
}

/** What becomes of a stretch in which no item is kept by both sides. Nothing, if that is not certain. */
function mergeBetween(between: Three<Item[]>, dropped: ReadonlySet<Item>, lists: Three<List>): Item[] | undefined {
  const { base, ours, theirs } = each((side) => between[side].map(wholeText).join("\0"));
  const left = (items: Item[]) => items.filter((item) => !dropped.has(item));
  if (base === ours) return left(between.theirs);
  if (base === theirs || ours === theirs) return left(between.ours);
  const edits = [between.ours, between.theirs].map((items) => ({
    added: left(items.filter(({ origin }) => !origin)),
    removed: between.base.filter((old) => !items.some(({ origin }) => origin === old)),
    isEdited: items.some((item) => item.origin && wholeText(item) !== wholeText(item.origin)),
    // Which of the base's items the additions follow, and how many places they are in.
    places: new Set(
      items.flatMap((item, index) => (item.origin ? [] : items.slice(0, index).filter(({ origin }) => origin).length)),
    ),
  }));
  const [mine, other] = edits as [(typeof edits)[0], (typeof edits)[0]];
  if (edits.some(({ isEdited, places }) => isEdited || places.size > 1)) return undefined;
  const adds = mine.added.length + other.added.length > 0;
  if (adds && mine.removed.some((item) => other.removed.includes(item))) return undefined;
  if (between.base.length > 0 && edits.some(({ added }) => leadsOn(added))) return undefined;
  const allCommute = (some: Item[], others: Item[]) => some.every((a) => others.every((b) => commute(a.role, b.role)));
  if (!allCommute(mine.added, [...other.added, ...other.removed]) || !allCommute(other.added, mine.removed))
    return undefined;
  // The same thing without a name may be meant once or twice, unless it is one that the list repeats.
  const isTwin = (item: Item) =>
    !isComment(item) &&
    other.added.some(({ text }) => text === item.text) &&
    (item.role.kind !== "entry" || !lists.base.items.some(({ text }) => text === item.text));
  if (mine.added.some(isTwin)) return undefined;
  if (mine.added.length === 0 || other.added.length === 0) return [...mine.added, ...other.added];
  const isAbove = (items: Item[]) =>
    items[0]?.next !== undefined && between.base.includes(items.at(-1)?.next?.origin as Item);
  if (between.base.length > 0)
    return isAbove(other.added) || between.base.includes(mine.added[0]?.previous?.origin as Item)
      ? [...other.added, ...mine.added]
      : [...mine.added, ...other.added];
  return arrange(mine.added, other.added);
}
