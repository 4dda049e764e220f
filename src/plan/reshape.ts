import { paragraphs } from "./draft.ts";
import { prerequisites } from "./order.ts";
import type { Graph, Plan, Slice, Story } from "./plan.ts";
import { numberedName, stepWord } from "./wording.ts";

const tiny = { characters: 500, criteria: 2, perStory: 12 };
const oversized = { criteria: 15, criteriaPerSlice: 8, subtasks: 8, subtasksPerSlice: 4 };

type Batch = [Story, ...Story[]];

/** Joins tiny open tasks that follow one another in a phase, since each session has a fixed cost. */
export function groupByPhase(plan: Plan): Plan {
  const graph = prerequisites(plan.stories);
  const batches = batchesOf(plan, graph);
  if (batches.length === plan.stories.length) return plan;

  const taken = new Set(plan.stories.map((story) => story.id));
  const ids = new Map<string, string>();
  for (const batch of batches) {
    const range = `${batch[0].id}-${batch.at(-1)?.id}`;
    const id = batch.length > 1 && !taken.has(range) ? range : batch[0].id;
    taken.add(id);
    for (const story of batch) ids.set(story.id, id);
  }
  const keepsFileOrder = [...graph.keys()].every((id, at) => plan.stories[at]?.id === id);
  const byFirst = new Map(
    batches.map((batch, place) => {
      const story = batch.length > 1 ? merge(batch, graph) : batch[0];
      const id = ids.get(story.id) ?? story.id;
      const dependsOn = [...new Set(story.dependsOn.map((need) => ids.get(need) ?? need))];
      return [story.id, { ...story, id, dependsOn, ...(!keepsFileOrder && { priority: place }) }];
    }),
  );
  return { ...plan, stories: plan.stories.flatMap((story) => byFirst.get(story.id) ?? []) };
}

/** A batch needs only what comes before its first story, so joining it cannot make a cycle. */
function batchesOf(plan: Plan, graph: Graph): Batch[] {
  const byId = new Map(plan.stories.map((story) => [story.id, story]));
  const parked = new Set(plan.openQuestions.flatMap((question) => question.stories));
  const batches: Batch[] = [];
  let batch: Batch | undefined;
  let passedOver = new Set<string>();
  for (const id of graph.keys()) {
    const story = byId.get(id) as Story;
    const isOpen = !story.done && !story.aside;
    const canJoin = isOpen && isTiny(story) && !parked.has(id);
    const fits = batch?.[0].phase === story.phase && !story.dependsOn.some((need) => passedOver.has(need));
    if (batch && canJoin && fits && batch.length < tiny.perStory) {
      batch.push(story);
      continue;
    }
    const own: Batch = [story];
    batches.push(own);
    if (isOpen) [batch, passedOver] = [canJoin ? own : undefined, new Set()];
    else passedOver.add(id);
  }
  return batches;
}

function isTiny(story: Story): boolean {
  const size = [story.title, story.description, ...story.criteria].join("").length;
  return (
    Boolean(story.phase) &&
    !story.slices &&
    !story.members &&
    story.criteria.length <= tiny.criteria &&
    size <= tiny.characters
  );
}

function merge(batch: Batch, graph: Graph): Story {
  const [first] = batch;
  const members = batch.map((story) => story.id);
  const outside = (needs: readonly string[]) => needs.filter((id) => !members.includes(id));
  const stated = outside(batch.flatMap((story) => story.dependsOn));
  const declared = batch.every((story) => (story.declared || story.dependsOn.length > 0) && story.group === undefined);
  // Once a story has one edge it waits for nothing else, so the order that was assumed must be spelled out too.
  const assumed = stated.length > 0 ? outside(members.flatMap((id) => graph.get(id) ?? [])) : [];
  const checks = batch.flatMap((story) => story.checks ?? []);
  return {
    id: first.id,
    title: first.phase ?? first.title,
    description: paragraphs(batch.flatMap((story) => [`### ${story.id}: ${story.title}`, story.description])),
    criteria: [...batch.map((story) => story.title), ...batch.flatMap((story) => story.criteria)],
    dependsOn: [...stated, ...assumed],
    done: false,
    phase: first.phase,
    members,
    ...(declared && { declared }),
    ...(first.priority !== undefined && { priority: first.priority }),
    ...(first.group !== undefined && batch.every((story) => story.group === first.group) && { group: first.group }),
    ...(checks.length > 0 && { checks }),
  };
}

/** Gives slices to each open story that has far more criteria or subtasks than one session can meet. */
export function splitOversized(plan: Plan): Plan {
  const stories = plan.stories.map((story) => {
    if (story.done || story.slices || story.members) return story;
    const subtasks = [...story.description.matchAll(/^- \[ \] (?!\S+ \(skip this\))(.+)/gm)].map(
      (match) => match[1] ?? "",
    );
    // Steps stay together: a session that ended on "write a failing test" could not pass the gates.
    const hasSteps = subtasks.some((text) => stepWord.test(numberedName(text)?.label ?? ""));
    if (!hasSteps && subtasks.length > oversized.subtasks) {
      return { ...story, slices: slicesOf(subtasks, oversized.subtasksPerSlice, "Do these subtasks:") };
    }
    if (story.criteria.length <= oversized.criteria) return story;
    return { ...story, slices: slicesOf(story.criteria, oversized.criteriaPerSlice, "Meet these criteria:") };
  });
  return { ...plan, stories };
}

function slicesOf(parts: readonly string[], most: number, lead: string): Slice[] {
  const count = Math.ceil(parts.length / most);
  const edge = (at: number) => Math.ceil((at * parts.length) / count);
  return Array.from({ length: count }, (_, at) => ({
    id: `part-${at + 1}`,
    text: [lead, ...parts.slice(edge(at), edge(at + 1)).map((part) => `- ${part}`)].join("\n"),
    done: false,
  }));
}
