import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { RefChange, Repo } from "../state.ts";
import { readObject } from "./objects.ts";

const CONFIG = `[core]
bare = true
hooksPath = ../../hooks
fsync = none
looseCompression = 1
[receive]
unpackLimit = 2000000000
autogc = false
fsckObjects = true
[gc]
auto = 0
[uploadpack]
allowAnySHA1InWant = true
allowFilter = true
`;

export function createBareRepository(gitDir: string, defaultBranch: string) {
  for (const folder of ["objects", "refs"]) mkdirSync(join(gitDir, folder), { recursive: true });
  writeFileSync(join(gitDir, "HEAD"), `ref: refs/heads/${defaultBranch}\n`);
  writeFileSync(join(gitDir, "config"), CONFIG);
}

/** The rules of `git check-ref-format`. */
export function isRefName(ref: string) {
  return /^refs\/.+\/./.test(ref) && !/[\0- ~^:?*[\\]|\.\.|@\{|\/[/.]|\.lock(\/|$)|[/.]$/.test(ref);
}

export function readRef(gitDir: string, ref: string) {
  if (!isRefName(ref)) return undefined;
  try {
    return readFileSync(join(gitDir, ref), "latin1").trim();
  } catch {
    return undefined;
  }
}

export function listRefs(gitDir: string, prefix = "refs/") {
  return readdirSync(join(gitDir, "refs"), { recursive: true, encoding: "utf8" })
    .map((name) => `refs/${name}`)
    .filter((ref) => ref.startsWith(prefix))
    .sort()
    .flatMap((ref) => {
      const sha = readRef(gitDir, ref);
      return sha ? [{ ref, sha }] : [];
    });
}

/** Compare-and-swap of all the refs or none, under git's own lock files, so it is safe beside a running push. */
export function swapRefs(gitDir: string, changes: RefChange[]) {
  const locked = changes.filter((change) => lock(gitDir, change));
  const isCurrent =
    locked.length === changes.length && changes.every(({ ref, before }) => readRef(gitDir, ref) === before);
  for (const { ref, after } of locked) {
    const path = join(gitDir, ref);
    if (isCurrent && after) renameSync(`${path}.lock`, path);
    else for (const file of isCurrent ? [path, `${path}.lock`] : [`${path}.lock`]) rmSync(file, { force: true });
  }
  return isCurrent;
}

function lock(gitDir: string, { ref, after }: RefChange) {
  const path = join(gitDir, ref);
  if (existsSync(path) && statSync(path).isDirectory()) {
    if (listRefs(gitDir, `${ref}/`).length) return false;
    rmSync(path, { recursive: true });
  }
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(`${path}.lock`, `${after}\n`, { flag: "wx" });
    return true;
  } catch {
    return false;
  }
}

/** The commit that a branch, tag, ref or full SHA names. */
export function resolveCommit({ gitDir, defaultBranch }: Repo, name = defaultBranch) {
  const wanted = name === "HEAD" ? defaultBranch : name;
  for (const prefix of ["refs/heads/", "refs/tags/", "refs/", ""]) {
    const sha = readRef(gitDir, prefix + wanted);
    if (sha) return sha;
  }
  return readObject(gitDir, wanted)?.type === "commit" ? wanted : undefined;
}

export function branchOf(ref: string) {
  return ref.match(/^refs\/heads\/(.+)/)?.[1];
}

export function branchTip(repo: Repo, branch = repo.defaultBranch) {
  return readRef(repo.gitDir, `refs/heads/${branch}`);
}

export function isEmpty(repo: Repo) {
  return !branchTip(repo) && listRefs(repo.gitDir, "refs/heads/").length === 0;
}
