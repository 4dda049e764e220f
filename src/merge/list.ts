import { COMMENT, type Role, type Syntax, textOf } from "./syntax.ts";
import { each, SIDES, type Side, type Three, type Versions } from "./versions.ts";

/** One of a list's siblings. A comment on lines of its own is one too. */
export interface Item {
  side: Side;
  node: Syntax;
  role: Role;
  text: string;
  /** What stands before it. */
  space: string;
  /** What follows it on its line, other than a list's comma: a semicolon, or a comment. */
  after: string;
  previous?: Item;
  next?: Item;
  /** The base's item that it is, or is an edit of. */
  origin?: Item;
}

export interface List {
  items: Item[];
  hasCommas: boolean;
  endsInComma: boolean;
  tail: string;
}

/** A place in the merged list, and the items that it comes from. */
export interface Row {
  from: Partial<Three<Item>>;
  text: Versions;
  after: Versions;
  /** The one version that has it, while it is part of a conflict. */
  only?: Side;
}

const GAP = /^([ \t]*[,;])?(\s*(?:\|\s*)?)$/;
const LINE_END = /[ \t]*(?:\r?\n|$)/y;

/** Nothing, if more than separators lie between its children. */
export function split(list: Syntax, side: Side): List | undefined {
  const { source } = list;
  const hasCommas = list.list === "commas";
  const items: Item[] = [];
  let at = list.start;
  let endsInComma = false;
  function spaceUpTo(end: number): string | undefined {
    const [, separator, space] = GAP.exec(source.slice(at, end)) ?? [];
    const last = items.at(-1);
    if (separator === undefined) return space;
    if (last?.after !== "" || isComment(last)) return undefined;
    if (hasCommas && separator.endsWith(",")) endsInComma = true;
    else last.after = separator;
    return space;
  }
  for (const node of list.children()) {
    const space = spaceUpTo(node.start);
    if (space === undefined) return undefined;
    at = node.end;
    const previous = items.at(-1);
    LINE_END.lastIndex = at;
    if (node.type === COMMENT && previous && !space.includes("\n") && LINE_END.test(source)) {
      previous.after += space + textOf(node);
      continue;
    }
    const role: Role = node.type === COMMENT ? { kind: "comment" } : (node.role?.() ?? { kind: "fixed" });
    const item = { side, node, role, text: textOf(node), space, after: "", previous };
    if (previous) previous.next = item;
    if (!isComment(item)) endsInComma = false;
    items.push(item);
  }
  const tail = spaceUpTo(list.end);
  return tail === undefined ? undefined : { items, hasCommas, endsInComma, tail };
}

export function isComment({ role }: Item): boolean {
  return role.kind === "comment";
}

export function wholeText({ text, after }: Item): string {
  return text + after;
}

export function followsBlankLine({ space }: Item): boolean {
  return /\n\s*\n/.test(space);
}

export function rowOf(item: Item): Row {
  return { from: { [item.side]: item }, text: each(() => item.text), after: each(() => item.after) };
}

function itemOf({ from }: Row): Item {
  return (from.ours ?? from.theirs ?? from.base) as Item;
}

/** Layout is no reason for a conflict: where both sides changed it, ours stands. */
function layout<T>({ base, ours, theirs }: Three<T>): T {
  return ours === base ? theirs : ours;
}

export function render(rows: readonly Row[], lists: Three<List>): Versions {
  const endsInComma = layout(each((side) => lists[side].endsInComma));
  const tail = layout(each((side) => lists[side].tail));
  return each((side) => {
    const shown = rows.filter(({ only }) => (only ?? side) === side);
    const last = shown.findLast((row) => !isComment(itemOf(row)));
    const texts = shown.map((row, index) => {
      const hasComma = lists.base.hasCommas && !isComment(itemOf(row)) && (row !== last || endsInComma);
      return `${spaceBefore(row, shown[index - 1], lists)}${row.text[side]}${hasComma ? "," : ""}${row.after[side]}`;
    });
    return texts.join("") + tail;
  });
}

function spaceBefore(row: Row, previous: Row | undefined, lists: Three<List>): string {
  const item = itemOf(row);
  const other = lists[item.side === "ours" ? "theirs" : "ours"];
  const [was, own, now] = [lists.base, lists[item.side], other].map(({ tail }) => tail.includes("\n"));
  // The other side has spread the list over several lines, or put it on one.
  if (own === was && now !== was && other.hasCommas && other.items[0])
    return now || !previous ? other.items[0].space : " ";
  const { base, ours, theirs } = each((side) => {
    const from = row.from[side];
    const isAdjacent = previous ? from?.previous && from.previous === previous.from[side] : !from?.previous;
    return isAdjacent ? from?.space : undefined;
  });
  const known = layout({ base, ours, theirs }) ?? ours ?? theirs ?? base;
  if (known !== undefined) return known;
  if (!previous) return SIDES.map((side) => lists[side].items[0]).findLast(Boolean)?.space ?? "";
  if (joinsGroup(item, itemOf(previous))) return lineBreakBefore(item);
  return item.previous || followsBlankLine(item) ? item.space : (item.next?.space ?? lineBreakBefore(item));
}

/** Both sides began a group of imports, or a list in a document, at one place. */
function joinsGroup(item: Item, previous: Item): boolean {
  let first = previous;
  while (first.previous && !first.previous.origin && first.side !== "base") first = first.previous;
  const isListItem = (each?: Item) => each?.node.type === "listItem";
  const areImports = item.role.kind === "import" && previous.role.kind === "import";
  const beginList = [item, previous].every(isListItem) && !isListItem(first.previous);
  return (areImports || beginList) && first.space === item.space;
}

/** What stands between the start of its line and it, if only white space does. */
export function indentOf({ node: { source, start } }: Item): string | undefined {
  const before = source.slice(source.lastIndexOf("\n", start - 1) + 1, start);
  return before.trim() === "" ? before : undefined;
}

function lineBreakBefore(item: Item): string {
  const indent = indentOf(item);
  return indent === undefined ? " " : `${item.node.source.includes("\r\n") ? "\r\n" : "\n"}${indent}`;
}
