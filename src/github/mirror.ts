import { randomUUID } from "node:crypto";
import type { EventBody, GitHubEvent } from "../run/events.ts";
import { creationOf, isReservable, note } from "../run/github-record.ts";
import { missingWorkers } from "../run/leases.ts";
import type { Run } from "../run/run.ts";
import type { Mirror } from "../store/mirror.ts";
import { gitHubStore } from "../store/open.ts";
import type { Hub } from "./client.ts";
import { despiteFailures } from "./failures.ts";
import { checksView } from "./show/checks.ts";
import { dispatch, type StartedJob } from "./show/dispatch.ts";
import { labelView } from "./show/label.ts";
import { noticesView, webhookView } from "./show/notices.ts";
import type { Pass, View } from "./show/pass.ts";
import { pullView } from "./show/pull.ts";
import { homeView, statusView } from "./show/status.ts";
import { threadsView } from "./show/threads.ts";

const MOST_PASSES = 5;

/** Shows one run on GitHub, as one writer. With `dispatch` false it starts no jobs. A `job`'s reservations end with it. */
export function gitHubMirror(hub: Hub, { dispatch = true, job = "" } = {}): Mirror {
  return new GitHubMirror(hub, dispatch, job);
}

class GitHubMirror implements Mirror {
  readonly #hub: Hub;
  readonly #dispatches: boolean;
  readonly #writer = randomUUID().slice(0, 8);
  readonly #reserver: string;
  /** In order: each links to what those before it made. */
  readonly #views: View[];
  /** What this writer has done, which the saved Run learns only later. */
  readonly #done: GitHubEvent[] = [];
  readonly #jobs = new Map<string, StartedJob | undefined>();
  readonly #compared = new Map<string, string>();
  #newest: Run | undefined;
  #wrote = false;

  constructor(hub: Hub, dispatches: boolean, job: string) {
    this.#reserver = `${job}:${this.#writer}`;
    this.#hub = hub;
    this.#dispatches = dispatches;
    const jobs: View = { show: (pass) => this.#startJobs(pass) };
    this.#views = [
      jobs,
      homeView,
      pullView,
      checksView(),
      statusView,
      labelView,
      threadsView,
      noticesView,
      webhookView,
    ];
  }

  reservations(run: Run): EventBody[] {
    const now = this.#hub.now();
    const posts = this.#views
      .flatMap((view) => view.posts?.(run, this.#hub) ?? [])
      .filter((post) => isReservable(creationOf(run.github, post), now));
    const jobs = Array.from(
      { length: this.#dispatches ? missingWorkers(run) : 0 },
      (): EventBody => ({ type: "dispatched", dispatch: `${run.id}.${this.#writer}${randomUUID().slice(0, 4)}` }),
    );
    return posts.length > 0 ? [{ type: "reserved", posts, by: this.#reserver }, ...jobs] : jobs;
  }

  /** Any write may land on top of a newer writer's, so after one the Run is read again, and shown if it has moved on. */
  async show(saved: Run, report: (event: EventBody) => void): Promise<void> {
    let run = this.#newest && isBehind(saved, this.#newest) ? this.#newest : saved;
    for (let passes = 0; passes < MOST_PASSES; passes++) {
      this.#newest = run;
      const pass = this.#pass(run, report);
      await despiteFailures(this.#views, (view) => view.show(pass));
      const latest = this.#wrote ? (await gitHubStore(this.#hub).load(run.id))?.run : undefined;
      this.#wrote = false;
      if (!latest || latest.ledger.saves.at(-1) === run.ledger.saves.at(-1)) return;
      run = latest;
    }
  }

  #pass(saved: Run, report: Pass["report"]): Pass {
    const github = structuredClone(saved.github);
    for (const event of this.#done) note(github, event);
    const record = (event: GitHubEvent) => {
      this.#done.push(event);
      note(github, event);
      report(event);
    };
    const run = {
      ...saved,
      github,
      leases: {
        ...saved.leases,
        dispatches: saved.leases.dispatches.map((each) => ({ ...each, ...this.#jobs.get(each.id) })),
      },
    };
    return {
      hub: this.#hub,
      run,
      report,
      owes: (post) => {
        const creation = creationOf(github, post);
        return creation?.state === "reserved" && creation.by === this.#reserver;
      },
      posted: (post, ref) => record({ type: "posted", post, ref }),
      note: record,
      whenChanged: async (part, wanted, compare) => {
        // An event from outside means that another writer has been at GitHub too.
        const state = JSON.stringify([wanted, saved.ledger.seen.at(-1), saved.leases.dispatches.at(-1)?.id]);
        if (this.#compared.get(part) === state) return;
        this.#compared.delete(part);
        if (await compare()) this.#wrote = true;
        this.#compared.set(part, state);
      },
    };
  }

  async #startJobs(pass: Pass): Promise<void> {
    const { id: run, leases } = pass.run;
    for (const asked of leases.dispatches) {
      const { id, job } = asked;
      if (job || !id.startsWith(`${run}.${this.#writer}`) || this.#jobs.has(id)) continue;
      // Even a failed try may have started it, so what becomes of it then is the sweeper's to find out.
      this.#jobs.set(id, undefined);
      const started = await dispatch(pass, id);
      this.#jobs.set(id, started);
      Object.assign(asked, started);
      if (started) pass.report({ type: "dispatched", dispatch: id, ...started });
    }
  }
}

function isBehind(run: Run, other: Run): boolean {
  const save = run.ledger.saves.at(-1);
  return save === undefined || other.ledger.saves.slice(0, -1).includes(save);
}
