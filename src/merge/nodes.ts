import { type Merging, mergeSiblings } from "./siblings.ts";
import { COMMENT, type Syntax, tally, textOf, wordsOf } from "./syntax.ts";
import { each, isSettled, joined, SIDES, settle, type Three, type Versions } from "./versions.ts";

/** A child, or the text between two. */
interface Piece {
  texts: Versions;
  nodes?: Three<Syntax>;
  /** The line of the base on which it begins, counted from its parent's. */
  line: number;
}

/** Merges what is certain in two edits of a node. The rest stays as each side has it. */
export function mergeNodes(nodes: Three<Syntax>, merging: Merging): Versions {
  const whole = settle(each((side) => textOf(nodes[side])));
  if (isSettled(whole) || SIDES.some((side) => nodes[side].type !== nodes.base.type)) return whole;
  if (SIDES.every((side) => nodes[side].list)) return mergeSiblings(nodes, merging) ?? whole;
  const pieces = piecesOf(nodes)?.map((piece) => ({
    ...piece,
    ours: changeIn(piece, "ours"),
    theirs: changeIn(piece, "theirs"),
  }));
  if (!pieces) return whole;
  const changed = pieces.filter(({ ours, theirs }) => ours || theirs);
  // Two edits that meet in one expression or heading, though not in one part of it.
  const entangled = changed.flatMap((a) =>
    changed.flatMap((b) => {
      if (a === b || !a.ours || !b.theirs || (a.theirs && b.ours)) return [];
      const isApart = a.ours.last + 1 < b.theirs.first || b.theirs.last + 1 < a.ours.first;
      const isHarmless = (isBody(a) && b.theirs.onlyAdds) || (isBody(b) && a.ours.onlyAdds) || (isBody(a) && isBody(b));
      return isApart || isHarmless ? [] : [a, b];
    }),
  );
  return joined(
    pieces.map((piece) => {
      if (entangled.includes(piece)) return piece.texts;
      return piece.nodes ? mergeNodes(piece.nodes, merging) : settle(piece.texts);
    }),
  );
}

function isBody({ nodes }: Piece): boolean {
  const holdsBody = (node: Syntax) => node.list === "body";
  return nodes !== undefined && (holdsBody(nodes.base) || nodes.base.children().some(holdsBody));
}

function lineCount(text: string): number {
  return text.split("\n").length - 1;
}

/** Nothing, unless all three have the same children. */
function piecesOf(nodes: Three<Syntax>): Piece[] | undefined {
  const children = each((side) => nodes[side].children().filter(({ type }) => type !== COMMENT));
  const { length } = children.base;
  if (length === 0 || SIDES.some((side) => children[side].length !== length)) return undefined;
  const pieces: Piece[] = [];
  let line = 0;
  function add(texts: Versions, parts?: Three<Syntax>): void {
    pieces.push({ texts, nodes: parts, line });
    line += lineCount(texts.base);
  }
  for (let index = 0; index <= length; index++) {
    add(
      each((side) => {
        const { source, start, end } = nodes[side];
        return source.slice(children[side][index - 1]?.end ?? start, children[side][index]?.start ?? end);
      }),
    );
    const parts = index < length && each((side) => children[side][index] as Syntax);
    if (parts)
      add(
        each((side) => textOf(parts[side])),
        parts,
      );
  }
  return pieces;
}

/** The first and last of the base's lines that a side changes in a piece. */
function changeIn({ texts, nodes, line }: Piece, side: "ours" | "theirs") {
  const [before, after] = [texts.base, texts[side]];
  if (before === after) return undefined;
  const shortest = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shortest && before[head] === after[head]) head++;
  while (tail < shortest && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const lines = [head, before.length - tail].map((at) => line + lineCount(before.slice(0, at)));
  const words = tally(wordsOf(after));
  const old = tally(wordsOf(before));
  const onlyAdds =
    /parameter/.test(nodes?.base.type ?? "") && [...old].every(([word, count]) => (words.get(word) ?? 0) >= count);
  return { first: Math.min(...lines), last: Math.max(...lines), onlyAdds };
}
