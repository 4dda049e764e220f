import pLimit from "p-limit";
import pMap from "p-map";
import { decodeRun, RUN_FILE } from "../store/format.ts";
import { Ledger } from "../store/ledger.ts";
import type { Home } from "./home.ts";
import { runningJob } from "./jobs.ts";
import { currentRun } from "./user-branch.ts";
import type { Workers } from "./web-workers.ts";

const LIST_REFS = ["for-each-ref", "--format=%(refname) %(objectname)"];

/** Records what the user does to the branches of runs that no worker attends. */
export class BranchWatch {
  readonly #home: Home;
  readonly #workers: Workers;
  /** By run. */
  readonly #seen = new Map<string, { branch: string; tip?: string }>();
  readonly #inTurn = pLimit(1);

  constructor(home: Home, workers: Workers) {
    this.#home = home;
    this.#workers = workers;
  }

  /** Tells whether a run may have changed. */
  takeIn(revisions: ReadonlyMap<string, string>): Promise<boolean> {
    return this.#inTurn(async () => {
      const tips = tipsIn(await this.#home.git(...LIST_REFS, "refs/heads"));
      let agreed: Promise<Map<string, string>> | undefined;
      const look = async ([id, revision]: [string, string]) => {
        const seen = this.#seen.get(id) ?? { branch: await this.#branchOf(revision) };
        const tip = tips.get(`refs/heads/${seen.branch}`);
        let isNews = tip !== undefined && tip !== seen.tip;
        if (isNews)
          agreed ??= this.#home
            .repository()
            .git([...LIST_REFS, "refs/agreed"])
            .then(tipsIn);
        isNews &&= tip !== (await agreed)?.get(`refs/agreed/${id}`);
        if (isNews) await this.#workers.inTurn(id, () => this.#record(id));
        this.#seen.set(id, { ...seen, tip });
        return isNews;
      };
      return (await pMap(revisions, look, { concurrency: 4 })).includes(true);
    });
  }

  /** A damaged run has none, and the pages name the damage. */
  async #branchOf(revision: string): Promise<string> {
    try {
      return decodeRun((await this.#home.repository().readFile(revision, RUN_FILE)) ?? "").branch;
    } catch {
      return "";
    }
  }

  async #record(id: string): Promise<void> {
    const { run } = await currentRun(this.#home, id);
    if (!runningJob(run)) await (await Ledger.open(this.#home.store(), id))?.save();
  }
}

function tipsIn(listing = ""): Map<string, string> {
  return new Map(listing.split("\n").map((line) => line.split(" ") as [string, string]));
}
