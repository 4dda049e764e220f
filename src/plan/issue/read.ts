import pMap from "p-map";
import { type Draft, type DraftStory, invalid, paragraphs } from "../draft.ts";
import type { PlanFiles, Sources } from "../files.ts";
import { follow } from "../follow.ts";
import { checkSize, tooMuch } from "../limits.ts";
import { type Loaded, loadPlan } from "../load.ts";
import { checkMarkdown } from "../markdown/document.ts";
import { type Line, outline } from "../markdown/outline.ts";
import { render } from "../markdown/sections.ts";
import { parsePlan } from "../parse.ts";
import { visibleText } from "../visible.ts";
import { plain } from "../wording.ts";
import { findingsInBody, findingsInFiles, findingsInMembers } from "./findings.ts";
import { issuesIn, type Link, linkIn } from "./links.ts";
import { type Member, outsideWarning, readSubIssues, takeLinked } from "./members.ts";
import { type NamedPath, namedPaths, onlyPointer } from "./pointer.ts";
import { dependencyLines, ISSUE_FILE, unmistakablePlan, unreadBoxes, withoutTasklistFences } from "./shape.ts";
import { blanked, readTemplates, type Templates, templateLines, withoutUnanswered } from "./templates.ts";

export interface Issue {
  title: string;
  body: string;
  /** The address of its repository's page. */
  repository: string;
  subIssues: Member[];
  blockedBy: Member["blockedBy"];
  /** People with write access have commented on it. */
  isDiscussed: boolean;
}

/** Where the rest of an issue is. */
export interface Surroundings {
  files: PlanFiles;
  /** Those from which GitHub takes the issue templates. */
  templateFiles: PlanFiles;
  /** Nothing, if the repository has no such issue that can be read. */
  linked(number: number): Promise<Member | undefined>;
}

type IssueReading = Loaded & { path?: string };

const MOST_LINKED = 200;
const MOST_LINKED_IN_GOAL = 10;
const FEWEST_TITLE_WORDS = 3;
const STOCK_TITLE = /^(?:tasks|to-?do|checklist|prd|(?:implementation )?plan|user stories)$/i;

/** An issue is a plan only where its structure leaves no doubt. `path` is the plan file that it points to. */
export async function readIssue(issue: Issue, around: Surroundings): Promise<IssueReading> {
  const texts = [issue, ...issue.subIssues].map(({ body }) => body).join("\n");
  const refusal = checkSize(texts, ISSUE_FILE) ?? checkMarkdown(texts, ISSUE_FILE);
  if (refusal) return { ...refusal, sources: {} };
  const title = visibleText(issue.title).trim();
  const body = withoutTasklistFences(withoutUnanswered(visibleText(issue.body).replace(/\r\n?/g, "\n")));
  const reading = await readBody({ ...issue, title, body }, around);
  if (reading.kind === "invalid") return reading;
  const stories = reading.kind === "plan" ? reading.plan.stories : [];
  const inside = new Set(stories.flatMap((story) => (story.issue === undefined ? [] : `#${story.issue}`)));
  const named = dependencyLines(outline(body)).flatMap(({ text }) => issuesIn(text, issue.repository));
  const blockers = issue.blockedBy.flatMap(({ number, closed }) => (closed ? [] : `#${number}`));
  const needs = new Set([...blockers, ...named.map(({ name }) => name)]);
  const warnings = [...needs].filter((need) => !inside.has(need)).map((need) => outsideWarning("this issue", need));
  if (reading.kind === "goal") return { ...reading, warnings: [...(reading.warnings ?? []), ...warnings] };
  return { ...reading, plan: { ...reading.plan, warnings: [...reading.plan.warnings, ...warnings] } };
}

