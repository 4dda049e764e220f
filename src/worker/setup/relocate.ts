import { chmod, lstat, readFile, readlink, rm, symlink, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { runScript } from "../../sandbox/own-folders.ts";

// For seats that see their folders at different paths.

const LARGEST_TEXT = 16 * 2 ** 20;
/** Python compiles these again. */
const BYTECODE = /\/__pycache__\/[^/]+\.pyc$/;
const FIND = `
cd "$1" || exit
LC_ALL=C grep -rlaF --null -- "$2" .
[ $? -lt 2 ] && find . -type l -print0`;

/** The links and files below `folder` that name `path`. Throws for a file in which it cannot be replaced. */
export async function findNaming(folder: string, path: string): Promise<string[]> {
  const naming: string[] = [];
  for (const name of (await runScript(FIND, folder, path)).split("\0").filter(Boolean)) {
    const file = join(folder, name);
    const stats = await lstat(file);
    if (stats.isSymbolicLink()) {
      if (!(await readlink(file)).includes(path)) continue;
    } else if (!BYTECODE.test(name) && (stats.size > LARGEST_TEXT || (await readFile(file)).includes(0)))
      throw new Error(`${name.replace(/^\.\/(checkout\/)?/, "")} holds its checkout's path, and is not text`);
    naming.push(name);
  }
  return naming;
}

/** In a copy of what `findNaming` found. */
export async function replacePath(file: string, from: string, to: string): Promise<void> {
  const stats = await lstat(file);
  if (BYTECODE.test(file)) return rm(file);
  if (stats.isSymbolicLink()) {
    const target = await readlink(file);
    await rm(file);
    return symlink(target.split(from).join(to), file);
  }
  const asBytes = (text: string) => Buffer.from(text).toString("latin1");
  const text = await readFile(file, "latin1");
  await rm(file);
  await writeFile(file, text.split(asBytes(from)).join(asBytes(to)), "latin1");
  await chmod(file, stats.mode);
  await utimes(file, stats.atime, stats.mtime);
}
