import { type DraftStory, type Edit, paragraphs } from "../draft.ts";
import { limits } from "../limits.ts";
import { statusOf } from "../status.ts";
import { bare, criteriaLabel, plain, titleFrom, withPlainHyphens } from "../wording.ts";
import { type Body, declareDependencies, dependencyLabel } from "./body.ts";
import type { Line } from "./outline.ts";
import { statusAt, statusLabel } from "./progress.ts";
import type { Found } from "./sections.ts";
import { headingTrails, titleLine } from "./sections.ts";
import { tasksSection } from "./tasks.ts";

const rule = /^(?=.*\|)[-:| \t]+$/;
const idColumn = /^(?:(?:(?:task|story) )?id|no|nr|)$/;
const workColumn =
  /^(?:(?:user )?story|task|to.?do|work item|задача|tâche|tarea|aufgabe|任务|タスク)(?: (?:name|title))?$/;
const titleColumn = /^(?:title|name|summary|description)$/;
const tickColumn = /^(?:done|completed?)$/;
const looksLikeId = /^[\w.-]{0,20}\d[a-z]?$/;

interface Cell {
  /** Its column's heading as written, and as `bare` gives it. */
  heading: string;
  column: string;
  text: string;
  offset: number;
}

interface Row {
  line: Line;
  cells: Cell[];
  header: Line[];
}

/** Stories that are the rows of tables with a column of tasks. */
export function readTables(lines: readonly Line[], file: string): Found | undefined {
  if (!lines.some(isRule)) return undefined;
  const trails = headingTrails(lines);
  const title = titleLine(lines);
  const used = new Set<Line>();
  const found: { story: DraftStory; body: Body }[] = [];
  for (const row of rowsIn(lines)) {
    const heading = trails[row.line.index]?.findLast((line) => line !== title);
    const isListed = tasksSection.test(bare(heading?.text ?? ""));
    const read = readRow(row, isListed, file);
    if (!read) continue;
    read.story.phase = heading && !isListed ? titleFrom(heading.text) : undefined;
    for (const line of [...row.header, row.line]) used.add(line);
    if (found.push(read) > limits.stories) break;
  }
  if (found.length === 0) return undefined;
  const stories = found.map(({ story }) => story);
  // Each table may count from 1 again.
  const restarts = stories.filter(({ id }) => id === "1").length > 1;
  const ids = new Set(stories.map(({ id }) => id));
  for (const [at, story] of stories.entries()) {
    const place = String(at + 1);
    if (restarts || !story.id)
      Object.assign(story, { id: !restarts && ids.has(place) ? `item-${place}` : place, positional: true });
  }
  if (!restarts) declareDependencies(found);
  return { format: "table", stories, used };
}

function isRule(line: Line | undefined): boolean {
  return line !== undefined && line.kind !== "literal" && rule.test(line.raw) && line.raw.includes("-");
}

function* rowsIn(lines: readonly Line[]): Generator<Row> {
  let header: Line[] = [];
  let columns: Pick<Cell, "heading" | "column">[] = [];
  for (const line of lines) {
    const next = lines[line.index + 1];
    if (line.kind === "text" && next && isRule(next)) {
      header = [line, next];
      columns = cellsOf(line).map(({ text }) => ({ heading: plain(text), column: bare(text) }));
    } else if (line.kind === "literal" || !line.raw.includes("|")) {
      columns = [];
    } else if (columns.length > 0 && !isRule(line)) {
      yield {
        line,
        header,
        cells: cellsOf(line).flatMap((cell, at) => (columns[at] ? { ...columns[at], ...cell } : [])),
      };
    }
  }
}

function cellsOf(line: Line): Pick<Cell, "text" | "offset">[] {
  const parts = line.raw.trimEnd().split(/(?<!\\)\|/);
  let next = line.offset;
  const cells = parts.map((part) => {
    const offset = next + Math.min(part.length - part.trimStart().length, part.trim() ? part.length : 1);
    next += part.length + 1;
    return { text: part.trim(), offset };
  });
  return cells.slice(cells[0]?.text ? 0 : 1, cells.at(-1)?.text ? undefined : -1);
}

