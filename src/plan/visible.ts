import type { Nodes } from "mdast";
import remarkParse from "remark-parse";
import { unified } from "unified";
import { withoutColour } from "./colour.ts";

// Emphasis and links cannot hide text, and are what makes inline parsing slow on odd input.
const parser = unified()
  .use(remarkParse)
  .data("micromarkExtensions", [{ disable: { null: ["attention", "labelStartImage", "labelStartLink", "labelEnd"] } }])
  .freeze();

/** remark takes minutes over thousands of lists or quotes opened on one line, so it is shown only the first few. */
const tooNested = /^((?:[ \t]*(?:>|(?:[-*+]|\d{1,9}[.)])[ \t])){32}[ \t]*)[-*+>\d]/gm;
/** At the start of a line these open a block, which needs no end. */
const closers = Object.entries({ "!--": "-->", "\\?": "?>", "!\\[CDATA": "]]>", "![a-z]": ">" }).map(
  ([start, end]) => [new RegExp(`<(?<!^[\\s>*+\\d.)-]{0,400}<)${start}`, "gim"), end] as const,
);
const invisible = /(?![\t\n\r])[\p{Default_Ignorable_Code_Point}\p{Cc}\p{Cf}]/gu;
/** One joiner or selector between the parts of an emoji, or within a word of a joining script, changes what is drawn. */
const drawn =
  /(?<=[\p{Extended_Pictographic}\p{Emoji_Modifier}]\uFE0F?)\u200D(?=\p{Extended_Pictographic})|(?<=\p{Extended_Pictographic})\uFE0F|\uFE0F(?=\u20E3)|(?<=[\p{Script=Arabic}\p{Script=Devanagari}])[\u200C\u200D](?=[\p{Script=Arabic}\p{Script=Devanagari}])/uy;

/**
 * Markdown without what a reader on GitHub cannot see: comments, unused link definitions and invisible
 * characters. Code keeps its comments, which do show, but not invisible characters, which do not.
 */
export function visibleText(markdown: string): string {
  // Comments go first, as the page drew them: an invisible character can change where a code block ends.
  const text = withoutColour(withoutHiddenMarkup(markdown));
  return text.replace(invisible, (character, at: number) => {
    drawn.lastIndex = at;
    return drawn.test(text) ? character : "";
  });
}

function withoutHiddenMarkup(written: string): string {
  const text = written.replace(/^\uFEFF/, "");
  if (!/<[!?]|\]:/.test(text)) return text;
  const lowerCase = text.toLowerCase();
  const pending: Nodes[] = [parser.parse(withoutDeadOpeners(text).replace(tooNested, (_, kept: string) => `${kept}x`))];
  let result = "";
  let kept = 0;
  for (let node = pending.pop(); node; node = pending.pop()) {
    if ("children" in node) for (const child of node.children.toReversed()) pending.push(child);
    const [start = 0, end = 0] = [node.position?.start.offset, node.position?.end.offset];
    const isUnused =
      node.type === "definition" && !node.identifier.startsWith("^") && !isUsed(lowerCase, node.identifier);
    if (node.type !== "html" && !isUnused) continue;
    const shown = isUnused ? "" : text.slice(start, end).replace(/<!--(?:-?>|[\s\S]*?(?:-->|$))|<[?!][^>]*>?/g, "");
    result += text.slice(kept, start) + shown;
    kept = end;
  }
  return result + text.slice(kept);
}

/** remark looks for the end of each opener, through the whole paragraph. Those that have none are mere text. */
function withoutDeadOpeners(text: string): string {
  return text.replace(/(?:^[ \t]*[^ \t\r\n][^\r\n]*(?:\r\n?|\n)?)+/gm, (paragraph) =>
    closers.reduce((rest, [opener, closer]) => {
      const last = rest.lastIndexOf(closer);
      return rest.replace(opener, (found, at: number) => (at > last ? `<=${found.slice(2)}` : found));
    }, paragraph),
  );
}

function isUsed(text: string, label: string): boolean {
  const reference = `[${label}]`;
  for (let at = text.indexOf(reference); at >= 0; at = text.indexOf(reference, at + 1)) {
    if (text[at + reference.length] !== ":") return true;
  }
  return false;
}
