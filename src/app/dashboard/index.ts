import { Hono } from "hono";
import { unless } from "../../store/http.ts";
import { type Host, refuse } from "../../web/host.ts";
import { bearerToken, webApp } from "../../web/server.ts";
import type { Identity } from "../identity.ts";
import { type GitHubProject, gitHubProject, jobLogCache } from "./project.ts";
import { gitHubSignIn, SIGN_IN_PATH } from "./sign-in.ts";
import { gitHubViewers, remembered } from "./viewers.ts";

const OWN_PATHS = ["/", "/new", "/runs/*", "/assets/*", "/auth/*", "/api/me", "/api/openapi.json", "/api/runs/*"];

export interface DashboardOptions {
  /** The App's public URL. */
  url: string;
  apiUrl: string;
  /** Without both, people bring a token of their own. */
  clientId?: string;
  clientSecret?: string;
  report(error: unknown): void;
  /** How long the runs' revisions are believed, and how long access and the list of repositories. */
  pace?: { pollMs: number; accessMs: number };
}

/** The dashboard for every repository of the App. It leaves all paths but its own to the App. */
export function dashboard(
  identity: Identity,
  { url, apiUrl, clientId, clientSecret, report, pace = { pollMs: 2000, accessMs: 60_000 } }: DashboardOptions,
): Hono {
  const { origin } = new URL(url);
  const signIn = clientId && clientSecret ? gitHubSignIn({ origin, apiUrl, clientId, clientSecret }) : undefined;
  const viewerOf = gitHubViewers({ apiUrl, accessMs: pace.accessMs, projects: installedProjects(identity, pace) });
  const host: Host = {
    kind: "github",
    origin,
    signIn: signIn && SIGN_IN_PATH,
    pollMs: pace.pollMs,
    report,
    async viewer(request) {
      const token = bearerToken(request) ?? (await signIn?.tokenOf(request));
      return viewerOf(token ?? refuse(401, "Sign in, or give a GitHub token."));
    },
  };
  const web = webApp(host, signIn?.routes);
  return new Hono().on("ALL", OWN_PATHS, (c) => web.fetch(c.req.raw));
}

function installedProjects(
  identity: Identity,
  { pollMs, accessMs }: NonNullable<DashboardOptions["pace"]>,
): () => Promise<GitHubProject[]> {
  const recent = remembered<GitHubProject[]>(accessMs);
  const logs = jobLogCache();
  // A project outlives the list, because it holds the ETag.
  let known = new Map<string, GitHubProject>();

  async function list(): Promise<GitHubProject[]> {
    const found = new Map<string, GitHubProject>();
    const page = { per_page: 100 };
    const installations = await identity.octokit.paginate(identity.octokit.apps.listInstallations, page);
    for (const { id } of installations.filter(({ suspended_at }) => !suspended_at)) {
      const octokit = identity.installation(id);
      // One installation that refuses, as an IP allow list does, must not hide the others.
      const listing = unless([403, 404], octokit.paginate(octokit.apps.listReposAccessibleToInstallation, page));
      for (const repository of (await listing) ?? []) {
        const { full_name, default_branch: defaultBranch } = repository;
        const key = `${id} ${repository.id} ${full_name} ${defaultBranch}`;
        const options = { defaultBranch, freshMs: pollMs, logs };
        found.set(key, known.get(key) ?? gitHubProject(identity.hub(id, repository), options));
      }
    }
    known = found;
    return [...found.values()];
  }

  return () => recent("installed", list);
}
