import { commitsBetween, isAncestor, mergeBase, mergeTrees } from "./git/history.ts";
import { readCommit } from "./git/objects.ts";
import { commitTree, moveRef } from "./git/pushes.ts";
import { branchTip, readRef, swapRefs } from "./git/refs.ts";
import { announceIssue, newIssue, recordEvent, setIssueState } from "./issues.ts";
import { invalid, Refusal } from "./refusal.ts";
import { type Pull, type RefChange, type Scene, timestamp } from "./state.ts";

type Proposal = { title?: string; body?: string; head: string; base: string; draft?: boolean };

export function demandPullRequestSetting({ credential, repo }: Scene) {
  if (credential.kind !== "job" || repo.actionsCanCreatePullRequests) return;
  throw new Refusal(403, "GitHub Actions is not permitted to create or approve pull requests.");
}

export function openPull(scene: Scene, { title = "", body, base, draft = false, ...proposal }: Proposal) {
  const { repo } = scene;
  demandPullRequestSetting(scene);
  const head = proposal.head.replace(`${repo.owner.login}:`, "").replace(/^refs\/heads\//, "");
  const [headSha, baseSha] = [branchTip(repo, head), branchTip(repo, base)];
  if (!baseSha || !headSha) throw invalid("PullRequest", { field: baseSha ? "head" : "base", code: "invalid" });
  const refuse = (message: string) => invalid("PullRequest", { message });
  if (repo.pulls.some((pull) => pull.state === "open" && pull.head === head && pull.base === base)) {
    throw refuse(`A pull request already exists for ${repo.owner.login}:${head}.`);
  }
  if (!mergeBase(repo.gitDir, baseSha, headSha))
    throw refuse(`The ${head} branch has no history in common with ${base}`);
  if (isAncestor(repo.gitDir, headSha, baseSha)) throw refuse(`No commits between ${base} and ${head}`);
  const branches = { head, headSha, base, baseSha };
  const pull: Pull = { ...newIssue(scene, title, body), ...branches, draft, reviews: [], reviewComments: [] };
  repo.pulls.push(pull);
  setHead(scene, pull, headSha);
  announceIssue(scene, pull, "opened");
  return pull;
}

function setHead({ repo }: Scene, pull: Pull, sha: string) {
  const ref = `refs/pull/${pull.number}/head`;
  pull.headSha = sha;
  swapRefs(repo.gitDir, [{ ref, before: readRef(repo.gitDir, ref), after: sha }]);
}

export function setDraft(scene: Scene, pull: Pull, draft: boolean) {
  if (pull.draft === draft) return;
  pull.draft = draft;
  recordEvent(scene, pull, draft ? "convert_to_draft" : "ready_for_review");
  announceIssue(scene, pull, draft ? "converted_to_draft" : "ready_for_review");
}

export function mergePull(scene: Scene, pull: Pull, method = "merge") {
  const { gitDir } = scene.repo;
  if (pull.draft) throw new Refusal(405, "Pull Request is still a draft");
  const tree = pull.state === "open" && mergeTrees(gitDir, pull.baseSha, pull.headSha);
  if (!tree) throw new Refusal(405, "Pull Request is not mergeable");
  if (method === "rebase") throw new Refusal(405, "Rebase merges are not allowed on this repository.");
  const after =
    method === "squash"
      ? commitTree(scene, tree, [pull.baseSha], `${pull.title} (#${pull.number})`)
      : commitTree(scene, tree, [pull.baseSha, pull.headSha], `Merge pull request #${pull.number} from ${pull.head}`);
  pull.merged = { at: timestamp(scene.state), by: scene.actor, sha: after };
  moveRef(scene, { ref: `refs/heads/${pull.base}`, before: pull.baseSha, after });
  return after;
}

/** What a branch's new tip does to pull requests, and to the issues that its commits say they close. */
export function followBranch(scene: Scene, branch: string, { before, after }: RefChange) {
  const { repo } = scene;
  for (const pull of repo.pulls) {
    if (pull.state !== "open" || (pull.head !== branch && pull.base !== branch)) continue;
    if (!after) {
      setIssueState(scene, pull, "closed");
    } else if (pull.head === branch) {
      setHead(scene, pull, after);
      announceIssue(scene, pull, "synchronize", { before, after });
    } else if (pull.merged || isAncestor(repo.gitDir, pull.headSha, after)) {
      pull.merged ??= { at: timestamp(scene.state), by: scene.actor, sha: after };
      recordEvent(scene, pull, "merged");
      setIssueState(scene, pull, "closed");
      if (branch === repo.defaultBranch) closeNamedIssues(scene, pull.body ?? "");
    } else {
      pull.baseSha = after;
    }
  }
  if (branch !== repo.defaultBranch || !before || !after) return;
  for (const sha of commitsBetween(repo.gitDir, before, after)) {
    closeNamedIssues(scene, readCommit(repo.gitDir, sha).message);
  }
}

function closeNamedIssues(scene: Scene, text: string) {
  for (const [, number] of text.matchAll(/\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+#(\d+)/gi)) {
    const issue = scene.repo.issues.find((candidate) => candidate.number === Number(number));
    if (issue) setIssueState(scene, issue, "closed");
  }
}
