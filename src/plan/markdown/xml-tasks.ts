import { type DraftStory, type Edit, paragraphs } from "../draft.ts";
import { upToLimit } from "../limits.ts";
import { statusOf } from "../status.ts";
import { titleFrom } from "../wording.ts";
import { type Line, outline } from "./outline.ts";
import type { Found } from "./sections.ts";
import { itemLines, topItems } from "./sections.ts";

const opening = /^(?:\s*<tasks>)?\s*<task(\s[^<>]*)?>/;

/** Whether the text may hold GSD's `<task>` elements. */
export function hasXmlTasks(text: string): boolean {
  return /^[ \t]*(?:<tasks>[ \t]*)?<task[\s>]/m.test(text) && /<(?:action|done|resume-signal)>/.test(text);
}

/**
 * GSD's `<task>` elements. They are not well-formed XML, since they hold Markdown, `&&` and `<`, so only the tags
 * that matter are looked for, and the others reach the agent as written.
 */
export function readXmlTasks(lines: readonly Line[], file: string): Found | undefined {
  const starts = lines.filter((line) => line.kind !== "literal" && opening.test(line.raw));
  const used = new Set<Line>();
  const stories = upToLimit(starts).map((start, place) => {
    const reach = lines.slice(start.index, starts[place + 1]?.index);
    const last = reach.findLastIndex((line) => line.raw.includes("</task>"));
    const own = last < 0 ? reach : reach.slice(0, last + 1);
    for (const line of own) used.add(line);
    return readTask(start, own.map((line) => line.raw).join("\n"), place, file);
  });
  if (stories.length === 0) return undefined;
  if (new Set(stories.map(({ id }) => id)).size < stories.length)
    for (const [place, story] of stories.entries()) Object.assign(story, { id: String(place + 1), positional: true });
  return { format: "gsd", stories, used };
}

function readTask(start: Line, element: string, place: number, file: string): DraftStory {
  const [tag = "", attributes = ""] = opening.exec(element) ?? [];
  let rest = element.slice(tag.length).replace(/<\/task>[^\n]*$/, "");
  function take(name: string): string {
    const [from, to] = [rest.indexOf(`<${name}>`), rest.indexOf(`</${name}>`)];
    if (from < 0 || to < from) return "";
    const text = rest.slice(from + name.length + 2, to);
    rest = rest.slice(0, from).trimEnd() + rest.slice(to + name.length + 3);
    return dedent(text);
  }
  // The options of a decision have names too.
  const name = /<option[\s>]/.test(rest.split("<name>", 1)[0] ?? "") ? "" : take("name");
  const [, number, title = ""] = /^(?:Task (\d+(?:\.\d+)*[a-z]?) ?[:：.—–-] ?)?(.*)/is.exec(name) ?? [];
  const criteria = [take("acceptance_criteria"), take("done")].flatMap(criteriaIn);
  const description = dedent(rest);
  const status = /\sstatus=["']([^"']*)/.exec(attributes)?.[1];
  return {
    id: number ?? String(place + 1),
    positional: number === undefined,
    title:
      titleFrom(title || (/^[^\n<]+/m.exec(description.replace(/<[^<>]*>|^[ \t]+/gm, ""))?.[0] ?? "")) ||
      `Task ${place + 1}`,
    description: paragraphs([title.length > 100 && title, description]),
    criteria,
    dependsOn: [],
    done: statusOf(status ?? "") === "done",
    aside: /\stype=["']checkpoint/.test(attributes) ? { as: "manual" } : undefined,
    file,
    line: start.index + 1,
    marks: [statusMark(start, tag, status)],
  };
}

/** The format has no mark of its own, so the tag gains an attribute. */
function statusMark({ offset }: Line, tag: string, status: string | undefined): Edit {
  if (status === undefined)
    return { start: offset + tag.length - 1, end: offset + tag.length - 1, text: ' status="done"' };
  const start = offset + tag.search(/\sstatus=["']/) + ' status="'.length;
  return { start, end: start + status.length, text: "done" };
}

/** Each item of a list, after whatever introduces it; or else the whole text. */
function criteriaIn(text: string): string[] {
  const lines = outline(text, false);
  const items = topItems(lines).map((item) => itemLines(lines, item));
  const listed = new Set(items.flat());
  return [lines.filter((line) => !listed.has(line)), ...items]
    .map((part) =>
      part
        .map((line) => line.text)
        .join(" ")
        .trim(),
    )
    .filter((criterion) => criterion && !criterion.endsWith(":"));
}

function dedent(text: string): string {
  const [first = "", ...lines] = text.split("\n");
  const margin = lines.reduce((least, line) => (line.trim() ? Math.min(least, line.search(/\S/)) : least), 80);
  return [first, ...lines.map((line) => line.slice(margin))].join("\n").trim();
}
