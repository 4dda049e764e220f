import { mkdirSync, readFileSync, renameSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { quote } from "shell-quote";
import * as z from "zod";
import { parseJson } from "../../agents/watcher.ts";
import { withPatch } from "../../git/changes.ts";
import { LARGEST_FILE } from "../../git/conversions.ts";
import { DESCRIPTION_FILE, ORDER_FILE, type Order } from "../../run/checkpoints.ts";
import type { Checkpoint } from "../../run/run.ts";
import { FILES_REMEMBERED } from "../../run/stories.ts";
import type { Seat } from "../../sandbox/sandbox.ts";
import { readUntrusted } from "../../sandbox/untrusted.ts";
import { redact } from "../../secrets/redact.ts";
import { sessionFileOf } from "../checkout.ts";
import { messageOf } from "../wording.ts";
import type { Workplace } from "../workplace.ts";
import type { Author, StoryAssignment } from "./assignment.ts";
import type { Opening } from "./changes.ts";
import { pushablePart } from "./pushable.ts";

/** A file that keeps changing is pushed again each time, so a large one waits for its session's end. */
const LARGEST_SAVED_FILE = 10 * 2 ** 20;
const LARGEST_DESCRIPTION = 2 * LARGEST_FILE;
const MOST_MISSING = 20;
const POLL_MS = 1000;

const descriptionSchema = z.union([
  z.object({ patch: z.string(), tooLarge: z.array(z.string().max(4096)) }),
  z.object({ error: z.string() }),
]);

/** What a later process needs in order to pick up a session's checkout. */
export interface OpenSession {
  attempt: string;
  checkout: string;
  opening: Opening;
  order: Order;
}

/** Saves a session's files while it runs. The seat describes them, since the agent can still change them. */
export class Checkpoints {
  readonly #assignment: StoryAssignment;
  readonly #opening: Opening;
  readonly #since = Date.now();
  readonly #setAside = new Set<string>();
  readonly #file: string;

  constructor(assignment: StoryAssignment, opening: Opening) {
    this.#assignment = assignment;
    this.#opening = opening;
    this.#file = sessionFileOf(assignment.place, assignment.checkout.index);
  }

  /** Gives the script that runs beside one turn of the agent. */
  beside(setAside: readonly string[]): string {
    const { place, checkout, attempt } = this.#assignment;
    const { seat, workspace } = checkout;
    for (const path of setAside) this.#setAside.add(path);
    const order: Order = {
      base: this.#opening.tree,
      setAside: [...this.#setAside],
      strays: workspace.strays,
      since: this.#since,
      largestFile: LARGEST_SAVED_FILE,
    };
    const open: OpenSession = { attempt, checkout: seat.checkout, opening: this.#opening, order };
    mkdirSync(dirname(this.#file), { recursive: true });
    writeFileSync(`${this.#file}.part`, JSON.stringify(open));
    renameSync(`${this.#file}.part`, this.#file);
    const describe = giveOrder(seat, order);
    const file = join(seat.exchange, ORDER_FILE);
    utimesSync(file, this.#since / 1000, this.#since / 1000);
    // The order's time marks the last look, so that an agent that only reads starts no Node process.
    const stamp = quote([file]);
    const isEdited = `[ -n "$(find . -name .git -prune -o -name node_modules -prune -o -newer ${stamp} -print -quit)" ]`;
    // It outlives an agent's `pkill sleep`.
    const wait = `sleep ${Math.ceil(place.pace.checkpointMs / 1000)} || [ $? -gt 128 ]`;
    return `while ${wait}; do if ${isEdited}; then touch ${stamp}; ${describe}; fi; done`;
  }

  /** Takes in the seat's descriptions until `signal` ends that. It never rejects. */
  async follow(signal: AbortSignal): Promise<void> {
    const { place, checkout, task, onCheckpoint } = this.#assignment;
    let [last, lastTrouble] = [JSON.stringify({ patch: "", tooLarge: [] }), ""];
    let savedTree = this.#opening.tree;
    while (await sleep(POLL_MS, true, { signal }).catch(() => false)) {
      try {
        const description = await takeDescription(checkout.seat);
        if (description === undefined || description === last) continue;
        const { tree, commit } = await examineDescription(this.#assignment, this.#opening, description);
        if (tree !== savedTree) onCheckpoint(await commit());
        [last, savedTree] = [description, tree];
      } catch (error) {
        const { message } = error as Error;
        if (message !== lastTrouble)
          place.journal.note(`${task.change.id}: its files so far were not saved. ${message}`);
        lastTrouble = message;
      }
    }
  }
}

export function openSessionIn(place: Workplace, index: number): OpenSession | undefined {
  try {
    return JSON.parse(readFileSync(sessionFileOf(place, index), "utf8"));
  } catch {
    return undefined;
  }
}

/** Gives the command with which the seat carries it out. */
export function giveOrder({ exchange }: Seat, order: Order): string {
  const file = join(exchange, ORDER_FILE);
  rmSync(file, { recursive: true, force: true });
  // An exclusive creation follows no link that the agent has put there.
  writeFileSync(file, JSON.stringify(order), { flag: "wx" });
  return quote(["ralph", "checkpoint", exchange]);
}

export async function takeDescription({ exchange }: Seat): Promise<string | undefined> {
  const [file, taken] = [join(exchange, DESCRIPTION_FILE), join(exchange, `${DESCRIPTION_FILE}.taken`)];
  try {
    renameSync(file, taken);
  } catch {
    return undefined;
  }
  const bytes = await readUntrusted(taken, LARGEST_DESCRIPTION);
  if (!bytes) throw new Error("They are too large.");
  return bytes.toString();
}

/** The described files, less what must never be pushed. `commit` gives nothing when they are as the session found them. */
export async function examineDescription(author: Author, opening: Opening, text: string) {
  const { place, task } = author;
  const { repository } = place;
  const description = parseJson(descriptionSchema, text) ?? { error: "The seat's description cannot be read." };
  if ("error" in description) throw new Error(redact(description.error, place.secrets()).slice(0, 500));
  const { patch, tooLarge } = description;
  const described = await withPatch(repository, opening.tree, Buffer.from(patch, "base64"));
  const { tree, altered } = await pushablePart(author, opening.tree, described);
  async function commit(): Promise<Checkpoint | undefined> {
    if (tree === opening.tree) return undefined;
    return {
      start: opening.start,
      commit: await repository.commit(tree, [opening.start], messageOf(place, task.change)),
      files: (await repository.changedPaths(opening.start, tree)).slice(0, FILES_REMEMBERED),
      missing: redact([...altered, ...tooLarge].slice(0, MOST_MISSING), place.secrets()),
    };
  }
  return { tree, commit };
}
