import { lstat, readdir } from "node:fs/promises";
import { basename, dirname, extname, join } from "node:path";
import { affectsSetup } from "../../config/detect/detect.ts";
import type { StoryAssignment } from "./assignment.ts";

/** Tools write these wherever they run, and also whatever starts with a dot. */
const CACHE = /^(?:\..*|node_modules|__pycache__|venv|.*\.egg-info)$/;
/** Beside a manifest these are a tool's output. Among the sources they are what a broad rule hides by mistake. */
const OUTPUT =
  /^(?:_?build|dist|out|target|bin|obj|vendor|generated|te?mp|logs?|_site|htmlcov|coverage|.*-(?:reports?|results|static))$/;
const DERIVED = /\.(?:log|lock|map|d\.[cm]?ts|min\.\w+)$/;
const MOST_NAMED = 10;
const MOST_LISTED = 200;

/** What to tell an agent whose new source files would be left out. */
export async function hiddenNote(
  assignment: StoryAssignment,
  ignored: readonly string[],
  tree: string,
): Promise<string[]> {
  const hidden = await hiddenSources(assignment, ignored, tree);
  if (hidden.length === 0) return [];
  return [
    `.gitignore hides ${hidden.join(", ")}, which would be left out. Keep what belongs to the story with \`git add -f\`, or change .gitignore.`,
  ];
}

/**
 * Those of the `ignored` files and folders that look written by hand: of a kind that `tree` holds near them, and not
 * named after one of its files. The agent may be running, so no file is opened and nothing but its own list is named.
 */
async function hiddenSources(
  { place, checkout }: StoryAssignment,
  ignored: readonly string[],
  tree: string,
): Promise<string[]> {
  const candidates = ignored.filter(
    (path) => !path.split("/").some((name) => CACHE.test(name)) && !checkout.workspace.isInstalled(path),
  );
  if (candidates.length === 0) return [];
  const tracked = (await place.repository.listFiles(tree, ".")) ?? [];
  const projects = new Set([".", ...tracked.filter(affectsSetup).map((path) => dirname(path))]);
  const stems = new Set(tracked.map(stemOf));
  const placedStems = new Set(tracked.map((path) => join(dirname(path), stemOf(path))));
  const hidden: string[] = [];
  for (const path of candidates.slice(0, MOST_LISTED)) {
    const isFolder = path.endsWith("/");
    // Git also lists what is inside a folder that holds only ignored files.
    if (hidden.some((folder) => folder.endsWith("/") && path.startsWith(folder)) || isOutput(path, projects)) continue;
    const files = isFolder ? await filesIn(checkout.seat.checkout, path) : [path];
    const isBuilt = isFolder
      ? projects.has(dirname(path)) && files.some((file) => stems.has(stemOf(file)))
      : placedStems.has(join(dirname(path), stemOf(path)));
    const kinds = kindsNear(path, tracked);
    if (!isBuilt && files.some((file) => kinds.has(extname(file)) && !DERIVED.test(file))) hidden.push(path);
  }
  return hidden.slice(0, MOST_NAMED);
}

function stemOf(path: string): string {
  return basename(path).split(".", 1).join();
}

function isOutput(path: string, projects: ReadonlySet<string>): boolean {
  const folders = path.split("/").slice(0, -1);
  return folders.some((name, depth) => OUTPUT.test(name) && projects.has(folders.slice(0, depth).join("/") || "."));
}

/** The extensions under the nearest folder that has tracked files. */
function kindsNear(path: string, tracked: readonly string[]): Set<string> {
  const folder = dirname(path);
  const near = folder === "." ? tracked : tracked.filter((each) => each.startsWith(`${folder}/`));
  if (near.length === 0 && folder !== dirname(folder)) return kindsNear(folder, tracked);
  return new Set(near.map((each) => extname(each)).filter(Boolean));
}

/** The names of the first few files below a folder. */
async function filesIn(checkout: string, folder: string): Promise<string[]> {
  const folders = [checkout];
  try {
    // Step by step, so that no link on the way is followed.
    for (const name of folder.split("/").filter(Boolean)) {
      folders[0] = join(folders[0] ?? checkout, name);
      if (!(await lstat(folders[0])).isDirectory()) return [];
    }
    const files: string[] = [];
    for (const each of folders) {
      if (files.length + folders.length > MOST_LISTED) break;
      for (const entry of await readdir(each, { withFileTypes: true })) {
        if (CACHE.test(entry.name)) continue;
        if (entry.isDirectory()) folders.push(join(each, entry.name));
        else if (entry.isFile()) files.push(entry.name);
      }
    }
    return files;
  } catch {
    // The agent has removed it meanwhile.
    return [];
  }
}
