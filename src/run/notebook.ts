import type { AddedTask } from "./events.ts";
import { textHash } from "./hash.ts";
import type { Learning, Signal } from "./run.ts";

/** Both lie beside the result file. The harness writes the first, and an agent's tools append to the second. */
export const CONTEXT_FILE = "context.json";
export const ENTRIES_FILE = "notebook.jsonl";

/** `ralph tools check` writes a file with the first ending there, and waits for its twin with the second. */
export const REQUEST_ENDING = ".request.json";
export const ANSWER_ENDING = ".answer.json";

export interface CheckAnswer {
  objections: string[];
  notes: string[];
}

export const LEARNING_KINDS = ["pattern", "decision", "fix", "context"] as const;

export const LONGEST_LEARNING = 400;

export interface Context {
  checkout: string;
  /** The commit that the session's work is a change to. */
  start: string;
  /** Absent when memory is switched off. */
  learnings?: Learning[];
  /** The ids of those that come from the repository's own file. */
  filed: string[];
  tasks: (AddedTask & { open: boolean })[];
  /** The ids of the plan's stories that are not done yet, and of those that are. */
  stories: { open: string[]; closed: string[] };
  tasksLeft: number;
  publishes: string[];
}

export type Entry =
  { learning: Omit<Learning, "id"> } | { forget: string } | { task: AddedTask } | { close: string } | { emit: Signal };

/** The same for two learnings that differ only in case, spacing or punctuation. */
export function learningId(text: string): string {
  return `mem-${textHash(
    text
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]+/gu, " ")
      .trim(),
  ).slice(0, 8)}`;
}
