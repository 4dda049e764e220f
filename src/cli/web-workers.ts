import { setTimeout as sleep } from "node:timers/promises";
import pLimit, { type LimitFunction } from "p-limit";
import { logText } from "../report/text.ts";
import { isHeld } from "../run/holds.ts";
import type { Run } from "../run/run.ts";
import { hasDueWork } from "../run/schedule.ts";
import { execute } from "../sandbox/trusted.ts";
import type { Ledger } from "../store/ledger.ts";
import { environment, type Home } from "./home.ts";
import { forgetDeadJobs, runningJob } from "./jobs.ts";

const JOIN_POLL_MS = 150;

/** The `ralph run` processes that the dashboard starts. */
export class Workers {
  readonly #home: Home;
  readonly #stopping = new AbortController();
  readonly #turns = new Map<string, LimitFunction>();

  constructor(home: Home) {
    this.#home = home;
  }

  isAttended(run: Run): boolean {
    return Boolean(this.#turns.get(run.id)?.activeCount) || runningJob(run) !== undefined;
  }

  /** One change to a run at a time: `ralph run` lifts a hold as it starts, so a pause must wait until it has. */
  inTurn<Result>(id: string, change: () => Promise<Result>): Promise<Result> {
    const inTurn = this.#turns.get(id) ?? pLimit(1);
    this.#turns.set(id, inTurn);
    return inTurn(change);
  }

  /** Starts a worker if the run needs one, and waits until it has joined or ended. Gives the error that ended it. */
  async attend(ledger: Ledger): Promise<string | undefined> {
    forgetDeadJobs(ledger);
    await ledger.save();
    const { run } = ledger;
    if (isHeld(run) || run.leases.workers.length > 0 || !hasDueWork(run)) return undefined;
    const ended = this.#spawn(run).then((error) => ({ error }));
    while (ledger.run.leases.workers.length === 0) {
      const end = await Promise.race([ended, sleep(JOIN_POLL_MS)]);
      if (end) return end.error;
      await ledger.refresh();
    }
    return undefined;
  }

  /** Each saves its work and leaves, as on Ctrl-C. */
  stop(): void {
    this.#stopping.abort();
  }

  async #spawn({ id, options }: Run): Promise<string | undefined> {
    const { only = [], maxStories } = options.selection;
    const selection = [
      ...only.map((story) => `--only=${story}`),
      ...(maxStories ? [`--max-stories=${maxStories}`] : []),
    ];
    const args = [...process.execArgv, String(process.argv[1]), "run", "--json", `--run=${id}`, ...selection];
    const { signal } = this.#stopping;
    try {
      const { stdout, stderr } = await execute(process.execPath, args, {
        cwd: this.#home.top,
        env: environment,
        signal,
      });
      const { error }: { error?: string } = stdout.length > 0 ? JSON.parse(stdout.toString()) : { error: stderr };
      if (error) throw new Error(error);
      return undefined;
    } catch (error) {
      const { message } = error as Error;
      if (!signal.aborted) console.error(logText(`Run ${id}: ${message}`));
      return message;
    }
  }
}
