import type { EventBody } from "../run/events.ts";
import type { Run } from "../run/run.ts";
import type { Ledger } from "./ledger.ts";

/** Where a Run is shown: GitHub, or the user's repository and terminal. */
export interface Mirror {
  /** Reservations for what `show` will have to create. They ride in the same save as their cause. */
  reservations(run: Run): EventBody[];
  /** Makes the outside match a saved Run. It reports each creation as it is made, so a later failure loses none. */
  show(run: Run, report: (event: EventBody) => void): Promise<void>;
}

export function reserveFor(ledger: Ledger, mirror: Mirror): void {
  for (const reservation of mirror.reservations(ledger.run)) ledger.apply(reservation);
}

/** What the mirror reports is applied, and left for the next save. */
export function showSaved(ledger: Ledger, mirror: Mirror): Promise<void> {
  return mirror.show(ledger.saved, (event) => ledger.apply(event));
}

/** One pass of save and reconcile. */
async function publish(ledger: Ledger, mirror: Mirror): Promise<void> {
  reserveFor(ledger, mirror);
  await ledger.save();
  await showSaved(ledger, mirror);
}

/** Publishes until nothing is left to save or reserve: the last thing that a writer does. */
export async function publishFully(ledger: Ledger, mirror: Mirror): Promise<void> {
  do {
    await publish(ledger, mirror);
    reserveFor(ledger, mirror);
  } while (ledger.dirty);
}
