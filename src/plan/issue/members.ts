import { type Draft, type DraftStory, paragraphs } from "../draft.ts";
import { readAsOneStory } from "../markdown/document.ts";
import { type Line, outline } from "../markdown/outline.ts";
import { visibleText } from "../visible.ts";
import { bare } from "../wording.ts";
import type { Link } from "./links.ts";
import { criterionTest, ISSUE_FILE } from "./shape.ts";
import { type Templates, templateLines, withoutUnanswered } from "./templates.ts";

/** A sub-issue or a linked issue, in the labelled issue's own repository. */
export interface Member {
  number: number;
  title: string;
  body: string;
  closed: boolean;
  /** The issues that GitHub says it is blocked by. */
  blockedBy: { number: number; closed: boolean }[];
  /** It is a pull request, and is merged or not. */
  pull?: { merged: boolean };
  /** What people with write access have said on it. */
  comments?: { by: string; text: string }[];
}

/** Each sub-issue is a story, with the issue's number as its id. */
export function readSubIssues(
  title: string,
  overview: string,
  members: readonly Member[],
  templates: Templates,
): Draft {
  const draft: Draft = { kind: "draft", file: ISSUE_FILE, format: "sub-issues", title, overview, stories: [] };
  draft.stories = members.map((member) => storyOf(member, templates, draft));
  orderMembers(draft, members);
  return draft;
}

/** Gives each story that is a link the text and the state of the issue that it names. */
export function takeLinked(
  draft: Draft,
  links: ReadonlyMap<DraftStory, Link>,
  members: readonly Member[],
  templates: Templates,
): Draft {
  const byNumber = new Map(members.map((member) => [member.number, member]));
  const result: Draft = { ...draft, format: links.size === draft.stories.length ? "linked-issues" : draft.format };
  const stories = draft.stories.map((item) => {
    const link = links.get(item);
    return link ? linkedStory(item, link, byNumber.get(link.number ?? 0), templates, result) : item;
  });
  // An item that is known by its place gives way to an issue of that number.
  const numbers = new Set(stories.flatMap(({ issue }) => (issue === undefined ? [] : String(issue))));
  const idOf = ({ id, issue }: DraftStory) => (issue === undefined && numbers.has(id) ? `item-${id}` : id);
  const ids = new Map(stories.map((story, at) => [draft.stories[at]?.id, idOf(story)]));
  const renamed = stories.map((story) => ({
    ...story,
    id: idOf(story),
    dependsOn: story.dependsOn.map((id) => (numbers.has(id) ? id : (ids.get(id) ?? id))),
  }));
  const listed = new Set<number | undefined>();
  result.stories = renamed.filter(({ issue }) => issue === undefined || (!listed.has(issue) && listed.add(issue)));
  orderMembers(result, members);
  return result;
}

function linkedStory(
  item: DraftStory,
  link: Link,
  member: Member | undefined,
  templates: Templates,
  draft: Draft,
): DraftStory {
  const isTheWork = link.leads || (member !== undefined && bare(member.title) === bare(link.words));
  if (!isTheWork) {
    const background = member && !member.pull && `It refers to ${describeMember(member)}`;
    return { ...item, description: paragraphs([item.description, background]) };
  }
  if (member && !member.pull) {
    const story = storyOf(member, templates, draft);
    const isRemark = link.words && bare(link.words) !== bare(story.title);
    // The reader repeats an item's first line when it has cut a title from it.
    const under = item.description.replace(link.item, "").trim();
    return {
      ...item,
      ...story,
      description: paragraphs([story.description, isRemark && `The list adds: ${link.words}`, under]),
      criteria: [...story.criteria, ...item.criteria],
      dependsOn: item.dependsOn,
      done: story.done || item.done,
    };
  }
  const reason = member
    ? "is a pull request"
    : link.number === undefined
      ? "is in another repository"
      : "could not be read as an issue of this repository";
  const done = item.done || member?.pull?.merged === true;
  if (!done) draft.warnings = [...(draft.warnings ?? []), `${link.name} ${reason}, so it is left to a person.`];
  const title = [link.name, member ? titleOf(member) : link.words].join(" ").trim();
  return { ...item, title, done, aside: { as: "manual", reason: `It ${reason}` } };
}

function titleOf({ title, number }: Member): string {
  return visibleText(title).trim() || `Issue ${number}`;
}

/** For an agent that has no other way to read it. */
export function describeMember(member: Member): string {
  const heading = `#${member.number} (${member.closed ? "closed" : "open"}): ${titleOf(member)}`;
  return paragraphs([heading, withoutUnanswered(visibleText(member.body)).trim(), ...commentsOf(member)]);
}

function commentsOf({ comments = [] }: Member): string[] {
  return comments.map(({ by, text }) => `${by}, who has write access, commented:\n\n${text}`);
}

/** Its open questions join those of `draft`. */
function storyOf(member: Member, templates: Templates, draft: Draft): DraftStory {
  const id = String(member.number);
  const lines = outline(withoutUnanswered(visibleText(member.body)));
  const [theirs, isCriterion] = [templateLines(lines, templates), criterionTest(lines)];
  const text = lines.map((line) => (line.box && (theirs.has(line) || !isCriterion(line)) ? unboxed(line) : line.raw));
  const own = readAsOneStory(text.join("\n"), `issue ${id}`, "");
  const questions = (own.openQuestions ?? []).map((question) => ({ ...question, stories: [id] }));
  draft.openQuestions = [...(draft.openQuestions ?? []), ...questions];
  const [story] = own.stories as [DraftStory];
  return {
    ...story,
    id,
    issue: member.number,
    positional: false,
    title: titleOf(member),
    description: paragraphs([story.title, story.description, ...commentsOf(member)]),
    done: member.closed,
    marks: [],
  };
}

/** Says what the box said, and is no checkbox to any reader. */
function unboxed({ raw, text, box }: Line): string {
  return `${/^\s*/.exec(raw)?.[0]}- ${box?.ticked ? "☑" : "☐"} ${text}`;
}

/** Once any of them is blocked by another, the rest are taken to wait for nothing. */
function orderMembers(draft: Draft, members: readonly Member[]): void {
  const stories = new Map(draft.stories.map((story) => [story.issue, story]));
  const isOrdered = members.some(({ blockedBy }) => blockedBy.some(({ number }) => stories.has(number)));
  for (const { number, blockedBy } of members) {
    const story = stories.get(number);
    if (!story) continue;
    const inside = blockedBy.filter((other) => stories.has(other.number));
    story.dependsOn = [...story.dependsOn, ...inside.map((other) => String(other.number))];
    story.declared ||= isOrdered || undefined;
    const outside = story.done ? [] : blockedBy.filter((other) => !other.closed && !inside.includes(other));
    draft.warnings = [
      ...(draft.warnings ?? []),
      ...outside.map((other) => outsideWarning(`#${number}`, `#${other.number}`)),
    ];
  }
}

export function outsideWarning(story: string, need: string): string {
  return `${need} is outside this plan, and ${story} depends on it. Ralph does not wait for it.`;
}
