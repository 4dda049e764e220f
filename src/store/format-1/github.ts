import type { Run } from "../../run/run.ts";
import { decodeRun, RUN_FILE } from "../format.ts";
import { unless } from "../http.ts";
import { type Listing, listing } from "../listing.ts";
import { ARCHIVE_REF, under } from "../refs.ts";
import {
  createCommit,
  deleteRef,
  foldersAt,
  type Remote,
  read,
  refTip,
  refTips,
  swapRefs,
  type TreeEntry,
} from "../rest.ts";
import { ARCHIVED, type RestStore, restStore } from "../rest-store.ts";
import { SaveRefused } from "../store.ts";
import { type Host, type Move, moveRun, STATE_BRANCHES, unmovedFile, unmovedRuns, withUnmovedRuns } from "./move.ts";

const ARCHIVE_BRANCH = "refs/heads/ralph-archive";
const RUN_ID = /^(issue|plan)-.+-\d+$/;
const LAYOUT = { common: "refs/heads/ralph-", states: STATE_BRANCHES, archive: ARCHIVE_BRANCH };

export type TimedRemote = Remote & { now(): number };

/** A remote serves one event, sweep or job, and need ask only once whether there is anything to move. */
const withoutBranches = new WeakSet<Remote>();

async function branches(remote: Remote): Promise<ReadonlyMap<string, string>> {
  if (withoutBranches.has(remote)) return new Map();
  const refs = await refTips(remote, LAYOUT.common);
  if (![...refs.keys()].some((ref) => ref === ARCHIVE_BRANCH || ref.startsWith(STATE_BRANCHES)))
    withoutBranches.add(remote);
  return refs;
}

function gitHubHost(remote: TimedRemote): Host {
  return {
    branches: () => branches(remote),
    tip: (ref) => refTip(remote, ref),
    read: (commit, path) => read(remote, commit, path),
    isAncestor: (commit, descendant) => isAncestor(remote, commit, descendant),
    isArchived: async (id) => (await restStore(remote).listArchived()).includes(id),
    isAttended: (run) => isAttended(remote, run),
    async signpost(parent, content) {
      const entries: TreeEntry[] = [{ path: RUN_FILE, mode: "100644", type: "blob", content }];
      const message = "Move the run to refs/ralph/ [skip ci]";
      return (await createCommit(remote, { entries, parents: [parent], message })).sha;
    },
    swap: (changes) => swapRefs(remote, changes),
  };
}

async function isAncestor({ octokit, owner, repo }: Remote, commit: string, descendant: string): Promise<boolean> {
  const query = { owner, repo, basehead: `${commit}...${descendant}`, per_page: 1 };
  // 404 means that they have no commit in common.
  return (await unless([404], octokit.repos.compareCommitsWithBasehead(query)))?.data.behind_by === 0;
}

async function isAttended({ octokit, owner, repo, now }: TimedRemote, run: Run): Promise<boolean> {
  for (const { job } of run.leases.workers.filter(({ deadline }) => deadline > now())) {
    const reply = await unless([404], octokit.actions.getWorkflowRun({ owner, repo, run_id: Number(job) }));
    if (reply && reply.data.status !== "completed") return true;
  }
  return false;
}

/** Moves one run. Its branch stays as a signpost, since a worker cannot know whether the App has been upgraded. */
export function moveGitHubRun(remote: TimedRemote, id: string): Promise<Move> {
  return moveRun(gitHubHost(remote), id);
}

/** For the sweeper: moves every run and the archive, and deletes their branches where the repository's rules allow. */
export async function moveGitHubRuns(remote: TimedRemote): Promise<Map<string, Move>> {
  const moves = new Map<string, Move>();
  for (const id of (await unmovedRuns(gitHubHost(remote))).keys()) {
    const move = await moveGitHubRun(remote, id);
    if (move.outcome === "moved" || move.outcome === "set aside")
      await deleteRef(remote, (STATE_BRANCHES + id).slice("refs/".length));
    moves.set(id, move);
  }
  const archive = (await branches(remote)).get(ARCHIVE_BRANCH);
  if (archive) await moveArchive(remote, archive);
  return moves;
}

/** After a lost race, the next sweep tries again. Until then the branch is read where it is. */
async function moveArchive(remote: Remote, branch: string): Promise<void> {
  // Anyone may have made a branch of that name, and then it is not Ralph's to remove.
  if (![...(await foldersAt(remote, branch)).keys()].some((name) => RUN_ID.test(name))) return;
  const before = await refTip(remote, ARCHIVE_REF);
  if (!before || !(await isAncestor(remote, branch, before))) {
    const after = before ? await mergeArchives(remote, before, branch) : branch;
    if (!(await swapRefs(remote, [{ ref: ARCHIVE_REF, before, after }]))) return;
  }
  await swapRefs(remote, [{ ref: ARCHIVE_BRANCH, before: branch }]).catch((error) => {
    // A rule may forbid deleting it, and all that it holds is safe.
    if (!(error instanceof SaveRefused)) throw error;
  });
}

/** Of two folders with one name, the archive keeps its own, and the other stays in its history. */
async function mergeArchives(remote: Remote, archive: string, branch: string): Promise<string> {
  const folders = new Map([...(await foldersAt(remote, branch)), ...(await foldersAt(remote, archive))]);
  const entries = [...folders].map(([path, sha]): TreeEntry => ({ path, sha, mode: "040000", type: "tree" }));
  const message = "Take in the branch ralph-archive";
  return (await createCommit(remote, { entries, parents: [archive, branch], message })).sha;
}

/** A store that also reads the runs and the archive that are still on branches. It writes nothing until it saves. */
export function withUnmovedGitHubRuns(store: RestStore, remote: TimedRemote): RestStore {
  const host = gitHubHost(remote);
  const archiveTip = async () => (await branches(remote)).get(ARCHIVE_BRANCH);

  async function archivedFile(id: string, name: string): Promise<string | undefined> {
    const tip = await archiveTip();
    return tip && read(remote, tip, `${id}/${name}`);
  }

  const live = withUnmovedRuns(store, host);
  return {
    ...live,
    async listAll() {
      // Branches first: a run that moves in between is then seen twice rather than never.
      const refs = await branches(remote);
      const archived = await foldersAt(remote, refs.get(ARCHIVE_BRANCH));
      return [...new Set([...under(STATE_BRANCHES, refs).keys(), ...archived.keys(), ...(await store.listAll())])];
    },
    async listArchived() {
      const unmoved = await foldersAt(remote, await archiveTip());
      return [...new Set([...unmoved.keys(), ...(await store.listArchived())])];
    },
    async load(id, known) {
      const stored = await live.load(id, known);
      if (stored) return stored;
      const text = await archivedFile(id, RUN_FILE);
      return text === undefined ? store.load(id) : { run: decodeRun(text), revision: ARCHIVED };
    },
    file: async (id, name) =>
      (await store.file(id, name)) ??
      (await unmovedFile(host, id, name))?.text ??
      (await archivedFile(id, name)) ??
      store.file(id, name),
    async archive(id) {
      if ((await unmovedRuns(host)).has(id)) await moveRun(host, id);
      await store.archive(id);
    },
  };
}

/** A listing that also shows what is still on branches, for a second request each time until there is nothing. */
export function withUnmovedListing(current: Listing, remote: Remote): Listing {
  let unmoved: Listing | undefined = listing(remote, LAYOUT);
  return async () => {
    const runs = await unmoved?.();
    if (runs?.size) return new Map([...runs, ...(await current())]);
    unmoved = undefined;
    return current();
  };
}
