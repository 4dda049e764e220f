import pLimit from "p-limit";
import { fetchMissing } from "../git/remote.ts";
import type { Repository } from "../git/repository.ts";
import type { Run } from "../run/run.ts";
import type { Mirror } from "../store/mirror.ts";
import type { Store } from "../store/store.ts";
import type { Home } from "./home.ts";

/** Keeps the user's copy of the feature branch and the private one in step, in both directions. */
export class UserBranch implements Mirror {
  readonly #home: Home;
  readonly #repository: Repository;
  readonly #ref: string;
  /** Where the two copies last agreed. It is kept as a ref, so that it outlives the process. */
  readonly #agreedRef: string;
  #lastSeen: string | undefined;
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
        await this.#inTurn(() => this.#takeIn());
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
      const options = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
      if (
        (await this.#home.git("fetch", ...options, this.#repository.folder, `${run.head}:${this.#ref}`)) === undefined
      )
        return;
      this.#lastSeen = run.head;
      await this.#repository.git(["update-ref", this.#agreedRef, run.head]);
    });
  }

  /** What to do when the user's copy could not be moved. */
  advice(run: Run): string | undefined {
    if (run.head === run.base.commit || run.head === this.#lastSeen) return undefined;
    return `Your ${run.branch} is checked out or has diverged, so it was not moved. On it, run: git pull --no-rebase ${this.#repository.folder} ${run.branch}`;
  }

  async #takeIn(): Promise<void> {
    const theirs = await this.#home.git("rev-parse", "--verify", "--quiet", this.#ref);
    const isNews = theirs !== this.#lastSeen;
    this.#lastSeen = theirs;
    if (!theirs || !isNews) return;
    const repository = this.#repository;
    const [ours, agreed] = await Promise.all([this.#resolve(this.#ref), this.#resolve(this.#agreedRef)]);
    if (theirs === ours || theirs === agreed) return;
    await fetchMissing(this.#home.repository(repository.author, this.#home.gitFolder), [theirs]);
    const next = !ours || ours === agreed ? theirs : await this.#combine(ours, theirs);
    if (!next) return;
    await repository.git(["update-ref", "--stdin"], {
      input: `update ${this.#ref} ${next}${ours ? ` ${ours}` : ""}\nupdate ${this.#agreedRef} ${theirs}\n`,
    });
  }

  /** Both copies have moved. Nothing when they conflict, which only the user can settle. */
  async #combine(ours: string, theirs: string): Promise<string | undefined> {
    const common = (await this.#repository.attempt(["merge-base", ours, theirs])).stdout.toString().trim();
    if (common === ours || common === theirs) return common === ours ? theirs : ours;
    const { code, stdout } = await this.#repository.attempt(["merge-tree", "--write-tree", ours, theirs]);
    return code === 0
      ? this.#repository.commit(stdout.toString().trim(), [ours, theirs], "Merge local commits\n")
      : undefined;
  }

  async #resolve(ref: string): Promise<string | undefined> {
    return (
      (await this.#repository.attempt(["rev-parse", "--verify", "--quiet", ref])).stdout.toString().trim() || undefined
    );
  }
}
