import { assemble } from "./assemble.ts";
import { parsePlan } from "./parse.ts";
import type { Goal, Plan } from "./plan.ts";

export type Reading = { kind: "plan"; plan: Plan } | Goal | { kind: "invalid"; message: string };

/** Reads a plan in any known format. `name` is its path, for messages and relative links, and names an untitled plan unless `title` does. */
export function readPlan(text: string, name: string, title?: string): Reading {
  const parsed = parsePlan(text, name, title);
  return parsed.kind === "draft" ? assemble(parsed) : parsed;
}
