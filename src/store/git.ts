import { setTimeout as sleep } from "node:timers/promises";
import { commitFiles } from "../git/files.ts";
import { fetchMissing, isOwnRemote, pushAtomically, remoteRefs } from "../git/remote.ts";
import { objectId, type Repository } from "../git/repository.ts";
import { advance } from "../run/advance.ts";
import { textHash } from "../run/hash.ts";
import type { Run } from "../run/run.ts";
import { allAttempts } from "../run/status.ts";
import { asStory, changesOf, commitsOf, isIn, mechanicalOf, tipOf } from "../run/stories.ts";
import { afterUnexamined, branchContents } from "./branch-contents.ts";
import { decodeRun, filesOf, LOG_FILE, logLines, RUN_FILE, saveMessage } from "./format.ts";
import { ARCHIVE_REF, DECLINES_TOLERATED, STATE_PREFIX, stateRef, under } from "./refs.ts";
import { type Save, SaveRefused, type Store, type Stored } from "./store.ts";

/** Enough of the base's history to show an agent, and Ralph, how commits are written there. */
const HISTORY_DEPTH = 20;

export async function stateRevisions(repository: Repository): Promise<Map<string, string>> {
  return under(STATE_PREFIX, await remoteRefs(repository, [stateRef("*")]));
}

async function fetchArchive(repository: Repository): Promise<string | undefined> {
  const commit = (await remoteRefs(repository, [ARCHIVE_REF])).get(ARCHIVE_REF);
  if (commit !== undefined) await fetchMissing(repository, [commit], { commit, depth: 1 });
  return commit;
}

/** The archived runs that changed at or after `since`. One that this Ralph cannot read is left out. */
export async function archivedSince(repository: Repository, since: number): Promise<Run[]> {
  const commit = await fetchArchive(repository);
  if (commit === undefined) return [];
  // One process for an archive of any size. It exits with 1 when nothing matches.
  const search = ["grep", "-z", "-o", "-E", '"updatedAt": ?[0-9]+', objectId(commit), "--", `:(glob)*/${RUN_FILE}`];
  const { code, stdout, stderr } = await repository.attempt(search);
  if (code !== 0 && code !== 1) throw new Error(`The archive of runs could not be read: ${stderr}`);
  const times = [...`${stdout}`.matchAll(/^\w+:(.*)\0\D*(\d+)$/gm)];
  const runs: Run[] = [];
  for (const path of new Set(times.flatMap(([, path = "", at]) => (Number(at) >= since ? path : [])))) {
    const run = await repository
      .readFile(commit, path)
      .then((text = "") => decodeRun(text))
      .catch(() => undefined);
    if (run) runs.push(run);
  }
  return runs;
}

/** The refs that keep a run's commits alive, and where each should point. */
function codeRefs(run: Run): Map<string, string> {
  const refs = new Map<string, string>();
  if (tipOf(run) !== run.base.commit) refs.set(`refs/ralph/${run.id}/train`, tipOf(run));
  if (run.planning?.work) refs.set(`refs/ralph/${run.id}/work/goal`, run.planning.work.commit);
  for (const change of changesOf(run)) {
    const { work, result, tries } = change;
    // A chore's first commit is on a branch already. One that it was given on the train is nowhere else.
    const isOwn = !isIn(change, "queued") && work?.commit !== mechanicalOf(change)?.commit;
    const kept = {
      screenshots: result.screenshots,
      work: isOwn && work,
      unresolved: tries.resolution?.before,
      unmerged: work?.merged?.before,
      red: asStory(change)?.hats.red,
    };
    for (const [folder, held] of Object.entries(kept))
      if (held) refs.set(`refs/ralph/${run.id}/${folder}/${textHash(change.id)}`, held.commit);
  }
  for (const { id, checkpoint } of allAttempts(run))
    if (checkpoint) refs.set(`refs/ralph/${run.id}/checkpoint/${textHash(id)}`, checkpoint.commit);
  for (const story of run.stories) {
    // The branch may hold these no longer, and a later push is compared with them.
    const former = [story.formerLanding ?? [], commitsOf(story).filter(({ isShared }) => isShared)].flat();
    for (const { commit } of former) refs.set(`refs/ralph/${run.id}/former/${commit}`, commit);
  }
  return refs;
}

function neededCommits(run: Run): string[] {
  const changes = changesOf(run).flatMap((change) =>
    change.work ? [change.work, mechanicalOf(change) ?? []].flat() : [],
  );
  return [run.base.commit, run.head, tipOf(run), ...changes.flatMap(({ start, commit }) => [start, commit])];
}

