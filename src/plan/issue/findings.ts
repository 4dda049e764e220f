import type { PlanFiles } from "../files.ts";
import { loadPlan } from "../load.ts";
import type { Line } from "../markdown/outline.ts";
import type { Parsed } from "../parse.ts";
import type { Story } from "../plan.ts";
import { plain } from "../wording.ts";
import { describeMember, type Member } from "./members.ts";
import type { NamedPath } from "./pointer.ts";

const MOST_LISTED = 30;
const MOST_PATHS_TRIED = 5;
const LONGEST_MEMBER = 4000;

function listed(texts: readonly string[]): string {
  const rest = texts.length > MOST_LISTED ? [`and ${texts.length - MOST_LISTED} more`] : [];
  return [...texts.slice(0, MOST_LISTED), ...rest].map((text) => `\n- ${text.slice(0, 200)}`).join("");
}

function storyLine({ title, done }: Story): string {
  return `${title}${done ? " (marked as done)" : ""}`;
}

/** What the body would be as a plan file, and what is known not to be work. */
export function findingsInBody(whole: Parsed, fromTemplate: readonly Line[]): string[] {
  const found = [];
  const items = fromTemplate.filter(({ kind }) => kind === "item").map(({ text }) => plain(text));
  if (items.length > 0)
    found.push(`The repository's issue template wrote these lines. They are not work:${listed(items)}`);
  const [only] = whole.kind === "draft" && whole.format === "story" ? whole.stories : [];
  if (only) found.push(`These read like acceptance criteria:${listed(only.criteria)}`);
  else if (whole.kind === "draft")
    found.push(
      `These could be tasks, or else pledges, choices, criteria or steps to reproduce:${listed(whole.stories.map(storyLine))}`,
    );
  return found;
}

export async function findingsInFiles(named: readonly NamedPath[], files: PlanFiles): Promise<string[]> {
  const found = [];
  const paths = new Set(named.flatMap(({ paths, isNamedAsPlan }) => (isNamedAsPlan ? paths : [])));
  for (const path of [...paths].slice(0, MOST_PATHS_TRIED)) {
    const loaded = await loadPlan(path, files);
    if (loaded.kind !== "plan" || loaded.plan.format === "folder") continue;
    found.push(
      `It names the plan ${path}, which it may only cite. If it asks for that whole plan, answer {"status":"done","planFile":${JSON.stringify(path)}}. The plan's stories:${listed(loaded.plan.stories.map(storyLine))}`,
    );
  }
  return found;
}

export function findingsInMembers(members: readonly Member[]): string[] {
  return members.map((member) => {
    const text = describeMember(member);
    return `It has a checkbox for ${text.length > LONGEST_MEMBER ? `${text.slice(0, LONGEST_MEMBER)} […]` : text}`;
  });
}
