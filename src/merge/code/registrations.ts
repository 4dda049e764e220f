import type { Node } from "web-tree-sitter";
import { isOrdered } from "../data.ts";
import type { Role } from "../syntax.ts";
import { bare, CALL, FUNCTION, field, type Grammar, literalOf, partsOf } from "./nodes.ts";

// A call is taken to depend on its place, unless it is one of these, which by convention only add to a table.

/** With a path and something to serve it. */
const ROUTE = /^(map)?(get|post|put|patch|delete|head|options|all|any|route|handle|handlefunc|mount|use|addurlrule)$/;
/** With a title or an event, and a function. */
const TITLED =
  /^(it|test|describe|context|suite|specify|scenario|bench|run|on|once|addeventlistener|command|task|let)$/;
const ADDING =
  /^(register\w*|(add|include)(sub)?(command|routes?|router|listener|typer|parser|scoped|singleton|transient)|use(layout)?effect)$/;
/** Ruby's declarations are calls. */
const RUBY =
  /^(hasmany|hasone|belongsto|hasandbelongstomany|validates|scope|attr(reader|writer|accessor)|attribute|delegate|enum|resources?|namespace|gem|helpermethod|autoload)$/;

/** Nothing, unless the statement is a call that only adds a route, a test, a command or a listener. */
export function registrationRole(node: Node, grammar: Grammar): Role | undefined {
  const list = CALL.test(node.type) ? field(node, "arguments") : undefined;
  if (!list) return undefined;
  // What is chained to `program.command("a")` only describes that command.
  const inner = field(field(node, "function") ?? node, "object");
  if (inner && CALL.test(inner.type)) {
    const role = registrationRole(inner, grammar);
    return role?.names?.[0]?.includes("command) ") ? role : undefined;
  }
  const callee = node.text
    .slice(0, list.startIndex - node.startIndex)
    .replace(/\s/g, "")
    .replace(/\.(each|skip|only|skipIf|concurrent)\b[\s\S]*/, "");
  const [, receiver = "", name = ""] = /^(?:([\w$@.:>-]+?)(?:\.|->|::))?(\w+)(?:<.*>)?$/.exec(callee) ?? [];
  const method = name.toLowerCase().replaceAll("_", "");
  const args = partsOf(list).map(bare);
  const title = literalOf(args[0]);
  const hasFunction = field(node, "block") !== undefined || args.some(({ type }) => FUNCTION.test(type));
  const role = (label: string | undefined, route?: string): Role => ({
    kind: "registration",
    names: [`(${callee}) ${label ?? ""}`],
    alters: receiver ? [receiver] : [],
    route,
  });
  if (/middleware|interceptor|filter|hook|plugin|migration/.test(method)) return undefined;
  if (grammar === "ruby" && /^(attr|has|belongs)/.test(method) && RUBY.test(method))
    return { kind: "declaration", names: args.flatMap((each) => literalOf(each) ?? []) };
  if (
    grammar === "ruby" &&
    receiver === "" &&
    (RUBY.test(method) || (ROUTE.test(method) && /\bto: |#/.test(node.text)))
  )
    return role(
      title ?? list.text,
      /^resources?$/.test(method) ? `${title}/:id` : ROUTE.test(method) ? title : undefined,
    );
  const isRouter = /(app|api|router?|routes|mux|server|group|fastify|^http|^[a-z]|^v\d)$/i.test(receiver);
  if (ROUTE.test(method) && isRouter && args.length > 1 && /^([A-Z]+ )?\//.test(title ?? "")) {
    const path = title?.replace(/^[A-Z]+ /, "");
    return role(title, /^(use|mount)$/.test(method) ? `${path}/*` : path);
  }
  if (TITLED.test(method) && title !== undefined && (hasFunction || /^(on|once|add|command)/.test(method)))
    return role(title);
  if (/^(add)?(argument|option)$/.test(method) && title?.startsWith("-")) return role(title.split(/[ ,]/)[0]);
  if (method.endsWith("listener") && ADDING.test(method)) return role(title);
  if (ADDING.test(method))
    return title === undefined && hasFunction ? { ...role(""), names: [] } : role(title ?? list.text);
  // A record with an identity, added to a collection of such.
  const record = /^(push|append)$/.test(method) && args.length === 1 ? args[0] : undefined;
  const id = partsOf(record).find((pair) => /^["']?(id|key)["']?$/.test(field(pair, "key")?.text ?? ""));
  return id && !isOrdered(receiver.replace(/commands$/i, "")) ? role(id.text) : undefined;
}
