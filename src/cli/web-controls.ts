import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { give } from "../commands/give.ts";
import { commitFiles } from "../git/files.ts";
import type { Repository } from "../git/repository.ts";
import { readPlan } from "../plan/read.ts";
import { logText } from "../report/text.ts";
import { firstLine } from "../run/obey.ts";
import { Ledger } from "../store/ledger.ts";
import { type Controls, refuse, type Start } from "../web/host.ts";
import { beginLocally, carryOn, continues, lastRunOf } from "./begin.ts";
import type { Home } from "./home.ts";
import { takeNewConfig } from "./new-config.ts";
import { BadInput } from "./output.ts";
import { readConfigFile } from "./settings.ts";
import { readSource, type Source } from "./source.ts";
import type { Workers } from "./web-workers.ts";

async function sourceOf(home: Home, source: Start["source"]): Promise<Source> {
  if ("issue" in source) refuse(400, "A local run starts from a path or a text. Issues need the App.");
  if ("path" in source) {
    const path = resolve(home.top, source.path);
    return existsSync(path) ? readSource([path], home.top) : refuse(400, `There is no file or folder ${source.path}.`);
  }
  const reading = readPlan(source.text, "plan");
  if (reading.kind === "invalid") refuse(400, reading.message);
  const title = (reading.kind === "plan" && reading.plan.title) || firstLine(source.text);
  return { title, reading, prd: source.text, sources: {} };
}

/** `repository` is the private one, with the user as its author. */
export function localControls(home: Home, workers: Workers, repository: Repository): Controls {
  function change(id: string, act: (ledger: Ledger) => Promise<string | undefined>): Promise<string | undefined> {
    return workers.inTurn(id, async () => {
      const ledger = (await Ledger.open(home.store(repository), id)) ?? refuse(404, "There is no such run.");
      const refusal = await act(ledger);
      if (refusal) return refusal;
      const error = await workers.attend(ledger);
      return error && `That is recorded, but the run could not go on. ${error}`;
    });
  }

  async function start({ source: wanted, ...options }: Start): Promise<string> {
    const source = await sourceOf(home, wanted);
    const request = { ...options, source, file: readConfigFile(home, undefined), selection: {} };
    const last = await lastRunOf(home, source);
    const earlier = last && (await continues(home, request, last)) ? last : undefined;
    const { id } = earlier ?? (await beginLocally(home, repository.author, request, last));
    await home.write(id, "latest");
    const refusal = await change(id, async (ledger) => {
      if (earlier) carryOn(ledger, { ...request, by: repository.author.name });
      return undefined;
    });
    return refusal ? refuse(409, refusal) : id;
  }

  return {
    record(id, event) {
      const say = (news: string) => console.error(logText(`Run ${id}: ${news}`));
      return change(id, (ledger) => give(ledger, event, (by) => takeNewConfig(home, ledger, by, say)));
    },
    start: (request) =>
      start(request).catch((error) => {
        throw error instanceof BadInput ? refuse(400, error.message) : error;
      }),
    async commit({ branch, parent, path, text, message }) {
      const commit = await commitFiles(repository, parent, [{ path, text }], `${message}\n`);
      // Git itself refuses to move a branch that is checked out, or to drop a commit from it.
      const options = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
      const moved = await home.git("fetch", ...options, repository.folder, `${commit}:refs/heads/${branch}`);
      if (moved !== undefined) return commit;
      const worktrees = (await home.git("worktree", "list", "--porcelain"))?.split("\n");
      if (!worktrees?.includes(`branch refs/heads/${branch}`)) return undefined;
      refuse(409, `You have ${branch} checked out, and Ralph never changes your checkout. Commit the edit there.`);
    },
  };
}
