import { mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import type { Config } from "../config/config.ts";
import { unpublished } from "../git/published.ts";
import { type Remote, Repository } from "../git/repository.ts";
import { serverRemote } from "../git/submodules.ts";
import { downloadAttachment } from "../github/attachments.ts";
import type { Hub } from "../github/client.ts";
import { configAt } from "../github/files.ts";
import { gitHubMirror } from "../github/mirror.ts";
import { rulesFault } from "../github/rules.ts";
import { configCommit } from "../run/reconfigure.ts";
import type { Run } from "../run/run.ts";
import { removeLarge } from "../sandbox/layout.ts";
import { moveGitHubRun } from "../store/format-1/github.ts";
import { RunInUse } from "../store/format-1/move.ts";
import { gitStore } from "../store/git.ts";
import { Ledger } from "../store/ledger.ts";
import { gitHubStore } from "../store/open.ts";
import { systemClock } from "../worker/alarm.ts";
import { defaultSlots } from "../worker/slot-count.ts";
import { leaveIfSurplus, work } from "../worker/worker.ts";
import { CHECKPOINT_MS } from "../worker/workplace.ts";
import type { Access } from "./access.ts";
import { harnessEnv, secretValues } from "./environment.ts";
import { equip } from "./equip.ts";
import { input, type Job } from "./job.ts";
import { jobLog } from "./journal.ts";
import { riskyWorkflows } from "./risky-workflows.ts";
import { gitFault, platformFault } from "./runner.ts";
import { arrangeSigning, identityOf } from "./signing.ts";

/** GitHub ends a hosted job at six hours. The rest is for the steps before this one and for the last push. */
const JOB_MS = 340 * 60_000;
const SHORTEST_STARTING_MS = 60 * 60_000;

/** Makes this job a worker of a run, until nothing is left for it to do. */
export async function serve(
  job: Job,
  access: Access,
  id: string,
  signal: AbortSignal,
): Promise<{ run: Run } | { error: string }> {
  const error = platformFault(process.platform, false) ?? (await gitFault(harnessEnv(job.env)));
  if (error) return { error };
  const folder = await mkdtemp(join(job.temp, "ralph-"));
  try {
    return await serveIn(folder, job, access, id, signal);
  } finally {
    await removeLarge(folder).catch((error: Error) => jobLog.note(`Could not remove ${folder}: ${error.message}`));
  }
}

async function serveIn(
  folder: string,
  job: Job,
  access: Access,
  id: string,
  signal: AbortSignal,
): ReturnType<typeof serve> {
  const { hub } = access;
  const identity = await identityOf(job, hub.self, folder);
  if ("error" in identity) return identity;
  const repository = await Repository.open({
    folder: join(folder, "repository.git"),
    env: harnessEnv(job.env),
    remote: remoteOf(job, access),
    ...identity,
  });
  repository.shownRemotes = new Map([["origin", repository.remote.url]]);
  const move = await moveGitHubRun(hub, id);
  if (move.outcome === "stays") return leaveUnmoved(hub, id, move.refusal);
  const ledger = await Ledger.open(gitStore(repository), id);
  if (!ledger) return { error: `There is no run ${id}. To start one, leave the input \`run\` empty.` };
  const unsignable = await arrangeSigning(hub, repository, ledger.run, job.id);
  if (unsignable) return { error: unsignable };
  const mirror = gitHubMirror(hub, { job: job.id });
  const wiring = { ledger, mirror, journal: jobLog, job: { id: job.id, url: job.url, dispatch: input("dispatch") } };
  if (await leaveIfSurplus({ ...wiring, clock: systemClock })) return { run: ledger.saved };
  const read = await configAt(hub, configCommit(ledger.run), ledger.run.options.overrides);
  if ("error" in read) return read;
  const { config } = read;
  const error = platformFault(process.platform, config.isolation !== false) ?? (await rulesFault(hub, ledger.run));
  if (error) return { error };
  const equipment = await equip(job, config, { folder, repository, commit: ledger.run.base.commit });
  if ("error" in equipment) return equipment;

  const secrets = await unpublished(repository, ledger.run.base.commit, secretValues(job.env, config));
  // Only pushes with an App's token start workflows.
  const isAskedFirst = job.appUrl !== undefined && config.ci !== "allow" && !config.workflow.report;
  await work({
    ...wiring,
    repository,
    config,
    signal,
    agentFor: equipment.agentFor,
    riskyWorkflows: isAskedFirst ? (commit) => riskyWorkflows(repository, ledger.run, commit) : undefined,
    sandbox: equipment.sandbox,
    slots: config.parallel ?? defaultSlots(),
    pace: { saveMs: config.sync, pollMs: config.sync, checkpointMs: Math.min(CHECKPOINT_MS, 5 * config.sync) },
    retireAt: performance.timeOrigin + startingMs(config),
    endAt: performance.timeOrigin + JOB_MS,
    unpushable: [".github/workflows/"],
    secrets: () => [...secrets, ...access.secrets],
    download: (url) => downloadAttachment(hub, ledger.run.issue, url),
  }).finally(equipment.close);
  return { run: ledger.saved };
}

/** A job that finds an earlier release's worker on the run is not needed, and has not failed. */
async function leaveUnmoved(hub: Hub, id: string, refusal: Error): ReturnType<typeof serve> {
  const stored = refusal instanceof RunInUse && (await gitHubStore(hub).load(id));
  if (!stored) return { error: refusal.message };
  jobLog.note(refusal.message);
  return stored;
}

function remoteOf({ repository, env }: Job, { gitHeader }: Access): Remote {
  const token = env.RALPH_SUBMODULE_TOKEN?.trim();
  const forSubmodules = token ? async () => `Authorization: Basic ${btoa(`x-access-token:${token}`)}` : gitHeader;
  return serverRemote(`${repository}.git`, gitHeader, forSubmodules);
}

/** How long attempts may start, so that the last one is likely to be set up, run and checked before the end. */
function startingMs({ limits }: Config): number {
  return Math.max(SHORTEST_STARTING_MS, JOB_MS - limits.setup - limits.session - limits.gate);
}
