import { parseJson } from "../data/json.ts";
import { field, itemsOf, textOf } from "../data/tree.ts";
import { type Draft, type DraftStory, paragraphs } from "../draft.ts";
import { upToLimit } from "../limits.ts";
import { manualLabel, numberedName, phaseWord, plain, titleFrom } from "../wording.ts";
import { declareDependencies, readBody } from "./body.ts";
import type { Line } from "./outline.ts";
import type { Found } from "./sections.ts";
import { bareHeading, render } from "./sections.ts";
import { isSpecKit, markParallel, phaseFinder, specKitTasks, type Task } from "./tasks.ts";

const laterSection = /^(?:future(?: (?:work|enhancements|improvements|ideas))?|deferred|icebox|someday)(?: ?[(/].*)?$/;
const inlineDependency =
  /(?:[(,;—–.] ?|- )(?:depends on|blocked by):? ([^()]+)|\((?:after|requires|needs|deps):? ([^()]+)\)/i;

const bracketedDependency = /\((?:depends on|blocked by):? ([^()]+)\)/i;
const halfTicked = "this item is ticked, but a box under it is not, so it stays open. Tick that too if it is finished.";

/** Stories that are list items. Where they are numbered, the leaves are the stories. */
export function readChecklist(lines: readonly Line[], all: readonly Task[], file: string): Found | undefined {
  if (all.length === 0) return undefined;
  const tasks = withoutRestartedNumbers(isSpecKit(all) ? specKitTasks(all) : all);
  const ancestors = ancestorsOf(tasks);
  const gatherers = new Set([...ancestors.values()].flat());
  const leaves = tasks.filter((task) => !gatherers.has(task));
  const ids = new Set(tasks.map((task) => task.id));
  const phaseOf = phaseFinder(tasks);
  // "Depends on task 7" means the number that the list shows.
  const shown = leaves.map((task) => /^\s*(\d+)[.)]/.exec(task.line.raw)?.[1]);
  const showsNumbers = new Set(shown.filter(Boolean)).size === leaves.length;

  const found = upToLimit(leaves).map((task, place) => {
    const body = readBody(lines, task.section);
    const sentence = sentenceOf(task);
    const inline = inlineDependency.exec(sentence) ?? bracketedDependency.exec(body.description.replace(/\s+/g, " "));
    const number = (showsNumbers && shown[place]) || String(place + 1);
    if (inline) body.dependencies ??= { text: inline[1] ?? inline[2] ?? "", line: task.line.index + 1 };
    const text = sentence.replace(/^(?:\[(?:P|US\d+\w?)\] ?)+/, "");
    const title = titleFrom(text.replace(/ [—–-] Done:.*/, "")) || (task.id ?? task.line.text);
    const isWhole = title === task.text && !/\]\(/.test(task.line.text) && task.section[0]?.kind !== "text";
    const parent = ancestors.get(task)?.[0];
    const phase = parent?.text ?? phaseOf(task)?.text;
    const isHalfTicked = task.line.box?.ticked && body.boxes.some((box) => !box.ticked);
    const doubts = isHalfTicked ? [{ line: task.line.index + 1, text: halfTicked }] : undefined;
    const story: DraftStory = {
      id: task.id ?? (ids.has(number) ? `item-${number}` : number),
      positional: task.id === undefined,
      title,
      description: isWhole ? body.description : join(task, body.description),
      criteria: body.criteria,
      dependsOn: [],
      done: !isHalfTicked && (task.line.box?.ticked ?? body.status?.is === "done"),
      doubts: task.line.box ? doubts : body.doubts,
      aside: body.status?.aside ?? asideOf(task, ancestors.get(task) ?? []),
      phase: phase && titleFrom(phase),
      file,
      line: task.line.index + 1,
      marks: [task.line.box, body.status, ...body.boxes].flatMap((part) => part?.marks ?? []),
    };
    return { story, body, task };
  });
  declareDependencies(found);
  markParallel(found);
  const stories = found.map(({ story }) => story);
  applyWaves(lines, stories);

  const children = new Map<Task, DraftStory[]>([...gatherers].map((task) => [task, []]));
  for (const { task, story } of found) for (const above of ancestors.get(task) ?? []) children.get(above)?.push(story);
  for (const [task, own] of children) handDown(task, own);
  const parents: Draft["parents"] = [...children].map(([task, children]) => ({
    children,
    marks: task.line.box?.marks ?? [],
  }));
  const used = new Set(leaves.flatMap((task) => [task.line, ...task.section]));
  const doubts = [...children].flatMap(([{ line }, own]) => {
    const text =
      "this item is not ticked, but all its parts are, so nothing is done for it. If work remains, add a part.";
    return line.box?.ticked === false && own.length === 1 && own[0]?.done ? [{ line: line.index + 1, text }] : [];
  });
  return {
    format: formatOf(tasks),
    stories,
    used,
    parents,
    doubts,
    gathering: new Set([...gatherers].map(({ line }) => line)),
  };
}

/** A parent may describe work of its own, with only optional tests below it. One child has to carry that. */
function handDown(parent: Task, children: readonly DraftStory[]): void {
  const details = render(parent.section);
  const heir = children.find((story) => !story.aside) ?? children.find((story) => story.aside?.as === "skipped");
  if (!details || !heir) return;
  const lead = `This is part of "${parent.text}". Do first whatever of the following no other story covers:`;
  heir.description = paragraphs([heir.description, lead, details]);
  if (!parent.line.box?.ticked && !asideOf(parent, [])) heir.aside = undefined;
}

/** The first line, with those that merely wrap it. */
function sentenceOf(task: Task): string {
  if (/(?:[.:!?。]|\*\*)$/.test(task.line.text)) return task.text;
  const end = task.section.findIndex((line) => line.kind !== "text" || /^(?:\p{Lu}|[*_])[^:]{0,30}:/u.test(line.text));
  return [task.text, ...task.section.slice(0, end < 0 ? undefined : end).map((line) => plain(line.text))].join(" ");
}

function join(task: Task, description: string): string {
  return task.section[0]?.kind === "text"
    ? `${task.line.text}\n${description}`
    : paragraphs([task.line.text, description]);
}

/** "1." under each heading is list numbering, not a duplicate id. */
function withoutRestartedNumbers(tasks: readonly Task[]): readonly Task[] {
  const firsts = new Set(tasks.filter((task) => task.id === "1").map((task) => task.under.at(-1)));
  return firsts.size > 1 ? tasks.map((task) => ({ ...task, id: undefined })) : tasks;
}

/**
 * A task is under another by indentation or by number, since children are often not indented, or by standing in the
 * section of a phase that has a box of its own. Outermost first.
 */
function ancestorsOf(tasks: readonly Task[]): Map<Task, Task[]> {
  const byId = new Map<string, Task[]>();
  for (const task of tasks) if (task.id) byId.set(task.id, [...(byId.get(task.id) ?? []).slice(0, 3), task]);
  const phases = new Map(
    tasks.flatMap((task) => {
      const name = numberedName(task.line.text);
      return name?.isTitled && phaseWord.test(name.label) ? [[name.key, task] as const] : [];
    }),
  );
  const phasesOver = (task: Task) =>
    task.under.flatMap((heading) => {
      const phase = phases.size > 0 ? phases.get(numberedName(heading.text)?.key ?? "") : undefined;
      return phase && !phase.under.includes(heading) ? [phase] : [];
    });
  // A lone 1.2a was added to 1.2 later. It is not the whole of it.
  const isAddition = (task: Task, to: Task) => task.id === `${to.id}a` && !byId.has(`${to.id}b`);
  let enclosing: Task[] = [];
  return new Map(
    tasks.map((task) => {
      enclosing = enclosing.filter((other) => other.line.end > task.line.index);
      const parts = task.id?.split(".", 8) ?? [];
      const numbered = parts.slice(1).flatMap((_, at) => byId.get(parts.slice(0, at + 1).join(".")) ?? []);
      const above = [...new Set([...phasesOver(task), ...numbered, ...enclosing])].filter(
        (other) => !isAddition(task, other),
      );
      enclosing.push(task);
      return [task, above];
    }),
  );
}

function asideOf(task: Task, ancestors: readonly Task[]): DraftStory["aside"] {
  if ([task, ...ancestors].some((each) => each.line.box?.optional)) {
    return { as: "skipped", reason: "The plan marks it optional" };
  }
  if (task.line.box?.blocked) return { as: "blocked", reason: "The plan marks it [!]" };
  if (task.line.text.includes("~") && /^~~.*~~/.test(plain(task.line.text)))
    return { as: "skipped", reason: "The plan strikes it out" };
  const later = task.under.find((heading) => laterSection.test(bareHeading(heading)));
  if (later) return { as: "skipped", reason: `The plan lists it under "${plain(later.text)}"` };
  return task.under.some((heading) => manualLabel.test(bareHeading(heading))) ? { as: "manual" } : undefined;
}

function formatOf(tasks: readonly Task[]): string {
  if (isSpecKit(tasks)) return "speckit";
  if (isKiro(tasks)) return "kiro";
  const [first] = tasks;
  if (!first?.id) return "checklist";
  return /^\d+\. /.test(first.under[0]?.text ?? "") ? "openspec" : "impl-plan";
}

/** Kiro closes a task with a line such as `_Requirements: 1.1, 2.3_`, in the plan's language. */
function isKiro(tasks: readonly Task[]): boolean {
  return tasks.some((task) => task.id && task.section.some((line) => /^[_*][^:：_*]+[:：] ?\d.*[_*]$/.test(line.text)));
}

/** A fenced `{"waves": [{"tasks": […]}]}` puts tasks into groups that run one after another. */
function applyWaves(lines: readonly Line[], stories: readonly DraftStory[]): void {
  const at = lines.findIndex((line) => line.kind === "literal" && line.text.includes('"waves"'));
  if (at < 0) return;
  const isFence = (line: Line) => /^(?:```|~~~)/.test(line.text);
  const start = lines.findLastIndex((line) => line.index < at && isFence(line)) + 1;
  const end = lines.find((line) => line.index > at && isFence(line))?.index;
  const graph = parseJson(
    lines
      .slice(start, end)
      .map((line) => line.raw)
      .join("\n"),
    "waves",
  );
  if (graph.kind === "invalid") return;
  const byId = new Map(stories.map((story) => [story.id, story]));
  for (const [number, wave] of itemsOf(field(graph, "waves")).entries()) {
    for (const task of itemsOf(field(wave, "tasks") ?? wave)) {
      const story = byId.get(textOf(task));
      if (story) story.group = String(number);
    }
  }
}
