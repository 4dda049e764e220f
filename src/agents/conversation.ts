import { mkdir, readdir } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod";
import { remove } from "../sandbox/layout.ts";
import type { Seat } from "../sandbox/sandbox.ts";
import { readUntrusted } from "../sandbox/untrusted.ts";
import type { Conversation } from "./agent.ts";
import { parseJson } from "./watcher.ts";

const MOST_FILES = 10;
const MOST_BYTES = 64 * 2 ** 20;

/** Below the exchange folder: where a CLI's session files are put before it starts, and found when it has ended. */
export const HISTORY = "conversation";

export function historyOf(seat: Seat): string {
  return join(seat.exchange, HISTORY);
}

export async function clearHistory(seat: Seat): Promise<void> {
  await remove(historyOf(seat));
  await mkdir(historyOf(seat));
}

/** Nothing, unless the folder's files are few and small enough to hold in memory. */
export async function readHistory(seat: Seat): Promise<Conversation["files"] | undefined> {
  const entries = await readdir(historyOf(seat), { withFileTypes: true }).catch(() => []);
  const names = entries.filter((entry) => entry.isFile()).map(({ name }) => name);
  if (names.length === 0 || names.length > MOST_FILES) return undefined;
  const files = new Map<string, Buffer>();
  let room = MOST_BYTES;
  for (const name of names) {
    const bytes = await readUntrusted(join(historyOf(seat), name), room);
    if (!bytes) return undefined;
    files.set(name, bytes);
    room -= bytes.length;
  }
  return files;
}

/** The earlier turns keep their paths, since an API refuses reasoning that was edited. */
export function nextMessage(prompt: string, seat: Seat, earlier?: Conversation): string {
  if (!earlier || earlier.checkout === seat.workdir) return prompt;
  return `Your checkout has moved to ${seat.workdir}. Use no path under ${earlier.checkout} any more.\n\n${prompt}`;
}

/** A file of JSON lines, without those whose `type` is one of `types`. */
export function withoutEntries(bytes: Buffer, ...types: string[]): string {
  const Entry = z.object({ type: z.literal(types) });
  return `${bytes}`
    .split("\n")
    .filter((line) => !parseJson(Entry, line))
    .join("\n");
}
