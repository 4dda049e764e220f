import { quote } from "shell-quote";

/** A detected command. It is stored in run state, which can be forged, so it names a recipe and holds no command. */
export interface Step {
  name: string;
  recipe: string;
  /** Relative to the repository's root, which is ".". */
  dir: string;
}

export interface Recipe {
  /** Shell lines that find the tool and set its environment. */
  prepare: readonly string[];
  run: string;
}

/** The package.json scripts that may serve as each gate, best first. */
export const SCRIPTS = {
  build: ["build"],
  typecheck: ["typecheck", "type-check", "check-types", "check:types", "types:check", "tsc"],
  lint: ["lint", "lint:check", "lint:ci"],
  format: ["format:check", "fmt:check", "prettier:check", "check:format"],
  check: ["check"],
  test: ["test", "test:ci", "test:run", "test:unit"],
};
export const MAKE_TARGETS = ["all", "build", "typecheck", "lint", "check", "test"];
export const REQUIREMENTS = [
  "requirements.txt",
  ...["dev", "test", "tests"].flatMap((use) => [
    `requirements-${use}.txt`,
    `requirements_${use}.txt`,
    `${use}-requirements.txt`,
    `requirements/${use}.txt`,
  ]),
];
export const PYTHON_EXTRAS = ["dev", "test", "tests", "testing", "lint"];

/** Corepack would otherwise edit package.json, or wait for a key. */
export const COREPACK_ENV = { COREPACK_ENABLE_AUTO_PIN: "0", COREPACK_ENABLE_DOWNLOAD_PROMPT: "0" };

const CI = "export CI=true";
const VENV = 'export PATH="$PWD/.venv/bin:$PATH"';
const PIP = ".venv/bin/python -m pip install --disable-pip-version-check";
const POETRY = [viaPip("poetry"), "export POETRY_VIRTUALENVS_IN_PROJECT=true POETRY_NO_INTERACTION=1"];

/** Shims go on the PATH because scripts call the tool again. Yarn 1 fails the probe where a later one is pinned. */
function viaCorepack(tool: string): string {
  const settings = Object.entries(COREPACK_ENV).map((entry) => entry.join("="));
  const shim = `bin=$(mktemp -d) && corepack enable --install-directory "$bin" ${tool} && PATH="$bin:$PATH"`;
  return `export ${settings.join(" ")}; ${tool} --version >/dev/null 2>&1 || { ${shim}; }`;
}

function viaPip(tool: string): string {
  const install = `env=$(mktemp -d) && python3 -m venv "$env" && "$env/bin/pip" install -q ${tool} && PATH="$PATH:$env/bin"`;
  return `command -v ${tool} >/dev/null || { ${install}; }`;
}

/** For tools that cannot be told to write no lockfile. */
function leaveNo(lockfile: string): string {
  return `[ -e ${lockfile} ] || trap 'rm -f ${lockfile}' EXIT`;
}

/** An editable install leaves metadata beside the sources, where it would be taken for a story's work. */
const HIDE_EGG_INFO = `hide() { for d in *.egg-info */*.egg-info; do [ ! -d "$d" ] || echo '*' >"$d/.gitignore"; done; }`;

const RECIPES = new Map<string, Recipe>();

function define(tool: string, prepare: readonly string[], runs: Record<string, string>): void {
  for (const [task, run] of Object.entries(runs)) RECIPES.set(`${tool}:${task}`, { prepare, run });
}

function each(names: readonly string[], run: (name: string) => string): Record<string, string> {
  return Object.fromEntries(names.map((name) => [name, run(name)]));
}

const scripts = Object.values(SCRIPTS).flat();
const pythonTools = ["pytest", "ruff", "mypy"];
const pnpm = [CI, viaCorepack("pnpm")];
const yarn = [CI, viaCorepack("yarn")];
const uv = [viaPip("uv"), leaveNo("uv.lock"), HIDE_EGG_INFO, "[ ! -e uv.lock ] || export UV_FROZEN=1"];
const poetry = [...POETRY, leaveNo("poetry.lock")];

