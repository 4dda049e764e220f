import { randomBytes } from "node:crypto";
import type { WorkflowRun } from "./actions/records.ts";
import { rerun } from "./actions/runs.ts";
import { demand } from "./auth/permissions.ts";
import { announceCheck } from "./checks.ts";
import { commitFiles, type Files, updateRef } from "./git/pushes.ts";
import { threadsOf } from "./issues.ts";
import { setDraft } from "./pulls.ts";
import { found } from "./refusal.ts";
import { perform } from "./rest/router.ts";
import { accountNamed } from "./setup.ts";
import type { CheckRun, Comment, Issue, Pull, Repo, ReviewComment, Role, State } from "./state.ts";

type Inline = { path: string; line: number; body: string };

function withId<T extends { id: number }>(items: T[], id: number) {
  return found(items.find((item) => item.id === id));
}

/** A person at github.com. Each act passes the API's permission checks, and throws when refused. */
export function createUser(state: State, login: string, role: Role = "none") {
  const account = accountNamed(state, login, login.endsWith("[bot]") ? "Bot" : "User");
  const credential = { kind: "user", account } as const;
  const token = `ghp_${randomBytes(18).toString("hex")}`;
  state.tokens.set(token, credential);
  state.defaultRoles.set(account, role);

  function repoOf(record: { id: number }) {
    const holds = (repo: Repo) =>
      [...repo.checkRuns, ...repo.runs].some(({ id }) => id === record.id) ||
      threadsOf(repo).some((issue) => issue.id === record.id || issue.comments.some(({ id }) => id === record.id));
    return found([...state.repos.values()].find(holds));
  }
  function call(repo: Repo, route: string, params: object, body = {}) {
    const name = route.replace(" ", " /repos/{owner}/{repo}/");
    const given = { params: { owner: repo.owner.login, repo: repo.name, ...params }, body };
    return perform(state, credential, name, given).result;
  }
  function on(issue: Issue, route: string, body = {}, params = {}) {
    return call(repoOf(issue), route, { issue_number: issue.number, pull_number: issue.number, ...params }, body);
  }
  function asWriter(repo: Repo) {
    const scene = { state, repo, credential, actor: account };
    demand(scene, "contents", "write");
    return scene;
  }

  return {
    ...account,
    token,
    /** `templateLabels` are applied whoever the author is, as an issue template's are. */
    openIssue(repo: Repo, issue: { title: string; body?: string; labels?: string[]; templateLabels?: string[] }) {
      return withId(repo.issues, call(repo, "POST issues", {}, issue).id);
    },
    edit(issue: Issue, edit: { title?: string; body?: string }) {
      on(issue, "PATCH issues/{issue_number}", edit);
    },
    close(issue: Issue) {
      on(issue, "PATCH issues/{issue_number}", { state: "closed" });
    },
    reopen(issue: Issue) {
      on(issue, "PATCH issues/{issue_number}", { state: "open" });
    },
    label(issue: Issue, ...labels: string[]) {
      on(issue, "POST issues/{issue_number}/labels", { labels });
    },
    unlabel(issue: Issue, name: string) {
      on(issue, "DELETE issues/{issue_number}/labels/{name}", {}, { name });
    },
    addSubIssue(parent: Issue, child: Issue) {
      on(parent, "POST issues/{issue_number}/sub_issues", { sub_issue_id: child.id });
    },
    markBlockedBy(issue: Issue, blocker: Issue) {
      on(issue, "POST issues/{issue_number}/dependencies/blocked_by", { issue_id: blocker.id });
    },
    comment(issue: Issue, body: string) {
      return withId(issue.comments, on(issue, "POST issues/{issue_number}/comments", { body }).id);
    },
    editComment(comment: Comment, body: string) {
      call(repoOf(comment), "PATCH issues/comments/{comment_id}", { comment_id: comment.id }, { body });
    },
    deleteComment(comment: Comment) {
      call(repoOf(comment), "DELETE issues/comments/{comment_id}", { comment_id: comment.id });
    },
    /** One commit; returns its SHA. A new branch starts at the default branch; `from` on an old one forces it. */
    push(repo: Repo, commit: { files: Files; branch?: string; message?: string; from?: string }) {
      const scene = asWriter(repo);
      const change = commitFiles(scene, { branch: repo.defaultBranch, message: "Change files", ...commit });
      updateRef(scene, change);
      return change.after;
    },
    /** A new ref that is no branch, at a commit on top of the default branch. */
    createRef(repo: Repo, ref: string, files: Files) {
      const scene = asWriter(repo);
      const { after } = commitFiles(scene, { branch: repo.defaultBranch, message: "Change files", files });
      updateRef(scene, { ref, after });
    },
    deleteRef(repo: Repo, ref: string) {
      call(repo, "DELETE git/refs/{ref}", { ref: ref.slice("refs/".length) });
    },
    deleteBranch(repo: Repo, branch: string) {
      call(repo, "DELETE git/refs/{ref}", { ref: `heads/${branch}` });
    },
    forceBranch(repo: Repo, branch: string, sha: string) {
      call(repo, "PATCH git/refs/{ref}", { ref: `heads/${branch}` }, { sha, force: true });
    },
    restoreBranch(pull: Pull) {
      on(pull, "POST git/refs", { ref: `refs/heads/${pull.head}`, sha: pull.headSha });
    },
    openPull(repo: Repo, pull: { head: string; base?: string; title?: string; body?: string; draft?: boolean }) {
      return withId(
        repo.pulls,
        call(repo, "POST pulls", {}, { base: repo.defaultBranch, title: pull.head, ...pull }).id,
      );
    },
    setDraft(pull: Pull, draft: boolean) {
      setDraft(asWriter(repoOf(pull)), pull, draft);
    },
    review(
      pull: Pull,
      review: { event?: "APPROVE" | "REQUEST_CHANGES" | "COMMENT"; body?: string; comments?: Inline[] },
    ) {
      return withId(pull.reviews, on(pull, "POST pulls/{pull_number}/reviews", { event: "COMMENT", ...review }).id);
    },
    reply(pull: Pull, to: ReviewComment, body: string) {
      const { id } = on(
        pull,
        "POST pulls/{pull_number}/comments/{comment_id}/replies",
        { body },
        { comment_id: to.id },
      );
      return withId(pull.reviewComments, id);
    },
    merge(pull: Pull, method: "merge" | "squash" = "merge"): string {
      return on(pull, "PUT pulls/{pull_number}/merge", { merge_method: method }).sha;
    },
    dispatch(repo: Repo, file: string, inputs: Record<string, unknown> = {}, ref = repo.defaultBranch) {
      const route = "POST actions/workflows/{workflow_id}/dispatches";
      return withId(repo.runs, call(repo, route, { workflow_id: file }, { ref, inputs }).workflow_run_id);
    },
    cancel(run: WorkflowRun) {
      call(repoOf(run), "POST actions/runs/{run_id}/cancel", { run_id: run.id });
    },
    /** Also approves a run that waits for a writer. */
    rerun(run: WorkflowRun) {
      rerun(asWriter(repoOf(run)), run, "all");
    },
    /** By label or identifier. */
    pressButton(check: CheckRun, button: string) {
      const shown = check.status === "completed" ? check.actions : [];
      const action = shown.find(({ label, identifier }) => label === button || identifier === button);
      const { identifier } = found(action, `${check.name} shows no button ${button}`);
      announceCheck(asWriter(repoOf(check)), check, "requested_action", { requested_action: { identifier } });
    },
    rerequest(check: CheckRun) {
      announceCheck(asWriter(repoOf(check)), check, "rerequested");
    },
  };
}
