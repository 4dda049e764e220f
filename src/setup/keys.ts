import { adapters } from "../agents/choose.ts";
import type { AgentConfig } from "../config/agent.ts";
import type { Config } from "../config/config.ts";
import type { Env } from "../sandbox/sandbox.ts";

/** Any one of these secrets lets the agent reach its model. The first is the usual one. */
export function keysOf(agent: AgentConfig, env: Env): string[] {
  const { access, aliases = {} } = adapters[agent.name];
  return [...Object.values(aliases), ...access(agent, env).credentials];
}

/** The agents that a config may start, the main one first. */
export function agentsOf({ agent, agents, fallback, escalate }: Config): AgentConfig[] {
  return [agent, ...Object.values(agents), ...fallback, ...(escalate ? [escalate.agent] : [])];
}
