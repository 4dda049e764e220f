import { isUtf8 } from "node:buffer";
import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { readUntrusted } from "../sandbox/untrusted.ts";
import { blobId, type IndexEntries } from "./index-file.ts";
import { type GitCall, objectId, type Repository } from "./repository.ts";

export const ATTRIBUTES = ".gitattributes";
/** GitHub refuses a push that holds a larger file. */
export const LARGEST_FILE = 100 * 2 ** 20;

/** Differs whenever the rules do by which git converts files. */
export function attributesOf(entries: IndexEntries): string {
  return [...entries].flatMap(([path, { id }]) => (path.endsWith(ATTRIBUTES) ? `${id} ${path}` : [])).join("\0");
}

interface Filled {
  repository: Repository;
  folder: string;
  scratch: string;
  call: GitCall;
  tree: string;
  entries: IndexEntries;
}

/**
 * Those of `paths` that hold the very bytes that they were filled with. Git calls such a file changed when it was
 * committed before the attribute that converts it.
 */
export async function stillAsFilled(filled: Filled, paths: readonly string[]): Promise<string[]> {
  const same: string[] = [];
  const doubtful = new Map<string, string>();
  for (const path of paths) {
    const bytes = await readUntrusted(join(filled.folder, path), LARGEST_FILE);
    if (!bytes) continue;
    const id = blobId(bytes);
    if (id === filled.entries.get(path)?.id) same.push(path);
    else if (mayBeConverted(bytes)) doubtful.set(path, id);
  }
  if (doubtful.size === 0) return same;

  const copy = mkdtempSync(join(filled.scratch, "copy-"));
  const env = { ...filled.call.env, GIT_WORK_TREE: copy, GIT_INDEX_FILE: `${copy}.index` };
  const call = { ...filled.call, cwd: copy, env };
  try {
    await filled.repository.git(["read-tree", objectId(filled.tree)], call);
    const input = [...doubtful.keys()].join("\0");
    await filled.repository.git(["checkout-index", "-z", "--stdin"], { ...call, input });
    for (const [path, id] of doubtful) {
      const bytes = await readUntrusted(join(copy, path), LARGEST_FILE);
      if (bytes && blobId(bytes) === id) same.push(path);
    }
    return same;
  } finally {
    for (const path of [copy, env.GIT_INDEX_FILE]) rmSync(path, { recursive: true, force: true });
  }
}

/** Whether `eol`, `ident` or an encoding can have written these bytes. That spares most stories a second checkout. */
function mayBeConverted(bytes: Buffer): boolean {
  return ["\r\n", "$Id", "\0"].some((sign) => bytes.includes(sign)) || !isUtf8(bytes);
}
