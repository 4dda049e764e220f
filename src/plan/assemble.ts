import { closest } from "fastest-levenshtein";
import { linkedFrom, withoutRepeats } from "./attachments.ts";
import { type Draft, type DraftStory, type Invalid, invalid, warningsAt } from "./draft.ts";
import { sortByNeeds } from "./graph.ts";
import { limits, tooMuch } from "./limits.ts";
import type { Plan, Story } from "./plan.ts";
import { isManual } from "./wording.ts";

/** Checks what a reader found and turns it into a Plan. */
export function assemble(draft: Draft): { kind: "plan"; plan: Plan } | Invalid {
  if (draft.stories.length > limits.stories) return tooMuch(draft.file, "stories", limits.stories);
  const byId = new Map<string, DraftStory>();
  for (const story of draft.stories) {
    const first = byId.get(story.id);
    if (first) {
      const where = first.file === story.file ? `on line ${first.line}` : `in ${first.file}`;
      return invalid(
        story.file,
        story.line,
        `the duplicate id ${story.id} is already used ${where}. Give one of the two another id.`,
      );
    }
    byId.set(story.id, story);
  }

  const warnings = [...(draft.warnings ?? [])];
  const stories: Story[] = [];
  for (const story of draft.stories) {
    const unknown = story.dependsOn.find((id) => !byId.has(id));
    // Plan files come and go in a queue, so one that names an absent file only waits.
    if (unknown !== undefined && draft.format !== "plan-md") return unknownDependency(story, unknown, [...byId.keys()]);
    const waits = unknown && !story.done ? `It depends on ${unknown}, which is not in this plan` : undefined;
    if (waits)
      warnings.push(
        `${story.id} waits for ${unknown}, which is not in this plan. Add that file or remove the dependency.`,
      );
    if (!story.done) warnings.push(...warningsAt(story.file, story.doubts ?? []));
    stories.push(toStory(story, waits));
  }

  const { cycle } = sortByNeeds([...byId.keys()], (id) => byId.get(id)?.dependsOn ?? []);
  const culprit = byId.get(cycle?.[0] ?? "");
  if (cycle && culprit) {
    const shown = cycle.length > 12 ? [...cycle.slice(0, 6), "…", ...cycle.slice(-5)] : cycle;
    const problem = `these stories form a dependency cycle: ${shown.join(" → ")}. Remove one of those dependencies.`;
    return invalid(culprit.file, culprit.dependencyLine ?? culprit.line, problem);
  }

  const links = [
    linkedFrom(draft.overview, draft.file),
    ...draft.stories.map((story) => linkedFrom([story.description, ...story.criteria].join("\n"), story.file)),
  ];
  const open = new Set(stories.filter((story) => !story.done).map((story) => story.id));
  const plan: Plan = {
    title: draft.title,
    format: draft.format,
    overview: draft.overview,
    stories,
    ...(draft.branchName && { branchName: draft.branchName }),
    openQuestions: (draft.openQuestions ?? []).flatMap((question) => {
      const waiting = question.stories.filter((id) => open.has(id));
      return waiting.length > 0 || question.stories.length === 0 ? [{ ...question, stories: waiting }] : [];
    }),
    attachments: withoutRepeats(links.flatMap((each) => each.attachments)),
    warnings: [...new Set([...warnings, ...links.flatMap((each) => each.warnings)])],
  };
  return { kind: "plan", plan };
}

function unknownDependency(story: DraftStory, unknown: string, ids: readonly string[]): Invalid {
  const others = ids.filter((id) => id !== story.id);
  const fix =
    others.length > 0
      ? `Correct it (the nearest id is ${closest(unknown.slice(0, 100), others)}) or remove it.`
      : "Remove it, or name the folder that holds both stories.";
  return invalid(
    story.file,
    story.dependencyLine ?? story.line,
    `${story.id} depends on the unknown story ${unknown}. ${fix}`,
  );
}

function toStory(draft: DraftStory, waits: string | undefined): Story {
  const { file, line, dependencyLine, marks, doubts, positional, pointers, ...story } = draft;
  story.dependsOn = [...new Set(story.dependsOn)];
  if (waits) story.aside ??= { as: "blocked", reason: waits };
  if (isManual(story.title)) story.aside ??= { as: "manual" };
  if (story.done) story.aside = undefined;
  // A Plan is stored as JSON and must come back equal.
  const defined: Record<string, unknown> = {};
  for (const [key, value] of Object.entries(story)) if (value !== undefined) defined[key] = value;
  return defined as unknown as Story;
}
