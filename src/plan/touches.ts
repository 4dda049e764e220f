import { posix } from "node:path";

const MOST_FOR_A_STORY = 30;
/** They are saved with the run, so a large plan keeps fewer for each story. */
const MOST_FOR_A_PLAN = 4000;
const LONGEST_PATH = 200;

/** The usable part of an agent's list of the files that one of `stories` will touch. It is a hint, so none is invalid. */
export function touchesIn(list: unknown, stories: number): string[] | undefined {
  if (!Array.isArray(list)) return undefined;
  const most = Math.min(MOST_FOR_A_STORY, Math.floor(MOST_FOR_A_PLAN / stories));
  const paths = new Set<string>();
  for (const item of list) {
    if (paths.size >= most) break;
    if (typeof item === "string" && item.trim() && item.length <= LONGEST_PATH)
      paths.add(posix.normalize(item.trim()).replace(/^\//, ""));
  }
  return paths.size > 0 ? [...paths] : undefined;
}
