import { CONFIG_PATHS, findConfig, isConfigPath } from "../config/file.ts";
import { parseConfig } from "../config/parse.ts";
import type { PlanFiles } from "../plan/files.ts";
import { loadPlan } from "../plan/load.ts";
import { resolvePath } from "../plan/paths.ts";
import type { OutsideEvent } from "../run/events.ts";
import { textHash } from "../run/hash.ts";
import type { Run } from "../run/run.ts";
import { prdText } from "../run/start.ts";
import type { Found } from "./catalog.ts";
import { type Controls, refuse } from "./host.ts";
import { planFiles } from "./plan-text.ts";
import type { Document, FileEntry, FileRole } from "./schemas.ts";

const NOTES = ["AGENTS.md", "CLAUDE.md", "PROMPT.md"];
const MAX_LOST_RACES = 5;
const SPECS = "specs";
const PROSE = /\.(md|markdown|txt)$/i;

function linkedPaths(run: Run): string[] {
  return run.plan.attachments.flatMap(({ kind, target }) => (kind === "path" ? target : []));
}

/** Nothing for a file that the dashboard has no business with, which is most of them. */
function roleOf(run: Run, path: string): FileRole | undefined {
  if (resolvePath("", path) !== path || path.startsWith(".github/workflows/")) return undefined;
  if (isConfigPath(path)) return "config";
  if (planFiles(run).includes(path)) return "plan";
  if (NOTES.includes(path)) return "notes";
  return PROSE.test(path) && (path.startsWith(`${SPECS}/`) || linkedPaths(run).includes(path)) ? "spec" : undefined;
}

/** The config and AGENTS.md are listed even when absent, so that they can be created. */
export async function listFiles({ project, run }: Found): Promise<FileEntry[]> {
  const files = await project.files(run, project.branchFor(run, "spec"));
  const specs = (await files.list(SPECS)) ?? [];
  const notes = await Promise.all(
    NOTES.map(async (path, index) => (index === 0 || (await files.read(path)) !== undefined ? [path] : [])),
  );
  const config = await findConfig((await project.files(run, project.branchFor(run, "config"))).read);
  // Where both spellings exist, both are offered, so that one can be removed.
  const configs = "error" in config ? CONFIG_PATHS : [config.name || CONFIG_PATHS[0]];
  return [...new Set([...planFiles(run), ...specs, ...linkedPaths(run), ...notes.flat(), ...configs])].flatMap(
    (path) => {
      const role = roleOf(run, path);
      return role ? { path, role, branch: project.branchFor(run, role) } : [];
    },
  );
}

async function open({ project, run }: Found, path: string) {
  const allowed = `the plan's files, Markdown or text under ${SPECS}/, ${NOTES.join(", ")} and ${CONFIG_PATHS.join(" or ")}`;
  const role = roleOf(run, path) ?? refuse(400, `The dashboard reads and edits only ${allowed}.`);
  const branch = project.branchFor(run, role);
  const files = await project.files(run, branch);
  const text = (await files.read(path)) ?? null;
  return { role, branch, files, text, version: text === null ? "absent" : textHash(text) };
}

export async function readFile(found: Found, path: string): Promise<Document> {
  const { text, version } = await open(found, path);
  return { text, version };
}

async function planEdit(run: Run, files: PlanFiles, path: string, text: string | null): Promise<OutsideEvent> {
  const loaded = await loadPlan(run.source.path ?? path, {
    read: async (each) => (each === path ? (text ?? undefined) : files.read(each)),
    list: async (folder) => (await files.list(folder))?.filter((each) => each !== path || text !== null),
  });
  if (loaded.kind === "invalid") refuse(400, loaded.message);
  if (loaded.kind === "goal") refuse(400, "After that edit the plan would hold no stories.");
  return { type: "planEdited", plan: loaded.plan, prd: prdText(loaded.sources) };
}

async function checkConfigEdit(files: PlanFiles, path: string, text: string | null): Promise<void> {
  const file = await findConfig(async (each) => (each === path ? (text ?? undefined) : files.read(each)));
  const parsed = "error" in file ? file : parseConfig(file.text, file.name);
  if ("error" in parsed) refuse(400, parsed.error);
}

/** Commits an edit that leaves the plan and the config readable. An edited plan is then offered to the run. */
export async function editFile(
  found: Found & { controls: Controls },
  { path, text, version, message }: Document & { path: string; message?: string },
): Promise<{ branch: string; commit: string }> {
  const { run, controls } = found;
  // Stories land on the branch at any moment, and mostly leave this file alone.
  for (let lost = 0; lost < MAX_LOST_RACES; lost++) {
    const { role, branch, files, ...current } = await open(found, path);
    if (version !== current.version) refuse(409, `${path} has changed since you read it. Read it again, then edit.`);
    if (text === current.text) return { branch, commit: files.commit };
    if (role === "config") await checkConfigEdit(files, path, text);
    const event = role === "plan" ? await planEdit(run, files, path, text) : undefined;
    const subject = `${text === null ? "Remove" : current.text === null ? "Add" : "Update"} ${path}`;
    const commit = await controls.commit({ branch, parent: files.commit, path, text, message: message ?? subject });
    if (!commit) continue;
    if (event) await controls.record(run.id, event);
    return { branch, commit };
  }
  refuse(409, "The branch keeps moving. Try again.");
}
