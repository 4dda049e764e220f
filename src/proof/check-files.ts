import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { parse as parseToml, stringify as stringifyToml } from "smol-toml";
import { withDocTests } from "./doc-tests.ts";
import { withInlineTests } from "./inline-tests.ts";
import { parsed, tableAt } from "./manifest.ts";

// Which files decide what the gates ask. A name only chooses what to put back for a run; the run gives the verdict.

/** What the gates' commands mention, followed through scripts. */
export interface Reach {
  words: ReadonlySet<string>;
  /** The files that they run, as they are written there. */
  programs: ReadonlySet<string>;
}

const SETTINGS = [
  /^(?:vite|vitest|jest|playwright|cypress|ava|eslint|karma)[.](?:config|conf|workspace|setup)[.]/,
  /^[.](?:mocharc|eslintrc|eslintignore|c8rc|nycrc|golangci|rspec|flake8|coveragerc)(?:[.]|$)/,
  /^(?:biome[.]jsonc?|tsconfig(?:[.].+)?[.]json|phpunit[.]xml(?:[.]dist)?|[.]?clippy[.]toml)$/,
  /^(?:conftest[.]py|sitecustomize[.]py|noxfile[.]py|tox[.]ini|[.]?(?:pytest|mypy)[.]ini|[.]?ruff[.]toml)$/,
];
const RECIPES: Record<string, RegExp> = { make: /^(?:GNU)?makefile$/i, just: /^[.]?justfile$/i };
const INTERPRETER = /^(?:(?:ba|z)?sh|node|tsx|bun|python3?|ruby|php|perl|source|[.])$/;
const PACKAGE_SETTINGS = ["jest", "mocha", "ava", "c8", "nyc", "eslintConfig"];
const PYTHON_SETTINGS = ["pytest", "coverage", "ruff", "mypy", "pyright"];

/** A runner takes it in unasked, so even a new one can change what old tests mean. */
export function isSetting(path: string): boolean {
  return SETTINGS.some((name) => name.test(posix.basename(path))) || path.includes("__mocks__/");
}

export function isGateScript(path: string, { words, programs }: Reach): boolean {
  const isRecipe = Object.entries(RECIPES).some(([tool, name]) => words.has(tool) && name.test(posix.basename(path)));
  return isRecipe || [...programs].some((program) => `/${path}`.endsWith(`/${program}`));
}

/** The file that a simple command runs, if it names one. */
export function programOf(words: readonly string[]): string | undefined {
  const [first = "", ...rest] = words.filter((word) => !/^\w+=|^@$/.test(word)).map((word) => word.replace(/^@/, ""));
  const isInterpreted = INTERPRETER.test(first) && !rest.some((word) => /^-[ecmp]$/.test(word));
  const file = isInterpreted ? rest.find((word) => /^[^-].*[./]/.test(word)) : first.includes("/") && first;
  return file ? posix.normalize(file).replace(/^(?:\.\.\/)+/, "") : undefined;
}

/** Whether a package's script is run by name, by a wildcard, or as the hook of one that is. */
export function isCalled(script: string, words: ReadonlySet<string>): boolean {
  const names = [script, script.replace(/^(?:pre|post)/, "")];
  return [...words].some((given) => {
    const word = given.replace(/^npm:/, "");
    return names.includes(word) || (/^\w.*\*$/.test(word) && script.startsWith(word.replace(/\*+$/, "")));
  });
}

export function isMixed(path: string): boolean {
  return /(?:^|\/)(?:package[.]json|pyproject[.]toml)$|[.](?:rs|py)$/.test(path);
}

/** For a file that holds checks among other things: `text`, with the checks that `other` has. */
export async function withChecksOf(path: string, text: string, other: string, reach: Reach): Promise<string> {
  if (path.endsWith(".rs")) return withInlineTests(await withDocTests(path, text, other), other);
  if (path.endsWith(".py")) return withDocTests(path, text, other);
  const parse = path.endsWith(".toml") ? parseToml : JSON.parse;
  const [own, theirs] = [text, other].map((each) => tableAt(parsed(each, parse))) as [Table, Table];
  const scripts = Object.keys({ ...tableAt(own, "scripts"), ...tableAt(theirs, "scripts") });
  const merged = path.endsWith(".toml")
    ? withTable(own, theirs, "tool", PYTHON_SETTINGS)
    : withTable(
        withKeys(own, theirs, PACKAGE_SETTINGS),
        theirs,
        "scripts",
        scripts.filter((name) => isCalled(name, reach.words)),
      );
  if (Object.keys(own).length === 0 || isDeepStrictEqual(merged, own)) return text;
  // A formatting gate reads it too.
  return path.endsWith(".toml")
    ? stringifyToml(merged)
    : `${JSON.stringify(merged, undefined, /^[ \t]+/m.exec(text)?.[0])}\n`;
}

type Table = Record<string, unknown>;

function withKeys(own: Table, theirs: Table, keys: readonly string[]): Table {
  const merged = { ...own, ...Object.fromEntries(keys.map((key) => [key, theirs[key]])) };
  return Object.fromEntries(Object.entries(merged).filter(([, value]) => value !== undefined));
}

function withTable(own: Table, theirs: Table, name: string, keys: readonly string[]): Table {
  const table = withKeys(tableAt(own, name), tableAt(theirs, name), keys);
  return isDeepStrictEqual(table, tableAt(own, name)) ? own : { ...own, [name]: table };
}
