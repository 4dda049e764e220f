import { part, type Syntax } from "../syntax.ts";

/** An item with the lines that are indented below it, or else any one line. */
const BLOCK = /^([ \t]*)(?:([-*+])[ \t]+\S.*(?:(?:\r?\n[ \t]*)*\r?\n\1[ \t]+\S.*)*|\S.*)/gm;

/** A changelog in reStructuredText or plain text. Only its items can be added side by side. */
export function readChangelog(source: string): Syntax {
  const children = [...source.matchAll(BLOCK)].map(({ 0: text, 1: indent = "", 2: bullet, index }) => {
    const range = [index + indent.length, index + text.length] as const;
    return bullet
      ? part(source, "listItem", range, { role: { kind: "entry", names: [text.trim()] } })
      : part(source, "line", range);
  });
  return part(source, "list", [0, source.length], { children, list: "plain" });
}
