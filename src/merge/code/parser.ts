import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { promisify } from "node:util";
import { brotliDecompress } from "node:zlib";
import { Language, type Node, Parser, type Tree } from "web-tree-sitter";
import type { Reader } from "../syntax.ts";
import { flawsOf, withoutGaps } from "./flaws.ts";
import grammars from "./grammars.json" with { type: "json" };
import type { Grammar } from "./nodes.ts";
import { syntaxOf } from "./tree.ts";

/** Set by the build: where it has put the compressed WebAssembly, from this code's own file. */
declare const GRAMMAR_FOLDER: string | undefined;

/** Ends a parse that has run away. The parser reports about every hundred steps. */
const MOST_REPORTS = 200_000;

let runtime: Promise<void> | undefined;
const languages = new Map<Grammar, Promise<Language>>();

async function wasm(from: string, name: string): Promise<Buffer> {
  return typeof GRAMMAR_FOLDER === "string"
    ? promisify(brotliDecompress)(await readFile(new URL(`${GRAMMAR_FOLDER}/${name}.br`, import.meta.url)))
    : readFile(createRequire(import.meta.url).resolve(`${from}/${name}`));
}

async function load(grammar: Grammar): Promise<Language> {
  runtime ??= wasm("web-tree-sitter", "web-tree-sitter.wasm").then((wasmBinary) => Parser.init({ wasmBinary }));
  await runtime;
  return Language.load(await wasm("@vscode/tree-sitter-wasm/wasm", `tree-sitter-${grammar}.wasm`));
}

/** Loads the grammar for a file's name, if there is one. */
export async function codeReader(name: string): Promise<{ read: Reader; close(): void } | undefined> {
  const grammar = (Object.keys(grammars) as Grammar[]).find((each) => new RegExp(grammars[each]).test(name));
  if (!grammar) return undefined;
  const loading = languages.get(grammar) ?? load(grammar);
  languages.set(grammar, loading);
  const language = await loading;
  const parser = new Parser().setLanguage(language);
  const trees: Tree[] = [];
  function parse(source: string): Node | undefined {
    let reports = 0;
    parser.reset();
    const tree = parser.parse(source, null, { progressCallback: () => ++reports > MOST_REPORTS });
    if (tree) trees.push(tree);
    return tree?.rootNode;
  }
  return {
    read(source) {
      let root = parse(source);
      if (root?.hasError && withoutGaps(source, grammar) !== source) root = parse(withoutGaps(source, grammar));
      const flaws = root && flawsOf(root, source, grammar);
      return root && flaws && { ...syntaxOf(root, source, grammar), flaws };
    },
    close() {
      for (const each of [...trees, parser]) each.delete();
    },
  };
}
