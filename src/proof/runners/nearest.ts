import { posix } from "node:path";
import { foldersAbove } from "../files.ts";
import type { Project } from "./runner.ts";

/** The folders above `path` that hold one of these files, nearest first, with what those files say. */
export async function nearest(
  names: string[],
  path: string,
  project: Project,
): Promise<{ dir: string; text: string }[]> {
  const found = [];
  for (const dir of foldersAbove(path)) {
    const texts = await Promise.all(names.map((name) => project.read(posix.join(dir, name))));
    if (texts.some((text) => text !== undefined)) found.push({ dir, text: texts.join("\n") });
  }
  return found;
}

export function pathFrom(dir: string, path: string): string {
  return posix.relative(`/${dir}`, `/${path}`) || ".";
}
