export interface Tree {
  /** The files that `MANIFEST_PATHSPECS` selects. */
  paths: readonly string[];
  read(path: string): Promise<string | undefined>;
}

/** One folder of the tree, with paths relative to it. */
export interface Folder {
  dir: string;
  files: readonly string[];
  has(file: string): boolean;
  /** Empty for a file that is not there. */
  read(file: string): Promise<string>;
}

export interface Gate {
  task: string;
  recipe: string;
  /** A folder below the project's own. */
  member?: string;
  /** What the gate runs in turn, when that is known. */
  script?: string;
  /** Another gate runs all of it, and fails when it does. */
  isCovered?: boolean;
}

export interface Project {
  /** Recipes, in order. */
  setup: string[];
  gates: Gate[];
  /** Its setup serves the folders below it, which are therefore not projects of their own. */
  workspace?: boolean;
}

const WRITES_OR_WAITS = [
  /(^|\s)--(fix|write|apply|apply-unsafe|watch|watchAll|ui|updateSnapshot|update-snapshots?)(=true)?(?![\w=-]|\s+false)/,
  /\b(tsc|vitest|mocha|rollup|webpack|ava|prettier|gofmt|goimports)\b[^&|;\n]{0,200}\s-w(?!\S)/,
  /\b(jest|vitest)\b[^&|;\n]{0,200}\s-u(?!\S)/,
  /\b(nodemon|watchexec|ptw|cargo watch|vitest (watch|dev)|cypress open)\b/,
  /(^|[\s/])(black|isort|ruff format|cargo fmt|go fmt)(?!\S)(?![^&|;\n]{0,200}--(check|diff))/,
];

/** False for a command that rewrites files or never ends. */
export function onlyChecks(command: string): boolean {
  return !WRITES_OR_WAITS.some((pattern) => pattern.test(command));
}

/** The parts of a shell command that do something, as opposed to printing and leaving. */
export function actionsOf(command: string): string[] {
  return command
    .replace(/"[^"\n]*"|'[^'\n]*'/g, (text) => text.replace(/[&|;]/g, " "))
    .split(/&&|\|\||[;\n]/)
    .map((part) => part.trim())
    .filter((part) => part && !/^(echo|printf|exit|true|false|cd|:)(\s|$)/.test(part));
}
