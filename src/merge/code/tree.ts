import type { Node } from "web-tree-sitter";
import { bareList, COMMENT, part, type Role, type Syntax } from "../syntax.ts";
import { type Clause, clausesOf, comparisonRole } from "./branches.ts";
import { type Listing, listingOf } from "./lists.ts";
import { type Grammar, isComment, partsOf } from "./nodes.ts";

/** Siblings that belong to the next one. */
const PREFIX = /^(attribute_item|decorator)$/;
/** Lists without brackets, whose grammars leave the comments at their edges to the parent. */
const UNBRACKETED = /^(block|body_statement|statement_list)$/;

/** A parse tree as `Syntax`. Only the parts that are asked for are looked at. */
export function syntaxOf(root: Node, source: string, grammar: Grammar): Syntax {
  function lazy(type: string, first: Node, last: Node, make: () => Syntax[], role?: () => Role): Syntax {
    let children: Syntax[] | undefined;
    return { ...part(source, type, [first.startIndex, last.endIndex]), children: () => (children ??= make()), role };
  }

  function convert(node: Node, role?: () => Role, edges: Node[] = []): Syntax {
    const isNote = isComment(node) || (node.type === "jsx_expression" && partsOf(node).length === 0);
    if (isNote) return part(source, COMMENT, [node.startIndex, node.endIndex]);
    const span = [...edges, node].sort((a, b) => a.startIndex - b.startIndex);
    return lazy(node.type, span[0] ?? node, span.at(-1) ?? node, () => childrenOf(node, edges), role);
  }

  function childrenOf(node: Node, edges: Node[]): Syntax[] {
    const clauses = clausesOf(node);
    if (clauses) return [{ ...bareList(source, clauses.map(clause), node.startIndex), list: "body" }];
    const listing = listingOf(node, grammar);
    if (!listing) return outside(node.namedChildren);
    const items = [...edges, ...listing.items].sort((a, b) => a.startIndex - b.startIndex);
    const children = itemsOf(items, listing);
    const [start, end] = listing.range ?? [children[0]?.start ?? node.endIndex, children.at(-1)?.end ?? node.endIndex];
    const others = listing.items.length > 0 && node.type === "union_type" ? [] : node.namedChildren;
    return [
      ...outside(others.filter(({ endIndex }) => endIndex <= start)),
      part(source, "list", [start, end], { children, list: listing.list }),
      ...outside(others.filter(({ startIndex, endIndex }) => startIndex >= end && endIndex > start)),
    ];
  }

  function clause({ first, parts, test }: Clause): Syntax {
    const role = (): Role => (test && comparisonRole(test)) ?? { kind: "fixed" };
    return lazy("clause", first, parts.at(-1) ?? first, () => outside(parts), role);
  }

  function outside(nodes: Node[]): Syntax[] {
    const at = nodes.findIndex((node) => UNBRACKETED.test(node.type) && node.firstChild?.type !== "{");
    const body = nodes[at];
    if (!body) return nodes.map((node) => convert(node));
    let [from, to] = [at, at + 1];
    const isInside = (node: Node | undefined) =>
      node !== undefined && isComment(node) && node.startPosition.column === body.startPosition.column;
    while (isInside(nodes[from - 1])) from--;
    while (nodes[to] && isComment(nodes[to] as Node)) to++;
    const edges = nodes.slice(from, to).filter((node) => node !== body);
    return [...outside(nodes.slice(0, from)), convert(body, undefined, edges), ...outside(nodes.slice(to))];
  }

  function itemsOf(nodes: Node[], { roleOf }: Listing): Syntax[] {
    const items = [];
    let prefixes: Node[] = [];
    for (const node of nodes) {
      if (PREFIX.test(node.type) || (prefixes.length > 0 && isComment(node))) {
        prefixes.push(node);
        continue;
      }
      const all = [...prefixes, node];
      const role = () => roleOf(node);
      items.push(
        prefixes[0]
          ? lazy(node.type, prefixes[0], node, () => all.map((each) => convert(each)), role)
          : convert(node, role),
      );
      prefixes = [];
    }
    return items;
  }

  const [list] = childrenOf(root, []);
  return { ...(list as Syntax), start: 0, end: source.length };
}
