import pLimit from "p-limit";
import { fetchMissing, remoteRefs } from "../git/remote.ts";
import { replay } from "../git/replay.ts";
import type { Repository } from "../git/repository.ts";
import type { Run } from "../run/run.ts";
import { logOf } from "../store/branch-contents.ts";
import type { Mirror } from "../store/mirror.ts";
import type { Store } from "../store/store.ts";
import type { Home } from "./home.ts";
import { runningJob } from "./jobs.ts";

/** The run as the user's branch leaves it, and what to do if that is behind. A worker that is going sees to both. */
export async function currentRun(home: Home, id: string | undefined): Promise<{ run: Run; advice?: string }> {
  const stored = await home.load(id);
  if (runningJob(stored.run)) return { run: stored.run };
  const branch = new UserBranch(home, home.repository(), stored.run);
  const hasMoved = (await branch.takeIn()) || stored.observed !== undefined;
  if (!hasMoved) return { run: stored.run, advice: branch.advice(stored.run) };
  // Loaded only now, since the engine is most of what `ralph status` would have to read.
  const { Ledger } = await import("../store/ledger.ts");
  const { run } = (await Ledger.open(home.store(), stored.run.id)) ?? stored;
  return { run, advice: branch.advice(run) };
}

/** Keeps the user's copy of the feature branch and the private one in step, in both directions. */
export class UserBranch implements Mirror {
  /** The user had deleted their copy, and it was made again. */
  isRestored = false;
  readonly #home: Home;
  readonly #repository: Repository;
  readonly #ref: string;
  /** Where the two copies last agreed. It is kept as a ref, so that it outlives the process. */
  readonly #agreedRef: string;
  #lastSeen: string | undefined;
  #isRefused = false;
  readonly #inTurn = pLimit(1);

  constructor(home: Home, repository: Repository, run: Run) {
    this.#home = home;
    this.#repository = repository;
    this.#ref = `refs/heads/${run.branch}`;
    this.#agreedRef = `refs/agreed/${run.id}`;
  }

  /** A store that treats the user's commits on the branch as pushes. */
  watching(store: Store): Store {
    return {
      ...store,
      load: async (id, known) => {
        await this.#inTurn(() => this.takeIn());
        return store.load(id, known);
      },
    };
  }

  reservations(): [] {
    return [];
  }

  /** Git itself refuses to move a branch that is checked out, or to drop a commit from it. */
  show(run: Run): Promise<void> {
    return this.#inTurn(async () => {
      if (run.head === run.base.commit || run.head === this.#lastSeen) return;
      const isDeleted = !this.#lastSeen && (await this.#resolve(this.#agreedRef)) !== undefined;
      if (isDeleted && (await this.#home.holds(run.base.branch, run.head))) return;
      const options = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
      const fetched = await this.#home.git("fetch", ...options, this.#repository.folder, `${run.head}:${this.#ref}`);
      this.#isRefused = fetched === undefined;
      if (this.#isRefused) return;
      this.#lastSeen = run.head;
      this.isRestored ||= isDeleted;
      await this.#repository.git(["update-ref", this.#agreedRef, run.head]);
    });
  }

  /** What to do when the user's copy is behind. */
  advice(run: Run): string | undefined {
    if (!this.#lastSeen && !this.#isRefused) return undefined;
    if (run.head === run.base.commit || run.head === this.#lastSeen) return undefined;
    return `Your ${run.branch} is behind, as Ralph cannot move it while it is checked out or has diverged. On it, run: git pull --no-rebase ${this.#repository.folder} ${run.branch}`;
  }

  /** Brings the user's changes to the private copy. Tells whether that moved. */
  async takeIn(): Promise<boolean> {
    const theirs = await this.#home.git("rev-parse", "--verify", "--quiet", this.#ref);
    const isNews = theirs !== this.#lastSeen;
    this.#lastSeen = theirs;
    if (!theirs || !isNews) return false;
    const repository = this.#repository;
    const refs = await remoteRefs(repository, [this.#ref, this.#agreedRef]);
    const [ours, agreed] = [refs.get(this.#ref), refs.get(this.#agreedRef)];
    if (theirs === agreed) return false;
    await fetchMissing(this.#home.repository(repository.author, this.#home.gitFolder), [theirs]);
    const next = !ours || ours === agreed ? theirs : await this.#combine(ours, theirs, agreed);
    if (!next) return false;
    const input = `update ${this.#ref} ${next}${ours ? ` ${ours}` : ""}\nupdate ${this.#agreedRef} ${theirs}\n`;
    await repository.git(["update-ref", "--stdin"], { input }).catch(async (error) => {
      // A command in another terminal may have taken the same commit in first.
      if ((await this.#resolve(this.#agreedRef)) !== theirs) throw error;
    });
    return next !== ours;
  }

  /** Both copies have moved. Nothing when their new commits conflict, which only the user can settle. */
  async #combine(ours: string, theirs: string, agreed: string | undefined): Promise<string | undefined> {
    const repository = await this.#home.authoredRepository();
    // A merge would bring back what a rewrite took out.
    if (agreed && !(await repository.isAncestor(agreed, theirs)))
      return this.#replayOn(repository, theirs, `${agreed}..${ours}`);
    const common = (await repository.attempt(["merge-base", ours, theirs])).stdout.toString().trim();
    if (common === ours || common === theirs) return common === ours ? theirs : ours;
    const { code, stdout } = await repository.attempt(["merge-tree", "--write-tree", ours, theirs]);
    return code === 0
      ? repository.commit(stdout.toString().trim(), [ours, theirs], "Merge local commits\n")
      : undefined;
  }

  /** Where a commit conflicts, none is kept: the run then finds their stories removed, and asks. */
  async #replayOn(repository: Repository, theirs: string, range: string): Promise<string> {
    let tip = theirs;
    for (const { start, commit, message } of await logOf(repository, "--reverse", "--no-merges", range, `^${theirs}`)) {
      const { tree, conflicts } = await replay(repository, { start, commit }, tip);
      if (conflicts.length > 0) return theirs;
      if (tree !== (await repository.treeOf(tip))) tip = await repository.commit(tree, [tip], message);
    }
    return tip;
  }

  async #resolve(ref: string): Promise<string | undefined> {
    return (
      (await this.#repository.attempt(["rev-parse", "--verify", "--quiet", ref])).stdout.toString().trim() || undefined
    );
  }
}
