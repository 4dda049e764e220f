import type { Plan } from "../plan/plan.ts";
import type { EventOf } from "../run/events.ts";
import type { Run } from "../run/run.ts";
import { isFalseStart } from "../run/status.ts";
import { settlerOf, THE_PLAN } from "../run/stories.ts";
import type { Ledger } from "../store/ledger.ts";

// What it means to ask again for a source that has a run already, by label, terminal or dashboard.

/** What differs from when the run began. Each may cost a request, so it is asked only if it matters. */
interface Changes {
  isConfigChanged(): Promise<boolean>;
  hasBaseMoved(): Promise<boolean>;
}

interface Continuation extends Omit<EventOf<"continued">, "type" | "at"> {
  /** The source as it now reads. */
  edit?: { plan: Plan; prd: string };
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

/** Gives the refusal, if there is one. */
export function continueRun(
  ledger: Pick<Ledger, "run" | "apply">,
  { edit, ...asked }: Continuation,
): string | undefined {
  const { by, yolo } = asked;
  // The edit comes before the selection, which may name a new story, and after `yolo`, which spares it the approval.
  if (edit && yolo)
    ledger.apply({ type: "continued", by, yolo, keepBlocked: true, selection: ledger.run.options.selection });
  if (edit) ledger.apply({ type: "planEdited", ...edit });
  return ledger.apply({ type: "continued", ...asked });
}
