import type { Node } from "web-tree-sitter";
import { unquoted } from "../data.ts";
import type { Role } from "../syntax.ts";
import { field, type Grammar, literalOf, partsOf, search } from "./nodes.ts";

const IMPORT =
  /^(import_(statement|from_statement|declaration|spec)|use_declaration|using_directive|namespace_use_declaration|preproc_include|extern_crate_declaration)$/;
const GROUP =
  /^(import_clause|named_imports|namespace_(import|export)|export_clause|use_list|import_spec_list|namespace_use_group)$/;

/** The names that one part of an import binds. One that binds whatever a module has is named by the module. */
export function importedName(node: Node): string[] {
  if (GROUP.test(node.type)) return partsOf(node).flatMap(importedName);
  const list = field(node, "list");
  if (list) return importedName(list).map((name) => (name === "self" ? (field(node, "path")?.text ?? name) : name));
  const own = field(node, "alias") ?? (/_(spec|specifier)$/.test(node.type) ? field(node, "name") : undefined);
  const text =
    own && !/^[_.]$/.test(own.text) ? own.text : ((node.type === "import_spec" && field(node, "path")) || node).text;
  if (node.type === "dotted_name" || text.endsWith("*")) return [text];
  return [
    unquoted(text)
      .replace(/\/v\d+$/, "")
      .split(/::|[./\\]/)
      .at(-1) ?? text,
  ];
}

/** The role of an import, or of what a language uses as one. Nothing for any other node. */
export function importRole(node: Node, grammar: Grammar): Role | undefined {
  const role = (sortKey: string, names: string[]): Role => ({
    kind: "import",
    sortKey,
    names: names.length > 0 ? names : [sortKey],
  });
  if (node.type === "mod_item" && !field(node, "body")) return role(field(node, "name")?.text ?? "", []);
  if (node.type === "call" && /^require(_relative)?$/.test(field(node, "method")?.text ?? ""))
    return role(node.text, []);
  const module = literalOf(field(node, "source"));
  if (node.type === "export_statement" && module !== undefined) {
    const names = partsOf(node)
      .filter(({ type }) => GROUP.test(type))
      .flatMap(importedName);
    return role(
      module,
      names.map((name) => `export ${name}`),
    );
  }
  if (!IMPORT.test(node.type)) return undefined;
  const parts = partsOf(node).filter(({ type }) => type !== "visibility_modifier");
  if (module !== undefined) {
    const names = parts.filter(({ type }) => GROUP.test(type)).flatMap(importedName);
    // It is imported only for what it does.
    return names.length > 0 ? role(module, names) : { kind: "effect", names: [module] };
  }
  if (grammar === "python") {
    const names = node.childrenForFieldName("name").flatMap(importedName);
    const from = field(node, "module_name")?.text;
    if (from === undefined) return role(`import ${parts[0]?.text}`, names);
    return names.length > 0 ? role(`~${from.replace(/^\./, "~")}`, names) : { kind: "fixed" };
  }
  if (node.type === "import_spec") return role(literalOf(field(node, "path")) ?? "", importedName(node));
  const path = parts.map(({ text }) => text).join(" ");
  if (grammar === "cpp" || grammar === "c-sharp" || path.endsWith("*"))
    return role(path, field(node, "name") && parts[1] ? [parts[0]?.text ?? ""] : []);
  const specs = grammar === "go" ? search(node, ({ type }) => type === "import_spec") : parts;
  return role(
    grammar === "go" && parts[0]?.type === "import_spec_list" ? "(" : path.replace(/::\{[\s\S]*/, ""),
    specs.flatMap(importedName),
  );
}
