import { createOctokit, type Hub, where } from "../github/client.ts";
import type { Issue } from "../github/payloads.ts";
import { runOfIssue } from "../github/runs.ts";
import type { Run } from "../run/run.ts";
import { LOG_FILE } from "../store/format.ts";
import { httpStatus } from "../store/http.ts";
import { gitHubStore } from "../store/open.ts";
import { BadInput } from "./output.ts";

const ISSUE_PATH = /^\/([\w.-]+)\/([\w.-]+)\/(?:issues|pull)\/(\d+)(?:\/\w*)?$/;

export interface RemoteRun {
  hub: Hub;
  issue: number;
  run: Run;
}

/** As with `gh`, a token goes only to the host that it is for. */
export function hubAt(server: URL, owner: string, repo: string): Hub {
  const { GH_TOKEN, GITHUB_TOKEN, GH_ENTERPRISE_TOKEN, GH_HOST } = process.env;
  const isDotCom = server.origin === "https://github.com";
  if (!isDotCom && server.host !== GH_HOST)
    throw new BadInput(`For GitHub Enterprise Server, set GH_HOST=${server.host} and GH_ENTERPRISE_TOKEN.`);
  const token = isDotCom ? GH_TOKEN || GITHUB_TOKEN : GH_ENTERPRISE_TOKEN;
  if (!token)
    throw new BadInput(
      `Set ${isDotCom ? "GH_TOKEN" : "GH_ENTERPRISE_TOKEN"} to a GitHub token; "gh auth token" prints yours.`,
    );
  const octokit = createOctokit({
    baseUrl: isDotCom ? undefined : `${server.origin}/api/v3`,
    token: async () => token,
  });
  return { octokit, owner, repo, self: "", url: `${server.origin}/${owner}/${repo}`, now: Date.now };
}

/** The issue or pull request at an address. */
export async function remoteIssue(address: string): Promise<{ hub: Hub; issue: Issue }> {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  const [, owner, repo, number] = ISSUE_PATH.exec(url?.pathname ?? "") ?? [];
  if (!url || !owner || !repo) throw new BadInput(`${address} is not the address of an issue or a pull request.`);
  const hub = hubAt(url, owner, repo);
  const { data } = await hub.octokit.issues.get({ ...where(hub), issue_number: Number(number) }).catch((error) => {
    throw [401, 403, 404].includes(httpStatus(error) ?? 0)
      ? new BadInput(`Your token cannot read ${address}, or it does not exist.`)
      : error;
  });
  return { hub, issue: data };
}

export async function remoteRun(address: string): Promise<RemoteRun> {
  const { hub, issue } = await remoteIssue(address);
  const ledger = await runOfIssue(hub, issue);
  if (!ledger) throw new BadInput(`Ralph has no run for ${address}. Label the issue "ralph" to start one.`);
  return { hub, issue: issue.number, run: ledger.run };
}

export async function remoteLog(address: string): Promise<string | undefined> {
  const { hub, run } = await remoteRun(address);
  return gitHubStore(hub).file(run.id, LOG_FILE);
}

/** A command goes as the user's own comment, so it is authorised and answered like any other. */
export async function commentCommand({ hub, issue }: RemoteRun, line: string): Promise<string> {
  const { data } = await hub.octokit.issues.createComment({
    ...where(hub),
    issue_number: issue,
    body: `/ralph ${line}`,
  });
  return data.html_url;
}
