import { renameSync, writeFileSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { parseJson } from "../../agents/watcher.ts";
import { ANSWER_ENDING, type CheckAnswer, REQUEST_ENDING } from "../../run/notebook.ts";
import type { Seat } from "../../sandbox/sandbox.ts";
import { readUntrusted } from "../../sandbox/untrusted.ts";

const LARGEST_REQUEST = 100 * 2 ** 20;
const POLL_MS = 100;

const requestSchema = z.object({ patch: z.string(), ignored: z.array(z.string()) });

/** The agent's files as it describes them itself: the harness never reads a checkout while an agent can change it. */
export interface Draft {
  patch: Buffer;
  ignored: string[];
}

/** Answers each `ralph tools check` of a session, until `signal` ends that. */
export async function answerChecks(
  seat: Seat,
  check: (draft: Draft) => Promise<CheckAnswer>,
  signal: AbortSignal,
): Promise<void> {
  const seen = new Set<string>();
  while (await sleep(POLL_MS, true, { signal }).catch(() => false)) {
    const names = await readdir(seat.exchange).catch(() => []);
    const name = names.find((each) => each.endsWith(REQUEST_ENDING) && !seen.has(each));
    if (name === undefined) continue;
    seen.add(name);
    const path = join(seat.exchange, name);
    const request = parseJson(requestSchema, (await readUntrusted(path, LARGEST_REQUEST))?.toString() ?? "");
    const answer = await (request
      ? check({ patch: Buffer.from(request.patch, "base64"), ignored: request.ignored })
      : Promise.reject(new Error("The change is larger than 100 MB."))
    ).catch(
      (error: Error): CheckAnswer => ({ objections: [`Ralph could not check this. ${error.message}`], notes: [] }),
    );
    const file = path.slice(0, -REQUEST_ENDING.length) + ANSWER_ENDING;
    try {
      // An exclusive creation follows no link that the agent has put there.
      writeFileSync(`${file}.part`, JSON.stringify(answer), { flag: "wx", mode: 0o644 });
      renameSync(`${file}.part`, file);
    } catch {
      // The agent has taken the name, and so goes without its answer.
    }
  }
}
