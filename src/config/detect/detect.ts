import { CONVENTION_HINTS, type Conventions, detectConventions } from "./conventions.ts";
import { detectMake, MAKEFILES } from "./make.ts";
import { detectNode, NODE_FILES } from "./node.ts";
import type { Folder, Gate, Project, Tree } from "./project.ts";
import { detectPython, PYTHON_FILES, PYTHON_HINTS } from "./python.ts";
import { commandIn, RELOCK, type Step } from "./recipes.ts";

const CLIPPY_FILES = ["clippy.toml", ".clippy.toml"];
const RUSTFMT_FILES = ["rustfmt.toml", ".rustfmt.toml"];

const COMPILED_FILES = ["go.mod", "go.sum", "Cargo.toml", "Cargo.lock"];
const COMPILED_HINTS = [...CLIPPY_FILES, ...RUSTFMT_FILES];

export type { Step };

type Detector = (folder: Folder, others: readonly Gate[]) => Promise<Project | undefined>;

/** Make comes last, since it often only wraps the others. */
const DETECTORS: Record<string, Detector> = {
  node: detectNode,
  python: detectPython,
  go: detectGo,
  cargo: detectCargo,
  make: detectMake,
};

const NOT_A_PROJECT =
  /^(\..*|node_modules|vendor|third[_-]party|external|deps|venv|dist|build|docs?|examples?|samples?|templates?|fixtures|testdata|tests?)$|\p{Cc}/u;

/** Folders whose subfolders are projects. */
export const PROJECT_GROUPS = ["services", "apps"];

const SETUP_FILES = [...NODE_FILES, ...PYTHON_FILES, ...COMPILED_FILES];
const ALSO_READ_BY_SETUP = [
  ".npmrc",
  ".yarnrc",
  ".pnpmfile.cjs",
  ".nvmrc",
  ".python-version",
  "go.work",
  "rust-toolchain.toml",
];

/** For `git ls-files`: every file that `detect` looks at. None reaches deep, so the list stays short. */
export const MANIFEST_PATHSPECS: string[] = [
  ...[...SETUP_FILES, ...PYTHON_HINTS, ...COMPILED_HINTS, ...CONVENTION_HINTS, ...MAKEFILES].flatMap((file) => [
    file,
    `*/${file}`,
  ]),
  ...PROJECT_GROUPS.flatMap((group) =>
    [...PYTHON_FILES, ...COMPILED_FILES, ...PYTHON_HINTS, ...NODE_FILES].map((file) => `${group}/*/${file}`),
  ),
  ...ALSO_READ_BY_SETUP,
  "*/*/package.json",
  "*/*/*/package.json",
].map((pattern) => `:(glob)${pattern}`);

/**
 * Chooses setup and gates for a repository whose config names none. Each list is in the order to run it.
 * `covered` holds what would be gates, if one of `gates` did not run it already.
 */
export async function detect(tree: Tree): Promise<{ setup: Step[]; gates: Step[]; covered: Step[] }> {
  const root = folderOf(tree, ".", tree.paths);
  const subfolders = subfoldersOf(tree);
  const setup = new Map<string, Step>();
  const gates = new Map<string, Step>();
  const covered = new Map<string, Step>();
  const found: Gate[] = [];

  for (const [kind, detector] of Object.entries(DETECTORS)) {
    const others = [...found];
    for (const folder of [root, ...subfolders]) {
      const project = await detector(folder, others);
      if (!project) continue;
      for (const recipe of project.setup) add(setup, folder.dir, recipe, [recipe.replace(":", " ")]);
      for (const { task, recipe, member, isCovered } of project.gates) {
        const dir = [folder.dir, member].filter((part) => part && part !== ".").join("/") || ".";
        add(isCovered ? covered : gates, dir, recipe, [task, `${kind} ${task}`]);
      }
      found.push(...project.gates);
      // A root manifest without gates often holds only tooling, and the projects are below it.
      if (folder === root && (project.gates.length > 0 || project.workspace || kind === "make")) break;
    }
  }
  return { setup: [...setup.values()], gates: [...gates.values()], covered: [...covered.values()] };
}

