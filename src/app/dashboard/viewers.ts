import { createHash } from "node:crypto";
import type { Octokit } from "@octokit/rest";
import { LRUCache } from "lru-cache";
import pMap from "p-map";
import { createOctokit, where } from "../../github/client.ts";
import { isWriter } from "../../github/permission.ts";
import { isRefusal } from "../../github/retry.ts";
import { httpStatus, unless } from "../../store/http.ts";
import { type Project, refuse, type Viewer } from "../../web/host.ts";
import { gitHubControls } from "./controls.ts";
import type { GitHubProject } from "./project.ts";

const MOST_KEYS = 50_000;

interface Options {
  apiUrl: string;
  /** How long an answer about someone's access is believed. */
  accessMs: number;
  projects(): Promise<GitHubProject[]>;
}

/** 409 is an empty repository, which GitHub says only to a token that may ask. */
function isGranted(request: Promise<unknown>): Promise<boolean> {
  return unless([409], request).then(
    () => true,
    (error) => (isRefusal(error) ? false : Promise.reject(error)),
  );
}

/** The token itself is tried, since it may have fewer rights than its owner. */
function canRead({ hub, defaultBranch }: GitHubProject, own: Octokit): Promise<boolean> {
  return isGranted(own.git.getRef({ ...where(hub), ref: `heads/${defaultBranch}` }));
}

/** Only a write shows that a token may write. An empty blob changes nothing. */
function canPush({ hub }: GitHubProject, own: Octokit): Promise<boolean> {
  return isGranted(own.git.createBlob({ ...where(hub), content: "" }));
}

function clientFor(baseUrl: string, token: string): Octokit {
  const octokit = createOctokit({ baseUrl, token: async () => token });
  octokit.hook.error("request", (error) => {
    if (httpStatus(error) === 401) refuse(401, "GitHub does not accept that token. Sign in again, or make a new one.");
    throw error;
  });
  return octokit;
}

/** Finds out from GitHub whose a token is, and what it may do. */
export function gitHubViewers({ apiUrl, accessMs, projects }: Options): (token: string) => Promise<Viewer> {
  const viewers = remembered<Viewer>(accessMs);

  async function viewerOf(token: string): Promise<Viewer> {
    const own = clientFor(apiUrl, token);
    const person = (await unless([403], own.users.getAuthenticated()))?.data;
    if (!person) refuse(401, "That token is not a person's. Use a personal access token.");
    const answers = new Map<string, Promise<boolean>>();
    function once(key: string, ask: () => Promise<boolean>): Promise<boolean> {
      const answer = answers.get(key) ?? ask();
      answers.set(key, answer);
      answer.catch(() => answers.delete(key));
      return answer;
    }
    const isReadable = (project: GitHubProject) => once(`read ${project.name}`, () => canRead(project, own));
    async function find({ prefix }: Pick<Project, "prefix">): Promise<GitHubProject | undefined> {
      const project = (await projects()).find((each) => each.prefix === prefix);
      return project && (await isReadable(project)) ? project : undefined;
    }
    return {
      login: person.login,
      async projects() {
        const all = await projects();
        const readable = await pMap(all, isReadable, { concurrency: 8 });
        return all.filter((_, index) => readable[index]);
      },
      project: (prefix) => find({ prefix }),
      async mayWrite(wanted) {
        const project = await find(wanted);
        return project !== undefined && once(`write ${project.name}`, () => isWriter(project.hub, person));
      },
      async controls(wanted) {
        const project = await find(wanted);
        const may = project && (await isWriter(project.hub, person)) && (await canPush(project, own));
        return may ? gitHubControls(project, person.login, own) : undefined;
      },
    };
  }

  return (token) => viewers(createHash("sha256").update(token).digest("hex"), () => viewerOf(token));
}

/** Answers by key for `ttl` milliseconds. Callers that ask at once share one question, and a failure is not kept. */
export function remembered<Value extends NonNullable<unknown>>(
  ttl: number,
): (key: string, ask: () => Promise<Value>) => Promise<Value> {
  const cache = new LRUCache<string, Value, () => Promise<Value>>({
    max: MOST_KEYS,
    ttl,
    ignoreFetchAbort: true,
    fetchMethod: (_key, _stale, { context: ask }) => ask(),
  });
  return (key, ask) => cache.forceFetch(key, { context: ask });
}
