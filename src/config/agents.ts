import * as z from "zod";
import { AGENT_NAMES, type AgentConfig } from "./agent.ts";
import type { Overrides } from "./config.ts";
import { readDollars } from "./dollars.ts";
import {
  choice,
  count,
  isMapping,
  key,
  list,
  mapping,
  matching,
  named,
  scalar,
  shellCommand,
  variable,
} from "./values.ts";

/** An agent as the file gives it. One without a name is a variation on the main agent. */
export type AgentChoice = Partial<AgentConfig>;

export const agentName = choice(AGENT_NAMES);
export const model = matching("a model's name, such as sonnet", /^\w[\w.:/@[\]-]{0,199}$/);

const args = z.array(
  z.string("must be text").meta({ type: ["string", "number", "boolean"] }),
  "must be a list, such as [--max-turns, 50]",
);
const rate = scalar("dollars per million tokens, such as 2.50", (text) =>
  /^\$?0(\.0+)?$/.test(text) ? 0 : readDollars(text),
).meta({ type: ["number", "string"] });

const price = mapping(
  {
    input: rate.meta({ description: "Dollars per million input tokens", absent: "required" }),
    cached: key(rate, "Dollars per million cached input tokens", "as input"),
    output: rate.meta({ description: "Dollars per million output tokens", absent: "required" }),
  },
  "{input: 3, output: 15}",
)
  .meta({ title: "Price" })
  .transform((given) => ({ ...given, cached: given.cached ?? given.input }));

const server = mapping(
  {
    command: key(
      matching("an executable, such as npx", /\S/),
      "The executable that serves over standard input and output",
    ),
    args: key(args, "Its arguments"),
    env: key(list(variable), "Names of the job's variables that it gets"),
    url: key(
      matching("an address that starts with http:// or https://", /^https?:\/\/\S+$/),
      "The address of a remote server, in place of the other keys",
    ),
  },
  "{command: npx, args: [my-server]}",
)
  .meta({ title: "MCP server" })
  .transform(({ url, command, args, env }, context) => {
    if (command && !url) return { command, args: args ?? [], env: env ?? [] };
    if (url && !command && !args && !env) return { url };
    context.addIssue({ code: "custom", message: "needs either a url, or a command with its args and env" });
    return z.NEVER;
  });

const keys = {
  name: key(
    agentName,
    "`claude`, `codex`, `opencode`, `gemini`, `copilot`, `pi`, `amp`, `cursor`, `kiro` or `command`",
    "`claude`",
  ),
  command: key(shellCommand, "Shell command of your own agent; it implies `name: command`"),
  model: key(model, "The model's name", "the agent's own"),
  effort: key(
    matching("a level, such as high", /^\w[\w-]*$/),
    "The level of reasoning, such as `high`",
    "the agent's own",
  ),
  args: key(args, "A list of further arguments"),
  path: key(matching("the path of an executable", /\S/), "The executable to run", "the pinned one"),
  sha256: key(
    matching("64 hexadecimal digits", /^[\da-fA-F]{64}$/),
    "The checksum of Cursor's or Kiro's archive, without which the action does not download it",
  ),
  prompt: key(
    choice(["stdin", "argument"]),
    "How a `command` agent gets its prompt: `stdin` or `argument`",
    "standard input",
  ),
  price: key(price, "The [price](#price) of a model that nothing else knows", "looked up"),
  mcp: key(
    named("server", /^[\w-]{1,60}$/, "letters, digits, - and _", server, "{docs: {url: https://…}}"),
    "[MCP servers](#mcp-server) that the agent may use, by name",
  ),
};

/** A name may stand for the whole mapping. */
function orName<Choice extends AgentChoice>(object: z.ZodType<Choice>) {
  return z
    .preprocess((input) => (isMapping(input) || Array.isArray(input) ? input : { name: input }), object)
    .refine(({ name, command }) => !name || name === "command" || !command, "has both a name and a command; remove one")
    .meta({ or: { enum: AGENT_NAMES } });
}

export const agent = orName(mapping(keys, "{name: claude, model: sonnet}").meta({ title: "Agent" }));
export const escalation = orName(
  mapping(
    {
      ...keys,
      after: key(
        count(1, 100),
        "Failed attempts on a story before this agent takes it over",
        "2, or 1 when `limits.attempts` is 2",
      ),
    },
    "{model: opus, after: 2}",
  ).meta({ title: "Escalation" }),
);

function nameOf({ name, command }: AgentChoice): AgentConfig["name"] | undefined {
  return name ?? (command ? "command" : undefined);
}

/** `base` with some changes. A price belongs to its model, and one agent's settings mean nothing to another. */
function vary(base: AgentConfig, changes: AgentChoice): AgentConfig {
  const name = nameOf(changes) ?? base.name;
  if (name !== base.name) return { ...changes, name };
  const { price: _, ...unpriced } = base;
  return { ...(changes.model && changes.model !== base.model ? unpriced : base), ...changes };
}

export interface Team {
  main: AgentConfig;
  /** Nothing for a variation on a main agent that an override has replaced. */
  cast(choice: AgentChoice): AgentConfig | undefined;
}

/** An override that names one of the file's `others` takes its settings. */
export function teamOf(given: AgentChoice, others: readonly AgentChoice[], overrides: Overrides): Team {
  const written = vary({ name: "claude" }, given);
  const name = AGENT_NAMES.find((each) => each === overrides.agent) ?? written.name;
  const isReplaced = name !== written.name;
  const chosen = isReplaced ? { ...others.find((other) => nameOf(other) === name), name } : written;
  const main = overrides.model ? vary(chosen, { model: overrides.model }) : chosen;
  return {
    main,
    cast(choice) {
      if (isReplaced && !nameOf(choice)) return undefined;
      return vary(nameOf(choice) === written.name && isReplaced ? written : main, choice);
    },
  };
}
