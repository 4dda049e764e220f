import type { Repository } from "../git/repository.ts";
import { openSubmodules } from "../git/submodules.ts";
import { LIBRARY_PATHS, type Library, loadLibrary } from "../prompts/library.ts";
import { styleOf } from "../report/commit-style.ts";
import { charged, startOfDay } from "../run/budget.ts";
import type { Run } from "../run/run.ts";
import { allAttempts } from "../run/status.ts";
import { allRuns } from "../store/open.ts";
import type { Toolchain } from "./toolchain.ts";
import type { Scheduling, Workplace } from "./workplace.ts";

/** What a worker finds out, and tells the Run, before it starts anything. */
export async function survey(place: Workplace, worker: string, toolchain: Toolchain): Promise<void> {
  const { ledger, config } = place;
  const [tools, usd, workflows] = await Promise.all([
    toolchain.at(ledger.run.head),
    spentElsewhere(place),
    newPushRisk(place, ledger.run.head),
    fetchSubmodules(place),
  ]);
  const configured = config.gates && Object.keys(config.gates);
  const setup = config.setup === undefined ? tools.setup : config.setup ? "configured" : [];
  const subjects = styleOf(toolchain.subjects, tools.commitlint)?.examples;
  ledger.apply({ type: "toolsChosen", worker, setup, configured, detected: configured ? [] : tools.gates, subjects });
  if (workflows.length > 0) ledger.apply({ type: "pushRiskSeen", worker, workflows });
  if (usd !== undefined) ledger.apply({ type: "spendingSeen", worker, usd });
}

/** Nothing, once a person has been asked. */
export async function newPushRisk({ ledger, riskyWorkflows }: Scheduling, commit: string): Promise<string[]> {
  return ledger.run.repository.riskyWorkflows || !riskyWorkflows ? [] : riskyWorkflows(commit);
}

export async function libraryOf(repository: Repository, run: Run): Promise<Library> {
  const present = await repository.matching(run.base.commit, LIBRARY_PATHS);
  return loadLibrary(run, {
    read: async (path) => (present.has(path) ? repository.readFile(run.base.commit, path) : undefined),
    list: async (folder) => [...present.keys()].filter((path) => path.startsWith(`${folder}/`)),
  });
}

async function fetchSubmodules({ repository, ledger, journal }: Workplace): Promise<void> {
  for (const path of await openSubmodules(repository, ledger.run.base.commit))
    journal.note(`The submodule ${path} stays empty: it is not on this repository's server, or not in this clone.`);
}

/** What the repository's other runs have spent today, those that are closed included. */
export async function spentElsewhere({ config, repository, ledger }: Workplace): Promise<number | undefined> {
  if (config.limits.dailyUsd === undefined) return undefined;
  const store = allRuns(repository);
  const today = startOfDay(ledger.now());
  const runs = new Map<string, Run>();
  for (const id of await store.list()) {
    const open = id === ledger.run.id ? undefined : await store.load(id).catch(() => undefined);
    if (open) runs.set(id, open.run);
  }
  // Afterwards, so that a run which is archived meanwhile is not missed.
  for (const run of await store.archivedSince(today)) runs.set(run.id, run);
  return charged([...runs.values()].flatMap(allAttempts), today);
}
