/** One step of a story that gets a session of its own. */
export interface Slice {
  id: string;
  text: string;
  done: boolean;
}

export interface Story {
  id: string;
  title: string;
  /** The story's whole section as Markdown, apart from its title and criteria. */
  description: string;
  criteria: string[];
  /** Declared edges only. `prerequisites` adds the order that the plan implies. */
  dependsOn: string[];
  done: boolean;
  /** The plan says what this story waits for, even if that is nothing. */
  declared?: boolean;
  /** Stories that share a group may run together; a group follows the one before it. */
  group?: string;
  /** Lower runs first. */
  priority?: number;
  phase?: string;
  slices?: Slice[];
  /** Shell commands that the plan offers as proof of its criteria. */
  checks?: string[];
  /** Those of `checks` that the plan gives for one criterion, with its text. */
  proofs?: { criterion: string; command: string }[];
  /** The plan itself keeps the story out of the run. `manual` means that only a person can do it. */
  aside?: { as: "skipped" | "blocked" | "manual"; reason?: string };
  /** The ids, in the plan's file, of the tasks that were grouped into this story. */
  members?: string[];
  /** The sub-issue or linked issue that it stands for. */
  issue?: number;
  /** The files that a `plan` or `link` session expects it to change. Only the scheduler reads them. */
  touches?: string[];
}

export interface OpenQuestion {
  text: string;
  options: string[];
  /** The stories that wait for the answer. */
  stories: string[];
}

/** An image or a file that the plan links to: a URL, or a path from the repository's root. */
export interface Attachment {
  kind: "url" | "path";
  target: string;
}

/** The format of a plan that an agent wrote. */
export const WRITTEN = "written";

export interface Plan {
  title: string;
  format: string;
  /** Everything that belongs to no single story: goals, non-goals, technical notes. */
  overview: string;
  stories: Story[];
  branchName?: string;
  openQuestions: OpenQuestion[];
  attachments: Attachment[];
  warnings: string[];
}

/** Text that is no plan. An agent does it, or writes a plan for it. */
export interface Goal {
  kind: "goal";
  text: string;
  /** What the reader noticed in it and did not act on, for the planner. */
  found?: string[];
  warnings?: string[];
}

/** Story id to the ids that must come first. */
export type Graph = ReadonlyMap<string, readonly string[]>;