function readRow({ line, cells }: Row, isListed: boolean, file: string): { story: DraftStory; body: Body } | undefined {
  const column = (pattern: RegExp) => cells.find((cell) => pattern.test(cell.column));
  const [work, named] = [column(workColumn), column(titleColumn)];
  // In "| Task | Description |" the first column often holds only the id.
  const isWorkId = work && named && looksLikeId.test(plain(work.text));
  const id = isWorkId ? work : cells.slice(0, 2).find((cell) => idColumn.test(cell.column) && /\d/.test(cell.text));
  const name = isWorkId ? named : (work ?? named);
  const state = column(statusLabel) ?? column(tickColumn);
  const dependencies = column(dependencyLabel);
  // Other tables name tasks too, as one of commands does, but do not number or track them.
  const isTracked = work ? id || state || dependencies : id && state && dependencies;
  if (!name?.text || !(isListed || isTracked) || /^\W*(?:sub)?total\b/i.test(name.text)) return undefined;

  const criteria = column(criteriaLabel);
  const title = titleFrom(unescaped(name));
  const others = cells.filter((cell) => cell.text && ![id, name, state, criteria].includes(cell));
  const body: Body = {
    description: paragraphs([
      title !== name.text.replace(/\s+/g, " ") && unescaped(name),
      ...others.map((cell) => `**${cell.heading}:** ${unescaped(cell)}`),
    ]),
    criteria: criteria?.text ? unescaped(criteria).split("\n").filter(Boolean) : [],
    boxes: [],
    doubts: [],
    status: state && statusIn(state, line),
    dependencies: dependencies && { text: dependencies.text, line: line.index + 1 },
  };
  const story: DraftStory = {
    id: withPlainHyphens(plain(id?.text ?? ""))
      .replace(/^(?:Task |#)|[`.]$|^`/gi, "")
      .replaceAll(" ", "-"),
    title,
    description: body.description,
    criteria: body.criteria,
    dependsOn: [],
    done: body.status?.is === "done",
    doubts: body.status?.doubt && [body.status.doubt],
    aside: body.status?.aside,
    file,
    line: line.index + 1,
    marks: body.status?.marks ?? [],
  };
  return { story, body };
}

function unescaped({ text }: Cell): string {
  return text.replaceAll("\\|", "|").replace(/ ?<br ?\/?> ?/gi, "\n");
}

/** A cell with no word in it holds a tick, or the place for one. */
function statusIn({ text, offset }: Cell, line: Line): Body["status"] {
  const worded = statusAt({ ...line, raw: text, offset }, text);
  if (worded || statusOf(text) || /\p{L}/u.test(text)) return worded;
  const tick: Edit = { start: offset, end: offset + text.length, text: /^\[ ?\]$/.test(text) ? "[x]" : "✅" };
  return { is: "open", marks: [tick], aside: undefined };
}

/** Where stories have sections of their own, a table that sums them up may be what records their progress. */
export function takeProgress(stories: readonly DraftStory[], table: Found | undefined): void {
  const rows = new Map(table?.stories.filter((row) => !row.positional).map((row) => [row.id, row]));
  const ids = new Set(stories.map(({ id }) => id));
  for (const story of stories) {
    const row = story.positional ? undefined : rows.get(story.id);
    if (!row) continue;
    story.done ||= row.done;
    story.doubts = [...(story.doubts ?? []), ...(row.doubts ?? [])];
    story.aside ??= row.aside;
    story.marks = [...story.marks, ...row.marks];
    if (!story.declared && row.declared && row.dependsOn.every((id) => ids.has(id)))
      Object.assign(story, { dependsOn: row.dependsOn, declared: true, dependencyLine: row.line });
  }
}
