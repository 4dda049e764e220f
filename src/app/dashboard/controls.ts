import { randomUUID } from "node:crypto";
import type { Octokit } from "@octokit/rest";
import { give } from "../../commands/give.ts";
import { where } from "../../github/client.ts";
import { followConfig } from "../../github/follow/config.ts";
import { isRefusal } from "../../github/retry.ts";
import { conclude, openRun } from "../../github/runs.ts";
import { startRun } from "../../github/start.ts";
import { firstLine } from "../../run/obey.ts";
import { httpStatus } from "../../store/http.ts";
import { branchTip } from "../../store/rest.ts";
import { type Controls, type Edit, refuse } from "../../web/host.ts";
import type { GitHubProject } from "./project.ts";

/**
 * The App changes runs, as it does for a comment. Commits and issues are made with the person's own token,
 * so that they are the author and the repository's rules apply to them.
 */
export function gitHubControls(project: GitHubProject, login: string, own: Octokit): Controls {
  const { hub } = project;

  async function openIssue(text: string): Promise<number> {
    const title = firstLine(text).replace(/^#+\s*/, "") || "Plan";
    return (await own.issues.create({ ...where(hub), title, body: text }).catch(explain)).data.number;
  }

  async function commit({ branch, parent, path, text, message }: Edit): Promise<string | undefined> {
    const at = where(hub);
    const base = (await own.git.getCommit({ ...at, commit_sha: parent })).data.tree.sha;
    const entry = {
      path,
      mode: "100644",
      type: "blob",
      ...(text === null ? { sha: null } : { content: text }),
    } as const;
    const tree = (await own.git.createTree({ ...at, base_tree: base, tree: [entry] })).data.sha;
    const { sha } = (await own.git.createCommit({ ...at, message, tree, parents: [parent] })).data;
    try {
      if (await branchTip(hub, branch)) await own.git.updateRef({ ...at, ref: `heads/${branch}`, sha, force: false });
      else await own.git.createRef({ ...at, ref: `refs/heads/${branch}`, sha });
      return sha;
    } catch (error) {
      const tip = (await branchTip(hub, branch)) ?? parent;
      if (tip === parent) throw error;
      return tip === sha ? sha : undefined;
    }
  }

  return {
    async start({ source, ...options }) {
      const from = "text" in source ? { issue: await openIssue(source.text) } : source;
      const started = await startRun(hub, { ...from, ...options, by: login, dispatch: true }).finally(project.expire);
      return "error" in started ? refuse(400, started.error) : started.id;
    },
    async record(id, event) {
      const ledger = (await openRun(hub, id)) ?? refuse(404, "There is no such run.");
      try {
        const refusal = await give(ledger, event, (by) => followConfig(hub, ledger, { cause: randomUUID(), by }));
        if (!refusal) await conclude(hub, ledger);
        return refusal;
      } finally {
        project.expire();
      }
    },
    commit: (edit) => commit(edit).catch(explain),
  };
}

function explain(error: unknown): never {
  if (isRefusal(error) || httpStatus(error) === 409) refuse(409, `GitHub refuses that: ${(error as Error).message}`);
  throw error;
}