define("npm", [CI], {
  locked: "npm ci --no-audit --no-fund",
  unlocked: "npm install --no-package-lock --no-audit --no-fund",
  ...each(scripts, (script) => `npm run ${script}`),
});
define("npm-workspaces", [CI], each(scripts, (script) => `npm run ${script} --workspaces --if-present`));
define("pnpm", pnpm, {
  locked: "pnpm install --frozen-lockfile",
  unlocked: "pnpm install --no-lockfile",
  ...each(scripts, (script) => `pnpm run ${script}`),
});
define(
  "pnpm-workspaces",
  pnpm,
  each(scripts, (script) => `pnpm --recursive --if-present run ${script}`),
);
define("yarn", yarn, {
  locked: "yarn install --frozen-lockfile",
  unlocked: "yarn install --no-lockfile",
  immutable: "yarn install --immutable",
  ...each(scripts, (script) => `yarn run ${script}`),
});
// Yarn 2 and later run nothing without a lockfile, so each gate makes one that lasts as long as it does.
define("yarn-unlocked", [...yarn, leaveNo("yarn.lock")], each(
  scripts,
  (script) => `yarn install --no-immutable && yarn run ${script}`,
));

define("pip", [], {
  venv: "python3 -m venv .venv && echo '*' >.venv/.gitignore",
  ...each(REQUIREMENTS, (file) => `${PIP} -r ${file}`),
  ...each(pythonTools, (tool) => `${PIP} ${tool}`),
});
define("pip", [HIDE_EGG_INFO], { project: `${PIP} -e . && hide` });
define("pip-extra", [HIDE_EGG_INFO], each(PYTHON_EXTRAS, (extra) => `${PIP} -e '.[${extra}]' && hide`));
define("pip-group", [], each(PYTHON_EXTRAS, (group) => `${PIP} 'pip>=25.1' && ${PIP} --group ${group}`));
define("uv", uv, { project: "uv sync && hide", ...each(pythonTools, (tool) => `uv pip install ${tool}`) });
define(
  "uv-extra",
  uv,
  each(PYTHON_EXTRAS, (extra) => `uv sync --inexact --extra ${extra}`),
);
define(
  "uv-group",
  uv,
  each(PYTHON_EXTRAS, (group) => `uv sync --inexact --group ${group}`),
);
define("poetry", poetry, { project: "poetry install", ...each(pythonTools, (tool) => `${PIP} ${tool}`) });
define(
  "poetry-extra",
  poetry,
  each(PYTHON_EXTRAS, (extra) => `poetry install --extras ${extra}`),
);
define(
  "poetry-group",
  poetry,
  each(PYTHON_EXTRAS, (group) => `poetry install --with ${group}`),
);
define("python", [VENV, "export PYTHONDONTWRITEBYTECODE=1"], {
  pytest: "python3 -m pytest",
  unittest: "python3 -m unittest discover",
  "unittest-test": "python3 -m unittest discover -s test",
  "unittest-tests": "python3 -m unittest discover -s tests",
  ruff: "ruff check --no-fix .",
  mypy: "mypy .",
  "mypy-files": "mypy",
});

define("go", [], {
  download: "go mod download",
  vet: "go vet ./...",
  test: "go test ./...",
  "test-fullpath": "go test -fullpath ./...",
});
define("cargo", [leaveNo("Cargo.lock")], {
  fetch: "cargo fetch --locked",
  clippy: "cargo clippy --workspace --all-targets",
  fmt: "cargo fmt --all --check",
  test: "cargo test --workspace",
});
define("make", [CI, VENV], each(MAKE_TARGETS, (target) => `make ${target}`));

const NPM_RELOCK = { prepare: [], run: "npm install --package-lock-only --ignore-scripts --no-audit --no-fund" };

