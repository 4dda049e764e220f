import { LRUCache } from "lru-cache";
import { type Hub, where } from "../../github/client.ts";
import { configFileAt, filesAt } from "../../github/files.ts";
import { homeOf, pullOf } from "../../github/places.ts";
import { readAttempt } from "../../report/job-log.ts";
import { configCommit } from "../../run/reconfigure.ts";
import type { Attempt, Work } from "../../run/run.ts";
import { unless } from "../../store/http.ts";
import { branchTip } from "../../store/rest.ts";
import { type Project, refuse } from "../../web/host.ts";
import type { Transcript } from "../../web/schemas.ts";
import { Revisions } from "./revisions.ts";

/** GitHub's comparison lists no more files than this. */
const MOST_FILES = 300;

export interface GitHubProject extends Project {
  hub: Hub;
  defaultBranch: string;
  expire(): void;
}

/** A job's log never changes once GitHub serves it, and holds many attempts. */
export function jobLogCache(): LRUCache<string, string> {
  return new LRUCache({ maxSize: 64_000_000, sizeCalculation: (log) => log.length + 1 });
}

export function gitHubProject(
  hub: Hub,
  { defaultBranch, freshMs, logs }: { defaultBranch: string; freshMs: number; logs: LRUCache<string, string> },
): GitHubProject {
  const revisions = new Revisions(hub, freshMs);
  return {
    hub,
    defaultBranch,
    name: `${hub.owner}/${hub.repo}`,
    prefix: `${hub.owner}~${hub.repo}~`,
    expire: () => revisions.expire(),
    revisions: () => revisions.current(),
    stateFile: (id, revision, name) => revisions.file(id, revision, name),
    links(run) {
      const [issue, pull] = [homeOf(run), pullOf(run)];
      return {
        repository: hub.url,
        issue: issue && issue !== pull ? `${hub.url}/issues/${Number(issue)}` : undefined,
        pull: pull ? `${hub.url}/pull/${Number(pull)}` : undefined,
      };
    },
    isAttended: (run) => run.leases.workers.length + run.leases.dispatches.length > 0,
    transcript: (_run, attempt) => transcriptOf(hub, attempt, logs),
    diff: (work) => diffOf(hub, work),
    async config(run) {
      const file = await configFileAt(hub, configCommit(run));
      return "error" in file ? refuse(409, file.error) : file.text;
    },
    // Ralph reads the plan and the config from the base; agents see the run's own branch.
    branchFor: (run, role) => (role === "plan" || role === "config" ? run.base.branch : run.branch),
    async files(run, branch) {
      const commit = (await branchTip(hub, branch)) ?? run.head;
      return { ...filesAt(hub, commit), commit };
    },
  };
}

async function transcriptOf(hub: Hub, attempt: Attempt, logs: LRUCache<string, string>): Promise<Transcript> {
  const { actions } = hub.octokit;
  const id = Number(attempt.job);
  if (!Number.isSafeInteger(id)) return { note: "This attempt names no job." };
  const url = `${hub.url}/actions/runs/${id}`;
  const query = { ...where(hub), run_id: id, filter: "all", per_page: 100 } as const;
  const jobs = (await unless([404], actions.listJobsForWorkflowRun(query)))?.data.jobs ?? [];
  for (const job of jobs.filter(({ status, conclusion }) => status === "completed" && conclusion !== "skipped")) {
    const key = `${hub.url} ${job.id}`;
    const download = () => unless([404, 410], actions.downloadJobLogsForWorkflowRun({ ...where(hub), job_id: job.id }));
    const log = logs.get(key) ?? (await download())?.data;
    if (typeof log !== "string") continue;
    logs.set(key, log);
    const found = readAttempt(log, attempt.id);
    if (found) return { ...found, url };
  }
  const note = jobs.some(({ status }) => status !== "completed")
    ? "GitHub hands out a job's log only when the job has ended. Until then, follow it on the job's page."
    : "The job's log has expired, or ends before this attempt did.";
  return { note, url };
}

async function diffOf(hub: Hub, { start, commit }: Work): Promise<string | undefined> {
  const request = hub.octokit.repos.compareCommitsWithBasehead({ ...where(hub), basehead: `${start}...${commit}` });
  const reply = await unless([404, 422], request);
  if (!reply) return undefined;
  const { files = [] } = reply.data;
  const sections = files.map(
    ({ filename, previous_filename = filename, patch = "(GitHub shows no lines for this file.)" }) =>
      `diff --git a/${previous_filename} b/${filename}\n${patch}\n`,
  );
  return sections.join("") + (files.length < MOST_FILES ? "" : `(GitHub shows only ${MOST_FILES} files.)\n`);
}
