import { randomUUID } from "node:crypto";
import pLimit from "p-limit";
import { advance } from "../run/advance.ts";
import type { Advanced, EventBody, RunEvent } from "../run/events.ts";
import type { Run } from "../run/run.ts";
import { SaveRefused, type Store, type Stored } from "./store.ts";

const SAVES_REMEMBERED = 32;
/** GitHub asks for no more pushes a minute than this. */
export const SAVES_TIMED = 6;
const MAX_LOST_RACES = 100;

/**
 * One writer's view of a Run. Events apply at once and are saved in batches;
 * when another writer got there first, they are applied again on top of that writer's Run.
 */
export class Ledger {
  /** The saved Run with the unsaved events applied. */
  run: Run;
  /** Called whenever `run` changes. */
  onChange: () => void = () => {};
  /** Set by a worker. It then restores its run's state when that is deleted, and is told so here. */
  onRestore: (() => void) | undefined;
  #stored: Stored;
  #unsaved: RunEvent[] = [];
  /** A save whose reply never came, and the events that it held. */
  #doubtful: { id: string; events: Set<RunEvent> } | undefined;
  #refusals = new WeakMap<RunEvent, string>();
  readonly #inTurn = pLimit(1);
  readonly #store: Store;
  readonly now: () => number;

  private constructor(store: Store, stored: Stored, now: () => number) {
    this.#store = store;
    this.#stored = stored;
    this.run = stored.run;
    this.now = now;
    this.#rebase(stored);
  }

  static async open(store: Store, id: string, now: () => number = Date.now): Promise<Ledger | undefined> {
    const stored = await store.load(id);
    return stored && new Ledger(store, stored, now);
  }

  /** Nothing when a run of that id exists already. */
  static async create(store: Store, run: Run, prd: string, now: () => number = Date.now): Promise<Ledger | undefined> {
    const revision = await store.save({
      run,
      events: [{ type: "started", by: run.startedBy, prd, at: run.createdAt }],
    });
    return revision === undefined ? undefined : new Ledger(store, { run, revision }, now);
  }

  /** What every other reader can see. Only this is shown to people. */
  get saved(): Run {
    return this.#stored.run;
  }

  get unsaved(): readonly RunEvent[] {
    return this.#unsaved;
  }

  get dirty(): boolean {
    return this.#unsaved.length > 0;
  }

  /** Applies without saving. Returns why it was refused, if it was. */
  apply(body: EventBody & { id?: string }): string | undefined {
    return this.#applyStamped({ ...body, at: this.now() });
  }

  /** Like `apply`, but gives a way to ask for the refusal later: a lost race may bring one. */
  submit(body: EventBody & { id?: string }): () => string | undefined {
    const event = { ...body, at: this.now() };
    const refusal = this.#applyStamped(event);
    return () => refusal ?? this.#refusals.get(event);
  }

  /** Applies and saves. The refusal is the one that stands after any race. */
  async record(body: EventBody & { id?: string }): Promise<string | undefined> {
    const refusal = this.submit(body);
    await this.save();
    return refusal();
  }

  /**
   * Saves every event applied before the call. After a throw they are kept, and it can be called again.
   * They are also kept when another writer came first and `isStillDue` then says no.
   */
  save(isStillDue: () => boolean = () => true): Promise<void> {
    return this.#inTurn(async () => {
      if (this.#doubtful) await this.#reload();
      for (let lost = 0; this.dirty; lost++) {
        if (lost === MAX_LOST_RACES) throw new Error(`Run ${this.run.id} keeps changing, so it could not be saved.`);
        if (await this.#trySave()) return;
        await this.#reload();
        if (!isStillDue()) return;
      }
    });
  }

  /** Takes in what other writers have saved. */
  refresh(): Promise<void> {
    return this.#inTurn(() => this.#reload());
  }

  /** Rewrites the unsaved events, when the remote will never take them as they are. */
  amend(rewrite: (unsaved: readonly RunEvent[]) => RunEvent[]): void {
    this.#unsaved = rewrite(this.#unsaved);
    this.#rebase(this.#stored);
  }

  async #trySave(): Promise<boolean> {
    const id = randomUUID().slice(0, 8);
    const events = [...this.#unsaved];
    const saves = [...this.run.ledger.saves, id].slice(-SAVES_REMEMBERED);
    const savedAt = [...this.run.ledger.savedAt, this.now()].slice(-SAVES_TIMED);
    const stamped = (each: Run): Run => ({ ...each, ledger: { ...each.ledger, saves, savedAt } });
    const run = stamped(this.run);
    this.#doubtful = { id, events: new Set(events) };
    const revision = await this.#store.save({ run, events, parent: this.#stored.revision }).catch((error) => {
      if (error instanceof SaveRefused) this.#doubtful = undefined;
      throw error;
    });
    if (revision === undefined) return false;
    this.#doubtful = undefined;
    this.#unsaved = this.#unsaved.slice(events.length);
    this.#stored = { run, revision };
    this.run = stamped(this.run);
    this.onChange();
    return true;
  }

  async #reload(): Promise<void> {
    const stored = (await this.#store.load(this.run.id, this.#stored)) ?? (await this.#restore());
    if (!stored) throw new SaveRefused(`The state of run ${this.run.id} has been deleted.`);
    const doubtful = this.#doubtful;
    this.#doubtful = undefined;
    if (doubtful && stored.run.ledger.saves.includes(doubtful.id)) {
      this.#unsaved = this.#unsaved.filter((event) => !doubtful.events.has(event));
    }
    if (stored !== this.#stored) this.#rebase(stored);
  }

  /** A run that no worker holds may have been tidied away on purpose. */
  async #restore(): Promise<Stored | undefined> {
    if (!this.onRestore || this.saved.leases.workers.length + this.run.leases.workers.length === 0) return undefined;
    if (await this.#store.restore?.(this.#stored)) this.onRestore();
    return this.#store.load(this.run.id, this.#stored);
  }

  #rebase(stored: Stored): void {
    // An earlier observation is not carried over: if it still holds, the store has made it again.
    const own = this.#unsaved.filter((event) => !this.#stored.observed?.includes(event));
    const events = [...(stored.observed ?? []), ...own];
    this.#stored = stored;
    this.#unsaved = [];
    this.run = stored.run;
    for (const event of events) {
      const { refusal } = this.#fold(event);
      if (refusal) this.#refusals.set(event, refusal);
    }
    this.onChange();
  }

  #applyStamped(event: RunEvent): string | undefined {
    const before = this.run;
    const { run, refusal } = this.#fold(event);
    if (run !== before) this.onChange();
    return refusal;
  }

  #fold(event: RunEvent): Advanced {
    const advanced = advance(this.run, event);
    if (advanced.run !== this.run) this.#unsaved.push(event);
    this.run = advanced.run;
    return advanced;
  }
}
