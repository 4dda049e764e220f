import type { Node } from "web-tree-sitter";
import { unquoted } from "../data.ts";
import type grammars from "./grammars.json";

// Grammars name like things alike, so most questions about a node have one answer for all languages.

export type Grammar = keyof typeof grammars;

export const STRING = /^(\w*string(_literal)?|simple_symbol|char(acter)?_literal)$/;
const NUMBER = /^(number|integer|float|\w*(int|integer|number|float|real)_literal)$/;
export const NAME =
  /(^|_)identifier(_pattern)?$|^(name|constant|variable_name|(instance|class|global)_variable|this|self)$/;
export const CALL = /^(\w*call(_expression)?|method_invocation|invocation_expression|macro_invocation)$/;
export const FUNCTION =
  /^(arrow_function|function_expression|func_literal|lambda(_expression)?|closure_expression|anonymous_function|do_block|method_definition)$/;
/** A variable, or a member of one. */
export const PATH = /^[@$]*[A-Za-z_$][\w$]*(?:(?:\??\.|->|::)[A-Za-z_$][\w$]*)*$/;

const WRAPPER =
  /^(argument|literal_element|array_element_initializer|parenthesized_expression|expression_list|condition_clause|\w*pattern|switch_label)$/;
const NAMING_FIELDS = ["name", "declarator", "pattern", "left", "key", "field", "property", "designator"];

export function isComment({ type }: Node): boolean {
  return type.endsWith("comment");
}

/** Its named children, without comments. */
export function partsOf(node: Node | null | undefined): Node[] {
  return node?.namedChildren.filter((child) => !isComment(child)) ?? [];
}

/** The child in the first of these fields that it has. */
export function field(node: Node, ...names: string[]): Node | undefined {
  return names.map((name) => node.childForFieldName(name)).find(Boolean) ?? undefined;
}

/** Without the nodes that only enclose it. */
export function bare(node: Node): Node {
  const [only, second] = WRAPPER.test(node.type) ? partsOf(node) : [];
  return only && !second && !/tuple|list_p|array_p|object_p/.test(node.type) ? bare(only) : node;
}

/** The value of a string or a number that is written out. */
export function literalOf(node: Node | undefined): string | undefined {
  const inner = node && bare(node);
  return inner && (STRING.test(inner.type) || NUMBER.test(inner.type)) ? unquoted(inner.text) : undefined;
}

/** The nodes that match, outermost only, and none below a node that `skips`. */
export function search(node: Node, matches: (node: Node) => boolean, skips?: RegExp): Node[] {
  if (matches(node)) return [node];
  return skips?.test(node.type) ? [] : partsOf(node).flatMap((child) => search(child, matches, skips));
}

/** The variables and members that it mentions. */
export function mentionsOf(node: Node, skips?: RegExp): string[] {
  const isPath = (each: Node) =>
    NAME.test(each.type)
      ? !/^(property|field)_identifier$/.test(each.type)
      : each.endIndex - each.startIndex < 200 && each.namedChildCount > 1 && PATH.test(each.text);
  return search(node, isPath, skips).map(({ text }) => text);
}

/** The names that a declaration, an assignment or a key defines. */
export function namesOf(node: Node): string[] {
  if (node.type === "pair_pattern") return namesOf(field(node, "value") ?? node);
  for (const name of NAMING_FIELDS) {
    const parts = node.childrenForFieldName(name).filter(({ isNamed }) => isNamed);
    if (parts.length > 0) return parts.flatMap(targetsOf);
  }
  const inner = partsOf(node).filter(({ type }) =>
    /_(spec|spec_list|declarator|element|alias|declaration)$/.test(type),
  );
  if (inner.length > 0) return inner.flatMap(namesOf);
  if (NAME.test(node.type)) return [node.text];
  const first = /element|initializer|declarator/.test(node.type) ? partsOf(node)[0] : undefined;
  return first ? targetsOf(first) : [];
}

function targetsOf(node: Node): string[] {
  if (/declarator$|(pair|assignment)_pattern$/.test(node.type)) return namesOf(node);
  if (/pattern$|_list$/.test(node.type) && node.namedChildCount > 0) return partsOf(node).flatMap(targetsOf);
  return node.text === "_" ? [] : [unquoted(node.text)];
}
