import type { Hub } from "../../github/client.ts";
import type { Listed, Listing } from "../../store/listing.ts";
import { gitHubListing } from "../../store/open.ts";
import { read } from "../../store/rest.ts";

/** Before the revision of a run that is in the archive. */
const ARCHIVED = "archived:";
/** A repository with no open run is asked this many times less often. */
const IDLE_FACTOR = 10;

/** The revision of each run in a repository, asked for no more often than it may go stale. */
export class Revisions {
  readonly #hub: Hub;
  readonly #freshMs: number;
  readonly #list: Listing;
  #known: { listed: ReadonlyMap<string, Listed>; isIdle: boolean } = { listed: new Map(), isIdle: false };
  #latest: { at: number; runs: Promise<ReadonlyMap<string, string>> } | undefined;

  constructor(hub: Hub, freshMs: number) {
    this.#hub = hub;
    this.#freshMs = freshMs;
    this.#list = gitHubListing(hub);
  }

  current(): Promise<ReadonlyMap<string, string>> {
    const freshMs = this.#freshMs * (this.#known.isIdle ? IDLE_FACTOR : 1);
    if (!this.#latest || Date.now() - this.#latest.at >= freshMs) this.#latest = { at: Date.now(), runs: this.#ask() };
    return this.#latest.runs;
  }

  /** After a write, so that its author sees it. */
  expire(): void {
    this.#latest = undefined;
  }

  async file(id: string, revision: string, name: string): Promise<string | undefined> {
    if (!revision.startsWith(ARCHIVED)) return read(this.#hub, revision, name);
    const archive = this.#known.listed.get(id)?.archive;
    return archive && read(this.#hub, archive, `${id}/${name}`);
  }

  async #ask(): Promise<ReadonlyMap<string, string>> {
    const listed = await this.#list();
    this.#known = { listed, isIdle: [...listed.values()].every(({ archive }) => archive) };
    return new Map([...listed].map(([id, { revision, archive }]) => [id, archive ? ARCHIVED + revision : revision]));
  }
}
