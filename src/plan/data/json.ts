import { parse, type ValueNode } from "@humanwhocodes/momoa";
import { type Invalid, invalid } from "../draft.ts";
import { limits, tooDeep, tooMuch } from "../limits.ts";
import { fieldsFrom, type Tree } from "./tree.ts";

interface Origin {
  offset: number;
  line: number;
}

/** Comments and trailing commas are allowed. `origin` is where `text` starts in its file. */
export function parseJson(text: string, file: string, origin: Origin = { offset: 0, line: 1 }): Tree | Invalid {
  const refusal = checkShape(text, file);
  if (refusal) return refusal;
  try {
    return toTree(parse(text, { mode: "jsonc", allowTrailingCommas: true }).body, origin);
  } catch (error) {
    const { message, line = 1 } = error as Error & { line?: number };
    const cause = message.replace(/\.? \(\d+:\d+\)$/, "");
    const fix = "Look for a missing comma, bracket or straight double quote on or before this line.";
    return invalid(file, line + origin.line - 1, `this is not valid JSON (${cause}). ${fix}`);
  }
}

/** One cheap pass, so that a file past the limits is never parsed. */
function checkShape(text: string, file: string): Invalid | undefined {
  // For each open bracket, how many objects it holds so far.
  const open: number[] = [];
  let inString = false;
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === "\\") at++;
    else if (character === '"' || character === "\n") inString = character === '"' && !inString;
    else if (!inString && (character === "]" || character === "}")) open.pop();
    else if (!inString && (character === "[" || character === "{")) {
      const siblings = (open.pop() ?? 0) + 1;
      if (siblings > limits.stories) return tooMuch(file, "stories", limits.stories);
      if (open.push(siblings, 0) > limits.nesting + 1) return tooDeep(file);
    }
  }
  return undefined;
}

function toTree(node: ValueNode, origin: Origin): Tree {
  const { start, end } = node.loc;
  const place = {
    start: origin.offset + start.offset,
    end: origin.offset + end.offset,
    line: origin.line + start.line - 1,
  };
  if (node.type === "Array")
    return { ...place, kind: "list", items: node.elements.map((each) => toTree(each.value, origin)) };
  if (node.type === "Object") {
    const fields = node.members.map(({ name, value }) => ({
      name: name.type === "String" ? name.value : name.name,
      start: origin.offset + name.loc.start.offset,
      value: toTree(value, origin),
    }));
    return { ...place, kind: "map", style: "json", fields: fieldsFrom(fields) };
  }
  return {
    ...place,
    kind: "scalar",
    text: "value" in node ? String(node.value) : "",
    quote: node.type === "String" ? '"' : "",
  };
}

/** One object on each line, read as a list. */
export function parseJsonLines(text: string, file: string): Tree | Invalid {
  const items: Tree[] = [];
  let offset = 0;
  for (const [index, line] of text.split("\n").entries()) {
    const item = /^\s*(?!\/\/)\S/.test(line) ? parseJson(line, file, { offset, line: index + 1 }) : undefined;
    if (item?.kind === "invalid") return item;
    if (item && items.push(item) > limits.stories) break;
    offset += line.length + 1;
  }
  return { kind: "list", items, start: 0, end: text.length, line: 1 };
}
