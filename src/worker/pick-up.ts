import { errand } from "../agents/errands.ts";
import { LARGEST_FILE } from "../git/conversions.ts";
import { mayCarryOn } from "../run/checkpoints.ts";
import { goalAsStory } from "../run/planning.ts";
import type { Attempt, Change } from "../run/run.ts";
import { changesOf } from "../run/stories.ts";
import { examineDescription, giveOrder, openSessionIn, takeDescription } from "./attempt/checkpoints.ts";
import type { Workplace } from "./workplace.ts";

/** Takes the files out of the checkouts that a killed worker left on this machine, before anything empties them. */
export async function pickUpCheckouts(place: Workplace, worker: string): Promise<void> {
  const { run } = place.ledger;
  for (const change of [undefined, ...changesOf(run)]) {
    const attempt = change ? change.attempts.at(-1) : run.attempts.findLast(({ kind }) => kind === "plan");
    if (!attempt || !mayCarryOn(run, change, attempt)) continue;
    const name = change?.id ?? attempt.kind;
    try {
      if (await pickUp(place, worker, change, attempt))
        place.journal.note(`${name}: picked up the files that its last session left`);
    } catch (error) {
      place.journal.note(
        `${name}: the files that its last session left were not picked up. ${(error as Error).message}`,
      );
    }
  }
}

async function pickUp(place: Workplace, worker: string, own: Change | undefined, { id, slot }: Attempt) {
  const { ledger, sandbox } = place;
  const { run } = ledger;
  const left = openSessionIn(place, slot);
  const change = own ?? (run.planning && goalAsStory(run, run.planning));
  if (left?.attempt !== id || !change) return false;
  const seat = await sandbox.seat("agent", slot);
  if (seat.checkout !== left.checkout) return false;
  const { output } = await errand(seat, giveOrder(seat, { ...left.order, largestFile: LARGEST_FILE }));
  const description = await takeDescription(seat);
  if (description === undefined) throw new Error(output);
  const { commit } = await examineDescription({ place, run, task: { change } }, left.opening, description);
  const checkpoint = await commit();
  return checkpoint && !ledger.apply({ type: "checkpointed", worker, attempt: id, story: own?.id, checkpoint });
}
