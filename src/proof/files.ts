import { posix } from "node:path";

export type Language = "js" | "python" | "go" | "rust";

/** A file that a commit adds, edits, moves or deletes. A side on which it does not exist is absent. */
export interface Change {
  before?: SourceFile;
  after?: SourceFile;
}

export interface SourceFile {
  path: string;
  text: string;
}

const EXTENSIONS: [Language, RegExp][] = [
  ["js", /\.[cm]?[jt]sx?$/],
  ["python", /\.py$/],
  ["go", /\.go$/],
  ["rust", /\.rs$/],
];

const NAMED_AS_TEST: Record<Language, RegExp> = {
  js: /(?:[._-](?:test|spec|cy)|(?:^|\/)(?:test(?:-[^/]*)?|tests|__tests__\/.*))\.\w+$/,
  python: /(?:^|\/)test[^/]*\.py$|_tests?\.py$/,
  go: /_test\.go$/,
  rust: /(?:^|\/)tests(?:\/|\.rs$)/,
};
const IN_TEST_FOLDER = /(?:^|\/)(?:tests?|specs?|e2e|__tests__)\//;
/** Tests in other languages, snapshots, and helpers that live beside the code. */
const NAMED_FOR_TESTS =
  /[._-](?:test|spec)\.\w+$|\.(?:snap|bats)$|(?:^|\/)(?:test[._-]?(?:[uU]tils?|[hH]elpers?|[sS]etup|[sS]upport)|setup-?[tT]ests?)[./]|(?:^|\/)tests?\.sh$|[a-z]Tests?\.(?:java|kt|cs|php|swift)$/;
const SAMPLE = /(?:^|\/)(?:_*fixtures?_*|testdata|__mocks__|__snapshots__)\/|(?:^|\/)conftest\.py$/;
const FOREIGN = /(?:^|\/)(?:node_modules|vendor|third[_-]party|dist|generated|\.venv)\/|\.min\.js$/;

export function languageOf(path: string): Language | undefined {
  return EXTENSIONS.find(([, extension]) => extension.test(path))?.[0];
}

/** Code that people here maintain, as opposed to what is copied, generated or only read by tests. */
function isOwnCode(path: string): boolean {
  return languageOf(path) !== undefined && !FOREIGN.test(path) && !SAMPLE.test(path);
}

/** Only read by tests. */
export function isSample(path: string): boolean {
  return SAMPLE.test(path);
}

/** Runners find it by its name alone. */
export function isNamedAsTest(path: string): boolean {
  const language = languageOf(path);
  return language !== undefined && isOwnCode(path) && NAMED_AS_TEST[language].test(path);
}

/** A test, or something that only tests use. */
export function isForTests(path: string): boolean {
  return isNamedAsTest(path) || IN_TEST_FOLDER.test(path) || SAMPLE.test(path) || NAMED_FOR_TESTS.test(path);
}

/** The folders above a file, nearest first and ending in ".". */
export function foldersAbove(path: string): string[] {
  const folder = posix.dirname(path);
  return folder === "." || folder === "/" ? ["."] : [folder, ...foldersAbove(folder)];
}
