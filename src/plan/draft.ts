import type { OpenQuestion, Story } from "./plan.ts";

export interface Invalid {
  kind: "invalid";
  message: string;
}

/** Replaces a stretch of a file's text. A function is given the time of writing. */
export interface Edit {
  start: number;
  end: number;
  text: string | ((now: Date) => string);
}

/** Something on a line that a reader could not settle. `text` goes on from "file:line: ". */
export interface Doubt {
  line: number;
  text: string;
}

/** A story as a reader found it, with what error messages and status write-back need. */
export interface DraftStory extends Story {
  file: string;
  line: number;
  /** Where the dependencies are written, if not on the story's first line. */
  dependencyLine?: number;
  /** The edits that mark this story done in its file. */
  marks: Edit[];
  /** Marks that may mean done and were not taken so. They are warnings while the story is open. */
  doubts?: Doubt[];
  /** The plan gave no id, so the story is known by its place. */
  positional?: boolean;
  /** Files that hold the rest of the story. */
  pointers?: string[];
}

/** A plan as a reader found it, before any checks. */
export interface Draft {
  kind: "draft";
  file: string;
  format: string;
  title: string;
  overview: string;
  stories: DraftStory[];
  branchName?: string;
  openQuestions?: OpenQuestion[];
  warnings?: string[];
  /** The file holds other lists of tasks too, each under a tag. */
  hasTags?: boolean;
  /** Files that hold the rest of the overview. */
  pointers?: string[];
  /** Items that only gather stories, and are marked done once all of those are. */
  parents?: { children: DraftStory[]; marks: Edit[] }[];
}

export function invalid(file: string, line: number | undefined, problem: string): Invalid {
  return { kind: "invalid", message: `${file}${line ? `:${line}` : ""}: ${problem}` };
}

const mostExplained = 20;

/** Past the first few, one warning lists the lines. */
export function warningsAt(file: string, doubts: readonly Doubt[]): string[] {
  const warnings = doubts.slice(0, mostExplained).map(({ line, text }) => `${file}:${line}: ${text}`);
  const more = doubts.slice(mostExplained).map(({ line }) => line);
  return more.length > 0 ? [...warnings, `${file}: also check lines ${more.join(", ")}.`] : warnings;
}

export function paragraphs(parts: readonly (string | undefined | false)[]): string {
  return parts.filter(Boolean).join("\n\n");
}
