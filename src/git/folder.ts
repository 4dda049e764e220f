import { chmodSync, existsSync, lstatSync, mkdirSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";

// Looking at and clearing a folder in which an agent may have left links and odd modes.

/** Whether the path exists and no link leads it elsewhere. */
export function holds(folder: string, path: string): boolean {
  const full = join(realpathSync(folder), path);
  return existsSync(full) && realpathSync(full) === full;
}

export function holdsFolder(folder: string, path: string): boolean {
  return holds(folder, path) && !isFileOrLink(join(folder, path));
}

/** For a path that an agent gave. */
export function holdsFile(folder: string, path: string): boolean {
  if (path.split("/").some((part) => ["", ".", "..", ".git"].includes(part))) return false;
  try {
    return holdsFolder(folder, dirname(path)) && isFileOrLink(join(folder, path));
  } catch {
    return false;
  }
}

export function removeGit(folder: string, path: string): void {
  if (holdsFolder(folder, path)) rmSync(join(folder, path, ".git"), { recursive: true, force: true });
}

export function isFileOrLink(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false })?.isDirectory() === false;
}

/** Only root can remove what is in a read-only folder, such as a gate may leave. */
export function makeWritable(folder: string): void {
  const { mode } = lstatSync(folder);
  if ((mode & 0o700) !== 0o700) chmodSync(folder, mode | 0o700);
  for (const entry of readdirSync(folder, { withFileTypes: true }))
    if (entry.isDirectory()) makeWritable(join(folder, entry.name));
}

/** Keeps the folder itself, which may be a mount point. */
export function empty(folder: string): void {
  mkdirSync(folder, { recursive: true });
  makeWritable(folder);
  for (const name of readdirSync(folder)) rmSync(join(folder, name), { recursive: true, force: true });
}
