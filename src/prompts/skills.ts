import { parseDocument } from "yaml";
import type { PlanFiles } from "../plan/load.ts";

const SKILL = /^\/([^/\n]+)\/SKILL\.md$/;
/** By folder, how a path below it gives a skill's name. Claude Code offers its commands to the model as skills. */
const NAMES = {
  ".agents/skills": SKILL,
  ".claude/skills": SKILL,
  ".github/skills": SKILL,
  ".claude/commands": /^\/(.+)\.md$/,
};
export const SKILL_FOLDERS = Object.keys(NAMES);

const MOST_SKILLS = 200;
const LONGEST_DESCRIPTION = 300;
/** Many skills share this, so that each is still named. */
const DESCRIPTIONS_BUDGET = 9000;

export interface Skill {
  path: string;
  description: string;
}

/** Each CLI looks for skills in a folder of its own, and only in the checkout. The prompt reaches them all. */
export async function readSkills(files: PlanFiles): Promise<Skill[]> {
  const byName = new Map<string, string>();
  for (const [folder, pattern] of Object.entries(NAMES)) {
    for (const path of (await files.list(folder)) ?? []) {
      const name = pattern.exec(path.slice(folder.length))?.[1];
      if (name && !byName.has(name)) byName.set(name, path);
    }
  }
  const named = [...byName].slice(0, MOST_SKILLS);
  const longest = Math.min(LONGEST_DESCRIPTION, DESCRIPTIONS_BUDGET / named.length);
  const skills: Skill[] = [];
  for (const [name, path] of named) {
    const text = (await files.read(path))?.trim() ?? "";
    const [, front = "", body = text] = /^---\r?\n(.*?)\r?\n---(.*)/s.exec(text) ?? [];
    const fields = parseDocument(front);
    if (fields.get("disable-model-invocation") === true) continue;
    // Many skills hold a colon in a bare description, which YAML refuses and the CLIs accept.
    const given = fields.errors.length > 0 ? /^description:(.*)/m.exec(front)?.[1] : fields.get("description");
    const description = typeof given === "string" ? given : (/[^#\s].*/.exec(body)?.[0] ?? name);
    skills.push({ path, description: description.replace(/\s+/g, " ").trim().slice(0, longest) });
  }
  return skills;
}
