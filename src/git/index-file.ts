import { createHash } from "node:crypto";

/** The files in a git index, by path. */
export type IndexEntries = ReadonlyMap<string, { mode: string; id: string }>;

const HEADER = 12;
/** Where the parts of an entry start. */
const [MODE, ID, FLAGS, NAME] = [24, 40, 60, 62];
const HAS_MORE_FLAGS = 0x4000;
const LONGEST_PATH = 4096;

/** Reads versions 2 to 4 as data, since the file may be an agent's. One that is damaged gives its sound entries. */
export function parseIndex(bytes: Buffer): IndexEntries {
  const entries = new Map<string, { mode: string; id: string }>();
  if (bytes.length < HEADER || bytes.toString("latin1", 0, 4) !== "DIRC") return entries;
  const isCompressed = bytes.readUInt32BE(4) === 4;
  let path: Buffer = Buffer.alloc(0);
  for (let left = bytes.readUInt32BE(8), at = HEADER; left > 0 && at + NAME < bytes.length; left--) {
    let start = at + NAME + (bytes.readUInt16BE(at + FLAGS) & HAS_MORE_FLAGS ? 2 : 0);
    // Version 4 gives the number of bytes to drop from the previous path, and then what follows the rest.
    let dropped = -1;
    for (let byte = isCompressed ? 0x80 : 0; byte & 0x80; start++) {
      byte = bytes[start] ?? 0;
      dropped = (dropped + 1) * 0x80 + (byte & 0x7f);
    }
    const end = bytes.indexOf(0, start);
    if (end < 0 || dropped > path.length) break;
    const rest = bytes.subarray(start, end);
    path = isCompressed ? Buffer.concat([path.subarray(0, path.length - dropped), rest]) : rest;
    if (path.length > LONGEST_PATH) break;
    const mode = bytes.readUInt32BE(at + MODE).toString(8);
    entries.set(path.toString(), { mode, id: bytes.toString("hex", at + ID, at + FLAGS) });
    at = isCompressed ? end + 1 : at + ((end - at + 8) & ~7);
  }
  return entries;
}

export function blobId(bytes: Buffer): string {
  return createHash("sha1").update(`blob ${bytes.length}\0`).update(bytes).digest("hex");
}
