import { homedir } from "node:os";
import { dirname, join } from "node:path";
import type { Agent } from "../agents/agent.ts";
import type { AgentConfig } from "../config/agent.ts";
import type { Config } from "../config/config.ts";
import type { Repository } from "../git/repository.ts";
import { openIsolatedSandbox } from "../sandbox/isolated.ts";
import { hostsIn } from "../sandbox/network/hosts.ts";
import { openSandbox } from "../sandbox/open.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import { withSessionTools } from "../sandbox/session-tools.ts";
import { equipAgents } from "./agents.ts";
import { readBase } from "./base.ts";
import { seatEnv } from "./environment.ts";
import type { Job } from "./job.ts";
import { jobLog } from "./journal.ts";
import { prepare } from "./prepare.ts";
import { openPrivatePackages } from "./private-packages.ts";
import { browserEnv, dockerSocket, jobServices } from "./runner.ts";
import { withRuntimes } from "./runtimes.ts";

export interface Equipment {
  agentFor(config: AgentConfig): Agent;
  sandbox: Sandbox;
  close(): Promise<void>;
}

interface EquipOptions {
  folder: string;
  repository: Repository;
  /** The base commit. */
  commit: string;
}

/** Installs the agents and the project's tools, and opens the seats. Nothing is spent until all of it works. */
export async function equip(job: Job, config: Config, options: EquipOptions): Promise<Equipment | { error: string }> {
  const { folder, repository, commit } = options;
  const agents = await equipAgents(job.env, config, folder);
  if ("error" in agents) return agents;
  const prepared = await prepare(config, job.env, { ...options, folder: join(folder, "prepare") });
  if ("error" in prepared) return prepared;
  // A seat sees the whole folder that holds a `bin` on its PATH.
  const tools = join(folder, "tools");
  const base = await readBase(repository, commit);
  const chosen = await withRuntimes(prepared.env, base, tools, jobLog.note);
  if ("error" in chosen) return chosen;
  const docker = config.docker ? dockerSocket(chosen.env) : { path: undefined };
  if ("error" in docker) return docker;
  const packages = await openPrivatePackages(config.credentials, job.env, base, tools);
  if ("error" in packages) return packages;
  repository.detours = packages.detours;

  const shared = { ...seatEnv(chosen.env, config), ...browserEnv(chosen.env), ...packages.env };
  const seats = {
    root: join(folder, "seats"),
    env: await withSessionTools(shared, join(tools, "bin"), new URL("tools.mjs", import.meta.url)),
    gateEnv: { ...shared, ...(docker.path && { DOCKER_HOST: `unix://${docker.path}` }) },
  };
  const proxies = packages.detours?.origins.flatMap(({ local }) => hostsIn(local)) ?? [];
  const services = [...jobServices(job.env), ...proxies];
  const sandbox =
    config.isolation !== false
      ? await openIsolatedSandbox({
          ...seats,
          docker: docker.path,
          network: config.network === "open" ? undefined : { hosts: [...config.network, ...services], env: job.env },
          closesLinkLocal: config.network === "open",
          readable: [...agents.readable, ...repository.borrowed, tools],
          hidden: [job.temp, homedir(), dirname(job.event.path)],
        })
      : await openSandbox({ ...seats, freshHome: true });
  if ("error" in sandbox) {
    await packages.close();
    return { error: `${sandbox.error}\n\nTo run agents with the job's own rights instead, set \`isolation: false\`.` };
  }
  return { agentFor: agents.agentFor, sandbox, close: () => sandbox.close().finally(packages.close) };
}
