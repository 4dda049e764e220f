import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { getExecOutput } from "@actions/exec";
import * as z from "zod";
import { parseJson } from "../agents/watcher.ts";
import { isRecentGit, OLDEST_GIT } from "../git/version.ts";
import type { Env } from "../sandbox/sandbox.ts";

const Services = z.record(z.string(), z.object({ ports: z.nullish(z.record(z.string(), z.coerce.string())) }));
const BROWSERS = ["google-chrome", "chromium", "chromium-browser"];
const CHOOSE_LINUX = "Set the repository variable `RALPH_RUNS_ON` to a Linux runner, such as `ubuntu-latest`";

/** Why Ralph cannot work on this kind of machine. Whether a Linux one can isolate is for the sandbox's self-test. */
export function platformFault(platform: string, isolation: boolean): string | undefined {
  if (platform === "win32") return `Ralph does not run on Windows. ${CHOOSE_LINUX}.`;
  if (platform === "linux" || !isolation) return undefined;
  return `Agents can be isolated only on Linux. ${CHOOSE_LINUX}, or set \`isolation: false\` to give them the job's own rights.`;
}

export function dockerSocket(env: Env): { path: string } | { error: string } {
  const path = (env.DOCKER_HOST ?? "unix:///var/run/docker.sock").replace("unix://", "");
  if (statSync(path, { throwIfNoEntry: false })?.isSocket()) return { path };
  return {
    error: `The config has \`docker: true\`, but this runner has no Docker socket at ${path}. Use a runner with Docker, or remove the key.`,
  };
}

/** Rules for the workflow's `services`: each is on loopback, or has its own name where the job runs in a container. */
export function jobServices(env: Env): string[] {
  return Object.entries(parseJson(Services, env.RALPH_JOB_SERVICES ?? "") ?? {}).flatMap(([name, { ports }]) =>
    Object.entries(ports ?? {}).flatMap(([inside, outside]) => [`${name}:${inside}`, `localhost:${outside}`]),
  );
}

/** `CHROME_BIN`, which test runners and Ralph's prompts know. */
export function browserEnv(env: Env): Env {
  const folders = env.PATH?.split(":") ?? [];
  const path =
    env.CHROME_BIN ?? BROWSERS.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  return path ? { CHROME_BIN: path } : {};
}

/** An older git would fail only at the first merge, after a session has been paid for. */
export async function gitFault(env: Env): Promise<string | undefined> {
  const reply = await getExecOutput("git", ["--version"], { env, silent: true }).catch(() => undefined);
  const version = /\d+\.\d+/.exec(reply?.stdout ?? "")?.[0];
  if (version && isRecentGit(version)) return undefined;
  const found = version ? `git ${version}` : "no git";
  return `The runner has ${found}, and Ralph needs ${OLDEST_GIT} or later. Install it in a step before Ralph's.`;
}
