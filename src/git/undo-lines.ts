import { objectId, type Repository } from "./repository.ts";

/** Puts `lines` in place of those from `from` up to `to`, counted from 0. */
interface Hunk {
  from: number;
  to: number;
  lines: string[];
}

/**
 * A file at `tip` with a change undone, except on the lines that have been edited since. Git's own merge also gives up
 * on the lines next to those. Nothing, unless the file exists throughout.
 */
export async function undoLines(
  repository: Repository,
  { start, commit }: { start: string; commit: string },
  tip: string,
  path: string,
): Promise<string | undefined> {
  const texts = await Promise.all([start, commit, tip].map((each) => repository.readFile(each, path)));
  const [before, after, now] = texts.map((text) => text?.split(/(?<=\n)/));
  if (!before || !after || !now) return undefined;
  const edits = await hunksOf(repository, [commit, tip], path, now);
  const undoing = (await hunksOf(repository, [commit, start], path, before))
    .flatMap(lineByLine)
    .filter(({ from, to }) => !edits.some((edit) => edit.from < to && from < edit.to));
  for (const { from, to, lines } of [...edits, ...undoing].sort((a, b) => b.from - a.from || b.to - a.to))
    after.splice(from, to - from, ...lines);
  return after.join("");
}

async function hunksOf(repository: Repository, commits: string[], path: string, target: string[]): Promise<Hunk[]> {
  const blobs = commits.map((commit) => `${objectId(commit)}:${path}`);
  const diff = await repository.git(["diff", "--unified=0", "--no-ext-diff", "--no-color", "--text", ...blobs]);
  return [...diff.matchAll(/(?<=\n)@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/g)].map(([, a, aCount, b, bCount]) => {
    const [from, to] = rangeOf(Number(a), Number(aCount ?? 1));
    return { from, to, lines: target.slice(...rangeOf(Number(b), Number(bCount ?? 1))) };
  });
}

/** An empty range is named by the line before it. */
function rangeOf(line: number, count: number): [number, number] {
  return count === 0 ? [line, line] : [line - 1, line - 1 + count];
}

function lineByLine(hunk: Hunk): Hunk[] {
  const { from, to, lines } = hunk;
  if (lines.length !== to - from) return [hunk];
  return lines.map((line, index) => ({ from: from + index, to: from + index + 1, lines: [line] }));
}
