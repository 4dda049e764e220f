import { closest } from "fastest-levenshtein";
import { isMap, isScalar, isSeq, type Node, parseDocument, stringify, type YAMLMap } from "yaml";
import { withoutRepeats } from "./attachments.ts";
import { type Plan, WRITTEN } from "./plan.ts";
import { type Reading, readPlan } from "./read.ts";
import { touchesIn } from "./touches.ts";

const file = "plan.json";
const PLAN_KEYS = ["title", "overview", "stories", "openQuestions"];
const STORY_KEYS = [
  "id",
  "title",
  "description",
  "criteria",
  "dependsOn",
  "phase",
  "priority",
  "parallelGroup",
  "slices",
  "status",
  "testCommand",
];
const TEXT_KEYS = ["title", "overview", "description", "criteria"];

/** The plan that a `plan` session returned. What an agent calls done is not, so every story starts open. */
export function planFromAgent(json: unknown): Reading {
  if (typeof json !== "object" || json === null) {
    return { kind: "invalid", message: 'The plan must be a JSON object with "title", "overview" and "stories".' };
  }
  // These belong to the session's result, not to the plan.
  const fields = Object.entries(json).filter(([key]) => key !== "status" && key !== "learnings");
  // The reader would put a story's files into its text. It may also renumber the stories, so titles find them again.
  const lists = new Map<unknown, unknown>();
  function withoutFiles(this: { title?: unknown }, key: string, value: unknown): unknown {
    if (key !== "files" || !Array.isArray(value) || typeof this.title !== "string") return value;
    lists.set(this.title.trim(), value);
    return undefined;
  }
  const text = JSON.stringify(Array.isArray(json) ? json : Object.fromEntries(fields), withoutFiles, 2);
  const reading = readPlan(text, file, "");
  if (reading.kind === "invalid") {
    return { ...reading, message: reading.message.replace(/^plan\.json(?::\d+)?: /, "In the written plan, ") };
  }
  if (reading.kind === "goal") return reading;
  const { branchName, ...plan } = reading.plan;
  const stories = plan.stories.map(({ checks, slices, aside, ...story }) => ({
    ...story,
    done: false,
    touches: touchesIn(lists.get(story.title), plan.stories.length),
    ...(aside?.as === "manual" && { aside }),
    ...(slices && { slices: slices.map((slice) => ({ ...slice, done: false })) }),
  }));
  return { kind: "plan", plan: { ...plan, format: WRITTEN, stories } };
}

/** For a person to edit, where no file holds the plan. */
export function planAsYaml({ title, overview, stories, openQuestions }: Plan): string {
  return stringify({
    title,
    overview,
    stories: stories.map((story) => ({
      id: story.id,
      title: story.title,
      description: story.description,
      criteria: story.criteria,
      dependsOn: story.declared || story.dependsOn.length > 0 ? story.dependsOn : undefined,
      phase: story.phase,
      priority: story.priority,
      parallelGroup: story.group,
      slices: story.slices?.map(({ id, text }) => ({ id, title: text })),
      status: story.done ? "done" : story.aside?.as,
    })),
    openQuestions: openQuestions.length > 0 ? openQuestions : undefined,
  });
}

/** Reads a person's edit of `before`, keeping what its text could not show. */
export function readEditedPlan(before: Plan, text: string, name: string): Plan | { error: string } {
  const reading = readPlan(text, name, before.title);
  if (reading.kind === "invalid") return { error: reading.message };
  if (reading.kind === "goal")
    return { error: "That text holds no stories. To have an agent change the plan, use revise." };
  const slip = (before.format === WRITTEN || name.endsWith(".yaml")) && firstSlip(text);
  if (slip) return { error: `${name}:${slip}` };
  const { plan } = reading;
  const unseen = new Map(
    before.stories.map(({ id, issue, touches }) => [id, { ...(issue && { issue }), ...(touches && { touches }) }]),
  );
  return {
    ...plan,
    format: before.format === WRITTEN ? WRITTEN : plan.format,
    stories: plan.stories.map((story) => ({ ...story, ...unseen.get(story.id) })),
    attachments: withoutRepeats([...before.attachments.filter(({ kind }) => kind === "url"), ...plan.attachments]),
  };
}

type Slip = { node: Node; problem: string };

/**
 * The readers take any tool's YAML, and so make something of a mistyped key or of text that lacks its quotes.
 * In what `planAsYaml` wrote, those are slips. Gives the first, after its line's number.
 */
function firstSlip(text: string): string | undefined {
  const { contents } = parseDocument(text, { schema: "failsafe" });
  const stories = isMap(contents) && contents.get("stories");
  if (!isMap(contents) || !isSeq(stories)) return undefined;
  const [slip] = [
    ...slipsIn(contents, PLAN_KEYS, text),
    ...stories.items.flatMap((story) => (isMap(story) ? slipsIn(story, STORY_KEYS, text) : [])),
  ];
  if (!slip) return undefined;
  const line = text.slice(0, slip.node.range?.[0]).split("\n").length;
  return `${line}: ${slip.problem}\n${text.split("\n")[line - 1]}`;
}

function slipsIn(map: YAMLMap, known: readonly string[], text: string): Slip[] {
  return (map as YAMLMap<Node, Node | null>).items.flatMap(({ key, value }, index, pairs) => {
    const name = String(key);
    if (!known.includes(name))
      return { node: key, problem: `"${name}" is not a key here. Did you mean "${closest(name, known)}"?` };
    if (pairs.slice(0, index).some((pair) => String(pair.key) === name))
      return { node: key, problem: `"${name}" is given twice.` };
    if (!value || !TEXT_KEYS.includes(name)) return [];
    const parts = name === "criteria" && isSeq<Node>(value) ? value.items : [value];
    return parts
      .filter((node) => !isWholeText(node, text))
      .map((node) => ({ node, problem: "YAML would not read all of this as text. Put it in quotes." }));
  });
}

function isWholeText(node: Node, text: string): boolean {
  if (!isScalar(node) || node.tag || node.anchor) return false;
  return node.type !== "PLAIN" || !/^[ \t]*#/.test(text.slice(node.range?.[1]));
}
