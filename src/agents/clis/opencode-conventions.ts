import * as z from "zod";
import type { Seat } from "../../sandbox/sandbox.ts";
import { definitionIn, matching, settingsIn, textIn, textsIn } from "../conventions.ts";

export const CONFIGS = ["opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"];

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

const Project = z.object({
  instructions: z.array(z.string()).catch([]),
  agent: z.record(z.string(), z.unknown()).catch({}),
});

/** What the base commit allows and denies. The last rule that matches wins, so the denials cannot be taken alone. */
export function permissionIn(base: Record<string, string>): object {
  const Rules = z.object({ permission: Permission });
  return Object.assign({}, ...CONFIGS.map((path) => settingsIn(Rules, base[path])?.permission));
}

/** The part of the checkout's config that starts no program: its agents and its instructions. */
export function conventionsIn({ checkout, workdir }: Seat): object {
  const configs = CONFIGS.flatMap((path) => projectIn(checkout, path) ?? []);
  const written = [".opencode/agent", ".opencode/agents"]
    .flatMap((folder) => textsIn(checkout, folder, ".md"))
    .map(([name, text]): [string, unknown] => {
      const { fields, body } = definitionIn(text, Object.keys(Agent.shape));
      return [name, { ...fields, prompt: body }];
    });
  const agents = [...configs.flatMap(({ agent }) => Object.entries(agent)), ...written].flatMap(([name, given]) => {
    const agent = Agent.safeParse(given).data;
    return agent ? [[name, agent]] : [];
  });
  // AGENTS.md is in the prompt.
  const usual = textIn(checkout, "AGENTS.md") === undefined ? ["CLAUDE.md"] : [];
  const patterns = [...usual, ...configs.flatMap(({ instructions }) => instructions)];
  const files = patterns.flatMap((each) => matching(checkout, each));
  return {
    agent: Object.fromEntries(agents),
    instructions: files.map((file) => workdir + file.slice(checkout.length)),
  };
}

function projectIn(checkout: string, path: string): z.infer<typeof Project> | undefined {
  const folder = path.replace(/[^/]*$/, "");
  const text = textIn(checkout, path)?.replace(/\{file:([^}]+)\}/g, (_, file) =>
    JSON.stringify(textIn(checkout, folder + file) ?? "").slice(1, -1),
  );
  return settingsIn(Project, text);
}
