// What Claude Code would read from the checkout's `.claude`, if that were its folder of settings.
import { join } from "node:path";
import { stringify } from "yaml";
import * as z from "zod";
import { textOf } from "../../sandbox/trusted.ts";
import type { Setup } from "../adapter.ts";
import { definitionIn, settingsIn, textIn, textsIn } from "../conventions.ts";
import { RULES } from "./claude-guards.ts";

export const STYLES = ".claude/output-styles";
const LOCAL_MEMORY = "CLAUDE.local.md";
/** A sub-agent's other fields can start programs (`hooks`, `mcpServers`), or concern settings that it does not get. */
const AGENT_FIELDS = ["name", "description", "tools", "disallowedTools", "model", "effort", "maxTurns", "background"];
const MOST_PRELOADED = 20;

const Excludes = z.object({ claudeMdExcludes: z.array(z.string()) });
const Style = z.object({ outputStyle: z.string() });

interface Copy {
  path: string;
  text: string;
}

export function subAgents(root: string): (Copy & { tools: unknown })[] {
  return textsIn(root, ".claude/agents", ".md").map(([name, given]) => {
    const { fields, body } = definitionIn(given, AGENT_FIELDS);
    const prompt = [body, ...preloaded(root, given)].join("\n\n");
    const text = `---\n${stringify(fields, { lineWidth: 0 })}---\n${prompt}\n`;
    return { path: `.claude/agents/${name}.md`, text, tools: fields.tools };
  });
}

/** The skills that a sub-agent starts with. As text, since a skill's file can hold hooks and commands. */
function preloaded(root: string, agent: string): string[] {
  const names = `${definitionIn(agent, ["skills"]).fields.skills ?? ""}`.match(/[^\s,]+/g) ?? [];
  return names.slice(0, MOST_PRELOADED).flatMap((name) => {
    const path = `.claude/skills/${name}/SKILL.md`;
    const text = textIn(root, path);
    return text === undefined ? [] : `The skill in ${path}:\n\n${definitionIn(text, []).body}`;
  });
}

/** The instruction files that it must not load. Without a CLAUDE.md it reads AGENTS.md, which the prompt holds already. */
export function excluded({ base, seat }: Setup): string[] {
  const hasOwn = ["CLAUDE.md", ".claude/CLAUDE.md"].some((path) => textIn(seat.checkout, path) !== undefined);
  const listed = settingsIn(Excludes, base[RULES])?.claudeMdExcludes ?? [];
  return hasOwn ? listed : [...listed, join(seat.workdir, "AGENTS.md")];
}

/** The base commit's. */
export function outputStyle({ base }: Setup): { name?: string; files: Copy[] } {
  const files = Object.entries(base).flatMap(([path, text]) => (path.startsWith(STYLES) ? { path, text } : []));
  return { name: settingsIn(Style, base[RULES])?.outputStyle, files };
}

/** The user's own instructions for this project, which git does not bring to a seat. */
export function localMemory({ project }: Setup): string | undefined {
  const text = project && textOf(join(project, LOCAL_MEMORY))?.trim();
  return text && `## ${LOCAL_MEMORY}\n\n${text}`;
}
