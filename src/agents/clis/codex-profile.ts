import { readFileSync } from "node:fs";
import { parse, stringify } from "smol-toml";
import * as z from "zod";
import type { Invocation, Setup } from "../adapter.ts";
import { textIn, textsIn } from "../conventions.ts";
import { RETRIES } from "../providers.ts";

/** Codex looks for a profile and for rules only beside the user's login. These lie there for one session. */
const PROFILE = `home=\${CODEX_HOME:-$HOME/.codex}
profile=$home/ralph-$2.config.toml`;
const BEFORE = `${PROFILE}
mkdir -p "$home"
ln -sf "\${1%/*}/codex.toml" "$profile"
if [ -f "\${1%/*}/codex.rules" ]; then mkdir -p "$home/rules"; cp "\${1%/*}/codex.rules" "$home/rules/ralph-$2.rules"; fi`;
const AFTER = `${PROFILE}
rm -f "$profile" "$home/rules/ralph-$2.rules"`;

/** Of a sub-agent's file, which may hold any setting, these start no program. */
const SubAgent = z.object({
  // These names are settings of the same table, and Codex would refuse to start.
  name: z.string().regex(/^(?!enabled$|max_|default_|interrupt_|job_)/),
  description: z.string(),
  developer_instructions: z.string().optional(),
  model: z.string().optional(),
  model_reasoning_effort: z.string().optional(),
  sandbox_mode: z.string().optional(),
});

export const PROJECT_CONFIG = ".codex/config.toml";
/** Of the repository's settings, these say what the model is told. */
const Instructions = z.object({
  developer_instructions: z.string().optional(),
  project_doc_max_bytes: z.number().optional(),
  project_doc_fallback_filenames: z.array(z.string()).optional(),
});
const Roles = z.object({ agents: z.record(z.string(), z.unknown()) });
const Role = z.object({ description: z.string().optional(), config_file: z.string().optional() });

type Table = Record<string, unknown>;

export function codexHome({ env, home }: Setup): string | undefined {
  return env.CODEX_HOME ?? (home && `${home}/.codex`);
}

/** Ralph's settings, as a layer over the user's config.toml. `args` ends with the config's own. */
export function profileOf(setup: Setup): Invocation | { error: string } {
  const { seat, config, id } = setup;
  const { name, args } = withoutProfile(config.args ?? []);
  // Codex takes one profile, so the one that the config names goes into this.
  const own = name === undefined ? {} : tableOf(() => readFileSync(`${codexHome(setup)}/${name}.config.toml`, "utf8"));
  if (!own)
    return { error: `The profile \`${name}\` in \`agent.args\` has no valid ${name}.config.toml in Codex's home.` };
  const files: Record<string, string> = {};
  const agents: Table = {};
  const project = tableOf(() => setup.base[PROJECT_CONFIG] ?? "");
  for (const [index, agent] of subAgents(seat.checkout, project).entries()) {
    const path = `codex-agents/${index}.toml`;
    files[path] = stringify(agent);
    agents[agent.name] = { description: agent.description, config_file: `${seat.exchange}/${path}` };
  }
  const rules = Object.entries(setup.base).flatMap(([path, text]) => (path.endsWith(".rules") ? text : []));
  if (rules.length > 0 && seat.hasOwnHome) files["codex.rules"] = rules.join("\n");
  // The user's other sessions read their home. So there the checkout is trusted, with nothing in `.codex` but the rules.
  const inCheckout = rules.length > 0 && !seat.hasOwnHome;
  const projects = inCheckout ? { [seat.workdir]: { trust_level: "trusted" } } : undefined;
  const instructions = Instructions.safeParse(project).data;
  files["codex.toml"] = stringify(layered(own, { ...instructions, ...settings(setup), agents, projects }));
  return {
    args: ["--profile", `ralph-${id}`, ...args],
    files,
    before: BEFORE,
    after: AFTER,
    ...(inCheckout && { distrusted: [".codex"], overlay: { [`.codex/rules/ralph-${id}.rules`]: rules.join("\n") } }),
  };
}

/** Those with a file in `.codex/agents`, and those that the repository's settings declare. */
function subAgents(checkout: string, project: Table | undefined): z.infer<typeof SubAgent>[] {
  const filed = textsIn(checkout, ".codex/agents", ".toml").map(([, text]) => tableOf(() => text));
  const declared = Object.entries(Roles.safeParse(project).data?.agents ?? {}).map(([name, given]) => {
    const { config_file, ...role } = Role.safeParse(given).data ?? {};
    return { name, ...role, ...tableOf(() => textIn(checkout, `.codex/${config_file}`) ?? "") };
  });
  return [...filed, ...declared].flatMap((agent) => SubAgent.safeParse(agent).data ?? []);
}

function withoutProfile(given: readonly string[]): { name?: string; args: readonly string[] } {
  const args = given.flatMap((arg) => /^(--profile)=(.*)$/.exec(arg)?.slice(1) ?? arg);
  const at = args.findIndex((arg) => arg === "--profile" || arg === "-p");
  return at < 0 ? { args } : { name: args[at + 1], args: args.toSpliced(at, 2) };
}

function tableOf(read: () => string): Table | undefined {
  try {
    return parse(read());
  } catch {
    return undefined;
  }
}

function isTable(value: unknown): value is Table {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function layered(lower: Table, upper: Table): Table {
  const over = Object.entries(upper).flatMap(([key, value]) => {
    const under = lower[key];
    return value === undefined ? [] : [[key, isTable(under) && isTable(value) ? layered(under, value) : value]];
  });
  return { ...lower, ...Object.fromEntries(over) };
}

function settings({ config, env, seat }: Setup): Table {
  const retries = env[RETRIES] ? Number(env[RETRIES]) : undefined;
  const servers = Object.entries(config.mcp ?? {}).map(([name, server]) => [
    name,
    "url" in server ? server : { command: server.command, args: server.args, env_vars: server.env },
  ]);
  const ralph = {
    name: "Ralph",
    base_url: env.OPENAI_BASE_URL,
    env_key: "CODEX_API_KEY",
    request_max_retries: retries,
    stream_max_retries: retries,
  };
  return {
    check_for_update_on_startup: false,
    // Where they cannot be sent, they delay its exit by five seconds.
    analytics: { enabled: false },
    // Such a home holds no plugins. It would fetch their catalogue, and the run would ask to allow those hosts.
    features: seat.hasOwnHome ? { plugins: false } : undefined,
    // A login shell may reset PATH, and with it lose the toolchains and `ralph tools`.
    allow_login_shell: false,
    model_reasoning_effort: config.effort,
    mcp_servers: Object.fromEntries(servers),
    ...(env.CODEX_API_KEY && env.OPENAI_BASE_URL && { model_provider: "ralph", model_providers: { ralph } }),
  };
}
