import { isAncestor } from "../git/history.ts";
import { EMPTY_TREE, readCommit, readContent, readObject, readTree, writeCommit, writeObject } from "../git/objects.ts";
import { signature, updateRef } from "../git/pushes.ts";
import { branchOf, isEmpty, isRefName, listRefs, readRef, resolveCommit } from "../git/refs.ts";
import { signedByGitHub } from "../git/rulesets.ts";
import { editTree, entryType, findEntry, type TreeEdit, walkTree } from "../git/trees.ts";
import { apiUrl, htmlUrl } from "../present/accounts.ts";
import { found, Refusal } from "../refusal.ts";
import type { Scene } from "../state.ts";
import { type Call, type Route, type Routes, route } from "./route.ts";

/** The committer of what GitHub signs. */
const WEB_FLOW = { name: "GitHub", email: "noreply@github.com" };

/** GitHub breaks base64 into lines. */
export function encodeBase64(content: Buffer) {
  return content.toString("base64").replace(/.{1,60}/g, "$&\n");
}

export function presentGitCommit({ state, repo }: Scene, sha: string) {
  const { tree, parents, ...commit } = readCommit(repo.gitDir, sha);
  const link = (id: string) => ({
    sha: id,
    url: apiUrl(state, repo, `/git/commits/${id}`),
    html_url: htmlUrl(state, repo, `/commit/${id}`),
  });
  return {
    ...commit,
    ...link(sha),
    node_id: `C_${sha}`,
    tree: { sha: tree, url: apiUrl(state, repo, `/git/trees/${tree}`) },
    parents: parents.map(link),
    verification: signedByGitHub.has(sha)
      ? { verified: true, reason: "valid" }
      : { verified: false, reason: "unsigned" },
  };
}

function presentRef({ state, repo }: Call, ref: string, sha: string) {
  const object = { sha, type: readObject(repo.gitDir, sha)?.type, url: apiUrl(state, repo, `/git/commits/${sha}`) };
  return { ref, node_id: `REF_${ref}`, url: apiUrl(state, repo, `/git/${encodeURI(ref)}`), object };
}

function presentTree({ state, repo, query }: Call, sha: string) {
  // Any value turns recursion on, even "false".
  const entries = "recursive" in query ? walkTree(repo.gitDir, sha) : readTree(repo.gitDir, sha);
  const tree = entries.map((entry) => {
    const type = entryType(entry);
    return { ...entry, type, size: type === "blob" ? readContent(repo.gitDir, entry.sha).length : undefined };
  });
  return { sha, url: apiUrl(state, repo, `/git/trees/${sha}`), tree, truncated: false };
}

function demandObject({ repo }: Call, sha: string, type: string, message: string, status = 422) {
  if (readObject(repo.gitDir, sha)?.type !== type) throw new Refusal(status, message);
  return sha;
}

function writeBlob({ repo }: Call, content: Buffer) {
  if (content.length > repo.maxFileBytes) throw new Refusal(422, "Sorry, your input was too large to process.");
  return writeObject(repo.gitDir, "blob", content);
}

function createBlob(call: Call) {
  const sha = writeBlob(call, Buffer.from(call.body.content, call.body.encoding === "base64" ? "base64" : "utf8"));
  return { sha, url: apiUrl(call.state, call.repo, `/git/blobs/${sha}`) };
}

function getBlob(call: Call) {
  const sha = demandObject(call, call.params.file_sha, "blob", "Not Found", 404);
  const content = readContent(call.repo.gitDir, sha);
  return call.wantsRaw ? content : { sha, size: content.length, encoding: "base64", content: encodeBase64(content) };
}

function getTree(call: Call) {
  const { repo, params } = call;
  const [name, path = ""] = params.tree_sha.split(":");
  const commit = resolveCommit(repo, name);
  const root = commit ? readCommit(repo.gitDir, commit).tree : demandObject(call, name, "tree", "Not Found", 404);
  const { sha } = found(findEntry(repo.gitDir, root, path));
  return presentTree(call, demandObject(call, sha, "tree", "Invalid object requested. SHA must identify a tree."));
}