export function conventionsOf(tree: Tree): Promise<Conventions> {
  return detectConventions([folderOf(tree, ".", tree.paths), ...subfoldersOf(tree)]);
}

/** Whether a change to this file calls for detecting and running setup again. */
export function affectsSetup(path: string): boolean {
  const name = path.slice(path.lastIndexOf("/") + 1);
  const requirements = name.endsWith(".txt") && /requirements|constraints/.test(path);
  return requirements || SETUP_FILES.includes(name) || ALSO_READ_BY_SETUP.includes(name);
}

/**
 * The command, run from the repository's root, that brings a lockfile in line with its manifest without running
 * install scripts. Undefined for any other file.
 */
export function regenerateLockfile(path: string): string | undefined {
  const slash = path.lastIndexOf("/");
  return commandIn(path.slice(0, slash + 1), RELOCK.get(path.slice(slash + 1)));
}

/** Adds a step under the first of `names` that is free. */
function add(steps: Map<string, Step>, dir: string, recipe: string, names: string[]): void {
  const name = names.map((name) => (dir === "." ? name : `${dir}: ${name}`)).find((name) => !steps.has(name));
  if (name) steps.set(name, { name, recipe, dir });
}

function subfoldersOf(tree: Tree): Folder[] {
  const files = new Map<string, string[]>();
  const present = new Set(tree.paths);
  const isProject = (dir: string) => SETUP_FILES.some((file) => present.has(`${dir}/${file}`));
  for (const path of tree.paths.toSorted()) {
    const [top = "", next = "", ...deeper] = path.split("/");
    const isGrouped = PROJECT_GROUPS.includes(top) && deeper.length > 0 && !NOT_A_PROJECT.test(next) && !isProject(top);
    const dir = isGrouped ? `${top}/${next}` : top;
    if (!next || NOT_A_PROJECT.test(top)) continue;
    if (!files.has(dir)) files.set(dir, []);
    files.get(dir)?.push(path.slice(dir.length + 1));
  }
  return [...files].map(([dir, inside]) => folderOf(tree, dir, inside));
}

function folderOf(tree: Tree, dir: string, files: readonly string[]): Folder {
  const present = new Set(files);
  return {
    dir,
    files,
    has: (file) => present.has(file),
    async read(file) {
      const text = present.has(file) ? await tree.read(dir === "." ? file : `${dir}/${file}`) : undefined;
      return text?.replace(/^\uFEFF/, "") ?? "";
    },
  };
}

/** Neither Go nor Cargo has a build gate: their tests compile everything. */
async function detectGo(folder: Folder): Promise<Project | undefined> {
  if (!folder.has("go.mod")) return undefined;
  // Failures name their file without its folder unless asked, and only Go 1.21 and later can be asked.
  const fullPaths = Number(/^go 1\.(\d+)/m.exec(await folder.read("go.mod"))?.[1]) >= 21;
  return {
    setup: folder.has("go.sum") ? ["go:download"] : [],
    gates: [
      { task: "lint", recipe: "go:vet" },
      { task: "test", recipe: fullPaths ? "go:test-fullpath" : "go:test" },
    ],
  };
}

async function detectCargo(folder: Folder): Promise<Project | undefined> {
  if (!folder.has("Cargo.toml")) return undefined;
  const clippy =
    CLIPPY_FILES.some(folder.has) || /^\[(workspace\.)?lints\.clippy\]/m.test(await folder.read("Cargo.toml"));
  return {
    setup: folder.has("Cargo.lock") ? ["cargo:fetch"] : [],
    gates: [
      ...(clippy ? [{ task: "lint", recipe: "cargo:clippy" }] : []),
      ...(RUSTFMT_FILES.some(folder.has) ? [{ task: "format", recipe: "cargo:fmt" }] : []),
      { task: "test", recipe: "cargo:test" },
    ],
  };
}
