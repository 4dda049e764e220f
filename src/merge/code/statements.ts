import type { Node } from "web-tree-sitter";
import { numberLabels } from "../data.ts";
import type { Role } from "../syntax.ts";
import { branchRole } from "./branches.ts";
import { importRole } from "./imports.ts";
import {
  CALL,
  FUNCTION,
  field,
  type Grammar,
  literalOf,
  mentionsOf,
  namesOf,
  PATH,
  partsOf,
  STRING,
  search,
} from "./nodes.ts";
import { registrationRole } from "./registrations.ts";

const DECLARATION =
  /^((generator_)?function|method|(abstract_)?class|interface|enum|record|struct|trait|type(_alias)?|namespace|annotation_type|delegate)_(declaration|definition|signature)$|^(function|function_signature|struct|enum|union|trait|impl|mod|type|const|static)_item$|^(method|singleton_method|class|module|internal_module|macro_definition|preproc_def|preproc_function_def|(struct|class|enum|union)_specifier|local_function_statement)$/;
const VARIABLES =
  /^((lexical|variable|let|short_var|var|const|local_variable)_declaration|var_spec|local_declaration_statement|declaration)$/;
const ASSIGNMENT = /^(assignment(_expression|_statement)?|variable_assignment)$/;
const FIXED =
  /^(return|throw|raise|break|continue|goto|labeled|package|future_import|file_scoped|php_tag|hash_bang|inner_attribute|heredoc|preproc_(call|else|elif))/;
const EFFECTFUL = /await|yield|update_expression|assignment|command_substitution|try_expression|receive/;
/** By convention these make something new, and leave their arguments as they are. */
const CONSTRUCTOR = /(^|[.:>])(new|New\w*|(create|make)[A-Z_]\w*|[A-Z]\w*)$/;
/** And these only look something up. */
const READER =
  /^(([gG]et|[iI]s|[hH]as|to|as|[fF]ind|[lL]oad|[pP]arse|[fF]ormat|[lL]ookup|from)([A-Z_]\w*)?|[gG]etenv|[jJ]oin|resolve|dirname|basename|default|len|str|int|list|dict|set|compile|require|root|\w*Field|field|(mapped_c|C)olumn|relationship|ref|computed|reactive|make)$/;
const HOOK = /^(React\.)?use[A-Z]/;

/** Without `export`, decorators and the like. */
function core(node: Node): Node {
  const wraps = /^(expression_statement|global_statement|ambient_declaration|template_declaration)$/.test(node.type);
  const inner = wraps ? partsOf(node).at(-1) : field(node, "declaration", "definition");
  return inner ? core(inner) : node;
}

export function statementRole(statement: Node, grammar: Grammar): Role {
  const node = core(statement);
  let mentions: string[] | undefined;
  const uses = () => (mentions ??= mentionsOf(statement));
  const imported = importRole(node, grammar);
  if (imported) return imported;
  if (statement.type === "export_statement" && /^export\s+default\b/.test(statement.text))
    return {
      kind: node === statement ? "effect" : "declaration",
      names: ["default", ...(node === statement ? [] : namesOf(node))],
      uses,
    };
  if (node.type === "export_statement")
    return {
      kind: "declaration",
      names: partsOf(partsOf(node)[0]).map((each) => `export ${field(each, "alias", "name")?.text}`),
    };
  if (DECLARATION.test(node.type)) return { ...declarationRole(statement), uses };
  if (VARIABLES.test(node.type) || (ASSIGNMENT.test(node.type) && /^(=|)$/.test(field(node, "operator")?.text ?? "")))
    return { ...bindingRole(node, grammar), uses };
  // A string on its own is a directive or a docstring, and `private` bears on all that follows it.
  if (FIXED.test(node.type) || STRING.test(node.type) || /^(private|protected|public|module_function)$/.test(node.text))
    return { kind: "fixed" };
  return { ...(registrationRole(node, grammar) ?? branchRole(node) ?? { kind: "effect" }), uses };
}

