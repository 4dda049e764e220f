import { constants } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import { splitLines } from "./output.ts";

/** Reads a file that an agent may have made a link, a pipe or huge. Nothing, unless it is a plain file within `limit`. */
export function readUntrusted(path: string, limit: number): Promise<Buffer | undefined> {
  return withPlainFile(path, limit, (file) => file.readFile());
}

/** The same, for a file that is too large to hold. */
export function readUntrustedLines(path: string, limit: number, onLine: (line: string) => void): Promise<void> {
  return withPlainFile(path, limit, async (file) => {
    const lines = splitLines(onLine);
    for await (const chunk of file.createReadStream({ encoding: "utf8", autoClose: false })) lines.write(chunk);
    lines.end();
  });
}

async function withPlainFile<Read>(
  path: string,
  limit: number,
  read: (file: FileHandle) => Promise<Read>,
): Promise<Read | undefined> {
  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK).catch(
    () => undefined,
  );
  if (!file) return undefined;
  try {
    const stats = await file.stat();
    return stats.isFile() && stats.size <= limit ? await read(file) : undefined;
  } finally {
    await file.close();
  }
}
