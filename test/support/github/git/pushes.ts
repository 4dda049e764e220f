import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { announce } from "../events.ts";
import { followBranch } from "../pulls.ts";
import { Refusal } from "../refusal.ts";
import { type Account, type RefChange, type Scene, timestamp } from "../state.ts";
import { commitsBetween, isAncestor } from "./history.ts";
import { EMPTY_TREE, readCommit, readObject, type Signature, writeCommit, writeObject } from "./objects.ts";
import { rejectionOf } from "./push-rules.ts";
import { branchOf, branchTip, listRefs, resolveCommit, swapRefs } from "./refs.ts";
import { editTree } from "./trees.ts";

export const NO_COMMIT = "0".repeat(40);

/** By path; null deletes. Text that starts with `#!` is made executable, and `{ link }` is a submodule's commit. */
export type Files = Record<string, string | Buffer | { link: string } | null>;

export function emailOf({ id, login }: Account) {
  return `${id}+${login}@users.noreply.github.com`;
}

export function signature({ state, actor }: Scene, given?: Partial<Signature>): Signature {
  return { name: actor.login, email: emailOf(actor), date: timestamp(state), ...given };
}

export function commitTree(scene: Scene, tree: string, parents: string[], message: string) {
  const author = signature(scene);
  return writeCommit(scene.repo.gitDir, { tree, parents, author, committer: author, message });
}

/** A branch that does not exist yet starts at `from`, by default the default branch. */
export function commitFiles(scene: Scene, commit: { branch: string; files: Files; message: string; from?: string }) {
  const { repo } = scene;
  const before = branchTip(repo, commit.branch);
  const parent = commit.from ? resolveCommit(repo, commit.from) : (before ?? branchTip(repo));
  const edits = Object.entries(commit.files).map(([path, content]) => {
    if (content && typeof content === "object" && "link" in content) return { path, mode: "160000", sha: content.link };
    return {
      path,
      mode: typeof content === "string" && content.startsWith("#!") ? "100755" : "100644",
      sha: content === null ? null : writeObject(repo.gitDir, "blob", Buffer.from(content)),
    };
  });
  const tree = editTree(repo.gitDir, parent ? readCommit(repo.gitDir, parent).tree : EMPTY_TREE, edits);
  const after = commitTree(scene, tree, parent ? [parent] : [], commit.message);
  return { ref: `refs/heads/${commit.branch}`, before, after };
}

/** A ref update that does not come through git: the same rules, and the same effects. */
export function updateRef(scene: Scene, change: RefChange) {
  const rejection = rejectionOf(scene, change);
  if (rejection) throw new Refusal(rejection.status, rejection.detail ?? rejection.reason);
  moveRef(scene, change);
}

export function moveRef(scene: Scene, change: RefChange) {
  if (!swapRefs(scene.repo.gitDir, [change])) throw new Refusal(422, "Reference cannot be updated");
  refMoved(scene, change, "api");
}

export function refMoved(scene: Scene, change: RefChange, via: "git" | "api") {
  const { state, repo, actor } = scene;
  if (change.before === change.after) return;
  state.pushes.push({ ...change, at: state.now(), repo: repo.fullName, actor: actor.login, via });
  const branch = branchOf(change.ref);
  // "About branches": the first branch of a repository is its default.
  if (branch && !change.before && listRefs(repo.gitDir, "refs/heads/").length === 1) {
    repo.defaultBranch = branch;
    writeFileSync(join(repo.gitDir, "HEAD"), `ref: ${change.ref}\n`);
  }
  if (branch || change.ref.startsWith("refs/tags/")) {
    announce(scene, { name: "push", change, payload: () => pushPayload(scene, change) });
  }
  if (branch) followBranch(scene, branch, change);
  state.changes.emit("change");
}

function pushPayload({ repo, actor }: Scene, { ref, before, after }: RefChange) {
  const { gitDir } = repo;
  const tip = after && readObject(gitDir, after)?.type === "commit" ? after : undefined;
  const present = (id: string) => {
    const { tree, message, author, committer } = readCommit(gitDir, id);
    return { id, tree_id: tree, message, author, committer, timestamp: committer.date, distinct: true };
  };
  return {
    ref,
    before: before ?? NO_COMMIT,
    after: after ?? NO_COMMIT,
    created: !before,
    deleted: !after,
    forced: Boolean(before && tip && !isAncestor(gitDir, before, tip)),
    commits: tip ? commitsBetween(gitDir, before ?? branchTip(repo), tip).map(present) : [],
    head_commit: tip ? present(tip) : null,
    pusher: { name: actor.login, email: emailOf(actor) },
  };
}
