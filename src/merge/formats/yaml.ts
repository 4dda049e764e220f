import { CST, isMap, isScalar, isSeq, Lexer, type Pair, type ParsedNode, parseAllDocuments } from "yaml";
import { isOrdered, keyRole, recordRole, stringRole } from "../data.ts";
import { COMMENT, part, type Role, type Syntax } from "../syntax.ts";
import { withComments } from "./comments.ts";

type Entry = Pair<ParsedNode, ParsedNode | null>;

export function readYaml(source: string): Syntax | undefined {
  const documents = [...parseAllDocuments(source, { keepSourceTokens: true })];
  if (documents.some(({ errors }) => errors.length > 0)) return undefined;
  const comments = commentsIn(source);
  const plain = (node: unknown) => (isScalar(node) ? String(node.value) : undefined);

  function itemRole(node: ParsedNode): Role | undefined {
    if (isScalar(node)) return typeof node.value === "string" ? stringRole(node.value) : undefined;
    if (!isMap(node)) return undefined;
    return recordRole(
      node.items.flatMap(({ key, value }) => (isScalar(value) ? [[`${plain(key)}`, `${value.value}`]] : [])),
    );
  }
  function entry({ key, value: node }: Entry): Syntax {
    const name = plain(key) ?? "<<";
    const child = node && value(node, name);
    const role = name === "<<" ? undefined : keyRole(name, plain(node));
    // An alias means the latest anchor of its name.
    role?.labels?.push(...(source.slice(key.range[0], node?.range[1] ?? 0).match(/(?<=\s)&[\w-]+/g) ?? []));
    const end = child?.end ?? key.range[1];
    return part(source, "entry", [key.range[0], end], { children: child && child.start < end ? [child] : [], role });
  }
  /** The owner of a document is unknown, and a list there is mostly a playbook. */
  function value(node: ParsedNode, owner: string | undefined, role?: Role): Syntax {
    if (!isMap(node) && !isSeq(node)) return part(source, "scalar", node.range, { role });
    const dashes = node.srcToken?.type === "block-seq" ? node.srcToken.items.flatMap(({ start }) => start) : [];
    const starts = dashes.filter(({ type }) => type === "seq-item-ind").map(({ offset }) => offset);
    const items = isMap(node)
      ? node.items.map(entry)
      : node.items.map((each, index) => {
          const own = owner === undefined || isOrdered(owner) ? undefined : itemRole(each);
          const item = value(each, owner, own);
          const start = starts[index];
          return start === undefined ? item : part(source, "item", [start, item.end], { children: [item], role: own });
        });
    const [start, end] = node.range;
    const inside: [number, number] = node.flow
      ? [start + 1, end - 1]
      : [withCommentsAbove(items[0]?.start ?? start), withCommentAfter(items.at(-1)?.end ?? end)];
    const children = withComments(items, comments, inside);
    const list = part(source, "list", inside, { children, list: node.flow ? "commas" : "plain" });
    return part(source, "collection", node.flow ? [start, end] : inside, { children: [list], role });
  }
  const startsLine = (at: number) => source.slice(source.lastIndexOf("\n", at - 1) + 1, at).trim() === "";
  function withCommentsAbove(start: number): number {
    const above = comments.findLast(({ end }) => end <= start);
    const isAbove = above && startsLine(above.start) && source.slice(above.end, start).trim() === "";
    return isAbove ? withCommentsAbove(above.start) : start;
  }
  function withCommentAfter(end: number): number {
    const after = comments.find(({ start }) => start >= end);
    return after && /^[ \t]*$/.test(source.slice(end, after.start)) ? after.end : end;
  }
  const children = documents.flatMap(({ contents }) => (contents ? value(contents, undefined) : []));
  return { ...part(source, "file", [0, 0], { children }), end: source.length };
}

function commentsIn(source: string): Syntax[] {
  const comments = [];
  let [at, isScalarNext] = [0, false];
  for (const token of new Lexer().lex(source)) {
    const isMarker: boolean = !isScalarNext && [CST.SCALAR, CST.DOCUMENT, CST.FLOW_END].includes(token);
    if (!isScalarNext && token.startsWith("#")) comments.push(part(source, COMMENT, [at, at + token.length]));
    if (!isMarker) at += token.length;
    isScalarNext = isMarker && token === CST.SCALAR;
  }
  return comments;
}