function createTree(call: Call) {
  const { gitDir } = call.repo;
  const { base_tree = EMPTY_TREE, tree } = call.body;
  const isCommit = readObject(gitDir, base_tree)?.type === "commit";
  const base = isCommit ? readCommit(gitDir, base_tree).tree : base_tree;
  demandObject(call, base, "tree", "base_tree is not a valid tree oid");
  if (tree.length === 0) throw new Refusal(422, "Invalid tree info");
  const edits = tree.map(({ path, mode, sha, content }: TreeEdit & { content?: string }) => {
    if (!path || path.split("/").some((name) => ["", ".", "..", ".git"].includes(name))) {
      throw new Refusal(422, "tree.path contains a malformed path component");
    }
    if (!mode) throw new Refusal(422, "Must supply a valid tree.mode");
    if ((sha === undefined) === (content === undefined)) {
      throw new Refusal(
        422,
        "Must supply either tree.sha or tree.content. Request will be rejected if both are present.",
      );
    }
    if (content !== undefined) return { path, mode, sha: writeBlob(call, Buffer.from(content)) };
    const type = entryType({ mode });
    if (sha === null && !findEntry(gitDir, base, path)) throw new Refusal(422, "GitRPC::BadObjectState");
    if (sha && type !== "commit") demandObject(call, sha, type, `tree.sha ${sha} is not a valid ${type}`);
    return { path, mode, sha };
  });
  return presentTree(call, editTree(gitDir, base, edits));
}

function createCommit(call: Call) {
  const { message, tree, parents = [] } = call.body;
  demandObject(call, tree, "tree", "Tree SHA does not exist");
  for (const sha of parents) demandObject(call, sha, "commit", "Parent SHA does not exist or is not a commit object");
  const author = signature(call, call.body.author);
  const isSigned =
    call.repo.signsCommits !== false && call.actor.type === "Bot" && !call.body.author && !call.body.committer;
  const committer = { ...author, ...(isSigned ? WEB_FLOW : call.body.committer) };
  const sha = writeCommit(call.repo.gitDir, { tree, parents, author, committer, message });
  if (isSigned) signedByGitHub.add(sha);
  return presentGitCommit(call, sha);
}

function createRef(call: Call) {
  const { ref, sha } = call.body;
  if (!isRefName(ref)) throw new Refusal(422, `${ref} is not a valid ref name.`);
  if (readRef(call.repo.gitDir, ref)) throw new Refusal(422, "Reference already exists");
  updateRef(call, { ref, after: demandObject(call, sha, "commit", "Object does not exist") });
  return presentRef(call, ref, sha);
}

function existingRef({ repo, params }: Call) {
  const ref = `refs/${params.ref}`;
  const before = readRef(repo.gitDir, ref);
  if (!before) throw new Refusal(422, "Reference does not exist");
  return { ref, before };
}

function patchRef(call: Call) {
  const { ref, before } = existingRef(call);
  const after = demandObject(call, call.body.sha, "commit", "Object does not exist");
  // Outside refs/heads, GitHub lets a stale write through (Heimdall's "Action mode spike S1", section 1.1).
  if (!call.body.force && branchOf(ref) && !isAncestor(call.repo.gitDir, before, after)) {
    throw new Refusal(422, "Update is not a fast forward");
  }
  updateRef(call, { ref, before, after });
  return presentRef(call, ref, after);
}

function gitData(level: "read" | "write", handle: Route["handle"]) {
  return route(`contents:${level}`, (call) => {
    if (isEmpty(call.repo)) throw new Refusal(409, "Git Repository is empty.");
    return handle(call);
  });
}

const GIT = "/repos/{owner}/{repo}/git";

export const gitDataRoutes: Routes = {
  [`POST ${GIT}/blobs`]: gitData("write", createBlob),
  [`GET ${GIT}/blobs/{file_sha}`]: gitData("read", getBlob),
  [`POST ${GIT}/trees`]: gitData("write", createTree),
  [`GET ${GIT}/trees/{tree_sha}`]: gitData("read", getTree),
  [`POST ${GIT}/commits`]: gitData("write", createCommit),
  [`GET ${GIT}/commits/{commit_sha}`]: gitData("read", (call) =>
    presentGitCommit(call, demandObject(call, call.params.commit_sha, "commit", "Not Found", 404)),
  ),
  [`POST ${GIT}/refs`]: gitData("write", createRef),
  [`GET ${GIT}/ref/{ref}`]: gitData("read", (call) => {
    const ref = `refs/${call.params.ref}`;
    return presentRef(call, ref, found(readRef(call.repo.gitDir, ref)));
  }),
  [`GET ${GIT}/matching-refs/{ref}`]: gitData("read", (call) =>
    listRefs(call.repo.gitDir, `refs/${call.params.ref}`).map(({ ref, sha }) => presentRef(call, ref, sha)),
  ),
  [`PATCH ${GIT}/refs/{ref}`]: gitData("write", patchRef),
  [`DELETE ${GIT}/refs/{ref}`]: gitData("write", (call) => updateRef(call, existingRef(call))),
};
