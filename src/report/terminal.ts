import { summaryOf } from "../config/detect/recipes.ts";
import { diffPlans, markOf } from "../plan/diff.ts";
import type { Story } from "../plan/plan.ts";
import { holdsOf } from "../run/holds.ts";
import { planOf } from "../run/plan-view.ts";
import type { Change, Proposal, Question, Run } from "../run/run.ts";
import {
  allAttempts,
  attemptCount,
  gateNames,
  listedChanges,
  openQuestions,
  statusOf,
  storyStatuses,
} from "../run/status.ts";
import { blockerOf, isIn, reportOf, settlerOf } from "../run/stories.ts";
import { redResults } from "../run/verdicts.ts";
import { discussionLine } from "./discussion.ts";
import { cost, moment, storyCount } from "./figures.ts";
import { proofLine } from "./proof.ts";
import { reviewLines } from "./review.ts";
import { markedDone } from "./stories.ts";

const OUTPUT_LINES = 15;
const HEALTH = ["runnable", "waiting", "blocked", "skipped", "done"];

function paragraphs(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join("\n\n");
}

function indented(text: string): string {
  return text.replace(/^/gm, "    ");
}

/** Some programs give the cause first, and others last. */
function shortened(output: string): string {
  const lines = output.trimEnd().split("\n");
  if (lines.length > 2 * OUTPUT_LINES + 1) lines.splice(OUTPUT_LINES, lines.length - 2 * OUTPUT_LINES, "[…]");
  return indented(lines.join("\n"));
}

function storyTable(run: Run): string {
  const statuses = storyStatuses(run);
  const stories = listedChanges(run);
  const width = Math.min(24, Math.max(0, ...stories.map(({ id }) => id.length)));
  function row(change: Change): string {
    const { id, title, needs, attempts } = change;
    const word = isIn(change, "marked") ? ` (marked by ${settlerOf(change)}, not verified)` : "";
    const status = statuses.get(id) ?? "";
    const tries = attemptCount(attempts) > 1 ? ` (${attemptCount(attempts)} attempts)` : "";
    const after =
      status === "waiting" && needs.length > 0
        ? ` (after ${needs.slice(0, 4).join(", ")}${needs.length > 4 ? ", …" : ""})`
        : "";
    return `  ${status.padEnd(9)} ${id.padEnd(width)}  ${title}${word}${tries}${after}`;
  }
  return stories.map(row).join("\n");
}

export function health(run: Run): Record<string, number> {
  const counts = Object.fromEntries(HEALTH.map((status) => [status, 0]));
  const statuses = storyStatuses(run);
  for (const { id, progress } of listedChanges(run)) {
    const status = statuses.get(id) ?? progress.state;
    counts[status] = (counts[status] ?? 0) + 1;
  }
  return counts;
}

function warnings(run: Run): string {
  return run.plan.warnings.map((warning) => `Warning: ${warning}`).join("\n");
}

/** What a plan would do if it ran now. */
export function healthText(run: Run): string {
  const counts = Object.entries(health(run)).map(([status, count]) => `${count} ${status}`);
  return paragraphs(
    `${run.plan.title} (${run.plan.format}, ${storyCount(listedChanges(run).length)})`,
    storyTable(run),
    `${counts.join(", ")}, ${run.plan.warnings.length} warnings`,
    ...openQuestions(run).map(
      ({ text, parks }) => `Open question${parks.length > 0 ? `, for ${parks.join(", ")}` : ""}: ${text}`,
    ),
    warnings(run),
    run.proposal && `${proposalText(run, run.proposal)}\n\nThis would wait for "ralph approve".`,
  );
}

function toolLines(run: Run): string {
  const { setup, detected, waived, flaky } = run.gates;
  function gate(name: string): string {
    const step = detected.find((each) => each.name === name);
    const notes = [
      step && `detected: ${summaryOf(step) ?? step.name}`,
      waived.includes(name) && "waived",
      flaky.includes(name) && "flaky",
      redResults(run, run.train.verdict).some((result) => result.name === name) && "failing",
    ].filter(Boolean);
    return notes.length > 0 ? `${name} (${notes.join("; ")})` : name;
  }
  const names = gateNames(run);
  return [
    Array.isArray(setup) && setup.length > 0 && `Setup: ${setup.map(summaryOf).join(", ")} (detected)`,
    names.length > 0 && `Gates: ${names.map(gate).join(", ")}`,
    setup &&
      names.every((name) => waived.includes(name)) &&
      (names.length > 0
        ? "Every gate was waived, so nothing was verified."
        : "No gate is in force, so nothing was verified. Name your checks under gates in .github/ralph.yml."),
    proofLine(run.stories),
    `Cost: ${cost(allAttempts(run))}`,
  ]
    .filter(Boolean)
    .join("\n");
}

export function questionText({ id, story, text, context, options, recommended, kind }: Question): string {
  return [
    `DECISION ${id}${story ? ` (${story})` : ""}: ${text}`,
    context && (kind === "base" ? shortened(context) : indented(context)),
    ...options.map((option, index) => `  ${index + 1}. ${option}${index + 1 === recommended ? " (recommended)" : ""}`),
  ]
    .filter(Boolean)
    .join("\n");
}

