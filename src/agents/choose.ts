import type { AgentConfig } from "../config/agent.ts";
import { webProxy } from "../sandbox/network/dial.ts";
import type { Env } from "../sandbox/sandbox.ts";
import { type Adapter, variablesIn } from "./adapter.ts";
import type { Agent } from "./agent.ts";
import { belongingsOf } from "./belongings.ts";
import { amp } from "./clis/amp.ts";
import { claude } from "./clis/claude.ts";
import { codex } from "./clis/codex.ts";
import { command } from "./clis/command.ts";
import { copilot } from "./clis/copilot.ts";
import { cursor } from "./clis/cursor.ts";
import { gemini } from "./clis/gemini.ts";
import { kiro } from "./clis/kiro.ts";
import { opencode } from "./clis/opencode.ts";
import { pi } from "./clis/pi.ts";
import { drive } from "./drive.ts";
import { hostsOf, reaching } from "./hosts.ts";
import { proxyProblem } from "./key-proxy.ts";
import { loginShows } from "./providers.ts";

const ACCESS_SETTING = /base_?url|api_?key|auth_token|"oauth"/i;

export const adapters: Record<AgentConfig["name"], Adapter> = {
  claude,
  codex,
  opencode,
  gemini,
  copilot,
  pi,
  amp,
  cursor,
  kiro,
  command,
};

/**
 * The agent's own variables are taken from `env` and go to its sessions alone, so seats need not carry them.
 * With `guardKeys`, a key that the proxy can hold never enters a seat. `project` is the user's own checkout.
 */
export function chooseAgent(
  config: AgentConfig,
  env: Env,
  { guardKeys = false, project }: { guardKeys?: boolean; project?: string } = {},
): Agent {
  const adapter = adapters[config.name];
  const { api, credentials } = adapter.access(config, env);
  const borrowed = Object.values(adapter.aliases ?? {});
  const own = variablesIn(
    env,
    agentVariables(config, env).filter((name) => !borrowed.includes(name)),
  );
  const given = credentials.find((name) => own[name]);
  const key = given && [adapter.aliases?.[given] ?? given, given].find((name) => env[name] === env[given]);
  // Unasked, the proxy must not clash with the CLI's own settings, or with a SOCKS proxy, which only the CLI can use.
  const hasOwnAccess = () => adapter.accessFiles?.(env).some((path) => loginShows(path, ACCESS_SETTING));
  const isHelpful = api && !webProxy(env)?.protocol.startsWith("socks") && (own[api.variable] || !hasOwnAccess());
  const isProxied = (guardKeys || isHelpful) && api?.keys.some((name) => own[name]);
  const rig = {
    adapter,
    config,
    own,
    env,
    home: guardKeys ? undefined : env.HOME,
    project,
    api: isProxied ? api : undefined,
    identity: key ? { key } : { usual: credentials[0], login: adapter.login },
  };
  return {
    isModel: isModel(config),
    async run(given, session) {
      const seat = (!isModel(config) && given.unconfined) || given;
      const local = project ? { project, settings: adapter.projectSettings?.(project) } : undefined;
      const belongings = rig.home && seat.hasOwnHome ? belongingsOf(config, env, rig.home, local) : undefined;
      const hosts = [
        ...(await hostsOf(config, own, api, Boolean(isProxied))),
        ...((!isProxied && belongings?.hosts) || []),
      ];
      return drive(rig, reaching(seat, hosts, belongings), session);
    },
  };
}

export function isModel({ name }: AgentConfig): boolean {
  return name !== "command";
}

/** The variables of the job that this agent reads. */
export function agentVariables(config: AgentConfig, env: Env): string[] {
  const { access, aliases = {} } = adapters[config.name];
  const { credentials, settings = [] } = access(config, env);
  const servers = Object.values(config.mcp ?? {}).flatMap((server) => ("env" in server ? server.env : []));
  return [...credentials, ...Object.values(aliases), ...settings, ...servers];
}

/** For runners, where no CLI is signed in: `env` with each key under the name that this agent reads. */
export function withAliases(config: AgentConfig, env: Env): Env {
  const aliases = Object.entries(adapters[config.name].aliases ?? {});
  return {
    ...env,
    ...Object.fromEntries(aliases.map(([name, other]) => [name, env[name]?.trim() || (env[other] ?? "")])),
  };
}

/** For runners: why the agent could not reach its model. */
export function accessProblem(config: AgentConfig, env: Env): string | undefined {
  const { access, aliases = {} } = adapters[config.name];
  const { credentials, api } = access(config, env);
  const names = [...Object.values(aliases), ...credentials];
  const [usual, ...others] = names;
  if (!usual || names.some((name) => env[name]?.trim())) return api && proxyProblem(api, withAliases(config, env));
  const instead = others.length > 0 ? ` ${others.map((name) => `\`${name}\``).join(" or ")} will do too.` : "";
  return (
    `The agent \`${config.name}\` has no key. Add the repository secret \`${usual}\` (\`gh secret set ${usual}\`), ` +
    `and check that the workflow passes it in \`env\`.${instead}`
  );
}
