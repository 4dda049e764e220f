import type { Node } from "web-tree-sitter";
import type { Grammar } from "./nodes.ts";

const TYPESCRIPT = /import\(["'][^"'\n]*["']\)(?=\.[A-Z])/g;

/** Valid code that a grammar rejects, and the character that can stand in for each of its own. */
const GAPS: Partial<Record<Grammar, [RegExp, string][]>> = {
  typescript: [
    [TYPESCRIPT, "_"],
    [/(?<=^export )type(?= \*)/gm, " "],
  ],
  tsx: [
    [TYPESCRIPT, "_"],
    [/(?<=>[\w\s,.'-]*\w ?)&(?= ?\w[\w\s,.'-]*<)/g, "_"],
  ],
};

/** Macros and extensions are common in these, so an error of the grammar's need not be one of the code's. */
const EXTENSIBLE: Grammar[] = ["cpp", "css", "bash"];

/** The same text, of the same length, without what its grammar is known to reject wrongly. */
export function withoutGaps(source: string, grammar: Grammar): string {
  return (GAPS[grammar] ?? []).reduce(
    (text, [pattern, filler]) => text.replace(pattern, (found) => filler.repeat(found.length)),
    source,
  );
}

/** The lines that the grammar could not follow. Nothing, if an error may have upset the structure around it. */
export function flawsOf(root: Node, source: string, grammar: Grammar): string[] | undefined {
  if (!root.hasError) return [];
  if (!EXTENSIBLE.includes(grammar)) return undefined;
  const errorsIn = (node: Node): Node[] =>
    node.isError || node.isMissing ? [node] : node.children.filter(({ hasError }) => hasError).flatMap(errorsIn);
  const errors = errorsIn(root);
  const isConfined = ({ startPosition, endPosition, type, text }: Node) =>
    startPosition.row === endPosition.row && !/[{}]|^(end|\)|\])$/.test(text || type);
  if (!errors.every(isConfined) || errors.length === 0) return undefined;
  const lines = source.split("\n");
  return errors.map(({ startPosition }) => lines[startPosition.row] ?? "");
}