/** Keeps a Run by git, so that its state and its code move in one atomic push. */
export function gitStore(repository: Repository): Store {
  /** By run: the remote's refs when last seen, and the log at the last revision saved. */
  const seenRefs = new Map<string, Map<string, string>>();
  const logs = new Map<string, { revision: string; text: string }>();

  function lookAt(id: string, branch: string | undefined): Promise<Map<string, string>> {
    return remoteRefs(repository, [stateRef(id), `refs/ralph/${id}/*`, ...(branch ? [`refs/heads/${branch}`] : [])]);
  }

  async function read(revision: string): Promise<Run> {
    await fetchMissing(repository, [revision]);
    const text = await repository.readFile(revision, RUN_FILE);
    if (text === undefined) throw new Error(`The run's state holds no ${RUN_FILE}.`);
    return decodeRun(text);
  }

  async function load(id: string, known?: Stored): Promise<Stored | undefined> {
    // The feature branch's name is in the Run, and both must be seen at the same moment. Locally, branches are few.
    const branches = known?.run.branch ?? (isOwnRemote(repository) ? "*" : undefined);
    const refs = await lookAt(id, branches);
    const revision = refs.get(stateRef(id));
    if (revision === undefined) return undefined;
    const run = revision === known?.revision ? known.run : await read(revision);
    if (!branches) return load(id, { revision, run });
    const branch = `refs/heads/${run.branch}`;
    const before = seenRefs.get(id);
    const head = refs.get(branch);
    if (
      before?.get(stateRef(id)) === revision &&
      run === known?.run &&
      before.get(branch) === head &&
      (known.observed || ((head === undefined || head === run.head) && !run.train.unexamined))
    )
      return known;
    await fetchMissing(repository, [...refs.values(), ...neededCommits(run)], {
      commit: run.base.commit,
      depth: HISTORY_DEPTH,
    });
    const stored: Stored = { run, revision };
    let examined = run;
    if (run.train.unexamined) {
      const moved = await afterUnexamined(repository, run);
      const event = { type: "branchMoved", commit: run.head, moved, at: Date.now() } as const;
      stored.observed = [event];
      examined = advance(run, event).run;
    }
    if (head && head !== run.head) {
      const contents = await branchContents(repository, examined, head);
      // Another worker's push can be seen half made, with the new state and the old branch.
      if ((await lookAt(id, run.branch)).get(branch) !== head) return load(id, known);
      stored.observed = [
        ...(stored.observed ?? []),
        { type: "branchMoved", commit: head, ...contents, at: Date.now() },
      ];
    }
    // Only now: a save would try to undo a push that was seen here and never reported.
    seenRefs.set(id, refs);
    return stored;
  }

  async function commitState(save: Save): Promise<{ revision: string; text: string }> {
    const cached = logs.get(save.run.id);
    const { parent } = save;
    const before = parent && (cached?.revision === parent ? cached.text : await repository.readFile(parent, LOG_FILE));
    const text = (before ?? "") + logLines(save.events);
    const edits = Object.entries({ ...filesOf(save), [LOG_FILE]: text }).map(([path, content]) => ({
      path,
      text: content,
    }));
    return { revision: await commitFiles(repository, parent, edits, saveMessage(save)), text };
  }

  async function save(change: Save): Promise<string | undefined> {
    const { run, parent = "" } = change;
    const log = await commitState(change);
    const state = stateRef(run.id);
    const branch = `refs/heads/${run.branch}`;
    const seen = seenRefs.get(run.id) ?? new Map<string, string>();
    const wanted = codeRefs(run).set(state, log.revision);
    if (run.head !== run.base.commit || seen.has(branch)) wanted.set(branch, run.head);
    const refspecs = [
      // The feature branch is never forced, and the state is guarded by its lease.
      ...[...wanted]
        .filter(([ref, id]) => seen.get(ref) !== id)
        .map(([ref, id]) => `${ref === state || ref === branch ? "" : "+"}${objectId(id)}:${ref}`),
      ...[...seen.keys()]
        .filter((ref) => ref.startsWith(`refs/ralph/${run.id}/`) && !wanted.has(ref))
        .map((ref) => `:${ref}`),
    ];
    for (let declines = 1; ; declines++) {
      const { error, declined } = await pushAtomically(repository, {
        refspecs,
        seen,
        lease: { ref: state, expected: parent },
      });
      if (error === undefined) break;
      const now = await lookAt(run.id, run.branch);
      if (now.get(state) === log.revision) break;
      if ((now.get(state) ?? "") !== parent || (parent && now.get(branch) !== seen.get(branch))) return undefined;
      if (!declined) throw new Error(`git push failed: ${error}`);
      if (declines === DECLINES_TOLERATED) throw new SaveRefused(error);
      await sleep(100 * declines);
    }
    seenRefs.set(run.id, wanted);
    logs.set(run.id, log);
    return log.revision;
  }

  async function restore({ run, revision }: Stored): Promise<boolean> {
    if (await isArchived(run.id)) return false;
    const state = stateRef(run.id);
    const code = [...codeRefs(run)].map(([ref, id]) => `+${objectId(id)}:${ref}`);
    const push = { refspecs: [`${objectId(revision)}:${state}`, ...code], lease: { ref: state, expected: "" } };
    const { error, declined } = await pushAtomically(repository, push);
    if (error !== undefined && !declined) throw new Error(`git push failed: ${error}`);
    seenRefs.delete(run.id);
    return error === undefined;
  }

  async function isArchived(id: string): Promise<boolean> {
    const commit = await fetchArchive(repository);
    return commit !== undefined && (await repository.listFiles(commit, id)) !== undefined;
  }

  return { list: async () => [...(await stateRevisions(repository)).keys()], load, save, restore };
}
