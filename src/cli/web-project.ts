import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { text } from "node:stream/consumers";
import { fetchMissing } from "../git/remote.ts";
import { allRevisions } from "../store/open.ts";
import type { Project } from "../web/host.ts";
import type { Home } from "./home.ts";
import { frozenConfig } from "./settings.ts";
import { BranchWatch } from "./web-branches.ts";
import type { Workers } from "./web-workers.ts";

const MOST_BYTES_SHOWN = 2 ** 20;

/** The end of a file, and whether that is all of it. */
async function tail(path: string): Promise<{ text: string; isWhole: boolean } | undefined> {
  const size = (await stat(path).catch(() => undefined))?.size;
  if (size === undefined) return undefined;
  const start = Math.max(0, size - MOST_BYTES_SHOWN);
  return { text: await text(createReadStream(path, { start })), isWhole: start === 0 };
}

export function localProject(home: Home, workers: Workers): Project {
  const repository = home.repository();
  const branches = new BranchWatch(home, workers);
  return {
    name: basename(home.top),
    prefix: "",
    async revisions() {
      if (!home.hasRuns) return new Map();
      const revisions = await allRevisions(repository);
      return (await branches.takeIn(revisions)) ? allRevisions(repository) : revisions;
    },
    stateFile: (_id, revision, name) => repository.readFile(revision, name),
    links: () => ({}),
    isAttended: (run) => workers.isAttended(run),
    async transcript(run, attempt) {
      const stem = join(home.folder, "runs", run.id, "logs", basename(attempt.id));
      const [prompt, log] = await Promise.all([tail(`${stem}.prompt.md`), tail(`${stem}.log`)]);
      const partial = log?.isWhole ? undefined : `This is only the end of ${stem}.log.`;
      return { prompt: prompt?.text, log: log?.text, note: log ? partial : "This attempt has left no log." };
    },
    diff: ({ start, commit }) => repository.diff(start, commit).catch(() => undefined),
    config: async (run) => frozenConfig(home, run).text,
    // Any other branch may be the one that the user has checked out.
    branchFor: (run) => run.branch,
    async files(run, branch) {
      const commit = (await home.git("rev-parse", "--verify", "--quiet", `refs/heads/${branch}`)) ?? run.head;
      await fetchMissing(home.repository(undefined, home.gitFolder), [commit]);
      return {
        commit,
        read: (path) => repository.readFile(commit, path),
        list: (folder) => repository.listFiles(commit, folder),
      };
    },
  };
}
