import { advance } from "../run/advance.ts";
import type { EventBody } from "../run/events.ts";
import type { Run, Selection } from "../run/run.ts";
import { isFinished } from "../run/status.ts";
import type { Ledger } from "../store/ledger.ts";
import { forgetDeadJobs } from "./jobs.ts";
import { BadInput } from "./output.ts";
import type { Source } from "./source.ts";

interface Continuation {
  by: string;
  /** Absent for a bare `ralph run`. */
  source?: Source;
  selection: Selection;
  yolo?: boolean;
}

/** Brings an earlier run in line with the command that continues it. */
export function carryOn(ledger: Pick<Ledger, "run" | "apply">, { by, source, selection, yolo }: Continuation): void {
  ledger.apply({ type: "timePassed" });
  forgetDeadJobs(ledger);
  // A bare `ralph run` after a question must not widen `--only` to the whole plan.
  const keeps = !source && Object.keys(selection).length === 0 && !isFinished(ledger.run);
  const chosen = keeps ? ledger.run.options.selection : selection;
  const edit = source?.reading.kind === "plan" ? { plan: source.reading.plan, prd: source.prd } : undefined;
  const refusal = ledger.apply({ type: "continued", by, ...edit, yolo, selection: chosen, keepBlocked: true });
  if (refusal) throw new BadInput(refusal);
}

/** The run as `carryOn` would leave it, never saved. */
export function imagineContinued(run: Run, continuation: Continuation): Run {
  const ledger = {
    run,
    apply(body: EventBody) {
      const advanced = advance(ledger.run, { ...body, at: Date.now() });
      ledger.run = advanced.run;
      return advanced.refusal;
    },
  };
  carryOn(ledger, continuation);
  return ledger.run;
}
