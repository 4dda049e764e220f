import type { CheckResult, Run } from "../run/run.ts";
import { type Status, statusOf } from "../run/status.ts";
import { changesOf, isChore } from "../run/stories.ts";
import { isProof, redResults } from "../run/verdicts.ts";
import type { CheckRun, Conclusion } from "./check-run.ts";
import { duration } from "./figures.ts";
import { bindingGates, gateTable, outputBlock, unverifiedAlert } from "./gates.ts";
import { commitLink, type Links } from "./links.ts";
import { page } from "./page.ts";
import { stateReasons, stateTitle } from "./state.ts";
import { progressOf, storyName, storyTable } from "./stories.ts";
import { failedProofCheck, storyChecks } from "./story-checks.ts";
import { logText } from "./text.ts";

const MOST_ANNOTATIONS = 50;
const OUTPUT_LENGTH = 12_000;

/** A run that waits has no job, so its check is completed rather than left spinning. */
const CONCLUSIONS: Partial<Record<Status, Conclusion>> = {
  done: "success",
  partial: "neutral",
  waiting: "action_required",
  paused: "action_required",
  stopped: "cancelled",
  blocked: "failure",
  failed: "failure",
};

export function checkRuns(run: Run, links: Links): CheckRun[] {
  const landed =
    run.head === run.base.commit ? [] : [runCheck(run, links), ...headChecks(run), ...storyChecks(run, links)];
  return [...landed, ...ejectedChecks(run, links)];
}

function runCheck(run: Run, links: Links): CheckRun {
  const status = statusOf(run);
  const isUnverified = status === "done" && bindingGates(run).length === 0;
  const conclusion = isUnverified ? "neutral" : CONCLUSIONS[status];
  return {
    name: "Ralph",
    commit: run.head,
    ...(conclusion ? { status: "completed", conclusion } : { status: "in_progress" }),
    title: `${stateTitle(run)}: ${progressOf(run).text}${isUnverified ? ", nothing verified" : ""}`,
    summary: page(`**${progressOf(run).text}** done.`, ...stateReasons(run), unverifiedAlert(run), gateTable(run)),
    text: storyTable(run, links),
    annotations: [],
    retry: conclusion === "failure",
  };
}

function headChecks(run: Run): CheckRun[] {
  if (run.train.verdict?.commit !== run.head) return [];
  return run.train.verdict.results.map((gate) => {
    const check = gateCheck(gate, run.head);
    if (gate.skipped)
      return { ...check, title: "Skipped", summary: "Nothing under its paths has changed since it passed." };
    if (gate.ok || !run.gates.waived.includes(gate.name)) return check;
    const summary = "This gate already failed on the base and was waived, so it verifies nothing.";
    return { ...check, conclusion: "neutral", title: "Waived", summary, annotations: [] };
  });
}

function ejectedChecks(run: Run, links: Links): CheckRun[] {
  return changesOf(run).flatMap((story) => {
    const verdict = story.tries.failure?.verdict;
    if (!verdict || verdict.commit === run.head) return [];
    const summary = `${storyName(story)} failed this gate at ${commitLink(verdict.commit, links)}, so that commit did not land.`;
    const failed = redResults(run, verdict);
    if (!isChore(story) && failed.some(isProof)) return failedProofCheck(story, verdict.commit, failed);
    return failed.map((gate) => ({
      ...gateCheck(gate, verdict.commit),
      summary,
      retry: story.progress.state === "blocked",
    }));
  });
}

function gateCheck(gate: CheckResult, commit: string): CheckRun {
  const passed = gate.flaky ? "Flaky: failed, then passed in" : "Passed in";
  return {
    name: `Ralph / ${logText(gate.name).slice(0, 80)}`,
    commit,
    status: "completed",
    conclusion: gate.ok ? "success" : "failure",
    title:
      gate.kind === "integrity"
        ? "Existing checks were changed"
        : `${gate.ok ? passed : "Failed after"} ${duration(gate.ms)}`,
    summary: `This gate ${gate.ok ? "passed" : "failed"} in a checkout that no agent had touched.`,
    text: page(outputBlock(gate.output, OUTPUT_LENGTH)) || undefined,
    annotations: gate.ok ? [] : (gate.annotations ?? []).slice(0, MOST_ANNOTATIONS),
  };
}
