import { learningId } from "./notebook.ts";
import type { Learning, Run } from "./run.ts";
import { addStory } from "./story.ts";

const MOST_LEARNINGS = 200;

export function remember(run: Run, learnings: readonly Omit<Learning, "id">[], forgotten: readonly string[]): void {
  if (!run.settings.memory || learnings.length + forgotten.length === 0) return;
  const added = new Map(learnings.map((learning) => [learningId(learning.text), learning]));
  const kept = run.guidance.learnings.filter(({ id }) => !added.has(id));
  const all = [...kept, ...[...added].map(([id, learning]) => ({ ...learning, id }))];
  run.guidance.learnings = all.filter(({ id }) => !forgotten.includes(id)).slice(-MOST_LEARNINGS);
}

/** The repository's own memories, and what the run has learned besides. */
export function knownTo(run: Run, filed: readonly Learning[]): Learning[] {
  const ids = new Set(filed.map(({ text }) => learningId(text)));
  return [...filed, ...run.guidance.learnings.filter(({ id }) => !ids.has(id))];
}

export function foldLearnings(run: Run): string | undefined {
  if (run.guidance.learnings.length === 0) return "The agents have recorded no learnings in this run.";
  const description = [
    "Add those of these learnings that will stay true and useful to AGENTS.md, creating it if need be.",
    "Merge them with what it says already, and change no other file.\n",
    ...run.guidance.learnings.map(({ text }) => `- ${text}`),
  ].join("\n");
  addStory(run, "learn", { title: "Record what this run learned in AGENTS.md", description });
  return undefined;
}