export function declarationRole(statement: Node): Role {
  const node = core(statement);
  const marks = [...partsOf(statement), ...partsOf(partsOf(statement)[0])].filter(({ type }) =>
    /^(decorator|annotation|attribute_list)$/.test(type),
  );
  for (
    let above = statement.previousNamedSibling;
    above && /^(decorator|attribute_item)$/.test(above.type);
    above = above.previousNamedSibling
  )
    marks.push(above);
  const routing = marks
    .map(({ text }) => /^\W*([\w.]*(?:get|post|put|patch|delete|route|mapping))\([^"']*["']([^"']*)/i.exec(text))
    .find(Boolean);
  const names = declaredNames(node);
  const value = search(node, (each) => literalOf(each) !== undefined, /block|body/)[0];
  const numbers = /^[A-Z\d_]+$/.test(names[0] ?? "") ? numberLabels(value?.text) : [];
  return {
    kind: "declaration",
    names,
    labels: routing ? [`${routing[1]} ${routing[2]}`] : numbers,
    route: routing?.[2],
  };
}

function declaredNames(node: Node): string[] {
  if (node.type === "impl_item") {
    const [trait, type] = [field(node, "trait")?.text, field(node, "type")?.text];
    return trait
      ? [`${trait} for ${type}`]
      : partsOf(field(node, "body"))
          .flatMap(namesOf)
          .map((name) => `(${type}) ${name}`);
  }
  const receiver = partsOf(field(node, "receiver"))[0];
  const owner = (receiver && field(receiver, "type")?.text.replace("*", "")) ?? field(node, "object")?.text;
  return namesOf(node).map((name) => (owner ? `(${owner}) ${name}` : name));
}

function bindingRole(node: Node, grammar: Grammar): Role {
  const names = namesOf(node);
  const declarators = search(
    node,
    (each) => field(each, "value", "right") !== undefined || each.type === "variable_declarator",
  );
  const values = declarators.flatMap(
    (each) =>
      field(each, "value", "right") ??
      partsOf(each)
        .slice(1)
        .filter(({ type }) => type !== "type_annotation"),
  );
  const find = (pattern: RegExp) =>
    values.flatMap((value) => search(value, ({ type }) => pattern.test(type), FUNCTION));
  if (
    names.length === 0 ||
    find(EFFECTFUL).length > 0 ||
    names.some((name) => !PATH.test(name) && !/^[\w.$]+\[["':]/.test(name))
  )
    return { kind: "effect", names };
  const calls = values.flatMap(callsIn);
  // In these languages an assignment is also how a variable is declared.
  const isRebinding =
    ASSIGNMENT.test(node.type) &&
    !/^(python|ruby|php|bash)$/.test(grammar) &&
    names.some((name) => /^[\w$]+$/.test(name));
  if (isRebinding || !calls.map(calleeOf).every(isHarmless)) return { kind: "effect", names };
  const isConstant = names.every((name) => /^[A-Z\d_]+$/.test(name));
  const isNew = !ASSIGNMENT.test(node.type) || isConstant;
  const reads = values.flatMap((value) => mentionsOf(value, FUNCTION));
  const isHook = values.length > 0 && values.every((value) => HOOK.test(field(value, "function")?.text ?? ""));
  // A shell's variables are read by whatever it runs.
  const isInert = isNew && grammar !== "bash" && (isHook || (calls.length === 0 && reads.length === 0));
  return {
    kind: "binding",
    names,
    labels: isConstant ? numberLabels(values[0]?.text) : [],
    alters: calls.flatMap(alteredBy),
    isInert,
    hasDefault: grammar === "python" && field(node, "type") !== undefined && field(node, "right") !== undefined,
  };
}

function callsIn(node: Node): Node[] {
  return search(node, ({ type }) => CALL.test(type), FUNCTION).flatMap((call) => [
    call,
    ...partsOf(call).flatMap(callsIn),
  ]);
}

function calleeOf(call: Node): string {
  const args = field(call, "arguments");
  return call.text.slice(0, args && args.startIndex - call.startIndex).trim();
}

function isConstructor(callee: string): boolean {
  return CONSTRUCTOR.test(callee.replace(/\.(?!New)[A-Z]\w*$/, ".method"));
}

/** Whether it is taken to alter nothing that it is not given. */
function isHarmless(callee: string): boolean {
  const name = callee.split(/\.|->|::/).at(-1) ?? "";
  return isConstructor(callee) || HOOK.test(callee) || READER.test(name) || /^(ENV|z)\./.test(callee);
}

/** A call may alter its receiver, its arguments, and whatever the function keeps for itself. */
function alteredBy(call: Node): string[] {
  const args = field(call, "arguments");
  const callee = calleeOf(call);
  if (isConstructor(callee) || callee === "require") return [];
  return [callee.replace(/(\??\.|->|::)\w+[?!]?$/, ""), ...(args ? mentionsOf(args, FUNCTION) : [])];
}
