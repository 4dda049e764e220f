import { advance } from "../run/advance.ts";
import type { EventBody } from "../run/events.ts";
import type { Run, Selection } from "../run/run.ts";
import { isFinished } from "../run/status.ts";
import type { Ledger } from "../store/ledger.ts";
import { isRunning } from "./jobs.ts";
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
  for (const { job } of ledger.run.leases.workers) if (!isRunning(job)) ledger.apply({ type: "jobLost", job });
  // A bare `ralph run` after a question must not widen `--only` to the whole plan.
  const keeps = !source && Object.keys(selection).length === 0 && !isFinished(ledger.run);
  const chosen = keeps ? ledger.run.options.selection : selection;
  if (yolo) ledger.apply({ type: "continued", by, yolo, keepBlocked: true, selection: ledger.run.options.selection });
  if (source?.reading.kind === "plan") ledger.apply({ type: "planEdited", plan: source.reading.plan, prd: source.prd });
  const { proposal } = ledger.run;
  if (yolo && proposal) ledger.apply({ type: "commanded", by, command: { name: "approve" }, hash: proposal.hash });
  const refusal = ledger.apply({ type: "continued", by, selection: chosen, keepBlocked: true });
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
