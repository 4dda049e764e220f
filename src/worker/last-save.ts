import type { EventOf, RunEvent } from "../run/events.ts";
import { publishFully } from "../store/mirror.ts";
import { SaveRefused } from "../store/store.ts";
import { backoff } from "./state-sync.ts";
import type { RunAccess } from "./workplace.ts";

const SAVE_TRIES = 8;
const LONGEST_REFUSAL = 2000;
/** A refused save's own consequences, which are drawn afresh. */
const REDONE: readonly RunEvent["type"][] = ["faulted", "workerLeft", "dispatched", "reserved", "branchMoved"];

async function persistently({ journal, clock }: RunAccess, save: () => Promise<void>): Promise<void> {
  for (let failures = 0; ; failures++) {
    try {
      return await save();
    } catch (error) {
      if (error instanceof SaveRefused || failures + 1 === SAVE_TRIES) throw error;
      journal.note(`Will try again: ${(error as Error).message}`);
      await new Promise<void>((resolve) => clock.after(backoff(failures), resolve));
    }
  }
}

/** A worker's last save. When the remote refuses it, the run is held, and all that the remote will take is kept. */
export async function saveAndShow(access: RunAccess, worker: string): Promise<void> {
  const { ledger, mirror } = access;
  const refusal = await refusalOf(access, () => publishFully(ledger, mirror));
  if (refusal === undefined) return;
  const reason =
    `The push was refused. Allow Ralph to push ${ledger.run.branch} and refs/ralph/**, ` +
    `or remove the cause below, then resume the run.\n${refusal}`;
  const held = { type: "faulted", reason, holdsBranch: true, at: ledger.now() } as const;
  let events: RunEvent[] = [];
  // Without the landings, the work stays on the train.
  ledger.amend((unsaved) => {
    events = unsaved.filter(({ type }) => !REDONE.includes(type) && type !== "checkpointed");
    return [held, ...events];
  });
  if ((await refusalOf(access, () => ledger.save())) !== undefined) {
    ledger.amend(() => [held]);
    await saveOneByOne(access, events);
  }
  ledger.apply({ type: "workerLeft", worker, forced: true });
  if ((await refusalOf(access, () => publishFully(ledger, mirror))) !== undefined) throw new SaveRefused(reason);
}

/** Each attempt's work is pushed alone and off the train, so that one refused commit costs no other story its own. */
async function saveOneByOne(access: RunAccess, events: readonly RunEvent[]): Promise<void> {
  const { ledger } = access;
  for (const event of events.filter(({ type }) => type !== "stacked" && type !== "conflicted")) {
    ledger.amend((unsaved) => [...unsaved, event]);
    if (event.type !== "attemptEnded" || !(event.work || event.screenshots)) continue;
    const refusal = await refusalOf(access, () => ledger.save());
    if (refusal !== undefined)
      ledger.amend((unsaved) => unsaved.map((each) => (each === event ? withoutWork(event, refusal) : each)));
  }
}

function withoutWork(event: EventOf<"attemptEnded">, output: string): RunEvent {
  const outcome = { as: "failed", reason: "The remote refused its commit.", output } as const;
  return { ...event, outcome, work: undefined, screenshots: undefined };
}

export async function refusalOf(access: RunAccess, save: () => Promise<void>): Promise<string | undefined> {
  try {
    await persistently(access, save);
    return undefined;
  } catch (error) {
    if (error instanceof SaveRefused) return error.message.slice(0, LONGEST_REFUSAL);
    throw error;
  }
}
