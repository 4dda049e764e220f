import type { Links } from "../report/links.ts";
import { slugOf } from "../run/branch.ts";
import { idOf } from "../run/github-record.ts";
import { textHash } from "../run/hash.ts";
import type { Run } from "../run/run.ts";
import { gitHubStore } from "../store/open.ts";
import type { Hub } from "./client.ts";

export function pullOf(run: Run): number | undefined {
  return idOf(run.github.pull);
}

/** Where a run's comments go: its issue, else the issue that Ralph opened for it, else its pull request. */
export function homeOf(run: Run): number | undefined {
  return run.issue ?? idOf(run.github.home ?? run.github.pull);
}

export function linksOf(hub: Hub, run: Run): Links {
  return { repository: hub.url, pull: pullOf(run) };
}

/** A run's id is the stem of what it was started from, then a count. So two starts of one thing collide. */
export function stemOf({ issue, path = "" }: { issue?: number; path?: string }): string {
  return issue === undefined ? `plan-${slugOf(path) || "file"}-${textHash(path).slice(0, 4)}-` : `issue-${issue}-`;
}

/** The count in a run's id; 0 if it has another stem. */
export function countOf(id: string, stem: string): number {
  return (id.startsWith(stem) && Number(id.slice(stem.length))) || 0;
}

/** The count of the last run with that stem, archived or not; 0 for none. */
export async function lastRunCount(hub: Hub, stem: string, store = gitHubStore(hub)): Promise<number> {
  return (await store.listAll()).reduce((last, id) => Math.max(last, countOf(id, stem)), 0);
}

/** An issue's label and comments belong to its newest run. */
export async function isSuperseded(hub: Hub, run: Run): Promise<boolean> {
  const stem = stemOf(run);
  return run.issue !== undefined && (await lastRunCount(hub, stem)) > countOf(run.id, stem);
}
