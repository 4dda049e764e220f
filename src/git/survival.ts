import { objectId, type Repository } from "./repository.ts";

const MOST_FILES = 200;
const NEARLY_ALL = 0.9;
/** Stands among a file's lines for the file itself. */
const EXISTS = "\n";

type Text = string | undefined;

/** A line that a change put into a file, or took out of it. */
interface Trace {
  line: string;
  isAdded: boolean;
}

interface Allowances {
  /** What a file that is gone may have been moved to. */
  newFiles?: readonly string[];
  /** Lines that were written into its files since this commit stand in for those that they replaced. */
  editedSince?: string;
}

/**
 * How much of a change a commit holds, from 0 to 1, with each file counting the same. Layout and punctuation are
 * ignored, so that a formatter takes nothing away.
 */
export async function survival(
  repository: Repository,
  { start, commit }: { start: string; commit: string },
  tip: string,
  { newFiles = [], editedSince }: Allowances = {},
): Promise<number> {
  const paths = (await repository.changedPaths(start, commit)).slice(0, MOST_FILES);
  const commits = [start, commit, tip, ...(editedSince ? [editedSince] : [])];
  const [before = [], after = [], now = [], unedited] = await textsAt(repository, commits, paths);
  const isAnyGone = paths.some((_, index) => after[index] !== undefined && now[index] === undefined);
  const [elsewhere = []] = isAnyGone ? await textsAt(repository, [tip], newFiles.slice(0, MOST_FILES)) : [];
  const shares = paths.flatMap((_, index) => {
    // A change to nothing but layout is told by its exact lines.
    const ofWords = tracesOf(before[index], after[index], wordLines);
    const read = ofWords.length > 0 ? wordLines : exactLines;
    const traces = ofWords.length > 0 ? ofWords : tracesOf(before[index], after[index], read);
    // Such as a change of order.
    if (traces.length === 0) return before[index] === after[index] ? [] : Number(now[index] !== before[index]);
    if (after[index] !== undefined && now[index] === undefined)
      return Number(elsewhere.some((text) => holdsNearlyAll(linesOf(text, read), traces)));
    const held = linesOf(now[index], read);
    const kept = traces.filter(({ line, isAdded }) => held.has(line) === isAdded);
    const known = unedited && new Set([...linesOf(unedited[index], read), ...linesOf(before[index], read)]);
    const written = known ? [...held].filter((line) => !known.has(line)) : [];
    return Math.min(1, (kept.length + written.length) / traces.length);
  });
  return shares.length > 0 ? shares.reduce((sum, share) => sum + share) / shares.length : 1;
}

/** Files of one kind share many lines, so less would not show that one is the other, moved. */
function holdsNearlyAll(held: ReadonlySet<string>, traces: readonly Trace[]): boolean {
  return traces.filter(({ line, isAdded }) => held.has(line) === isAdded).length > NEARLY_ALL * traces.length;
}

function exactLines(text: string): string[] {
  return text.split("\n");
}

function wordLines(text: string): string[] {
  return exactLines(text.replace(/[^\p{L}\p{N}\n]/gu, "")).filter(Boolean);
}

function linesOf(text: Text, read: (text: string) => string[]): Set<string> {
  return new Set(text === undefined ? [] : [EXISTS, ...read(text)]);
}

function tracesOf(before: Text, after: Text, read: (text: string) => string[]): Trace[] {
  const [old, now] = [linesOf(before, read), linesOf(after, read)];
  return [
    ...[...now].filter((line) => !old.has(line)).map((line) => ({ line, isAdded: true })),
    ...[...old].filter((line) => !now.has(line)).map((line) => ({ line, isAdded: false })),
  ];
}

/** The files' texts at each commit. One process reads them all, and a commit that is named twice is read once. */
async function textsAt(
  repository: Repository,
  commits: readonly string[],
  paths: readonly string[],
): Promise<Text[][]> {
  if (paths.length === 0) return [];
  const distinct = [...new Set(commits)];
  // The request is read by lines, so a path with a line break is asked for as one that no tree holds.
  const names = paths.map((path) => (path.includes("\n") ? ".git" : path));
  const input = distinct.flatMap((commit) => names.map((name) => `${objectId(commit)}:${name}\n`)).join("");
  const { stdout } = await repository.attempt(["cat-file", "--batch=%(objectsize)"], { input });
  let offset = 0;
  function next(): Text {
    const end = stdout.indexOf("\n", offset);
    const size = Number(stdout.toString("utf8", offset, end));
    offset = end + 1;
    if (Number.isNaN(size)) return undefined;
    offset += size + 1;
    return stdout.toString("utf8", end + 1, end + 1 + size);
  }
  const texts = new Map(distinct.map((commit) => [commit, paths.map(next)]));
  return commits.map((commit) => texts.get(commit) ?? []);
}
