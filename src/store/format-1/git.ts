import { fetchMissing, remoteRefs } from "../../git/remote.ts";
import type { Repository } from "../../git/repository.ts";
import type { Run } from "../../run/run.ts";
import { type RefChange, swap } from "../refs.ts";
import type { Store } from "../store.ts";
import { type Host, moveRun, STATE_BRANCHES, setAsideText, unmovedRuns, withUnmovedRuns } from "./move.ts";

export interface Machine {
  /** Whether another process on this machine works on the run. */
  isAttended(run: Run): boolean;
  warn(text: string): void;
}

/** Reads from the repository's remote. It writes only to the repository itself, which locally is the same. */
export function gitHost(repository: Repository, isAttended: Machine["isAttended"] = () => true): Host {
  const tip = async (ref: string) => (await remoteRefs(repository, [ref])).get(ref);

  /** Git deletes a ref only after it has written the others, so a crash can leave a run in both places, but not in neither. */
  async function update(changes: readonly RefChange[]): Promise<string | undefined> {
    const lines = changes.map(({ ref, before, after }) =>
      after ? `update ${ref} ${after} ${before ?? ""}\n` : `delete ${ref} ${before}\n`,
    );
    const { code, stderr } = await repository.attempt(["update-ref", "--stdin"], { input: lines.join("") });
    return code === 0 ? undefined : stderr.trim();
  }

  return {
    branches: () => remoteRefs(repository, [`${STATE_BRANCHES}*`]),
    tip,
    async read(commit, path) {
      await fetchMissing(repository, [commit]);
      return repository.readFile(commit, path);
    },
    isAncestor: (commit, descendant) => repository.isAncestor(commit, descendant),
    isArchived: async () => false,
    isAttended: async (run) => isAttended(run),
    signpost: async () => undefined,
    swap: (changes) => swap(changes, () => update(changes), tip),
  };
}

/** A store of local runs, which moves all that it can before its first use. */
export function movingLocalRuns(store: Store, repository: Repository, machine: Machine): Store {
  const host = gitHost(repository, machine.isAttended);
  let ready: Promise<Store> | undefined;

  async function moveAll(): Promise<Store> {
    const branches = await unmovedRuns(host);
    if (branches.size === 0) return store;
    const unmoved = new Set<string>();
    for (const id of branches.keys()) {
      const move = await moveRun(host, id);
      if (move.outcome === "stays") unmoved.add(id);
      if (move.outcome === "set aside") machine.warn(setAsideText(id, move.ref));
    }
    return withUnmovedRuns(store, host, unmoved);
  }

  function opened(): Promise<Store> {
    ready ??= moveAll();
    return ready;
  }

  return {
    ...store,
    list: async () => (await opened()).list(),
    load: async (id, known) => (await opened()).load(id, known),
    save: async (save) => (await opened()).save(save),
  };
}
