import { parse } from "smol-toml";
import { isOrdered, keyRole, recordRole, stringRole, unquoted } from "../data.ts";
import { bareList, COMMENT, part, type Role, type Syntax, textOf } from "../syntax.ts";

const TOKEN =
  /#[^\r\n]*|"""(?:\\[\s\S]|[^\\])*?"{3,5}|'''[\s\S]*?'{3,5}|"(?:\\.|[^"\\])*"|'[^']*'|[[\]{}=,]|[^\s#"'[\]{}=,]+(?: (?=\d\d:)[^\s#,\]}]+)?/g;

/** The library that checks the text keeps no positions, so they come from its tokens. */
export function readToml(source: string): Syntax | undefined {
  try {
    parse(source);
  } catch {
    return undefined;
  }
  const tokens = [...source.matchAll(TOKEN)].map(({ 0: text, index }) =>
    part(source, text.startsWith("#") ? COMMENT : text, [index, index + text.length]),
  );
  let next = 0;
  const peek = () => tokens[next]?.type;
  const take = () => tokens[next++] as Syntax;
  function keyUpTo(end: string): string {
    const words = [];
    while (peek() !== end) words.push(unquoted(take().type));
    return words.join("");
  }
  const fieldsOf = (pairs: Syntax[]) =>
    pairs.flatMap((pair) => pair.children().map((child) => [pair.role?.().names?.[0] ?? "", textOf(child)] as const));

  function pair(): Syntax {
    const start = tokens[next]?.start ?? 0;
    const key = keyUpTo("=");
    take();
    const child = value(key);
    return part(source, "pair", [start, child.end], { children: [child], role: keyRole(key, textOf(child)) });
  }
  function value(owner: string): Syntax {
    const open = take();
    const roleIf = (role: Role) => (isOrdered(owner) ? undefined : role);
    if (open.type !== "[" && open.type !== "{") {
      const role = /^["']/.test(open.type) ? roleIf(stringRole(unquoted(open.type))) : undefined;
      return part(source, "scalar", [open.start, open.end], { role });
    }
    const children = [];
    while (peek() !== "]" && peek() !== "}") {
      if (peek() === ",") take();
      else children.push(peek() === COMMENT ? take() : open.type === "{" ? pair() : value(owner));
    }
    const close = take();
    const list = part(source, "list", [open.end, close.start], { children, list: "commas" });
    const role = open.type === "{" ? roleIf(recordRole(fieldsOf(children))) : undefined;
    return part(source, open.type, [open.start, close.end], { children: [list], role });
  }
  /** Up to the next table, less the comments that stand above that. */
  function pairs(): Syntax[] {
    const found = [];
    while (peek() !== undefined && peek() !== "[") found.push(peek() === COMMENT ? take() : pair());
    const startsLine = ({ start }: Syntax) => /(^|\n)[ \t]*$/.test(source.slice(tokens[next - 2]?.end ?? 0, start));
    for (let last = found.at(-1); peek() && last?.type === COMMENT && startsLine(last); last = found.at(-1)) {
      found.pop();
      next--;
    }
    return found;
  }
  const arrays = new Set<string>();
  function table(): Syntax {
    const { start } = take();
    const isArray = peek() === "[" && take() !== undefined;
    const name = keyUpTo("]");
    if (isArray) take();
    const { end } = take();
    const children = pairs();
    // A table below an array belongs to whichever of its elements comes before.
    const isInArray = [...arrays].some((array) => name.startsWith(`${array}.`));
    if (isArray) arrays.add(name);
    const record = recordRole(fieldsOf(children));
    const role = isArray ? { ...record, labels: record.labels?.map((label) => `${name} ${label}`) } : keyRole(name);
    const list = { ...bareList(source, children, end), start: end };
    return part(source, "table", [start, list.end], {
      children: [list],
      role: isInArray || (isArray && isOrdered(name)) ? undefined : role,
    });
  }
  const top = bareList(source, pairs(), 0);
  const tables = [];
  while (peek() !== undefined) tables.push(peek() === COMMENT ? take() : table());
  const rest = part(source, "list", [top.end, source.length], { children: tables, list: "body" });
  return { ...part(source, "file", [0, 0], { children: [{ ...top, list: "body" }, rest] }), end: source.length };
}
