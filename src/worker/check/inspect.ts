import { type ChangedFile, changedFiles, readFiles } from "../../git/changes.ts";
import type { Repository } from "../../git/repository.ts";
import { listsDependencies, newDependencies } from "../../proof/dependencies.ts";
import type { SourceFile } from "../../proof/files.ts";
import type { Work } from "../../run/run.ts";
import { type CheckFile, checkFilesOf, LARGEST_SOURCE } from "./check-files.ts";

export interface Inspected {
  files: ChangedFile[];
  /** Changed by hand, so without lockfiles. */
  lines: number;
  newDependencies: string[];
  checks: CheckFile[];
}

const MOST_DEPENDENCIES = 50;
const LOCKFILE = /(?:[.-]lock(?:\.json|\.yaml)?|go\.sum)$/;

/** Reads a commit's change, with few git processes however many files it touches. */
export async function inspect(repository: Repository, work: Work, gates: string): Promise<Inspected> {
  const { start, commit } = work;
  const files = await changedFiles(repository, start, commit);
  const manifests = files.filter(({ from, to }) => [from, to].some((path) => path && listsDependencies(path)));
  const names = manifests.flatMap(({ from, to }) =>
    [from ? `${start}:${from}` : [], to ? `${commit}:${to}` : []].flat(),
  );
  const [texts, checks] = await Promise.all([
    readFiles(repository, names, LARGEST_SOURCE),
    checkFilesOf(repository, work, files, gates),
  ]);
  function fileAt(side: string, path: string | undefined): SourceFile | undefined {
    const text = texts.get(`${side}:${path}`);
    return path === undefined || text === undefined ? undefined : { path, text };
  }
  const changes = manifests.map(({ from, to }) => ({ before: fileAt(start, from), after: fileAt(commit, to) }));
  return {
    files,
    lines: files.reduce((sum, { from, to, lines }) => sum + (LOCKFILE.test(to ?? from ?? "") ? 0 : lines), 0),
    newDependencies: newDependencies(changes).slice(0, MOST_DEPENDENCIES),
    checks,
  };
}
