import { setTimeout as sleep } from "node:timers/promises";
import { Octokit } from "@octokit/rest";
import { retryDelay, unlessLimited } from "./retry.ts";

const API_VERSION = "2022-11-28";
const REQUEST_TIMEOUT_MS = 60_000;

/** One repository on GitHub, as one identity sees it. */
export interface Hub {
  octokit: Octokit;
  owner: string;
  repo: string;
  /** The repository's id in GraphQL, once it is known. */
  nodeId?: string;
  /** The bot login under which Ralph's own writes appear. */
  self: string;
  /** The repository's page. */
  url: string;
  now: () => number;
  /** A Slack-compatible URL that also gets the notices. */
  webhook?: string;
  /** For work that is left to a sweep, in a job: there none may be due. */
  askForSweep?: () => Promise<void>;
}

/** `token` is asked before every request, so it may renew itself. */
export function createOctokit({ baseUrl, token }: { baseUrl?: string; token: () => Promise<string> }): Octokit {
  const ignore = () => {};
  // Octokit would log every expected 404 as an error.
  const octokit = new Octokit({
    baseUrl,
    userAgent: "ralph",
    log: { debug: ignore, info: ignore, warn: ignore, error: ignore },
  });
  octokit.hook.wrap("request", async (request, options) => {
    options.headers["x-github-api-version"] = API_VERSION;
    for (let failures = 0; ; failures++) {
      options.headers.authorization = `Bearer ${await token()}`;
      options.request = { ...options.request, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) };
      try {
        return unlessLimited(await request(options));
      } catch (error) {
        const delay = retryDelay(options, error, failures);
        if (delay === undefined) throw error;
        await sleep(delay);
      }
    }
  });
  return octokit;
}

/** The parameters that every call to the repository starts with. */
export function where({ owner, repo }: Pick<Hub, "owner" | "repo">): { owner: string; repo: string } {
  return { owner, repo };
}
