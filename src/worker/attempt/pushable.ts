import { isUtf8 } from "node:buffer";
import { changedEntries, filtersIn, withEntries, withFilesFrom } from "../../git/changes.ts";
import { LARGEST_FILE } from "../../git/conversions.ts";
import type { Author } from "./assignment.ts";
import { findLeftOut, isUnpushable } from "./changes.ts";

const [ABSENT, LINK, SUBMODULE] = ["000000", "120000", "160000"];

/**
 * `collectChanges`' rules, for a tree that a seat has described. They must all hold here, since a later session takes
 * the files that it is given as checked. `altered` are the paths that are left out or masked.
 */
export async function pushablePart(
  author: Author,
  before: string,
  described: string,
): Promise<{ tree: string; altered: string[] }> {
  const { place } = author;
  const { repository } = place;
  const entries = await changedEntries(repository, before, described);
  const filters = await filtersIn(repository, [described, before], [...entries.keys()]);
  const unfit = new Set<string>();
  for (const [path, { modes, size }] of entries) {
    // The seat alone has the object behind a Git LFS pointer.
    const isPointer = size > 0 && filters.get(path) === "lfs";
    const isForcedIn = path.startsWith(".ralph/") && modes[0] === ABSENT;
    if (isPointer || isForcedIn || modes.includes(SUBMODULE) || isUnpushable(place, path)) unfit.add(path);
  }
  const paths = [...entries.keys()].filter((path) => !unfit.has(path));
  const { offences, leaks, planFiles } = await findLeftOut(author, { paths, before, filters }, async (path) => {
    const { id = "", modes = [], size = 0 } = entries.get(path) ?? {};
    if (size === 0 || size > LARGEST_FILE) return { text: "", size, isText: false };
    const { code, stdout, stderr } = await repository.attempt(["cat-file", "blob", id]);
    if (code !== 0) throw new Error(`git cat-file failed: ${stderr.trim()}`);
    return { text: stdout.toString(), size, isText: modes[1] !== LINK && isUtf8(stdout) };
  });
  const masked = [];
  for (const [path, leak] of leaks) {
    const id = await repository.id(["hash-object", "-w", "--stdin"], { input: leak.masked });
    masked.push(`${entries.get(path)?.modes[1]} ${id}\t${path}`);
  }
  const safe = masked.length > 0 ? await withEntries(repository, described, masked) : described;
  const unwanted = [...unfit, ...offences.keys(), ...planFiles];
  const tree = unwanted.length > 0 ? await withFilesFrom(repository, safe, before, unwanted) : safe;
  return { tree, altered: [...new Set([...unwanted, ...leaks.keys()])] };
}