function blockedText(change: Change): string {
  const {
    id,
    attempts,
    tries: { failure },
    result: { patch },
  } = change;
  const outputs = [
    failure?.output,
    ...(failure?.verdict?.results.filter(({ ok }) => !ok).map(({ output }) => output) ?? []),
  ];
  return [
    `BLOCKED ${id}: ${blockerOf(change)}`,
    ...(attempts.length > 1 ? attempts.slice(-5) : []).map(
      ({ kind, outcome, detail }) => `  ${kind}: ${detail ?? outcome}`,
    ),
    ...[...outputs, patch].flatMap((output) => (output ? shortened(output) : [])),
    `Deal with the cause and run "ralph retry ${id}", or leave it out with "ralph skip ${id}".`,
  ].join("\n");
}

/** All that approving would accept: the whole plan, or each story that differs from the plan in force. */
export function proposalText(run: Run, { plan }: Proposal): string {
  const overview = plan.overview.trim() && indented(plan.overview.trim());
  const cautions = plan.warnings.map((warning) => `Warning: ${warning}`).join("\n");
  if (run.revision === 0)
    return paragraphs(
      `Proposed plan: ${plan.title || run.plan.title}`,
      overview,
      ...plan.stories.map((story) => storyText(story)),
      cautions,
    );
  const difference = diffPlans(planOf(run), plan);
  const stories = plan.stories.flatMap((story) => {
    const how = (["added", "changed", "marked"] as const).find((each) => difference[each].includes(story.id));
    return how ? storyText(story, `${how}: `) : [];
  });
  return paragraphs(
    "The plan has changed:",
    difference.overview && `  changed: the overview\n${overview}`,
    ...stories,
    difference.removed.map((id) => `  removed: ${id}`).join("\n"),
    cautions,
  );
}

function storyText(story: Story, lead = ""): string {
  const { id, title, description, criteria, dependsOn, checks = [] } = story;
  const after = dependsOn.length > 0 ? ` (after ${dependsOn.join(", ")})` : "";
  const heading = `  ${lead}${id}  ${title}${after}`;
  if (markOf(story) !== "open") return `${heading} (${markOf(story)}, so no agent builds it)`;
  const lines = [description.trim(), ...criteria.map((each) => `- ${each}`), ...checks.map((each) => `$ ${each}`)];
  return [heading, ...lines.filter(Boolean).map(indented)].join("\n");
}

/** What a person should know before any agent starts. */
export function startText(run: Run): string {
  const done = markedDone(run).map(({ id, title }) => `\n  ${id}  ${title}`);
  return paragraphs(done.length > 0 && `Skipped, since the plan marks them as done:${done.join("")}`, warnings(run));
}

/** How an issue that is no plan would reach its first agent. */
export function goalText(run: Run): string {
  const { goal = "", found = [] } = run.planning ?? {};
  return paragraphs(
    `${run.plan.title} (goal)`,
    "An agent would read this, and build it if it fits one session or else write a plan:",
    indented(goal),
    found.length > 0 && "It would also be told:",
    ...found.map(indented),
    warnings(run),
  );
}

export function discussionText(run: Run): string {
  const { discussion, steering } = run.guidance;
  return paragraphs(
    discussionLine(run),
    ...(discussion?.comments ?? []).map(({ by, text }) => indented(`${by}: ${text}`)),
    ...steering.map(({ by, text }) => indented(`${by} steers: ${text}`)),
  );
}

function isSatisfied(change: Change): boolean {
  return isIn(change, "satisfied");
}

function satisfiedText({ id, result: { summary } }: Change): string {
  return `${id} needed no change, says its agent:\n${indented(summary ?? "It gave no reason.")}`;
}

export function statusText(run: Run): string {
  const stories = listedChanges(run);
  const done = stories.filter((change) => isIn(change, "done", "marked", "satisfied")).length;
  const manual = stories.filter((change) => isIn(change, "manual"));
  const count = stories.length > 0 ? `, ${done} of ${storyCount(stories.length)} done` : "";
  const progress = stories.length > 0 && stories.every(isSatisfied) ? ", with nothing to change" : count;
  const where = run.head === run.base.commit ? "" : ` on ${run.branch}`;
  return paragraphs(
    `${run.plan.title}: ${statusOf(run)}${progress}${where}`,
    storyTable(run),
    ...stories.filter(isSatisfied).map(satisfiedText),
    toolLines(run),
    ...stories.map((story) => reportOf(story) && `Report on ${story.id}:\n${reportOf(story)}`),
    ...reviewLines(run),
    manual.length > 0 && `Left for a person:\n${manual.map(({ id, title }) => `  [ ] ${id} ${title}`).join("\n")}`,
    warnings(run),
    ...stories.filter((change) => isIn(change, "blocked")).map(blockedText),
    ...openQuestions(run).map(
      (question) => `${questionText(question)}\nAnswer with "ralph answer ${question.id} <number or text>".`,
    ),
    run.proposal &&
      `${proposalText(run, run.proposal)}\n\nAccept it with "ralph approve", change it with "ralph edit", ask for changes with "ralph revise <text>", or drop it with "ralph reject".`,
    ...holdsOf(run).map(({ reason, until }) => `${reason}${until ? ` Run again after ${moment(until)}.` : ""}`),
  );
}
