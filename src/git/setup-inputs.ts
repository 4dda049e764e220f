import { lstatSync, lutimesSync } from "node:fs";
import { dirname, extname, join } from "node:path";

/** An access time before the file's last change, which even a `relatime` mount replaces at the first read. */
const UNREAD = new Date(86_400_000);

/** Throws where the files belong to another user. */
export function markUnread(checkout: string, paths: readonly string[]): void {
  for (const path of paths) {
    const stats = lstatSync(join(checkout, path), { throwIfNoEntry: false });
    if (stats) lutimesSync(join(checkout, path), UNREAD, stats.mtime);
  }
}

/** The tracked files that a setup has read since `markUnread`. None, where the file system keeps no access times. */
export class SetupInputs {
  readonly #tracked: ReadonlySet<string>;
  readonly read: ReadonlySet<string>;
  readonly #folders: ReadonlySet<string>;
  readonly #readFolders: ReadonlySet<string>;

  /** What `isKnown` picks is watched by other means, and says nothing of the files beside it. */
  constructor(checkout: string, tracked: readonly string[], isKnown: (path: string) => boolean) {
    this.#tracked = new Set(tracked);
    this.read = new Set(tracked.filter((path) => !isKnown(path) && wasRead(join(checkout, path))));
    this.#folders = new Set(tracked.flatMap(foldersAbove));
    this.#readFolders = new Set([...this.read].flatMap(foldersAbove));
  }

  get isEmpty(): boolean {
    return this.read.size === 0;
  }

  /** A new file counts where setup read others. At the root, which holds all sorts, they must be of its kind. */
  includes(path: string): boolean {
    if (this.#tracked.has(path)) return this.read.has(path);
    const folder = foldersAbove(path).find((each) => this.#folders.has(each));
    if (folder !== undefined) return this.#readFolders.has(folder);
    return [...this.read].some((read) => dirname(read) === "." && extname(read) === extname(path));
  }
}

/** The nearest comes first, and the root is left out. */
function foldersAbove(path: string): string[] {
  const folder = dirname(path);
  return folder === "." ? [] : [folder, ...foldersAbove(folder)];
}

function wasRead(file: string): boolean {
  try {
    const stats = lstatSync(file);
    // A folder here is a submodule, whose files are not watched.
    return stats.isDirectory() || stats.atimeMs !== UNREAD.getTime();
  } catch {
    // Setup has moved it, or its folder.
    return true;
  }
}
