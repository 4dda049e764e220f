import { createAppAuth } from "@octokit/auth-app";
import type { Octokit } from "@octokit/rest";
import { createOctokit, type Hub } from "../github/client.ts";
import { httpStatus } from "../store/http.ts";
import type { AppSettings } from "./settings.ts";

type Count = (method: string, status: number) => void;

interface RepositoryName {
  name: string;
  owner: { login: string };
  html_url: string;
  node_id?: string;
}

/** The App as GitHub knows it. Probot's client is not used: it spaces writes seconds apart and repeats POSTs. */
export interface Identity {
  /** Authenticated as the App itself. */
  octokit: Octokit;
  login: string;
  installation(id: number): Octokit;
  hub(installation: number, repository: RepositoryName): Hub;
}

export async function identify(settings: AppSettings, count?: Count): Promise<Identity> {
  const baseUrl = settings.GITHUB_API_URL;
  const client = (token: () => Promise<string>) => counted(createOctokit({ baseUrl, token }), count);
  const octokit: Octokit = client(async () => (await auth({ type: "app" })).token);
  const auth = createAppAuth({ appId: settings.APP_ID, privateKey: settings.privateKey, request: octokit.request });
  const { data } = await octokit.apps.getAuthenticated().catch((cause: Error) => {
    const fix = "Check APP_ID, the private key and GITHUB_API_URL.";
    throw new Error(`GitHub does not accept App ${settings.APP_ID}: ${cause.message}. ${fix}`, { cause });
  });
  const login = `${data?.slug}[bot]`;
  const clients = new Map<number, Octokit>();
  function installation(id: number): Octokit {
    const known =
      clients.get(id) ?? client(async () => (await auth({ type: "installation", installationId: id })).token);
    clients.set(id, known);
    return known;
  }
  return {
    octokit,
    login,
    installation,
    hub: (id, repository) => ({
      octokit: installation(id),
      owner: repository.owner.login,
      repo: repository.name,
      nodeId: repository.node_id,
      url: repository.html_url,
      self: login,
      now: Date.now,
      webhook: settings.RALPH_WEBHOOK_URL,
    }),
  };
}

function counted(octokit: Octokit, count?: Count): Octokit {
  octokit.hook.after("request", ({ status }, { method }) => count?.(method, status));
  octokit.hook.error("request", (error, { method }) => {
    count?.(method, httpStatus(error) ?? 0);
    throw error;
  });
  return octokit;
}
