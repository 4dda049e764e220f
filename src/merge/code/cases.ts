import type { Node } from "web-tree-sitter";
import type { Role } from "../syntax.ts";
import { bare, field, type Grammar, isComment, literalOf, PATH, partsOf } from "./nodes.ts";

const FALLING =
  /^(switch_case|switch_default|switch_block_statement_group|switch_section|case_statement|default_statement)$/;
const JUMP = /^(break|return|throw|continue|yield)_statement$/;

function endsInJump(node: Node | undefined): boolean {
  const last = partsOf(node).at(-1);
  return (
    last !== undefined && (JUMP.test(last.type) || (/block$|^compound_statement$/.test(last.type) && endsInJump(last)))
  );
}

function fallsThrough(node: Node): boolean {
  return FALLING.test(node.type) ? !endsInJump(node) : /(\bfallthrough|;&)$/.test(node.text.trimEnd());
}

function patternsOf(node: Node): Node[] {
  const labels = partsOf(node).filter(({ type }) => /^(switch_label|\w*pattern)$/.test(type));
  const values = labels.length > 0 && node.type !== "case_item" ? labels : node.childrenForFieldName("value");
  const alternatives = (part: Node): Node[] =>
    /^(expression_list|switch_label|or_pattern|union_pattern)$/.test(bare(part).type) && partsOf(bare(part)).length > 0
      ? partsOf(bare(part)).flatMap(alternatives)
      : [bare(part)];
  return values.flatMap(alternatives);
}

/** What a pattern matches, if that is one constant or one variant. */
function constantOf(pattern: Node, grammar: Grammar): string | undefined {
  const { text, type } = /^(tuple_struct|struct)_pattern$/.test(pattern.type)
    ? (field(pattern, "type") ?? pattern)
    : pattern;
  if (grammar === "bash") return /^[\w"'-]+$/.test(text) ? text.replace(/["']/g, "") : undefined;
  // A bare word in lower case takes any value, or is a condition.
  const isConstant = PATH.test(text) && /[A-Z]/.test(grammar === "go" ? text : (text.split(/\.|::/).at(-1)?.[0] ?? ""));
  return literalOf(pattern) ?? (isConstant && type !== "true" ? text : undefined);
}

/** A case of a switch or a match. It stands alone if it takes constants, and nothing falls into it or out of it. */
export function caseRole(node: Node, grammar: Grammar): Role {
  const constants = patternsOf(node).map((pattern) => constantOf(pattern, grammar));
  const names = constants.filter((constant) => constant !== undefined);
  let previous = node.previousNamedSibling;
  while (previous && isComment(previous)) previous = previous.previousNamedSibling;
  const isGuarded = partsOf(node).some(({ type }) => /^(if_clause|when_clause|guard)$/.test(type));
  const hasSubject = grammar !== "go" || field(node.parent as Node, "value") !== undefined;
  const isAlone = hasSubject && !isGuarded && !fallsThrough(node) && !(previous && fallsThrough(previous));
  return { kind: isAlone && names.length > 0 && names.length === constants.length ? "entry" : "fixed", names };
}
