import type { PlanFiles, Sources } from "./files.ts";
import { follow } from "./follow.ts";
import { parseAt } from "./locate.ts";
import type { Reading } from "./read.ts";

export type { PlanFiles };

export type Loaded = Reading & { sources: Sources };

/** Reads the plan in a file or folder, with the files that it points to. */
export async function loadPlan(path: string, files: PlanFiles): Promise<Loaded> {
  const sources: Sources = {};
  const parsed = await parseAt(path, files, sources);
  return { ...(parsed.kind === "draft" ? await follow(parsed, files, sources) : parsed), sources };
}
