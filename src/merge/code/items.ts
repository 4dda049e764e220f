import type { Node } from "web-tree-sitter";
import { isOrdered, keyRole, numberLabels, recordRole, stringRole, unquoted } from "../data.ts";
import type { Role } from "../syntax.ts";
import {
  bare,
  CALL,
  FUNCTION,
  field,
  type Grammar,
  literalOf,
  NAME,
  namesOf,
  PATH,
  partsOf,
  STRING,
  search,
} from "./nodes.ts";
import { declarationRole, statementRole } from "./statements.ts";

const FIXED: Role = { kind: "fixed" };
const KEYED =
  /^(pair|keyed_element|initializer_pair|assignment_expression|jsx_attribute|keyword_argument|field_initializer)$/;
const RECORD = /^(object|dictionary|hash|literal_value|initializer_list|array_creation_expression)$/;

/** The key and the value of a pair, in any of the ways in which one is written. */
function pairOf(node: Node): [string, Node | undefined] | undefined {
  const [key, value] = partsOf(node);
  const isPair = KEYED.test(node.type) || (node.type === "array_element_initializer" && value);
  return isPair && key ? [unquoted(key.text), value] : undefined;
}

/** A key of an object, a keyword argument or an attribute. A spread or a computed key may stand for any other. */
export function keyedRole(node: Node): Role {
  if (/spread|splat|rest_pattern|^base_field|^jsx_expression/.test(node.type)) return FIXED;
  const [key, value] = pairOf(node) ?? [node.type === "pair_pattern" ? field(node, "key")?.text : namesOf(node)[0]];
  return key === undefined || key.startsWith("[") ? FIXED : keyRole(key, value?.text);
}

/** The name of the variable or key that holds a list. */
function ownerOf(list: Node): string {
  let holder = list.parent;
  while (holder && /literal|^(as|satisfies|reference)_expression$|^array_creation_expression$/.test(holder.type))
    holder = holder.parent;
  return (holder && (pairOf(holder)?.[0] ?? namesOf(holder)[0])) ?? "";
}

/** An item of an array. */
export function elementRole(item: Node, grammar: Grammar): Role {
  const list = item.parent as Node;
  if (pairOf(item)) return keyedRole(item);
  // What is returned in brackets is taken apart by position, and so is a structure without field names.
  const type = list.parent && field(list.parent, "type", "declarator");
  const isStruct = ["go", "cpp"].includes(grammar) && !/\[/.test(type?.text ?? "");
  if (isStruct || /^return|^(array|list)$/.test(list.parent?.type ?? "")) return FIXED;
  if (isOrdered(ownerOf(list)) || list.children.some((child) => child.type === ";")) return FIXED;
  const node = bare(item);
  if (STRING.test(node.type)) return stringRole(unquoted(node.text));
  if (/^(true|false|null|nil|none|undefined|boolean\w*|null_literal)$/.test(node.type)) return FIXED;
  if (NAME.test(node.type) || PATH.test(node.text)) return { kind: "entry", names: [node.text] };
  if (node.type.startsWith("jsx_")) return childRole(node);
  const record = RECORD.test(node.type) ? node : field(node, "body");
  const fields = partsOf(record).flatMap((part) => {
    const [key, value] = pairOf(part) ?? [];
    const literal = literalOf(value);
    return key === undefined || literal === undefined ? [] : [[key, literal] as const];
  });
  if (fields.length > 0) return recordRole(fields);
  if (
    !record &&
    !CALL.test(node.type) &&
    !/^(tuple\w*|array|list|new_expression|object_creation_expression)$/.test(node.type)
  )
    return FIXED;
  const first = literalOf(search(node, (part) => literalOf(part) !== undefined, FUNCTION)[0]);
  const callee = field(node, "function")?.text ?? "";
  return {
    kind: "entry",
    labels: [first ?? (callee || node.text)],
    route: /path|url|route/i.test(callee) ? first : undefined,
  };
}

/** Where numbers are given out by position, each side's new member would get another than it had. */
export function enumeratorRole(node: Node, grammar: Grammar): Role {
  const value = field(node, "value", "arguments");
  const isNumbered = value ? /\biota\b/.test(value.text) : grammar !== "rust" && grammar !== "java";
  if (isNumbered) return { ...FIXED, names: namesOf(node) };
  const first = value?.type === "argument_list" ? partsOf(value)[0] : value;
  const labels = literalOf(first) === undefined ? numberLabels(first?.text) : [`= ${literalOf(first)}`];
  return { kind: "entry", names: namesOf(node), labels };
}

/** A member of a class, a structure or an interface. */
export function memberRole(node: Node, grammar: Grammar): Role {
  if (node.type === "access_specifier" || /static_(block|initializer)|^block$/.test(node.type)) return FIXED;
  if (node.type === "use_declaration" || node.type === "using_directive") return statementRole(node, grammar);
  const role = declarationRole(node);
  const steps =
    /field|property/.test(node.type) &&
    search(node, ({ type }) => /update_expression|assignment/.test(type), /function|lambda|accessor|arrow/);
  if (steps && steps.length > 0) return { ...role, kind: "effect" };
  // An embedded type is its own name.
  return role.names?.length ? role : { ...role, names: [node.text.split(/[(:{]/)[0]?.trim() ?? ""] };
}

/** A child of a JSX element. Text, and what stands in a line of it, is part of a sentence. */
export function childRole(node: Node): Role {
  const isProse = (other: Node | null) => other?.type === "jsx_text" && other.text.trim() !== "";
  if (!/^jsx_(\w*element|expression)$/.test(node.type) || isProse(node.previousSibling) || isProse(node.nextSibling))
    return FIXED;
  const fields = partsOf(field(node, "open_tag") ?? node).flatMap((part) => {
    const [key, value] = pairOf(part) ?? [];
    return key && value && /^(id|key|name|path|value|href|to)$/.test(key) ? [[key, unquoted(value.text)] as const] : [];
  });
  return recordRole(fields);
}
