import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseDocument } from "yaml";
import { adapters } from "../../agents/choose.ts";
import { AGENT_NAMES, type AgentConfig } from "../../config/agent.ts";
import { defaultConfig } from "../../config/config.ts";
import { convertOrchestrator } from "../../config/orchestrator/convert.ts";
import { parseOverrides } from "../../config/parse.ts";
import { keysOf } from "../../setup/keys.ts";
import { environment } from "../home.ts";
import { BadInput } from "../output.ts";
import { type Checkout, describeStep, isInstalled } from "./checkout.ts";

export const SCHEMA_FILE = "ralph.schema.json";
const HINT = `# yaml-language-server: $schema=${SCHEMA_FILE}\n`;

const TRACES: Partial<Record<AgentConfig["name"], string[]>> = {
  claude: ["CLAUDE.md", ".claude"],
  codex: [".codex"],
  opencode: ["opencode.json", ".opencode"],
  gemini: ["GEMINI.md", ".gemini"],
  copilot: [".github/copilot-instructions.md"],
  pi: [".pi"],
  cursor: [".cursor", ".cursorrules"],
  kiro: [".kiro"],
};

export interface ConfigChoices {
  agent?: string;
  preset?: string;
  /** A ralph-orchestrator config. */
  config?: string;
}

/** The text of a new `.github/ralph.yml`, and what a person should know about it. */
export function draftConfig(checkout: Checkout, choices: ConfigChoices): { text: string; notes: string[] } {
  const parsed = parseOverrides(choices);
  if ("error" in parsed) throw new BadInput(parsed.error);
  const { agent, preset } = parsed.overrides;
  if (agent === "command")
    throw new BadInput('Leave --agent out, and then write "agent: {command: ./my-agent}" in .github/ralph.yml.');
  const converted = convert(checkout.top, choices.config);
  if (!converted) return { text: freshConfig(checkout, agent ?? detectAgent(checkout.top), preset), notes: [] };
  const document = parseDocument(converted.yaml);
  for (const [key, value] of Object.entries({ agent, preset })) if (value) document.set(key, value);
  return { text: HINT + document.toString({ lineWidth: 0 }), notes: converted.notes };
}

function convert(top: string, named: string | undefined): { yaml: string; notes: string[] } | undefined {
  const path = named ?? ["ralph.yml", "ralph.yaml"].map((name) => join(top, name)).find(existsSync);
  if (path === undefined) return undefined;
  if (!existsSync(path)) throw new BadInput(`There is no config file ${path}.`);
  const result = convertOrchestrator(readFileSync(path, "utf8"));
  if ("error" in result) throw new BadInput(`${result.error} Mend ${path}, or move it away.`);
  const lost = result.notCarried.map((note) => `Not carried over: ${note}`);
  return { yaml: result.yaml, notes: [`Converted ${named ?? "ralph.yml"}, which Ralph does not read again.`, ...lost] };
}

/** The repository's own files count most, then an installed CLI, then a key. */
function detectAgent(top: string): string {
  function evidence(name: AgentConfig["name"]): number {
    const isUsed = TRACES[name]?.some((path) => existsSync(join(top, path)));
    const hasKey = keysOf({ name }, {}).some((key) => environment[key]);
    return (isUsed ? 4 : 0) + (isInstalled(adapters[name].program, top) ? 2 : 0) + (hasKey ? 1 : 0);
  }
  const scored = AGENT_NAMES.filter((name) => name !== "command").map((name) => ({ name, score: evidence(name) }));
  return scored.sort((a, b) => b.score - a.score)[0]?.name ?? defaultConfig.agent.name;
}

/** Detected commands stay comments: written out, they would no longer follow the project as it grows. */
function freshConfig({ stack }: Checkout, agent: string, preset: string | undefined): string {
  const found = [...stack.setup, ...stack.gates].map((step) => `#   ${describeStep(step)}\n`).join("");
  const { attempts, usd } = defaultConfig.limits;
  return `${HINT}
agent: ${agent}
${preset ? `preset: ${preset}\n` : ""}
# Attempts for each story, and dollars for each run.
limits: { attempts: ${attempts}, usd: ${usd} }

# A story is done only when the gates pass. Ralph detects them, and the setup, on every run.
${found ? `# It has found:\n${found}` : "# It has found none so far.\n"}# To choose your own:
# setup: make install
# gates:
#   test: make test
`;
}