/** By a lockfile's name: what brings it in line with its manifest, keeping the versions it has. */
export const RELOCK: ReadonlyMap<string, Recipe> = new Map(
  Object.entries({
    "package-lock.json": NPM_RELOCK,
    "npm-shrinkwrap.json": NPM_RELOCK,
    "pnpm-lock.yaml": { prepare: pnpm, run: "pnpm install --lockfile-only --no-frozen-lockfile --ignore-scripts" },
    "yarn.lock": {
      prepare: yarn,
      run: "case $(yarn --version) in 1.*) yarn install --ignore-scripts ;; *) yarn install --mode=update-lockfile ;; esac",
    },
    "uv.lock": { prepare: [viaPip("uv")], run: "uv lock" },
    "poetry.lock": {
      prepare: POETRY,
      run: 'case $(poetry --version) in *"version 1."*) poetry lock --no-update ;; *) poetry lock ;; esac',
    },
    "Cargo.lock": { prepare: [], run: "cargo update --workspace" },
    "go.sum": { prepare: [], run: "go mod tidy" },
  }),
);

/** The recipe of a step whose name is a command from AGENTS.md. */
export const LISTED = "listed";

/**
 * The `sh` command to run from the repository's root; undefined for an unknown recipe or a folder outside it.
 * `listed` holds the commands of the base's AGENTS.md, and no other name is ever run.
 */
export function commandOf(step: Step, listed: readonly string[] = []): string | undefined {
  if (step.recipe === LISTED)
    return listed.includes(step.name) ? commandIn(".", { prepare: [CI, VENV], run: step.name }) : undefined;
  return commandIn(step.dir, RECIPES.get(step.recipe));
}

/** The command as a person would type it in `step.dir`, without the lines that find the tool. */
export function summaryOf(step: Pick<Step, "recipe">): string | undefined {
  return RECIPES.get(step.recipe)?.run.replaceAll(PIP, "pip install").replace(" && hide", "");
}

/** What an agent can type at the root to run a gate, once the checkout is set up. */
export function typedCommand(step: Step, listed: readonly string[] = []): string | undefined {
  if (commandOf(step, listed) === undefined) return undefined;
  const enter = step.dir === "." ? "" : `cd ${quotePath(step.dir)} && `;
  const venv = step.recipe.startsWith("python:") ? "PATH=.venv/bin:$PATH " : "";
  return enter + venv + (summaryOf(step) ?? step.name);
}

/** Whether it keeps what is installed and still wanted, and removes the rest. `npm ci` keeps nothing, and pip all. */
export function isIncrementalStep({ recipe }: Step): boolean {
  return /^(npm:unlocked|pnpm:|yarn:|uv[:-])/.test(recipe);
}

const SUPPLIES = [viaCorepack("pnpm"), viaCorepack("yarn"), viaPip("uv"), viaPip("poetry")];

/** Shell lines, to run from the root, that put on the PATH those tools of these steps that the machine lacks. */
export function supplyOf(steps: readonly Step[]): string[] {
  return SUPPLIES.flatMap((line) => {
    const step = steps.find((each) => RECIPES.get(each.recipe)?.prepare.includes(line) && commandOf(each));
    // The folder decides which version is pinned.
    return step ? `cd ${quotePath(step.dir)} && { ${line}; cd "$OLDPWD"; }` : [];
  });
}

export function quotePath(path: string): string {
  return quote([`./${path}`]);
}

/** A subshell, so that commands can be joined with `&&`. */
export function commandIn(dir: string, recipe: Recipe | undefined): string | undefined {
  if (!recipe || dir.startsWith("/") || dir.split("/").includes("..") || /\p{Cc}/u.test(dir)) return undefined;
  const enter = dir === "." || dir === "" ? [] : [`cd ${quotePath(dir)} || exit`];
  return `(${[...enter, ...recipe.prepare, recipe.run].join("; ")})`;
}
