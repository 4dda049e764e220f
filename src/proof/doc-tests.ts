type Tree = ReturnType<typeof import("@lezer/rust").parser.parse>;
type Node = Tree["topNode"];

/** A docstring, or a run of doc comments. */
interface Doc {
  from: number;
  to: number;
  /** What it documents. */
  owner: Node;
}

interface Dialect {
  load(): Promise<{ parser: { parse(source: string): Tree } }>;
  example: RegExp;
  docAt(node: Node, source: string): Doc | undefined;
}

const RUST_DOC = /^\/(?:\/[/!]|\*[*!])/;

const DIALECTS: Record<string, Dialect> = {
  rs: {
    load: () => import("@lezer/rust"),
    example: /(```|~~~)[\s\S]*?\1/g,
    docAt(node, source) {
      const markOf = (each: Node | null) =>
        each?.name.endsWith("Comment") ? RUST_DOC.exec(source.slice(each.from, each.from + 3))?.[0] : undefined;
      const mark = markOf(node);
      if (!mark || markOf(node.prevSibling) === mark) return undefined;
      let last = node;
      while (markOf(last.nextSibling) === mark) last = last.nextSibling as Node;
      let next = last.nextSibling;
      while (next && /Comment$|^Attribute$/.test(next.name)) next = next.nextSibling;
      const owner = mark.endsWith("!") ? node.parent : next?.name === "AttributeItem" ? next.lastChild : next;
      return owner ? { from: node.from, to: last.to, owner } : undefined;
    },
  },
  py: {
    load: () => import("@lezer/python"),
    example: />>>.*(?:\n.*\S.*)*/g,
    docAt: (node) =>
      node.name === "String" && node.parent?.name === "ExpressionStatement"
        ? { from: node.from, to: node.to, owner: node.parent }
        : undefined,
  },
};

/**
 * The Rust or Python file `code`, with the docs of `tests` wherever both give an item examples and those differ.
 * An item that loses all its examples shows as a test that no longer runs.
 */
export async function withDocTests(path: string, code: string, tests: string): Promise<string> {
  const dialect = DIALECTS[path.slice(-2)];
  const examplesIn = (text: string) => (dialect && text.match(dialect.example)?.join("\n")) ?? "";
  if (!dialect || !examplesIn(code) || !examplesIn(tests)) return code;
  const { parser } = await dialect.load();
  const wanted = docsOf(parser.parse(tests), tests, dialect);
  return [...docsOf(parser.parse(code), code, dialect)].reduceRight((result, [name, { from, to }]) => {
    const other = wanted.get(name);
    const text = other ? tests.slice(other.from, other.to) : "";
    const [own, theirs] = [examplesIn(code.slice(from, to)), examplesIn(text)];
    return own && theirs && own !== theirs ? result.slice(0, from) + text + result.slice(to) : result;
  }, code);
}

/** In order, by the names of the item and of those around it. */
function docsOf(tree: Tree, source: string, { docAt }: Dialect): Map<string, Doc> {
  const docs = new Map<string, Doc>();
  tree.iterate({
    enter({ node }) {
      const doc = docAt(node, source);
      if (!doc) return;
      let name = "";
      for (let item: Node | null = doc.owner; item; item = item.parent) name += nameOf(item, source);
      while (docs.has(name)) name += "'";
      docs.set(name, doc);
    },
  });
  return docs;
}

function nameOf(item: Node, source: string): string {
  if (item.name === "ImplItem") return `/${source.slice(item.from, item.lastChild?.from).replace(/\s/g, "")}`;
  for (let child = item.firstChild; child; child = child.nextSibling)
    if (/Identifier$|^VariableName$/.test(child.name)) return `/${source.slice(child.from, child.to)}`;
  return "";
}
