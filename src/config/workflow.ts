import type { AgentConfig } from "./agent.ts";

const STORY_START = "story.start";
/** Hands the story to the harness, which runs the gates. No hat hears it. */
export const STORY_DONE = "story.done";
/** Published by the harness when every story is on the train. It wakes the closing review. */
export const RUN_BUILT = "run.built";

/** What the Run needs of a hat to route events. It holds no instructions and no commands. */
export interface Role {
  id: string;
  /** Dotted topics, in which `*` stands for one segment; a lone `*` matches any topic. */
  triggers: string[];
  publishes: string[];
  /** Published when the agent names no event. */
  default?: string;
  /** Turns on one story. Past them, `<id>.exhausted` is published instead. */
  max?: number;
}

export interface Hat extends Role {
  instructions: string;
  agent?: AgentConfig;
  /** Its changes are thrown away. */
  readOnly?: boolean;
  /** What the harness must see before its event counts: a failing gate, or that the story has changed a file. */
  expect?: "red" | "change";
}

export interface Workflow<Wearer extends Role = Hat> {
  /** The topic with which each story begins. */
  start: string;
  hats: Wearer[];
  /** Stories end in a report, and nothing is committed. */
  report: boolean;
  /** Whether a goal is first turned into a plan, or worked on as one story. */
  plan: boolean;
}

export const BUILDER: Hat = {
  id: "builder",
  triggers: [STORY_START],
  publishes: [STORY_DONE],
  default: STORY_DONE,
  instructions: "",
};
export const CLOSING_REVIEW: Hat = {
  id: "closing-review",
  triggers: [RUN_BUILT],
  publishes: [],
  instructions: "",
  readOnly: true,
};

export const defaultWorkflow: Workflow = {
  start: STORY_START,
  report: false,
  plan: true,
  hats: [BUILDER, CLOSING_REVIEW],
};

/** Published in place of an event whose hat has had its turns. */
export function exhausted(hat: string): string {
  return `${hat}.exhausted`;
}

/** How many of the topic's segments the pattern names; -1 for a lone `*`, and nothing when it does not match. */
export function specificity(pattern: string, topic: string): number | undefined {
  if (pattern === "*") return -1;
  const [wanted, given] = [pattern.split("."), topic.split(".")];
  if (wanted.length !== given.length || wanted.some((part, index) => part !== "*" && part !== given[index]))
    return undefined;
  return wanted.filter((part) => part !== "*").length;
}

/** The hat with the most specific trigger for a topic. */
export function route<Wearer extends Role>(hats: readonly Wearer[], topic: string): Wearer | undefined {
  const matches = hats.flatMap((hat) =>
    hat.triggers.map((pattern) => ({ hat, score: specificity(pattern, topic) ?? Number.NaN })),
  );
  return matches.filter(({ score }) => !Number.isNaN(score)).sort((a, b) => b.score - a.score)[0]?.hat;
}