async function readBody(issue: Issue, around: Surroundings): Promise<IssueReading> {
  const { title, body, subIssues } = issue;
  const written = outline(body);
  const needsTemplates = subIssues.length > 0 || written.some(({ kind }) => kind === "item");
  const templates = await readTemplates(needsTemplates ? around.templateFiles : undefined);
  const fromTemplate = [...templateLines(written, templates)];
  const own = blanked(written, new Set(fromTemplate));
  const lines = outline(own);
  const sources: Sources = {};
  async function finish(draft: Draft): Promise<IssueReading> {
    const ticked = fromTemplate.filter(({ box }) => box?.ticked).map(({ text }) => plain(text));
    const overview = paragraphs([
      draft.overview,
      ticked.length > 0 && `Ticked in the issue's form: ${ticked.join("; ")}`,
    ]);
    const named = title && (!draft.title || STOCK_TITLE.test(draft.title)) ? title : draft.title;
    return { ...(await follow(withinPlan({ ...draft, overview, title: named }), around.files, sources)), sources };
  }

  if (subIssues.length > 0) {
    const draft = readSubIssues(title, render(lines), subIssues, templates);
    const numbers = new Set<number | undefined>(subIssues.map(({ number }) => number));
    const repeats = lines.filter((line) => line.box && numbers.has(linkIn(line.text, issue.repository)?.number));
    return finish({ ...draft, warnings: [...(draft.warnings ?? []), ...unreadBoxes(lines, new Set(repeats))] });
  }
  if (!own.trim() && !issue.isDiscussed && wordsIn(title) < FEWEST_TITLE_WORDS) {
    const fix =
      "Write a goal, a checklist or user stories in its description, or name a plan file such as docs/prd.md.";
    return { ...invalid(ISSUE_FILE, undefined, `the issue is empty. ${fix}`), sources };
  }
  const pointer = onlyPointer(lines, issue.repository);
  const pointed = pointer && (await loadPointed(pointer, title, around.files));
  if (pointed) return pointed;

  const whole = parsePlan(own, ISSUE_FILE, title);
  const draft = unmistakablePlan(lines, whole, issue);
  const linked = draft?.kind === "draft" ? await withLinked(draft, lines, issue, around, templates) : draft;
  if (linked) return linked.kind === "draft" ? finish(linked) : { ...linked, sources };

  const links = lines.flatMap((line) => (line.box ? issuesIn(line.text, issue.repository) : []));
  const found = [
    ...findingsInBody(whole, fromTemplate),
    ...(await findingsInFiles(namedPaths(own, issue.repository), around.files)),
    ...findingsInMembers(await membersOf(links.slice(0, MOST_LINKED_IN_GOAL), around)),
  ];
  return { kind: "goal", text: paragraphs([title, render(written)]), found, sources };
}

function wordsIn(text: string): number {
  return [...new Intl.Segmenter("en", { granularity: "word" }).segment(text)].filter((each) => each.isWordLike).length;
}

function idsIn(title: string): Set<string> {
  return new Set(title.toLowerCase().match(/[a-z\d]+(?:[.-][a-z\d]+)*/g));
}

/**
 * A file without stories is the goal. One that cannot be read is an error only if it is named as plans are. A title
 * that names one of its stories does not ask for them all.
 */
async function loadPointed(pointer: NamedPath, title: string, files: PlanFiles): Promise<IssueReading | undefined> {
  const tried: Loaded[] = [];
  const ids = idsIn(title);
  for (const path of pointer.paths) {
    const loaded = await loadPlan(path, files);
    if (loaded.kind === "goal") return { ...loaded, text: paragraphs([title, loaded.text]), path };
    if (loaded.kind === "plan" && loaded.plan.stories.some(({ id }) => ids.has(id.toLowerCase()))) return undefined;
    if (loaded.kind === "plan" && (pointer.isNamedAsPlan || loaded.plan.format !== "folder"))
      return { ...loaded, path };
    tried.push(loaded);
  }
  return pointer.isNamedAsPlan ? (tried.find(({ sources }) => Object.keys(sources).length > 0) ?? tried[0]) : undefined;
}

async function withLinked(
  draft: Draft,
  lines: readonly Line[],
  issue: Issue,
  around: Surroundings,
  templates: Templates,
) {
  const links = new Map<DraftStory, Link>();
  for (const story of draft.stories) {
    const line = lines[story.line - 1];
    const link = line?.kind === "item" ? linkIn(line.text, issue.repository) : undefined;
    if (link) links.set(story, link);
  }
  if (links.size > MOST_LINKED) return tooMuch(ISSUE_FILE, "linked issues", MOST_LINKED);
  return links.size > 0 ? takeLinked(draft, links, await membersOf([...links.values()], around), templates) : draft;
}

async function membersOf(links: readonly Pick<Link, "number">[], { linked }: Surroundings): Promise<Member[]> {
  const numbers = new Set(links.flatMap(({ number }) => number ?? []));
  return (await pMap(numbers, linked, { concurrency: 4 })).flatMap((member) => member ?? []);
}

/** An issue is often one part of a larger plan. Without its dependency, a story keeps its place in the order. */
function withinPlan(draft: Draft): Draft {
  const ids = new Set(draft.stories.map(({ id }) => id));
  const warnings = [...(draft.warnings ?? [])];
  for (const story of draft.stories) {
    const outside = story.dependsOn.filter((id) => !ids.has(id));
    if (outside.length === 0) continue;
    warnings.push(...outside.map((need) => outsideWarning(story.id, need)));
    story.dependsOn = story.dependsOn.filter((id) => ids.has(id));
    story.declared = story.dependsOn.length > 0 || undefined;
  }
  return { ...draft, warnings };
}
