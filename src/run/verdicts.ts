import type { CheckResult, CommandResult, IntegrityResult, ProofResult, Run, Verdict } from "./run.ts";

export function redResults(run: Run, verdict: Verdict | undefined): CheckResult[] {
  return verdict?.results.filter(({ ok, name }) => !ok && !run.gates.waived.includes(name)) ?? [];
}

export function namesOf(results: readonly { name: string }[]): string {
  return results.map(({ name }) => name).join(", ");
}

export function isProof(result: CheckResult): result is ProofResult {
  return result.kind === "criterion" || result.kind === "plan check";
}

export function isIntegrity(result: CheckResult): result is IntegrityResult {
  return result.kind === "integrity";
}

export type ProofOf = Pick<ProofResult, "kind" | "story" | "number">;

export function failedProof(of: ProofOf, failure: Pick<CommandResult, "ms" | "output" | "annotations">): ProofResult {
  return { ...failure, ...of, name: `${of.story} ${of.kind} ${of.number}`, ok: false };
}

/** How many cars are known to be good, and the verdict on which the rest of the train stands. */
export function lastGreen({ train }: Run): { cleared: number; verdict: Verdict | undefined } {
  const cleared = train.cars.findLastIndex((car) => car.green) + 1;
  return { cleared, verdict: train.cars[cleared - 1]?.green ?? train.verdict };
}
