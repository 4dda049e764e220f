import { field, itemsOf, type Tree, textOf } from "../data/tree.ts";
import { parseYaml } from "../data/yaml.ts";
import type { PlanFiles } from "../files.ts";
import { checkMarkdown } from "../markdown/document.ts";
import { type Line, outline } from "../markdown/outline.ts";
import { visibleText } from "../visible.ts";
import { plain } from "../wording.ts";

/** Where GitHub looks: a folder of forms and Markdown templates, or one older file. */
const TEMPLATE_PATH = /^(?:\.github\/|docs\/)?issue_template(?:\/[^/]+\.(?:md|ya?ml)|\.md|\.txt)?$/i;
const MOST_TEMPLATES = 50;
/** What GitHub writes under a form's field that was left empty. */
const UNANSWERED = "_No response_";

/** What a repository's issue templates write into an issue, each line as `keyOf` gives it. */
export interface Templates {
  items: Set<string>;
  /** Headings that the template follows with nothing but its own text, such as a sample story. */
  headings: Set<string>;
  /** The labels of form fields that hold only boxes. Their wording may have changed since an issue was filed. */
  boxFields: Set<string>;
}

export async function templatePaths(files: PlanFiles | undefined): Promise<string[]> {
  return ((await files?.list("")) ?? []).filter((path) => TEMPLATE_PATH.test(path)).slice(0, MOST_TEMPLATES);
}

export async function readTemplates(files: PlanFiles | undefined): Promise<Templates> {
  const paths = await templatePaths(files);
  const fields: Tree[] = [];
  const texts: string[] = [];
  for (const [path, text = ""] of await Promise.all(
    paths.map(async (each) => [each, await files?.read(each)] as const),
  )) {
    const form = /\.ya?ml$/i.test(path) ? parseYaml(text, path) : undefined;
    if (!form) texts.push(text);
    else if (form.kind !== "invalid") fields.push(...itemsOf(field(form, "body")));
  }
  const attribute = (each: Tree, name: string) => field(field(each, "attributes"), name);
  const ofType = (...types: string[]) => fields.filter((each) => types.includes(textOf(field(each, "type"))));
  const labelsOf = (some: Tree[]) => some.map((each) => keyOf(textOf(attribute(each, "label"))));
  const [boxes, typed] = [ofType("checkboxes"), ofType("textarea", "input")];
  const options = boxes.flatMap((each) => itemsOf(attribute(each, "options")));
  const lines = [...texts, ...typed.map((each) => textOf(attribute(each, "value")))].flatMap((text) =>
    checkMarkdown(text, "") ? [] : outline(visibleText(text)),
  );
  const keysOf = (kind: Line["kind"]) => lines.filter((line) => line.kind === kind).map(({ text }) => keyOf(text));
  return {
    items: new Set([...keysOf("item"), ...options.map((each) => keyOf(textOf(field(each, "label") ?? each)))]),
    headings: new Set(keysOf("heading")),
    boxFields: new Set(labelsOf(boxes).filter((label) => !labelsOf(typed).includes(label))),
  };
}

function keyOf(text: string): string {
  return plain(text.split("\n", 1)[0] ?? "").toLowerCase();
}

/** A form's body without the fields that were left empty. Every other line keeps its number. */
export function withoutUnanswered(body: string): string {
  if (!body.includes(UNANSWERED)) return body;
  const lines = outline(body);
  const written = lines.filter((line) => line.kind !== "blank");
  const empty = written.flatMap((line, at) => {
    const label = written[at - 1];
    return line.text === UNANSWERED && label?.kind === "heading" ? [label, line] : [];
  });
  return blanked(lines, new Set(empty));
}

export function blanked(lines: readonly Line[], dropped: ReadonlySet<Line>): string {
  return lines.map((line) => (dropped.has(line) ? "" : line.raw)).join("\n");
}

/** The list items that a template wrote, and the headings of the sections that hold nothing else. */
export function templateLines(lines: readonly Line[], { items, headings, boxFields }: Templates): Set<Line> {
  const found = new Set<Line>();
  let heading: Line | undefined;
  for (const line of lines) {
    if (line.kind === "heading") heading = line;
    const isInBoxField = line.box && heading && boxFields.has(keyOf(heading.text));
    if (line.kind === "item" && (isInBoxField || items.has(keyOf(line.text)))) found.add(line);
  }
  for (const line of lines.filter(({ kind }) => kind === "heading").reverse()) {
    const isTheirs = headings.has(keyOf(line.text)) || boxFields.has(keyOf(line.text));
    const under = lines.slice(line.index + 1, line.end);
    if (isTheirs && under.every((each) => each.kind === "blank" || found.has(each))) found.add(line);
  }
  return found;
}
