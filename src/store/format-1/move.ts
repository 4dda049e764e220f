// Format 1 kept each run's state on a branch. A move gives the same commit its place under `refs/ralph/`, so no file is
// rewritten and the history stays. The refs of the train, the work and the screenshots are where they always were.
import type { Run } from "../../run/run.ts";
import { decodeRun, RUN_FILE } from "../format.ts";
import { type RefChange, STORAGE_PREFIX, stateRef, under } from "../refs.ts";
import { SaveRefused, type Store, type Stored } from "../store.ts";

export const STATE_BRANCHES = "refs/heads/ralph-state/";
const UNMERGED = `${STORAGE_PREFIX}unmerged/`;
const MAX_LOST_RACES = 20;

/** A repository that may have the branches of format 1. */
export interface Host {
  /** At least those branches, with their commits. */
  branches(): Promise<ReadonlyMap<string, string>>;
  tip(ref: string): Promise<string | undefined>;
  read(commit: string, path: string): Promise<string | undefined>;
  isAncestor(commit: string, descendant: string): Promise<boolean>;
  isArchived(id: string): Promise<boolean>;
  /** Whether a worker that holds one of the run's leases is still alive. */
  isAttended(run: Run): Promise<boolean>;
  /** What a branch becomes as its run moves: a commit whose `run.json` is `text`, or nothing to delete it. */
  signpost(parent: string, text: string): Promise<string | undefined>;
  swap(changes: readonly RefChange[]): Promise<boolean>;
}

export type Move =
  | { outcome: "moved" | "no run" }
  /** The branch went its own way after the run had moved, so its commits are kept at `ref`. */
  | { outcome: "set aside"; ref: string }
  | { outcome: "stays"; refusal: SaveRefused };

/** Moving the run now would cost a worker of the earlier release all that it has not yet saved. */
export class RunInUse extends SaveRefused {
  constructor(id: string) {
    super(
      `A worker of an earlier release of Ralph is still on run ${id}, and this release cannot change the run until it has left. ` +
        "Wait for it, or cancel it: it saves its work as it ends.",
    );
  }
}

/** The earlier release reads this as a newer format, so it asks for an upgrade and neither saves nor starts the run again. */
function signpostText(id: string): string {
  return `${JSON.stringify({ version: 2, movedTo: stateRef(id) })}\n`;
}

export async function unmovedRuns(host: Host): Promise<Map<string, string>> {
  return under(STATE_BRANCHES, await host.branches());
}

export function setAsideText(id: string, ref: string): string {
  return (
    `An earlier release of Ralph wrote to the branch \`ralph-state/${id}\` after that run had moved to \`${stateRef(id)}\`. ` +
    `What it wrote is kept at \`${ref}\`, and is not part of the run. Upgrade every copy of Ralph that works on this repository.`
  );
}

/** Any number of callers may do this at once, and any may die: both refs change in one step, or neither does. */
export async function moveRun(host: Host, id: string): Promise<Move> {
  try {
    for (let lost = 0; lost < MAX_LOST_RACES; lost++) {
      const move = await tryMove(host, id);
      if (move) return move;
    }
  } catch (error) {
    if (error instanceof SaveRefused) return { outcome: "stays", refusal: error };
    throw error;
  }
  throw new Error(`Run ${id} keeps changing, so it could not be moved off its branch.`);
}

/** Nothing when another writer came first. */
async function tryMove(host: Host, id: string): Promise<Move | undefined> {
  const branch = STATE_BRANCHES + id;
  const tip = await host.tip(branch);
  const text = tip && (await host.read(tip, RUN_FILE));
  if (text === signpostText(id)) return { outcome: "moved" };
  const run = text && readable(text);
  if (!tip || !run) return { outcome: "no run" };
  if (await host.isAttended(run)) throw new RunInUse(id);
  const home = await homeFor(host, id, tip, run);
  const leaving = { ref: branch, before: tip, after: await host.signpost(tip, signpostText(id)) };
  if (!(await host.swap(home ? [home, leaving] : [leaving]))) return undefined;
  return home?.ref.startsWith(UNMERGED) ? { outcome: "set aside", ref: home.ref } : { outcome: "moved" };
}

/** Anyone may have made a branch of that name, and then it is not Ralph's to remove. */
function readable(text: string): Run | undefined {
  try {
    return decodeRun(text);
  } catch {
    return undefined;
  }
}

/** The change that keeps the branch's commits; nothing when they are kept already. */
async function homeFor(host: Host, id: string, tip: string, run: Run): Promise<RefChange | undefined> {
  const ref = stateRef(id);
  const before = await host.tip(ref);
  if (before && (await host.isAncestor(tip, before))) return undefined;
  // Format 1 left the branch of an archived run where it could not delete it. That run is simply archived again.
  const isNewest = before ? await host.isAncestor(before, tip) : run.closed || !(await host.isArchived(id));
  if (isNewest) return { ref, before, after: tip };
  const aside = `${UNMERGED}${id}-${tip.slice(0, 7)}`;
  return { ref: aside, before: await host.tip(aside), after: tip };
}

/** A file of a run that is still on its branch. */
export async function unmovedFile(
  host: Host,
  id: string,
  name: string,
): Promise<{ text: string; revision: string } | undefined> {
  const revision = (await unmovedRuns(host)).get(id);
  const text = revision && (await host.read(revision, name));
  return revision && text !== undefined && text !== signpostText(id) ? { text, revision } : undefined;
}

/**
 * A store that also reads the runs that are still on branches, and moves one before it saves it.
 * `unmoved` holds those whose branch is known to be the truth.
 */
export function withUnmovedRuns(store: Store, host: Host, unmoved = new Set<string>()): Store {
  async function load(id: string, known?: Stored): Promise<Stored | undefined> {
    const stored = unmoved.has(id) ? undefined : await store.load(id, known);
    if (stored) return stored;
    const file = await unmovedFile(host, id, RUN_FILE);
    if (file) {
      unmoved.add(id);
      return { run: decodeRun(file.text), revision: file.revision };
    }
    unmoved.delete(id);
    // It may have moved between the two looks.
    return store.load(id, known);
  }

  return {
    ...store,
    // Branches first: a run that moves in between is then seen twice rather than never.
    list: async () => [...new Set([...(await unmovedRuns(host)).keys(), ...(await store.list())])],
    load,
    async save(save) {
      const { id } = save.run;
      if (!unmoved.has(id)) return store.save(save);
      const move = await moveRun(host, id);
      if (move.outcome === "stays") throw move.refusal;
      // As after a lost race, the writer loads the run again, now from its new place.
      return undefined;
    },
  };
}
