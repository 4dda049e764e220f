type Parser = typeof import("@lezer/rust").parser;
type Node = ReturnType<Parser["parse"]>["topNode"];

interface Item {
  from: number;
  to: number;
  /** The modules and `impl` blocks around it, each by its heading. */
  scope: string;
  text: string;
}

interface Outline {
  items: Item[];
  /** Where something can be added to each scope. */
  ends: Map<string, number>;
}

/** `#[test]`, a library's own such as `#[tokio::test]`, and a `cfg` that holds only in tests. Spaces are taken out. */
const FOR_TESTS = /^#!?\[(?:(?:\w+::)*(?:test|rstest|test_case)[(\]]|cfg\((?:test\)|all\((?:[^()]*,)?test[,)]))/;

/**
 * The Rust file `code`, with its `#[cfg(test)]` items and `#[test]` functions replaced by those of `tests`.
 * One whose module or `impl` block `code` lacks is left out.
 */
export async function withInlineTests(code: string, tests: string): Promise<string> {
  const { parser } = await import("@lezer/rust");
  const [own, wanted] = [outline(parser, code), outline(parser, tests)];
  if (own.items.some(isWholeFile) || wanted.items.some(isWholeFile)) return tests;
  const edits: { from: number; to: number; text: string }[] = [];
  for (const [scope, end] of own.ends) {
    const old = own.items.filter((item) => item.scope === scope);
    const fresh = wanted.items.filter((item) => item.scope === scope).map(({ text }) => text);
    edits.push(...old.map(({ from, to }, index) => ({ from, to, text: fresh[index] ?? "" })));
    if (fresh.length > old.length)
      edits.push({ from: end, to: end, text: `\n${fresh.slice(old.length).join("\n")}\n` });
  }
  return edits
    .sort((a, b) => b.from - a.from)
    .reduce((result, { from, to, text }) => result.slice(0, from) + text + result.slice(to), code);
}

function isWholeFile({ scope }: Item): boolean {
  return scope === "file";
}

function outline(parser: Parser, source: string): Outline {
  const found: Outline = { items: [], ends: new Map() };
  const textOf = ({ from, to }: Node) => source.slice(from, to);
  const isMark = (attribute: Node) => FOR_TESTS.test(textOf(attribute).replace(/\s/g, ""));

  function visit(list: Node, scope: string, end: number): void {
    found.ends.set(scope, end);
    for (let node = list.firstChild; node; node = node.nextSibling) {
      const { from, to } = node;
      const item = node.name === "AttributeItem" ? node.lastChild : node;
      const body = item && /^(?:Mod|Impl)Item$/.test(item.name) ? item.getChild("DeclarationList") : null;
      if (node.getChildren("Attribute").some(isMark) || body?.getChildren("InnerAttribute").some(isMark))
        found.items.push({ from, to, scope, text: textOf(node) });
      else if (item && body) {
        let inner = `${scope}/${source.slice(item.from, body.from).replace(/^pub\b(?:\([^)]*\))?|\s/g, "")}`;
        // A type may have several `impl` blocks.
        while (found.ends.has(inner)) inner += "'";
        visit(body, inner, body.to - 1);
      }
    }
  }
  const { topNode } = parser.parse(source);
  if (topNode.getChildren("InnerAttribute").some(isMark))
    found.items.push({ from: 0, to: source.length, scope: "file", text: source });
  else visit(topNode, "", source.length);
  return found;
}
