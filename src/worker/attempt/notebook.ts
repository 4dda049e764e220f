import { writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { parseJson } from "../../agents/watcher.ts";
import type { AttemptEnd } from "../../run/events.ts";
import { CONTEXT_FILE, type Context, ENTRIES_FILE, learningId } from "../../run/notebook.ts";
import type { Signal } from "../../run/run.ts";
import type { Seat } from "../../sandbox/sandbox.ts";
import { readUntrusted } from "../../sandbox/untrusted.ts";
import { clipped, learningSchema } from "./result.ts";

const LARGEST_NOTEBOOK = 2 ** 20;
const MOST_ENTRIES = 500;

const entrySchema = z.union([
  z.object({ learning: learningSchema }),
  z.object({ forget: clipped(100) }),
  z.object({ close: clipped(100) }),
  z.object({ emit: z.object({ topic: clipped(100), payload: clipped(20_000) }) }),
  z.object({
    task: z.object({
      id: z.string().regex(/^TASK-\w{1,12}$/),
      title: clipped(200),
      description: clipped(4000).optional(),
      priority: z.int().optional(),
      blockedBy: z.array(clipped(200)),
    }),
  }),
]);

export type Notes = Required<Pick<AttemptEnd, "learnings" | "forgotten" | "tasks" | "closedTasks">> & {
  signal?: Signal;
};

/** Gives `ralph tools` and `ralph emit` what they need inside a session, which has no token and no state. */
export function openNotebook(seat: Seat, context: Context): void {
  writeFileSync(join(seat.exchange, CONTEXT_FILE), JSON.stringify(context));
}

export async function readNotebook(seat: Seat): Promise<Notes> {
  const notes: Notes = { learnings: [], forgotten: [], tasks: [], closedTasks: [] };
  const lines =
    (await readUntrusted(join(seat.exchange, ENTRIES_FILE), LARGEST_NOTEBOOK))?.toString().split("\n") ?? [];
  // A kill may have cut the last line short.
  for (const entry of lines
    .filter(Boolean)
    .slice(-MOST_ENTRIES)
    .flatMap((line) => parseJson(entrySchema, line) ?? [])) {
    if ("learning" in entry) {
      notes.learnings.push(entry.learning);
      notes.forgotten = notes.forgotten.filter((id) => id !== learningId(entry.learning.text));
    } else if ("forget" in entry) notes.forgotten.push(entry.forget);
    else if ("close" in entry) notes.closedTasks.push(entry.close);
    else if ("task" in entry) notes.tasks.push(entry.task);
    else notes.signal = entry.emit;
  }
  return notes;
}
