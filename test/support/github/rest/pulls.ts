import { demand, demandAuthorOr } from "../auth/permissions.ts";
import { commitsBetween, diffFiles, mergeBase, mergeTrees } from "../git/history.ts";
import { branchTip } from "../git/refs.ts";
import { editIssue, setIssueState } from "../issues.ts";
import { presentPull } from "../present/pulls.ts";
import { mergePull, openPull } from "../pulls.ts";
import { found, invalid, Refusal } from "../refusal.ts";
import type { Pull, Scene } from "../state.ts";
import { inState } from "./issues.ts";
import { presentCommit } from "./repos.ts";
import { type Call, page, type Routes, route, sorted } from "./route.ts";

export function pullOf({ repo, params }: Call) {
  return found(repo.pulls.find(({ number }) => number === params.pull_number));
}

export function filesOf({ repo }: Scene, { baseSha, headSha }: Pull) {
  return diffFiles(repo.gitDir, mergeBase(repo.gitDir, baseSha, headSha), headSha);
}

function listPulls(call: Call) {
  const { head, base } = call.query;
  const matching = inState(call, call.repo.pulls)
    // GitHub ignores a `head` that lacks its owner.
    .filter((pull) => !head?.includes(":") || head === `${call.repo.owner.login}:${pull.head}`)
    .filter((pull) => !base || pull.base === base);
  return page(call, sorted(call, matching, "desc")).map((pull) => {
    const shown = presentPull(call, pull);
    // Only here does GitHub's schema allow a label no null description.
    return { ...shown, labels: shown.labels.map((label) => ({ ...label, description: label.description ?? "" })) };
  });
}

function createPull(call: Call) {
  demand(call, "contents", "read");
  return presentPull(call, openPull(call, call.body));
}

function getPull(call: Call) {
  const pull = pullOf(call);
  if (pull.state === "closed") return presentPull(call, pull);
  const mergeable = Boolean(mergeTrees(call.repo.gitDir, pull.baseSha, pull.headSha));
  return { ...presentPull(call, pull), mergeable, mergeable_state: mergeable ? "clean" : "dirty" };
}

function updatePull(call: Call) {
  const pull = pullOf(call);
  const { base, state } = call.body;
  demandAuthorOr(call, pull.user, "write");
  if (base) {
    const baseSha = branchTip(call.repo, base);
    if (!baseSha) throw invalid("PullRequest", { field: "base", code: "invalid" });
    Object.assign(pull, { base, baseSha });
  }
  editIssue(call, pull, call.body);
  setIssueState(call, pull, state);
  return presentPull(call, pull);
}

function merge(call: Call) {
  const pull = pullOf(call);
  const { sha = pull.headSha, merge_method } = call.body;
  if (sha !== pull.headSha) throw new Refusal(409, "Head branch was modified. Review and try the merge again.");
  return { sha: mergePull(call, pull, merge_method), merged: true, message: "Pull Request successfully merged" };
}

const PULLS = "/repos/{owner}/{repo}/pulls";

export const pullRoutes: Routes = {
  [`GET ${PULLS}`]: route("pull_requests:read", listPulls),
  [`POST ${PULLS}`]: route("pull_requests:write", createPull, "read"),
  [`GET ${PULLS}/{pull_number}`]: route("pull_requests:read", getPull),
  [`PATCH ${PULLS}/{pull_number}`]: route("pull_requests:write", updatePull, "read"),
  [`PUT ${PULLS}/{pull_number}/merge`]: route("contents:write", merge),
  [`GET ${PULLS}/{pull_number}/files`]: route("pull_requests:read", (call) => page(call, filesOf(call, pullOf(call)))),
  [`GET ${PULLS}/{pull_number}/commits`]: route("pull_requests:read", (call) => {
    const { baseSha, headSha } = pullOf(call);
    return page(call, commitsBetween(call.repo.gitDir, baseSha, headSha)).map((sha) => presentCommit(call, sha));
  }),
};
