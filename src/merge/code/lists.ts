import type { Node } from "web-tree-sitter";
import type { Role, Syntax } from "../syntax.ts";
import { caseRole } from "./cases.ts";
import { cssRole } from "./css.ts";
import { importedName } from "./imports.ts";
import { childRole, elementRole, enumeratorRole, keyedRole, memberRole } from "./items.ts";
import { type Grammar, isComment } from "./nodes.ts";
import { statementRole } from "./statements.ts";

/** The siblings that a node holds. */
export interface Listing {
  list: Syntax["list"];
  items: Node[];
  /** What lies inside its brackets, if it has any. */
  range?: [number, number];
  roleOf(item: Node): Role;
}

interface Rule {
  types: RegExp;
  list: Syntax["list"];
  role(item: Node, grammar: Grammar): Role;
  /** Which children are its items, where not all are. */
  only?: RegExp;
}

const specifier = (item: Node): Role => {
  const names = importedName(item);
  return { kind: "entry", names, sortKey: item.text.replace(/^type /, "") };
};

/** The first that matches applies. Whatever is not here, such as arguments, parameters and tuples, goes by position. */
const RULES: Rule[] = [
  { types: /^(switch_body|switch_block|match_block)$/, list: "body", role: caseRole },
  { types: /^(expression_switch_statement|case)$/, list: "body", role: caseRole, only: /_case$|^when$/ },
  { types: /^case_statement$/, list: "body", role: caseRole, only: /^case_item$/ },
  {
    types:
      /^(program|module|source_file|translation_unit|compilation_unit|statement_block|block|statement_list|body_statement|compound_statement|constructor_body|import_spec_list|var_spec_list)$/,
    list: "body",
    role: (item, grammar) => (item.type === "case_clause" ? caseRole : statementRole)(item, grammar),
  },
  { types: /^preproc_ifdef$/, list: "body", role: statementRole, only: /^(?!identifier$)/ },
  { types: /^const_declaration$/, list: "body", role: enumeratorRole, only: /^const_spec$/ },
  {
    types:
      /^(class_body|interface_body|object_type|declaration_list|field_declaration_list|interface_type|enum_body_declarations|enum_declaration_list)$/,
    list: "body",
    role: memberRole,
  },
  {
    types: /^(enum_body|enum_variant_list|enumerator_list|enum_member_declaration_list)$/,
    list: "commas",
    role: enumeratorRole,
    only: /^(?!enum_body_declarations$)/,
  },
  { types: /^(named_imports|export_clause|use_list)$/, list: "commas", role: specifier },
  { types: /^import_from_statement$/, list: "commas", role: specifier },
  { types: /^(object|object_pattern|dictionary|hash|field_initializer_list)$/, list: "commas", role: keyedRole },
  { types: /^argument_list$/, list: "commas", role: keyedRole, only: /^(keyword_argument|pair)$/ },
  {
    types:
      /^(array|list|set|array_expression|array_initializer|array_creation_expression|literal_value|initializer_list|initializer_expression|collection_expression)$/,
    list: "commas",
    role: elementRole,
  },
  { types: /^union_type$/, list: "plain", role: (item) => ({ kind: "entry", names: [item.text] }) },
  { types: /^jsx_element$/, list: "body", role: childRole },
  {
    types: /^jsx_(opening|self_closing)_element$/,
    list: "plain",
    role: keyedRole,
    only: /^jsx_(attribute|expression)$/,
  },
];

const CSS_RULE: Rule = { types: /^(stylesheet|block)$/, list: "body", role: cssRole };
const OPENING = /^([{[(]|jsx_opening_element)$/;
const CLOSING = /^([}\])]|jsx_closing_element)$/;

export function listingOf(node: Node, grammar: Grammar): Listing | undefined {
  const rule = (grammar === "css" ? [CSS_RULE] : RULES).find(({ types }) => types.test(node.type));
  if (!rule) return undefined;
  const { only } = rule;
  const list = grammar === "rust" && node.type === "field_declaration_list" ? "commas" : rule.list;
  const roleOf = (item: Node) => rule.role(item, grammar);
  if (node.type === "union_type") return { list, roleOf, items: alternativesOf(node) };
  if (node.type === "array_creation_expression" && grammar !== "php") return undefined;
  const { children } = node;
  const open = node.parent ? children.find(({ type }) => OPENING.test(type)) : undefined;
  const close = children.findLast(({ type }) => CLOSING.test(type));
  const from = open?.endIndex ?? children.find(({ type, isNamed }) => type === "import" && !isNamed)?.endIndex ?? 0;
  const inside = node.namedChildren.filter(
    (child) =>
      child.startIndex >= from &&
      !(open && close && child.startIndex >= close.startIndex) &&
      !(child.type === "jsx_text" && child.text.trim() === ""),
  );
  if (!only || (open && close && inside.every((child) => isComment(child) || only.test(child.type))))
    return { list, roleOf, items: inside, range: open && close && [open.endIndex, close.startIndex] };
  const isItem = (child: Node) => !isComment(child) && only.test(child.type);
  const items = inside.slice(inside.findIndex(isItem), inside.findLastIndex(isItem) + 1);
  return items.some(isItem) ? { list, roleOf, items } : undefined;
}

function alternativesOf(node: Node): Node[] {
  return node.type === "union_type" ? node.namedChildren.flatMap(alternativesOf) : [node];
}
