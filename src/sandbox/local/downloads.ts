import { basename, join } from "node:path";
import type { Place } from "../confined.ts";
import type { Share } from "../mounts.ts";
import type { Seat } from "../sandbox.ts";

const SHOWN_AT = "/run/ralph-downloads";
const ADD_MISSING = 'while [ $# -gt 0 ]; do cp -RPpn --reflink=auto -- "$1/." "$2"; shift 2; done';

/** What package managers download, kept from run to run. */
export class Downloads {
  readonly #folder: string;
  #handedOn: Promise<unknown> = Promise.resolve();
  #isDue = false;

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** By role, so that an agent cannot leave a test's result in the cache that the gates read. */
  folderOf(role: Place["role"]): string {
    return join(this.#folder, role);
  }

  noteSetup(): void {
    this.#isDue = true;
  }

  /**
   * Gives the agents what a setup has downloaded for the gates. An agent's seat does the copying, since agents can
   * leave links in their caches.
   */
  async handOn(run: Seat["run"], caches: readonly Share[]): Promise<void> {
    if (this.#isDue) {
      const pairs = caches.flatMap(({ source, target }) => [join(SHOWN_AT, basename(source)), target]);
      const belongings = {
        shown: [{ source: this.folderOf("gate"), target: SHOWN_AT }],
        copies: [],
        links: {},
        env: {},
      };
      const launch = { command: "/bin/sh", args: ["-c", ADD_MISSING, "ralph", ...pairs], belongings };
      this.#handedOn = this.#handedOn.then(() => run(launch));
      this.#isDue = false;
    }
    await this.#handedOn;
  }
}
