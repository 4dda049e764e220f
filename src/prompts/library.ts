import type { PlanFiles } from "../plan/load.ts";
import type { Learning, Run } from "../run/run.ts";
import { readMemories } from "./memories.ts";
import { readSkills, SKILL_FOLDERS, type Skill } from "./skills.ts";
import { TEMPLATE_FOLDER, TEMPLATES, type TemplateName } from "./templates.ts";

/** What the repository itself adds to prompts. It is read at the base commit, so no story can write the next one's. */
export interface Library {
  templates: Record<TemplateName, string>;
  /** A prompt written for another Ralph loop. */
  custom?: { path: string; text: string };
  agentsMd?: string;
  /** The contribution guide. */
  guide?: { path: string; text: string };
  memories: Learning[];
  skills: Skill[];
}

const CUSTOM = [".agents/ralph.md", "PROMPT.md"];
const MEMORIES = [".ralph/agent/memories.md", ".agent/memories.md", "memories.md"];
/** In the order in which GitHub looks. */
const GUIDES = [".github/", "", "docs/"].flatMap((folder) =>
  [
    "CONTRIBUTING.md",
    "contributing.md",
    "Contributing.md",
    "CONTRIBUTING.rst",
    "contributing.rst",
    "CONTRIBUTING.adoc",
    "CONTRIBUTING.txt",
    "CONTRIBUTING",
  ].map((name) => folder + name),
);
const NAMES = Object.keys(TEMPLATES) as TemplateName[];

function templatePath(name: TemplateName): string {
  return `${TEMPLATE_FOLDER}/${name}.md`;
}

const FILES = [...NAMES.map(templatePath), ...CUSTOM, ...MEMORIES, ...GUIDES, "AGENTS.md"];

/** Every file and folder that it may be read from. */
export const LIBRARY_PATHS: readonly string[] = [...FILES, ...SKILL_FOLDERS];

export async function loadLibrary(run: Run, files: PlanFiles): Promise<Library> {
  const paths = FILES.filter((path) => path !== run.source.path);
  const texts = new Map(
    await Promise.all(paths.map(async (path) => [path, (await files.read(path))?.trim()] as const)),
  );
  const first = (candidates: readonly string[]) =>
    candidates.map((path) => ({ path, text: texts.get(path) ?? "" })).find(({ text }) => text);
  const templates = { ...TEMPLATES };
  for (const name of NAMES) templates[name] = texts.get(templatePath(name)) || templates[name];
  return {
    templates,
    custom: first(CUSTOM),
    agentsMd: texts.get("AGENTS.md"),
    guide: first(GUIDES),
    memories: readMemories(first(MEMORIES)?.text ?? ""),
    skills: await readSkills(files),
  };
}
