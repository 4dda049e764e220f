import type { RunEvent } from "../run/events.ts";
import type { Run } from "../run/run.ts";

export interface Stored {
  run: Run;
  /** The commit of its state. */
  revision: string;
  /** What the store saw change beside the Run, such as a person's push. These come before any other event. */
  observed?: RunEvent[];
}

export interface Save {
  run: Run;
  events: readonly RunEvent[];
  /** The revision that must still be current; absent for a new run. */
  parent?: string;
}

export interface Store {
  list(): Promise<string[]>;
  /** Gives back `known` itself when nothing has changed. Throws on a newer format. */
  load(id: string, known?: Stored): Promise<Stored | undefined>;
  /** The new revision, or nothing when another writer came first. After a throw, the save may or may not have happened. */
  save(save: Save): Promise<string | undefined>;
  /** Puts back a run whose state has been deleted. False when it was archived, or another writer came first. */
  restore?(copy: Stored): Promise<boolean>;
}

/** The remote will never take this save, however often it is tried. */
export class SaveRefused extends Error {}

/** The run was archived after this writer loaded it. */
export class RunArchived extends SaveRefused {}
