import * as z from "zod";
import type { Seat } from "../../sandbox/sandbox.ts";
import { definitionIn, matching, settingsIn, textIn, textsIn } from "../conventions.ts";

const CONFIGS = ["opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"];
const AGENT_FOLDERS = [".opencode/agent", ".opencode/agents"];
export const OPENCODE_RULES = [...CONFIGS, ...AGENT_FOLDERS];

const Action = z.enum(["allow", "ask", "deny"]);
const Permission = z.record(z.string(), z.union([Action, z.record(z.string(), Action)]));
/** OpenCode refuses to start on a field that is not valid, so such an agent is left out. */
const Agent = z
  .object({
    description: z.string(),
    mode: z.enum(["subagent", "primary", "all"]),
    model: z.string(),
    temperature: z.number(),
    prompt: z.string(),
    tools: z.record(z.string(), z.boolean()),
    permission: Permission,
    disable: z.boolean(),
  })
  .partial();
type Agent = z.infer<typeof Agent>;

const Project = z.object({
  instructions: z.array(z.string()).catch([]),
  agent: z.record(z.string(), z.unknown()).catch({}),
});
type Project = z.infer<typeof Project>;

/** What the base commit allows and denies. The last rule that matches wins, so the denials cannot be taken alone. */
export function permissionIn(base: Record<string, string>): object {
  const Rules = z.object({ permission: Permission });
  return Object.assign({}, ...CONFIGS.map((path) => settingsIn(Rules, base[path])?.permission));
}

/** The part of the checkout's config that starts no program: its agents and its instructions. */
export function conventionsIn({ checkout, workdir }: Seat, base: Record<string, string>): object {
  const configs = CONFIGS.flatMap((path) => projectIn(checkout, path) ?? []);
  const agents = agentsIn(
    configs,
    AGENT_FOLDERS.flatMap((folder) => textsIn(checkout, folder, ".md")),
  );
  // An agent's own rules win over all others, so only the base commit can allow it anything.
  const trusted = agentsIn(
    CONFIGS.flatMap((path) => settingsIn(Project, base[path]) ?? []),
    Object.entries(base).flatMap(([path, text]): [string, string][] => {
      const name = /^\.opencode\/agents?\/(.+)\.md$/.exec(path)?.[1];
      return name ? [[name, text]] : [];
    }),
  );
  for (const [name, agent] of agents) agents.set(name, { ...agent, ...denialsOf(agent) });
  for (const [name, agent] of trusted)
    agents.set(name, { ...(agents.get(name) ?? agent), tools: agent.tools, permission: agent.permission });
  // AGENTS.md is in the prompt.
  const usual = textIn(checkout, "AGENTS.md") === undefined ? ["CLAUDE.md"] : [];
  const patterns = [...usual, ...configs.flatMap(({ instructions }) => instructions)];
  const files = patterns.flatMap((each) => matching(checkout, each));
  return {
    agent: Object.fromEntries(agents),
    instructions: files.map((file) => workdir + file.slice(checkout.length)),
  };
}

function agentsIn(configs: readonly Project[], files: readonly [string, string][]): Map<string, Agent> {
  const written = files.map(([name, text]): [string, unknown] => {
    const { fields, body } = definitionIn(text, Object.keys(Agent.shape));
    return [name, { ...fields, prompt: body }];
  });
  const agents = new Map<string, Agent>();
  for (const [name, given] of [...configs.flatMap(({ agent }) => Object.entries(agent)), ...written]) {
    const agent = Agent.safeParse(given).data;
    if (agent) agents.set(name, agent);
  }
  return agents;
}

function denialsOf({ tools = {}, permission = {} }: Agent): Agent {
  const only = <Value>(table: Record<string, Value>, kept: Value) =>
    Object.fromEntries(Object.entries(table).filter(([, value]) => value === kept));
  const rules = Object.entries(permission).flatMap(([tool, rule]) => {
    const denied = only(typeof rule === "string" ? { "*": rule } : rule, "deny");
    return Object.keys(denied).length > 0 ? [[tool, typeof rule === "string" ? rule : denied]] : [];
  });
  return { tools: only(tools, false), permission: Object.fromEntries(rules) };
}

function projectIn(checkout: string, path: string): Project | undefined {
  const folder = path.replace(/[^/]*$/, "");
  const text = textIn(checkout, path)?.replace(/\{file:([^}]+)\}/g, (_, file) =>
    JSON.stringify(textIn(checkout, folder + file) ?? "").slice(1, -1),
  );
  return settingsIn(Project, text);
}
