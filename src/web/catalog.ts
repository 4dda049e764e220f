import { LRUCache } from "lru-cache";
import pMap from "p-map";
import type { Run } from "../run/run.ts";
import { whyOver } from "../run/status.ts";
import { decodeRun, LOG_FILE, RUN_FILE } from "../store/format.ts";
import { type Controls, type Project, refuse, type Viewer } from "./host.ts";
import type { RunRow } from "./schemas.ts";
import { rowOf } from "./views.ts";

const READS_AT_ONCE = 8;
const MOST_ROWS = 100_000;
const MOST_CHARACTERS = 32_000_000;

interface Place {
  project: Project;
  id: string;
  revision: string;
}

export type Found = Place & { run: Run };

function keyOf({ project, id, revision }: Place): string {
  return `${project.prefix}${id} ${revision}`;
}

/** Anyone who can push can write a run's state, and one bad run must not hide the others. */
function decode({ project, id }: Place, text: string): { run?: Run; row: RunRow } {
  try {
    const run = { ...decodeRun(text), id };
    const row = rowOf(project, id, run);
    if (typeof row.title !== "string" || !Number.isFinite(row.updatedAt)) throw new Error("It is not a run.");
    return { run, row };
  } catch (error) {
    const needs = `Its ${RUN_FILE} cannot be read. ${(error as Error).message}`;
    const nothing = { done: 0, total: 0, usd: null, updatedAt: 0 };
    return {
      row: { id: project.prefix + id, repository: project.name, title: id, status: "unreadable", needs, ...nothing },
    };
  }
}

/** Reads runs, remembering each by the revision of its state, so that only what has changed is fetched. */
export class Catalog {
  readonly #files = new LRUCache<string, string, Place & { name: string }>({
    maxSize: MOST_CHARACTERS,
    sizeCalculation: (text) => text.length + 1,
    ignoreFetchAbort: true,
    fetchMethod: async (_key, _stale, { context: { project, id, revision, name } }) =>
      (await project.stateFile(id, revision, name)) ?? "",
  });
  readonly #rows = new LRUCache<string, RunRow>({ max: MOST_ROWS });

  /** Those that need a person first, then the most recently changed. */
  async rows(projects: readonly Project[]): Promise<RunRow[]> {
    const limit = { concurrency: READS_AT_ONCE };
    const placesIn = async (project: Project) =>
      [...(await project.revisions())].map(([id, revision]) => ({ project, id, revision }));
    const places = (await pMap(projects, placesIn, limit)).flat();
    const rows = await pMap(places, (place) => this.#rows.get(keyOf(place)) ?? this.#row(place), limit);
    return rows.sort((a, b) => Number(!a.needs) - Number(!b.needs) || b.updatedAt - a.updatedAt);
  }

  /** A run that the viewer may not read is refused just as one that does not exist. */
  async locate(viewer: Viewer, key: string): Promise<Place> {
    const split = key.lastIndexOf("~") + 1;
    const id = key.slice(split);
    const project = await viewer.project(key.slice(0, split));
    const revision = (await project?.revisions())?.get(id);
    return project && revision ? { project, id, revision } : refuse(404, "There is no such run.");
  }

  async find(viewer: Viewer, key: string): Promise<Found> {
    const place = await this.locate(viewer, key);
    const { run, row } = decode(place, await this.file(place, RUN_FILE));
    return run ? { ...place, run } : refuse(409, row.needs ?? "");
  }

  async findToChange(viewer: Viewer, key: string): Promise<Found & { controls: Controls }> {
    const found = await this.find(viewer, key);
    const controls = await controlsOf(viewer, found.project);
    if (found.run.closed) refuse(409, `${whyOver(found.run)} Start a new run instead.`);
    return { ...found, controls };
  }

  /** Each event as one line of JSON. */
  async events(place: Place): Promise<string[]> {
    return (await this.file(place, LOG_FILE)).split("\n").filter(Boolean);
  }

  file(place: Place, name: string): Promise<string> {
    return this.#files.forceFetch(`${keyOf(place)} ${name}`, { context: { ...place, name } });
  }

  async #row(place: Place): Promise<RunRow> {
    const { row } = decode(place, await this.file(place, RUN_FILE));
    this.#rows.set(keyOf(place), row);
    return row;
  }
}

export async function controlsOf(viewer: Viewer, project: Project): Promise<Controls> {
  return (await viewer.controls(project)) ?? refuse(403, `That takes write access to ${project.name}.`);
}
