import { constants } from "node:fs";
import { open } from "node:fs/promises";

/** Reads a file that an agent may have made a link, a pipe or huge. Nothing, unless it is a plain file within `limit`. */
export async function readUntrusted(path: string, limit: number): Promise<Buffer | undefined> {
  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK).catch(
    () => undefined,
  );
  if (!file) return undefined;
  try {
    const stats = await file.stat();
    return stats.isFile() && stats.size <= limit ? await file.readFile() : undefined;
  } finally {
    await file.close();
  }
}
