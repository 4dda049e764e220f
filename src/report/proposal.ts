import { diffPlans, markOf } from "../plan/diff.ts";
import { prerequisites } from "../plan/order.ts";
import type { Graph, Plan, Story } from "../plan/plan.ts";
import { planOf } from "../run/plan-view.ts";
import type { Proposal, Run } from "../run/run.ts";
import { addressed } from "./decision.ts";
import { dollars, duration, storyCount } from "./figures.ts";
import { folded, list, page, quote, section, series, table } from "./page.ts";
import { storyIds, storyName } from "./stories.ts";
import { inline, mermaidLabel, prose } from "./text.ts";

/** Four in five of 298 stories, timed from the git histories of 13 public runs, fell in this range. */
const STORY_MINUTES = [2, 7] as const;
/** An assumption: the cost depends on the model and the repository. */
const STORY_DOLLARS = [0.3, 3] as const;
const USUAL_SLOTS = 4;
/** Past these a graph is unreadable, and GitHub refuses to draw it at 500 edges. */
const MOST_DRAWN = { stories: 40, edges: 200 };

export function proposalComment(run: Run, { plan, why }: Proposal): string {
  const isEdit = why === "edited" && run.revision > 0;
  return page(
    `## 📝 PLAN: ${inline(plan.title || run.plan.title, 200)}`,
    addressed(run, isEdit ? "the PRD was edited, and these changes need approval." : "this plan needs approval."),
    ...(isEdit ? difference(planOf(run), plan) : wholePlan(run, plan)),
    section(
      "Warnings",
      list(plan.warnings, (warning) => inline(warning, 400), 3000),
    ),
    "Comment `/ralph approve` to go ahead, `/ralph revise <what to change>`, or `/ralph reject`.",
  );
}

function wholePlan(run: Run, plan: Plan): string[] {
  const graph = prerequisites(plan.stories);
  const open = plan.stories.filter(({ done, aside }) => !done && !aside);
  return [
    plan.overview.trim() && quote(prose(plan.overview, 1500)),
    diagram(open, graph),
    table(["Story", "After"], open, (story) => [storyName(story), storyIds(graph.get(story.id) ?? [])], 15_000),
    folded("What each story must do", series(open, storyText, 20_000)),
    skippedAsDone(plan.stories.filter(({ done }) => done)),
    open.length > 0 ? estimate(run, open, graph) : "",
  ];
}

export function skippedAsDone(stories: readonly Story[]): string {
  return folded(`${storyCount(stories.length)} skipped, which the plan marks as done`, list(stories, storyName));
}

function storyText(story: Story): string {
  return page(
    storyName(story),
    story.description.trim() && quote(prose(story.description, 600)),
    list(story.criteria, (criterion) => inline(criterion, 300), 3000),
  );
}

function diagram(stories: Story[], graph: Graph): string {
  if (stories.length < 2 || stories.length > MOST_DRAWN.stories) return "";
  const nodes = new Map(stories.map(({ id }, index) => [id, `s${index}`]));
  const edges = stories.flatMap(({ id }) =>
    (graph.get(id) ?? []).flatMap((need) => (nodes.has(need) ? `  ${nodes.get(need)} --> ${nodes.get(id)}` : [])),
  );
  if (edges.length > MOST_DRAWN.edges) return "";
  const labels = stories.map(({ id, title }) => `  ${nodes.get(id)}["${mermaidLabel(`${id} ${title}`)}"]`);
  return ["```mermaid", "flowchart TD", ...labels, ...edges, "```"].join("\n");
}

/** How many stories must run one after another. */
function longestChain(stories: Story[], graph: Graph): number {
  const waitingFor = new Map(stories.map(({ id }) => [id, 0]));
  const dependants = new Map<string, string[]>(stories.map(({ id }) => [id, []]));
  for (const { id } of stories) {
    const needs = (graph.get(id) ?? []).filter((need) => dependants.has(need));
    waitingFor.set(id, needs.length);
    for (const need of needs) dependants.get(need)?.push(id);
  }
  function release(id: string): boolean {
    waitingFor.set(id, (waitingFor.get(id) ?? 0) - 1);
    return waitingFor.get(id) === 0;
  }
  let length = 0;
  for (let wave = [...waitingFor.keys()].filter((id) => waitingFor.get(id) === 0); wave.length > 0; length++) {
    wave = wave.flatMap((id) => dependants.get(id) ?? []).filter(release);
  }
  return length;
}

function estimate({ settings }: Run, stories: Story[], graph: Graph): string {
  const slots = (settings.parallel ?? USUAL_SLOTS) * settings.workers;
  const rounds = Math.max(longestChain(stories, graph), Math.ceil(stories.length / slots));
  const time = STORY_MINUTES.map((minutes) => duration(rounds * minutes * 60_000)).join(" to ");
  const price = STORY_DOLLARS.map((usd) => dollars(usd * stories.length)).join(" to ");
  const basis = `${storyCount(stories.length)}, up to ${slots} at once, assuming ${STORY_MINUTES.join(" to ")} minutes and ${STORY_DOLLARS.map(dollars).join(" to ")} for each`;
  return `**Estimate:** ${time}, and ${price}. That is ${basis}; gates and repairs come on top. The run pauses at ${dollars(settings.limits.usd)}.`;
}

function difference(before: Plan, after: Plan): string[] {
  const { added, removed, changed, marked, overview } = diffPlans(before, after);
  function pick(plan: Plan, ids: readonly string[]): Story[] {
    const wanted = new Set(ids);
    return plan.stories.filter(({ id }) => wanted.has(id));
  }
  return [
    section("Added", series(pick(after, added), storyText, 15_000)),
    section("Changed, and now reading", series(pick(after, changed), storyText, 15_000)),
    section("Removed", list(pick(before, removed), storyName)),
    section(
      "Marked anew",
      list(pick(after, marked), (story) => `${storyName(story)}: ${markOf(story)}`),
    ),
    section("New overview", overview && quote(prose(after.overview, 4000))),
    "Until this is approved, the run follows the plan as it was. Finished work is kept either way.",
  ];
}
