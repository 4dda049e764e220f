import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { project } from "../../support/project.ts";
import { projectPath } from "../../support/world.ts";

const path = (name) => projectPath(`test/fixtures/format-1/${name}`);
const NAMES = readdirSync(path("runs")).map((file) => file.replace(/\.json$/, ""));

export const LOCAL_STAGES = NAMES.filter((name) => !name.startsWith("github-"));
export const GITHUB_STAGES = NAMES.filter((name) => name.startsWith("github-")).map((name) => name.slice(7));

/** What the release's `ralph status --json` printed. */
export function printedFor(name) {
  return JSON.parse(readFileSync(path(`status/${name}.json`), "utf8"));
}

/** Puts a stage's repository, issues and pull requests in place of those of `repo`. */
export async function restoreOnGitHub({ github, repo }, stage) {
  await github.settled();
  const [bundle, records] = ["bundle", "json"].map((type) =>
    readFileSync(path(`repositories/github-${stage}.${type}`)),
  );
  github.restore(repo, { bundle, records: records.toString() });
}

/** A checkout in which the release has left a run. `kept` runs git in Ralph's private repository. */
export function restoreLocally(stage) {
  const p = project();
  const bundle = path(`repositories/${stage}.bundle`);
  for (const each of [".git", ".github"]) rmSync(join(p.folder, each), { recursive: true });
  p.git("init", "--quiet", "--initial-branch=main");
  p.git("fetch", "--quiet", "--update-head-ok", bundle, "refs/user/*:refs/heads/*");
  p.git("reset", "--quiet", "--hard");
  p.git("init", "--quiet", "--bare", ".git/ralph/repository.git");
  const kept = (...args) => p.git("--git-dir=.git/ralph/repository.git", ...args);
  kept("fetch", "--quiet", bundle, "refs/*:refs/*", "^refs/user/*");
  p.write(JSON.parse(readFileSync(path(`repositories/${stage}.json`), "utf8")).files);
  const refs = () =>
    Object.fromEntries(
      kept("show-ref")
        .split("\n")
        .map((line) => line.split(" ").reverse()),
    );
  return { ...p, kept, refs };
}

const BOTH = ["A.txt", "B.txt"];

/** What a person says to each unfinished run, and the files that its branch then changes. */
export const ENDINGS = {
  planning: { commands: ["approve"], files: BOTH },
  "planning-draft": { commands: ["approve"], files: BOTH },
  proposal: { commands: ["approve"], files: BOTH },
  "proposal-edited": { commands: ["approve", "retry B"], files: [...BOTH, "C.txt"] },
  "question-open": { commands: ["answer Q1 2"], files: [...BOTH, "half.txt"] },
  "question-answered": { files: [...BOTH, "half.txt"] },
  "question-base": { commands: ["answer Q1 2"], files: BOTH },
  "question-protect": { commands: ["answer Q1 1"], files: BOTH },
  running: { files: BOTH },
  train: { files: BOTH },
  conflicted: { files: ["shared.txt"] },
  repairing: { files: BOTH },
  reviewing: { files: BOTH },
  blocked: { commands: ["retry B"], files: BOTH },
  failed: { commands: ["retry B"], files: [...BOTH, "half.txt"] },
  paused: { commands: ["resume"], files: [...BOTH, "C.txt"] },
  stopped: { commands: ["resume"], files: [...BOTH, "half.txt"] },
  budget: { commands: ["budget 60"], files: BOTH },
  fault: { commands: ["resume"], files: BOTH },
  "revert-pending": { files: ["A.txt"] },
  "revert-landed": { commands: ["retry B"], files: BOTH },
  "merge-pending": { files: ["shared.txt"] },
  "merge-landed": { files: ["shared.txt"] },
  hats: { files: ["A.txt"] },
  screenshots: { commands: ["retry B"], files: BOTH },
  "thread-open": { files: ["A.txt", "ADD-1.txt", "B.txt"] },
  "archived-and-live": { commands: ["answer Q1 2"], files: BOTH },
};

/** The refs as they are after a move. */
export function moved(refs) {
  const rename = (ref) =>
    ref
      .replace("refs/heads/ralph-state/", "refs/ralph/_state/")
      .replace("refs/heads/ralph-archive", "refs/ralph/_archive");
  return Object.fromEntries(Object.entries(refs).map(([ref, commit]) => [rename(ref), commit]));
}
