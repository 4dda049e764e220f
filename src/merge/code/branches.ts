import type { Node } from "web-tree-sitter";
import type { Role } from "../syntax.ts";
import { bare, field, literalOf, PATH, partsOf, search } from "./nodes.ts";

/** One `if`, `else if` or `else` of a chain. */
export interface Clause {
  first: Node;
  parts: Node[];
  /** What holds its condition, unless it is the first or has none. */
  test?: Node;
}

const IF = /^if(_statement|_expression)?$/;

/** Of the conditions that compare one subject with different constants, only one holds. */
export function comparisonRole(holder: Node): Role | undefined {
  const condition = field(holder, "condition");
  const test = condition && !field(holder, "initializer") ? bare(condition) : undefined;
  const [left, right] = partsOf(test);
  const constant = literalOf(right);
  const isEquality = test?.childCount === 3 && /^===?$/.test(test.child(1)?.text ?? "");
  if (!isEquality || !left || constant === undefined || !PATH.test(left.text)) return undefined;
  return { kind: "branch", subject: left.text, names: [`if ${left.text} is ${constant}`] };
}

/** The same for an `if` that stands alone, and so must leave its subject as it is for the next. */
export function branchRole(node: Node): Role | undefined {
  const role = IF.test(node.type) && !field(node, "alternative") ? comparisonRole(node) : undefined;
  const root = role?.subject?.split(/\W+/).find(Boolean);
  if (root === undefined) return undefined;
  const writes = search(node, ({ type }) => /assignment|update_expression|(inc|dec)_statement/.test(type));
  return writes.some((write) => partsOf(write)[0]?.text.split(/\W+/).includes(root)) ? undefined : role;
}

/** A chain as a flat list, however its grammar nests it. Nothing for any other node. */
export function clausesOf(node: Node, first: Node = node): Clause[] | undefined {
  if (!IF.test(node.type) || node.type === "if") return undefined;
  const alternatives = node.childrenForFieldName("alternative");
  const parts = partsOf(node).filter(({ startIndex }) => startIndex < (alternatives[0]?.startIndex ?? node.endIndex));
  const rest = alternatives.flatMap((alternative): Clause[] => {
    const isClause = alternative.type.endsWith("_clause");
    const keyword = isClause ? alternative : (node.children.find(({ type }) => type === "else") ?? alternative);
    const inner = isClause ? partsOf(alternative) : [alternative];
    const chain = inner.length === 1 && inner[0] ? clausesOf(inner[0], keyword) : undefined;
    return chain ?? [{ first: keyword, parts: inner, test: isClause ? alternative : undefined }];
  });
  return [{ first, parts, test: first === node ? undefined : node }, ...rest];
}
