import { type Doubt, type Draft, type DraftStory, type Invalid, invalid, paragraphs, warningsAt } from "../draft.ts";
import { sortByNeeds } from "../graph.ts";
import { limits, tooMuch } from "../limits.ts";
import { readEntry } from "./entry.ts";
import type { Dialect } from "./status.ts";
import { field, itemsOf, type Tree, textOf } from "./tree.ts";

const dialect: Dialect = { format: "tasks-jsonl", doneWord: "closed" };
const bookkeeping = /^(?:dependencies|type|owner|assignee|createdby|contenthash|sourcerepo|\w+(?:count|edat))$/;

interface Bead {
  story: DraftStory;
  isEpic: boolean;
  parent?: Bead;
  children: Bead[];
  blockers: Bead[];
}

export function isBeads(root: Tree): boolean {
  return itemsOf(root).some(
    (entry) =>
      field(entry, "issueType") || itemsOf(field(entry, "dependencies")).some((link) => field(link, "dependsOnId")),
  );
}

/** An export of Beads. Its links have types, of which only some order the work, and its epics only gather issues. */
export function readBeads(root: Tree, file: string, source: string): Draft | Invalid {
  if (itemsOf(root).length > limits.stories) return tooMuch(file, "stories", limits.stories);
  const entries = itemsOf(root).filter(
    (entry) => textOf(field(entry, "status")) !== "tombstone" && textOf(field(entry, "type")) !== "memory",
  );
  const beads: Bead[] = [];
  for (const [place, entry] of entries.entries()) {
    const story = readEntry(withoutBookkeeping(entry), place, dialect, file, source);
    if ("kind" in story) return story;
    beads.push({ story, isEpic: textOf(field(entry, "issueType")) === "epic", children: [], blockers: [] });
  }
  const doubts = link(beads, entries);
  const epics = beads.filter((bead) => bead.isEpic);
  const work = beads.filter((bead) => !bead.isEpic);
  if (work.length === 0)
    return invalid(file, 1, "the plan has no stories. Epics only gather issues, so add some to one.");
  order(work, true);
  const byId = new Map(work.map(({ story }) => [story.id, story]));
  if (sortByNeeds([...byId.keys()], (id) => byId.get(id)?.dependsOn ?? []).cycle) {
    order(work, false);
    doubts.push({ line: 1, text: "links through epics and parents form a cycle, so only those between issues count." });
  }
  for (const { story } of epics.filter((epic) => !epic.story.done && workOf(epic).length === 0))
    doubts.push({
      line: story.line,
      text: `the epic ${story.id} has no issues, so nothing is done for it. Add some, or make it a task.`,
    });
  return {
    kind: "draft",
    file,
    format: dialect.format,
    title: "",
    overview: paragraphs(
      epics
        .filter((epic) => !epic.story.done || workOf(epic).some(({ story }) => !story.done))
        .flatMap(({ story }) => [
          `## ${story.title}`,
          story.description,
          story.criteria.map((each) => `- ${each}`).join("\n"),
        ]),
    ),
    stories: work.map(({ story }) => story),
    warnings: warningsAt(file, doubts),
  };
}

function withoutBookkeeping(entry: Tree): Tree {
  if (entry.kind !== "map") return entry;
  return { ...entry, fields: new Map([...entry.fields].filter(([key]) => !bookkeeping.test(key))) };
}

function link(beads: readonly Bead[], entries: readonly Tree[]): Doubt[] {
  const byId = new Map(beads.map((bead) => [bead.story.id, bead]));
  const doubts: Doubt[] = [];
  for (const [place, bead] of beads.entries()) {
    for (const written of itemsOf(field(entries[place], "dependencies"))) {
      const id = textOf(field(written, "dependsOnId", "id") ?? written);
      const type = textOf(field(written, "type", "dependencyType")) || "blocks";
      const other = byId.get(id);
      if (type === "parent-child" && other && !bead.parent && !lineage(other).includes(bead)) {
        bead.parent = other;
        other.children.push(bead);
      } else if (type === "blocks" || type === "waits-for") {
        if (other) bead.blockers.push(other);
        else if (!bead.story.done)
          doubts.push({
            line: bead.story.line,
            text: `${bead.story.id} is blocked by ${id}, which is not in this file. Ralph does not wait for it.`,
          });
      }
    }
  }
  return doubts;
}

/** The bead and its ancestors, nearest first. */
function lineage(bead: Bead): Bead[] {
  const line = [bead];
  for (let above = bead.parent; above && line.length < limits.nesting; above = above.parent) line.push(above);
  return line;
}

/** The issues that a bead stands for: itself, or an epic's children and whatever else the epic waits for. */
function workOf(bead: Bead): Bead[] {
  const reached = new Set([bead]);
  for (const each of reached)
    if (each.isEpic) for (const next of [...each.children, ...each.blockers]) reached.add(next);
  return [...reached].filter((each) => !each.isEpic);
}

/** With `inherits`, an issue also waits for its children and for what blocks its ancestors, as it does in Beads. */
function order(work: readonly Bead[], inherits: boolean): void {
  for (const bead of work) {
    const family = lineage(bead);
    const outside = family.slice(1).flatMap((above) => above.blockers.filter((each) => !lineage(each).includes(above)));
    const children = bead.children.filter((child) => !child.blockers.includes(bead));
    const direct = bead.blockers.filter((each) => !each.isEpic);
    const implied = [...bead.blockers, ...outside, ...children].map(workOf).filter((group) => !group.includes(bead));
    bead.story.dependsOn = [...direct, ...(inherits ? implied.flat() : [])].map(({ story }) => story.id);
    bead.story.declared = true;
    bead.story.phase ??= family.find((each) => each.isEpic)?.story.title;
  }
}
