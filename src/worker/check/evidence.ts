import { evidenceFor, failedOn, planCommandsOf } from "../../proof/criteria.ts";
import { provesNothing } from "../../proof/shell.ts";
import type { CommandResult, ProofResult, RunStory } from "../../run/run.ts";
import { failedProof, type ProofOf } from "../../run/verdicts.ts";
import type { Trials, testFinder } from "./trials.ts";

/** All that running evidence on one commit needs. */
interface Prover {
  trials: Trials;
  findTest: ReturnType<typeof testFinder>;
  /** Whether a gate with this very command has passed on the commit. */
  hasPassed(command: string): boolean;
}

type Finding = "proven" | "unchecked" | Pick<CommandResult, "output" | "ms" | "annotations" | "log">;

export function offersProof(story: RunStory): boolean {
  return (
    planCommandsOf(story).length > 0 || story.criteria.some((_, index) => evidenceFor(story, index + 1).length > 0)
  );
}

/** Runs a story's evidence and its plan's commands. Each failure is a red result. */
export async function prove(story: RunStory, prover: Prover): Promise<{ checked: number[]; red: ProofResult[] }> {
  const checked: number[] = [];
  const red: ProofResult[] = [];
  function fail(proof: Omit<ProofOf, "story">, about: string, failure: Exclude<Finding, string>): void {
    red.push(failedProof({ ...proof, story: story.id }, { ...failure, output: `${about}\n${failure.output}` }));
  }
  for (const [index, text] of story.criteria.entries()) {
    const proof = { kind: "criterion", number: index + 1 } as const;
    const findings: Finding[] = [];
    for (const { test, command } of evidenceFor(story, index + 1)) {
      if (test?.trim()) findings.push(await tryTest(test, prover));
      if (command?.trim()) findings.push(await tryCommand(command, prover));
    }
    const about = `Criterion ${index + 1} of ${story.id} is not proven: ${text.slice(0, 500)}`;
    const failure = findings.find((finding) => typeof finding === "object");
    if (failure) fail(proof, about, failure);
    else if (findings.includes("proven")) checked.push(index + 1);
    else if (findings.length > 0 && failedOn(story, proof))
      fail(proof, about, {
        ms: 0,
        output: "Its evidence failed before, so it needs a test or a command that can fail.",
      });
  }
  for (const [index, command] of planCommandsOf(story).entries()) {
    const finding = await tryCommand(command, prover);
    if (typeof finding === "object")
      fail({ kind: "plan check", number: index + 1 }, `The plan of ${story.id} gives this check.`, finding);
  }
  return { checked, red };
}

async function tryCommand(command: string, { trials, hasPassed }: Prover): Promise<Finding> {
  if (provesNothing(command)) return "unchecked";
  if (hasPassed(command)) return "proven";
  const { result } = await trials.runPatiently(command);
  return result.ok
    ? "proven"
    : { ms: result.ms, annotations: result.annotations, log: result.log, output: `$ ${command}\n${result.output}` };
}

async function tryTest(test: string, { trials, findTest }: Prover): Promise<Finding> {
  const command = await findTest(test);
  if (!command) return "unchecked";
  const advice = 'Write the test, or correct the evidence: "path::name", with the path from the repository\'s root.';
  if (command === "missing") return { ms: 0, output: `There is no file for the test ${test}. ${advice}` };
  const { outcome, result } = await trials.runPatiently(command);
  if (outcome === "passed") return "proven";
  if (outcome === "no runner") return "unchecked";
  const cause = outcome === "absent" ? `No test that ran matches ${test}. ${advice}` : `The test ${test} failed.`;
  return { ms: result.ms, annotations: result.annotations, log: result.log, output: `${cause}\n${result.output}` };
}
