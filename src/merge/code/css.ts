import type { Node } from "web-tree-sitter";
import type { Role } from "../syntax.ts";
import { partsOf } from "./nodes.ts";

/** Shorthands that set properties whose names do not begin with theirs. */
const FAMILIES: Record<string, string> = {
  top: "inset",
  right: "inset",
  bottom: "inset",
  left: "inset",
  line: "font",
  align: "place",
  justify: "place",
  row: "gap",
  column: "gap",
};

export function cssRole(node: Node): Role {
  const [first] = partsOf(node);
  const squeezed = (text: string) => text.replace(/\s+/g, " ").trim();
  if (node.type === "import_statement") return { kind: "effect", names: [node.text] };
  if (node.type === "rule_set") return { kind: "entry", names: partsOf(first).map(({ text }) => squeezed(text)) };
  if (node.type === "declaration" && first) {
    const name = first.text.toLowerCase();
    const word = name.split("-")[0] ?? "";
    // `margin` undoes a `margin-top` above it.
    return { kind: "entry", names: [name], family: word ? (FAMILIES[word] ?? word) : undefined };
  }
  if (node.type === "keyframes_statement") return { kind: "entry", names: [squeezed(node.text.split("{")[0] ?? "")] };
  // Of two rules for one selector the later wins, also inside a condition.
  const selectors = node
    .descendantsOfType("selectors")
    .flatMap((each) => partsOf(each).map(({ text }) => squeezed(text)));
  return selectors.length > 0 ? { kind: "entry", names: selectors } : { kind: "fixed" };
}
