import { readFile } from "node:fs/promises";
import { isAbsolute, join } from "node:path";
import type { Agent } from "../agents/agent.ts";
import { accessProblem, adapters, agentVariables, chooseAgent, withAliases } from "../agents/choose.ts";
import { installAgent, nodeProblem } from "../agents/install.ts";
import { GOOGLE_KEY_FILE } from "../agents/providers.ts";
import type { AgentConfig } from "../config/agent.ts";
import type { Config } from "../config/config.ts";
import { everyAgent } from "../run/agent-choice.ts";
import type { Env } from "../sandbox/sandbox.ts";
import { harnessEnv, isJobCredential } from "./environment.ts";
import { versionOf } from "./runtimes.ts";

export interface Agents {
  agentFor(config: AgentConfig): Agent;
  /** What a seat must be able to read to start them. */
  readable: string[];
}

/** Readies every agent that the config names, cheapest check first. Nothing is spent until all of them can start. */
export async function equipAgents(env: Env, config: Config, folder: string): Promise<Agents | { error: string }> {
  const agents = everyAgent(config);
  const tools = harnessEnv(env);
  for (const agent of agents) {
    const error =
      accessProblem(agent, env) ??
      (await exposure(agent, env, config)) ??
      (await nodeProblem(agent, adapters[agent.name], () => versionOf("node", tools)));
    if (error) return { error };
  }
  const root = join(folder, "agents");
  const names = [...new Set(agents.filter(({ path }) => !path).map(({ name }) => name))];
  const installs = await Promise.all(
    names.map((name) => {
      const sha256 = agents.find((agent) => agent.name === name && agent.sha256)?.sha256;
      return installAgent(adapters[name], { folder: join(root, name), env: tools, sha256 });
    }),
  );
  const paths = new Map<string, string | undefined>();
  for (const [index, installed] of installs.entries()) {
    if ("error" in installed) return installed;
    paths.set(names[index] ?? "", installed.path);
  }
  const programs = [...paths.values(), ...agents.map(({ path }) => path)];
  return {
    readable: [root, ...programs.flatMap((path) => (path && isAbsolute(path) ? path : []))],
    agentFor: (agent) =>
      chooseAgent({ ...agent, path: agent.path ?? paths.get(agent.name) }, withAliases(agent, env), {
        guardKeys: config.isolation !== false,
      }),
  };
}

/** An agent's variables enter its seat, so none may hold what lets the job act on GitHub. */
async function exposure(agent: AgentConfig, env: Env, config: Config): Promise<string | undefined> {
  for (const name of agentVariables(agent, env)) {
    const value = env[name] ?? "";
    const text = name === GOOGLE_KEY_FILE && value ? await readFile(value, "utf8").catch(() => undefined) : value;
    if (text === undefined) return `${name} must be the path of a key file, and that file cannot be read.`;
    if (isJobCredential(env, config, name, text)) {
      return `${name} holds the job's own GitHub credentials or registry login, which no agent may have. Give \`${agent.name}\` a key of its own.`;
    }
  }
  return undefined;
}
