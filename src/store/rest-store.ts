import type { Run } from "../run/run.ts";
import { decodeRun, filesOf, LOG_FILE, logLines, RUN_FILE, saveMessage } from "./format.ts";
import { ARCHIVE_REF, STATE_PREFIX, STORAGE_PREFIX, stateRef, under } from "./refs.ts";
import {
  type Commit,
  commitAt,
  createCommit,
  foldersAt,
  type Remote,
  read,
  refTip,
  refTips,
  swapRefs,
  type TreeEntry,
} from "./rest.ts";
import { RunArchived, type Save, type Store, type Stored } from "./store.ts";

/** The revision of every archived run: none can be saved again. */
export const ARCHIVED = "archived";
const MAX_LOST_RACES = 20;

export interface RestStore extends Store {
  /** The runs that are not archived. */
  list(): Promise<string[]>;
  /** Archived runs too. The next load, if it is of one of these, gives the run as it was then. */
  listAll(): Promise<string[]>;
  listArchived(): Promise<string[]>;
  /** A file of a run's state, archived or not. */
  file(id: string, name: string): Promise<string | undefined>;
  /** Moves a run's state into a folder of the archive, where `load` still finds it. */
  archive(id: string): Promise<void>;
}

/** A remote's last save, which spares the next save two reads, and the next load one. */
const lastSaves = new WeakMap<Remote, Commit & { run: Run; log: string }>();

/** Keeps a Run through GitHub's API, for writers that have no clone. */
export function restStore(remote: Remote): RestStore {
  let justListed: Map<string, string> | undefined;

  async function listAll(): Promise<string[]> {
    const refs = await refTips(remote, STORAGE_PREFIX);
    justListed = under(STATE_PREFIX, refs);
    return [...justListed.keys(), ...(await foldersAt(remote, refs.get(ARCHIVE_REF))).keys()];
  }

  async function load(id: string, known?: Stored): Promise<Stored | undefined> {
    const listed = justListed?.get(id);
    justListed = undefined;
    const tip = listed ?? (await refTip(remote, stateRef(id)));
    if (known && known.revision === tip) return { run: known.run, revision: tip };
    const last = lastSaves.get(remote);
    if (last && last.sha === tip) return { run: last.run, revision: tip };
    const text = await readState(remote, id, tip, RUN_FILE);
    return text === undefined ? undefined : { run: decodeRun(text), revision: tip ?? ARCHIVED };
  }

  async function save(change: Save): Promise<string | undefined> {
    const { run, parent: sha, events } = change;
    if (sha === ARCHIVED) throw new RunArchived(`Run ${run.id} is archived, so it cannot change.`);
    const last = lastSaves.get(remote);
    const known = last?.sha === sha ? last : undefined;
    const log = (known?.log ?? (sha && (await read(remote, sha, LOG_FILE))) ?? "") + logLines(events);
    const entries = Object.entries({ ...filesOf(change), [LOG_FILE]: log }).map(
      ([path, content]): TreeEntry => ({ path, content, mode: "100644", type: "blob" }),
    );
    const base = (known ?? (await commitAt(remote, sha)))?.tree;
    const made = await createCommit(remote, { base, entries, parents: sha ? [sha] : [], message: saveMessage(change) });
    const isSaved = await swapRefs(remote, [{ ref: stateRef(run.id), before: sha, after: made.sha }]);
    if (!isSaved) return undefined;
    lastSaves.set(remote, { ...made, run, log });
    return made.sha;
  }

  return {
    list: async () => [...under(STATE_PREFIX, await refTips(remote, STATE_PREFIX)).keys()],
    listAll,
    listArchived: async () => [...(await foldersAt(remote, await refTip(remote, ARCHIVE_REF))).keys()],
    load,
    file: async (id, name) => readState(remote, id, await refTip(remote, stateRef(id)), name),
    save,
    archive: (id) => archive(remote, id),
  };
}

function readState(remote: Remote, id: string, tip: string | undefined, name: string): Promise<string | undefined> {
  return tip ? read(remote, tip, name) : read(remote, ARCHIVE_REF, `${id}/${name}`);
}

/** Both refs change at once, so a save that comes in between is archived too. */
async function archive(remote: Remote, id: string): Promise<void> {
  for (let lost = 0; lost < MAX_LOST_RACES; lost++) {
    const state = await commitAt(remote, await refTip(remote, stateRef(id)));
    if (!state) return;
    const parent = await commitAt(remote, await refTip(remote, ARCHIVE_REF));
    const made = await createCommit(remote, {
      base: parent?.tree,
      entries: [{ path: id, mode: "040000", type: "tree", sha: state.tree }],
      parents: parent ? [parent.sha] : [],
      message: `Archive run ${id}`,
    });
    const changes = [
      { ref: ARCHIVE_REF, before: parent?.sha, after: made.sha },
      { ref: stateRef(id), before: state.sha },
    ];
    if (await swapRefs(remote, changes)) return;
  }
  throw new Error(`The archive keeps changing, so run ${id} could not be archived.`);
}
