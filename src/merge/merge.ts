import { readerFor } from "./formats/readers.ts";
import { mergeLines, withMarkers } from "./lines.ts";
import { mergeNodes } from "./nodes.ts";
import type { Merging } from "./siblings.ts";
import { type Reader, type Syntax, tally, textOf, wordsOf } from "./syntax.ts";
import { each, isSettled, LARGEST_FILE, SIDES, type Three, Uncertain, type Versions } from "./versions.ts";

const BOM = "\uFEFF";

export interface Merged {
  text: string;
  /** Set when conflicts are left: `text` has markers around them, and these differ only in them. */
  left?: Versions;
}

/** Merges what is certain in two edits of a file. Nothing, if it can do no better than git. */
export async function mergeFile(path: string, versions: Versions): Promise<Merged | undefined> {
  if (SIDES.some((side) => versions[side].length > LARGEST_FILE)) return undefined;
  const mark = versions.base.startsWith(BOM) ? BOM : "";
  // After a change of encoding or line ends, the two sides' lines do not fit together.
  const styles = SIDES.filter((side) => versions[side].includes("\n")).map(
    (side) => `${versions[side].startsWith(BOM)} ${versions[side].includes("\r\n")}`,
  );
  if (new Set(styles).size > 1) return undefined;
  const reader = await readerFor(path);
  if (!reader) return undefined;
  try {
    const merged = mergeTexts(
      reader.read,
      each((side) => versions[side].replace(/^\uFEFF/, "")),
    );
    const left = merged?.left;
    return merged && { text: mark + merged.text, ...(left && { left: each((side) => mark + left[side]) }) };
  } catch (error) {
    // A range error is a tree too deep for the stack.
    if (error instanceof Uncertain || error instanceof RangeError) return undefined;
    throw error;
  } finally {
    reader.close?.();
  }
}

function mergeTexts(reader: Reader, versions: Versions): Merged | undefined {
  const base = reader(versions.base);
  if (!base) return undefined;
  function read(text: string): Syntax | undefined {
    const tree = reader(text);
    return tree?.flaws?.join("\n") === base?.flaws?.join("\n") ? tree : undefined;
  }
  const trees = { base, ours: read(versions.ours), theirs: read(versions.theirs) };
  if (SIDES.some((side) => !trees[side])) return undefined;
  const merging: Merging = { mergeNodes: (nodes) => mergeNodes(nodes, merging), added: [], isRefused: false };
  const left = mergeNodes(trees as Three<Syntax>, merging);
  const text = isSettled(left) ? left.ours : merging.isRefused ? undefined : mergeLines(left);
  if (text !== undefined)
    return holdsAll(read(text), merging.added) && keepsWords(versions, text) ? { text } : undefined;
  const marked = withMarkers(left);
  const isSound = () => [left.ours, left.theirs].every((side) => holdsAll(read(side), merging.added));
  return marked !== undefined && isSound() ? { text: marked, left } : undefined;
}

/** Whether each item is still one: none has run into its neighbour, or into a comment. */
function holdsAll(tree: Syntax | undefined, items: readonly string[]): boolean {
  const holds = (node: Syntax, item: string): boolean => {
    const text = textOf(node);
    return text === item || (text.includes(item) && node.children().some((child) => holds(child, item)));
  };
  return tree !== undefined && items.every((item) => holds(tree, item));
}

/** Whether each word occurs as often as the two changes call for. A change that both made may count once. */
function keepsWords(versions: Versions, text: string): boolean {
  const counts = each((side) => tally(wordsOf(versions[side])));
  const result = tally(wordsOf(text));
  return [counts.ours, counts.theirs, result].every((words) =>
    [...words.keys()].every((word) => {
      const { base, ours, theirs } = each((side) => counts[side].get(word) ?? 0);
      const sum = ours + theirs - base;
      const shared = [Math.min(ours, theirs) - base, 0, Math.max(ours, theirs) - base].sort((a, b) => a - b)[1] ?? 0;
      const count = result.get(word) ?? 0;
      return count >= Math.min(sum, sum - shared) && count <= Math.max(sum, sum - shared);
    }),
  );
}
