import { readFiles } from "../../git/changes.ts";
import type { Repository } from "../../git/repository.ts";
import { LARGEST_SOURCE } from "./check-files.ts";

type Range = { start: string; commit: string };

/** Layout and separators change when two lists are joined. */
const TOKEN = /\w+|[^\s\w,;]/g;

/**
 * The conflicted files whose resolution is more than both sides' changes together, counted in words and signs.
 * `brought` is the change that was applied, and `landing` the commit that holds the resolution.
 */
export async function rewrittenAmong(
  repository: Repository,
  conflicts: readonly string[],
  brought: Range,
  landing: Range,
): Promise<string[]> {
  const [sides, others] = [
    [landing.start, brought.commit],
    [brought.start, landing.commit],
  ];
  const names = [...sides, ...others].flatMap((commit) => conflicts.map((path) => `${commit}:${path}`));
  const texts = await readFiles(repository, names, LARGEST_SOURCE);
  return conflicts.filter((path) => {
    const tokensIn = (commits: string[]) =>
      commits
        .flatMap((commit) => texts.get(`${commit}:${path}`)?.match(TOKEN) ?? [])
        .sort()
        .join(" ");
    return !texts.has(`${landing.commit}:${path}`) || tokensIn(sides) !== tokensIn(others);
  });
}
