import type { Run } from "../run/run.ts";
import { createRun, type Start } from "../run/start.ts";
import { isFalseStart } from "../run/status.ts";
import { settlerOf, THE_PLAN } from "../run/stories.ts";
import { Ledger } from "../store/ledger.ts";
import type { Store } from "../store/store.ts";

// Starting a run, and replacing one, by label, terminal or dashboard. The `continued` event continues one.

/** What differs from when the run began. Each may cost a request, so it is asked only if it matters. */
interface Changes {
  isConfigChanged(): Promise<boolean>;
  hasBaseMoved(): Promise<boolean>;
}

export type Failed = { error: string };

/** What GitHub and the terminal each add to the start of a run. */
interface Venue {
  store: Store;
  now: () => number;
  /** The last look at the new Run. Nothing has been saved yet. */
  prepare(run: Run): Promise<{ run: Run } | Failed>;
  /** Saves and shows the run that has been replaced. */
  retire(replaced: Ledger): Promise<void>;
}

/** Creates and saves a run, in place of `replaced`. It has no ledger when another writer has just created it. */
export async function beginRun(venue: Venue, start: Start, replaced?: Ledger): Promise<{ ledger?: Ledger } | Failed> {
  const taken = [...(start.taken ?? []), ...(await promisedBranches(venue.store, start, replaced?.run))];
  const created = createRun({ ...start, taken });
  const prepared = "error" in created ? created : await venue.prepare(created.run);
  if ("error" in prepared) return prepared;
  if (replaced) endUnlessLanded(replaced);
  if (replaced?.dirty) await venue.retire(replaced);
  return { ledger: await Ledger.create(venue.store, prepared.run, start.prd, venue.now) };
}

/** Another run whose plan names the same branch may have landed nothing yet, and so have the branch only in name. */
async function promisedBranches(store: Store, { reading, taken }: Start, replaced?: Run): Promise<string[]> {
  const wanted = reading.kind === "plan" && reading.plan.branchName;
  if (!wanted || taken?.includes(wanted)) return [];
  const branches: string[] = [];
  for (const id of await store.list()) {
    const run = (await store.load(id))?.run;
    if (run && (run.head !== run.base.commit || !(run.closed || id === replaced?.id))) branches.push(run.branch);
  }
  return branches;
}

/** Ends a run that has no pull request to end it. */
export function endUnlessLanded(ledger: Ledger): void {
  const { closed, head, base } = ledger.run;
  if (!closed && head === base.commit) ledger.apply({ type: "ended" });
}

/** A run keeps the base and the workflow that it began with, so one with nothing to lose is replaced after a change. */
export async function isReplaced(run: Run, changes: Changes): Promise<boolean> {
  if (!isFalseStart(run)) return false;
  if (await changes.isConfigChanged()) return true;
  // Any commit may be the cure, such as one that adds the agent's script, but a guess must not cost what people have said.
  return wasInTrouble(run) && !hasPeoplesInput(run) && changes.hasBaseMoved();
}

function wasInTrouble({ notices, questions }: Run): boolean {
  return (
    notices.some(({ kind }) => kind === "ERROR" || kind === "BLOCKED") || questions.some(({ kind }) => kind === "base")
  );
}

function hasPeoplesInput(run: Run): boolean {
  return (
    run.guidance.steering.length > 0 ||
    run.questions.some(({ kind, answer }) => answer && kind !== "base") ||
    run.attempts.some(({ kind, outcome }) => kind === "plan" && outcome === "reported") ||
    run.stories.some((story) => story.origin === "request" || (settlerOf(story) ?? THE_PLAN) !== THE_PLAN)
  );
}
