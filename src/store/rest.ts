// Git's refs, commits and files, through GitHub's API.
import type { Octokit } from "@octokit/rest";
import { httpStatus, unless } from "./http.ts";
import { type RefChange, swap } from "./refs.ts";

const ABSENT = "0".repeat(40);
const UPDATE_REFS = `mutation ($repositoryId: ID!, $refUpdates: [RefUpdate!]!) {
  updateRefs(input: { repositoryId: $repositoryId, refUpdates: $refUpdates }) { clientMutationId }
}`;

export interface Remote {
  octokit: Octokit;
  owner: string;
  repo: string;
  /** The repository's id in GraphQL. It is looked up at the first need, unless an event has named it. */
  nodeId?: string;
}

export type TreeEntry = { path: string } & (
  | { mode: "100644"; type: "blob"; content: string }
  | { mode: "040000"; type: "tree"; sha: string }
);

export interface Commit {
  sha: string;
  tree: string;
}

export async function refTip({ octokit, owner, repo }: Remote, ref: string): Promise<string | undefined> {
  // 409 is an empty repository.
  const reply = await unless([404, 409], octokit.git.getRef({ owner, repo, ref: ref.slice("refs/".length) }));
  return reply?.data.object.sha;
}

export function branchTip(remote: Remote, branch: string): Promise<string | undefined> {
  return refTip(remote, `refs/heads/${branch}`);
}

/** The commits of the refs that start with `prefix`, by full name. */
export async function refTips({ octokit, owner, repo }: Remote, prefix: string): Promise<Map<string, string>> {
  const query = { owner, repo, ref: prefix.slice("refs/".length) };
  const refs = await unless([409], octokit.paginate(octokit.git.listMatchingRefs, query));
  return new Map(refs?.map(({ ref, object }) => [ref, object.sha]));
}

/** The refs under `refs/` that start with `prefix`, without `refs/`. */
export async function matchingRefs(remote: Remote, prefix: string): Promise<string[]> {
  return [...(await refTips(remote, `refs/${prefix}`)).keys()].map((ref) => ref.slice("refs/".length));
}

export async function deleteRef({ octokit, owner, repo }: Remote, ref: string): Promise<void> {
  await unless([404, 422], octokit.git.deleteRef({ owner, repo, ref }));
}

/** Makes all the changes, or none when a ref is no longer where it was seen. */
export function swapRefs(remote: Remote, changes: readonly RefChange[]): Promise<boolean> {
  const attempt = () =>
    sendChanges(remote, changes).catch((error: Error) => {
      if (httpStatus(error) !== 422 && error.name !== "GraphqlResponseError") throw error;
      return `GitHub says: ${error.message}`;
    });
  return swap(changes, attempt, (ref) => refTip(remote, ref));
}

/** REST refuses to create a ref twice, but outside `refs/heads/` it lets a stale update through. GraphQL does not. */
async function sendChanges(remote: Remote, changes: readonly RefChange[]): Promise<undefined> {
  const { octokit, owner, repo } = remote;
  const [first, ...others] = changes;
  if (first?.after && !first.before && others.length === 0) {
    await octokit.git.createRef({ owner, repo, ref: first.ref, sha: first.after });
    return;
  }
  remote.nodeId ??= (await octokit.repos.get({ owner, repo })).data.node_id;
  const refUpdates = changes.map(({ ref, before = ABSENT, after = ABSENT }) => ({
    name: ref,
    beforeOid: before,
    afterOid: after,
    force: after === ABSENT,
  }));
  await octokit.graphql(UPDATE_REFS, { repositoryId: remote.nodeId, refUpdates });
}

/** A commit whose tree is `base` with the entries put in. No ref names it yet. */
export async function createCommit(
  { octokit, owner, repo }: Remote,
  { base, entries, parents, message }: { base?: string; entries: TreeEntry[]; parents: string[]; message: string },
): Promise<Commit> {
  const tree = (await octokit.git.createTree({ owner, repo, base_tree: base, tree: entries })).data.sha;
  return { sha: (await octokit.git.createCommit({ owner, repo, message, tree, parents })).data.sha, tree };
}

export async function commitAt({ octokit, owner, repo }: Remote, sha: string | undefined): Promise<Commit | undefined> {
  if (sha === undefined) return undefined;
  return { sha, tree: (await octokit.git.getCommit({ owner, repo, commit_sha: sha })).data.tree.sha };
}

/** The trees of the folders at the top of a commit, by name. */
export async function foldersAt(remote: Remote, commit: string | undefined): Promise<Map<string, string>> {
  if (commit === undefined) return new Map();
  const { octokit, owner, repo } = remote;
  const { data } = await octokit.git.getTree({ owner, repo, tree_sha: commit });
  return new Map(data.tree.filter(({ type }) => type === "tree").map(({ path, sha }) => [path, sha]));
}

/** A file's text, at any size: the JSON form of this call stops at 1 MB. */
export async function read({ octokit, owner, repo }: Remote, ref: string, path: string): Promise<string | undefined> {
  const request = octokit.repos.getContent({ owner, repo, ref, path, mediaType: { format: "raw" } });
  const data: unknown = (await unless([404], request))?.data;
  if (data instanceof ArrayBuffer) return new TextDecoder().decode(data);
  return typeof data === "string" ? data : undefined;
}
