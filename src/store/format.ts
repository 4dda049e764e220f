import type { RunEvent } from "../run/events.ts";
import { textHash } from "../run/hash.ts";
import { RUN_VERSION, type Run, runSchema } from "../run/run.ts";
import { eventOfAnyFormat, runFromFormat1 } from "./format-1/run.ts";
import type { Save } from "./store.ts";

export const RUN_FILE = "run.json";
export const LOG_FILE = "events.jsonl";

/** The whole files that a save replaces. */
export function filesOf({ run, events }: Save): Record<string, string> {
  const files: Record<string, string> = { [RUN_FILE]: `${JSON.stringify(run)}\n` };
  for (const event of events) {
    if ("prd" in event && event.prd !== undefined) files[`prd-${textHash(event.prd)}.md`] = event.prd;
  }
  return files;
}

/** The lines that a save appends to the log, without the bulk that the other files hold. */
export function logLines(events: readonly RunEvent[]): string {
  const bulk = new Set(["prd", "plan", "output", "annotations", "files", "patch", "markdown"]);
  return events
    .map((event) => `${JSON.stringify(event, (key, value) => (bulk.has(key) ? undefined : value))}\n`)
    .join("");
}

export function saveMessage({ run }: Save): string {
  return `Update run ${run.id}`;
}

export function decodeRun(text: string): Run {
  const stored = JSON.parse(text);
  // By way of JSON, as if it had been stored so.
  const run: Run = stored.version === 1 ? JSON.parse(JSON.stringify(runFromFormat1(stored))) : stored;
  if (run.version !== RUN_VERSION) {
    throw new Error(`This run is stored in format ${run.version}, and this Ralph reads ${RUN_VERSION}. Upgrade Ralph.`);
  }
  const [issue] = runSchema.safeParse(run).error?.issues ?? [];
  if (issue)
    throw new Error(`This run's ${RUN_FILE} is damaged: ${issue.path.join(".")} is missing or of the wrong type.`);
  return run;
}

export function decodeLog(text: string): RunEvent[] {
  return text.split("\n").flatMap((line) => (line ? eventOfAnyFormat(JSON.parse(line)) : []));
}
