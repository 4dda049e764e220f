import { holdsOf } from "../run/holds.ts";
import type { Attempt, Change, CommandResult, Failure, Run } from "../run/run.ts";
import { attemptCount } from "../run/status.ts";
import { changeById } from "../run/stories.ts";
import { addressed } from "./decision.ts";
import { cost, counted, duration } from "./figures.ts";
import { failedGates, outputBlock } from "./gates.ts";
import { type Links, link, resultLink } from "./links.ts";
import { folded, list, page, section, series, table } from "./page.ts";
import { holdAdvice, restartAdvice } from "./state.ts";
import { commandFor, storyIds, storyPhrase } from "./stories.ts";
import { code, inline, prose } from "./text.ts";

const OUTCOMES: Record<NonNullable<Attempt["outcome"]>, string> = {
  changed: "Made changes",
  satisfied: "Found nothing to change",
  asked: "Asked a question",
  blocked: "Needs a person",
  failed: "Failed",
  red: "Failed the gates",
  interrupted: "Interrupted",
  reported: "Reported",
  handed: "Handed the story to the next hat",
};
const ATTEMPTS_SHOWN = 10;
const LINES_UNFOLDED = 15;

/** A BLOCKED or an ERROR, about one story or the whole run. */
export function troubleComment(
  run: Run,
  notice: { kind: "BLOCKED" | "ERROR"; story?: string; text: string },
  links: Links,
): string {
  const heading = `## ${notice.kind === "BLOCKED" ? "🛑" : "❌"} ${notice.kind}`;
  const story = changeById(run, notice.story);
  const holds = holdsOf(run);
  if (!story) {
    return page(
      heading,
      addressed(run, holds.length > 0 ? "the run cannot go on without you." : "the run needs your attention."),
      prose(notice.text, 4000),
      ...new Set(holds.map(holdAdvice)),
      run.holds.fault && restartAdvice(run),
    );
  }
  const dependants = run.stories.filter(
    ({ needs, progress }) => progress.state === "pending" && needs.includes(story.id),
  );
  return page(
    `${heading}: ${inline(story.id, 40)}`,
    addressed(run, `${storyPhrase(story)} ${story.progress.state === "blocked" ? "needs you" : "ran into trouble"}.`),
    prose(notice.text, 4000),
    lastTry(story, links),
    story.progress.state === "blocked" &&
      section("What to do", nextStep(story), story.tries.failure && restartAdvice(run)),
    story.tries.failure && section("What failed", whatFailed(story.tries.failure, notice.text)),
    section("What was tried", attemptTable(story)),
    dependants.length > 0 && `Waiting for it: ${storyIds(dependants.map(({ id }) => id))}. Other stories go on.`,
  );
}

/** Which attempt it ended on, and why there is no other. */
function lastTry({ attempts, tries: { failure, failures, conflict } }: Change, { repository }: Links): string {
  const last = attempts.at(-1);
  if (!failure || conflict || !last || !["failed", "red"].includes(last.outcome ?? "")) return "";
  const log = last.job ? ` (${link("job log", `${repository}/actions/runs/${last.job}`)})` : "";
  const why =
    failure.repeats > 1
      ? `it failed in the same way ${failure.repeats} times in a row`
      : `\`limits.attempts\` allows ${counted(failures, "failure")}`;
  return `Attempt ${attemptCount(attempts)}${log} was the last: ${why}.`;
}

/** For a run that cannot be saved, and so can post no notice of its own. */
export function unsavedComment(run: Run, cause: string): string {
  return page(
    "## ❌ ERROR",
    addressed(run, "Ralph can no longer save this run."),
    prose(cause, 4000),
    "Once that is fixed, the run goes on by itself within the hour.",
  );
}

export function unsavedReply(cause: string): string {
  return page(
    "Ralph could not record that.",
    prose(cause, 4000),
    "Once that is fixed, Ralph carries it out within the hour. Delete your comment if you no longer want that.",
  );
}

function nextStep(story: Change): string {
  const cause =
    story.attempts.at(-1)?.outcome === "blocked" || !story.tries.failure
      ? "When that is done, comment"
      : "Fix the cause, or give a hint with `/ralph steer <text>`. Then comment";
  const others = `To leave it out, use ${commandFor("skip", story)}; if you did it yourself, ${commandFor("done", story)}.`;
  return `${cause} ${commandFor("retry", story)}.\n\n${others}`;
}

function whatFailed({ summary, output = "", verdict }: Failure, said: string): string {
  const gates = failedGates(verdict?.results);
  if (gates.length === 0) return page(!said.includes(summary) && inline(summary, 1000), outputBlock(output, 4000));
  // A repair that ended badly has words of its own, beside the failure that it was to mend.
  return page(outputBlock(output, 4000), series(gates, gateFailure, 30_000));
}

/** Once the failing places are named, long output can be folded away. */
function gateFailure({ name, output, annotations = [] }: CommandResult): string {
  const places = list(
    annotations,
    ({ path, line, message }) => `${code(`${path.slice(-200)}:${line}`)} ${inline(message, 200)}`,
    1500,
  );
  const block = outputBlock(output, 4000);
  const isLong = block.split("\n").length > LINES_UNFOLDED;
  return page(`The gate **${inline(name, 60)}**:`, places, places && isLong ? folded("Its output", block) : block);
}

function attemptTable({ attempts }: Change): string {
  return table(
    ["Attempt", "Result", "Time", "Cost"],
    [...attempts.entries()].slice(-ATTEMPTS_SHOWN),
    ([index, attempt]) => [
      `${index + 1}. ${attempt.kind}`,
      attempt.detail ? inline(attempt.detail, 200) : attempt.outcome ? OUTCOMES[attempt.outcome] : "Running",
      attempt.endedAt === undefined ? "" : duration(attempt.endedAt - attempt.startedAt),
      cost([attempt]),
    ],
  );
}

/** `run` has taken the place of one whose state is gone, on the same branch or on a new one. */
export function lostRunComment(run: Run, lost: string, isOnItsBranch: boolean, links: Links): string {
  const where = isOnItsBranch
    ? `goes on in ${resultLink(run, links)}, and keeps the stories of the plan that it finds there`
    : "starts from the beginning";
  return page(
    `The state of run ${code(lost)} has been deleted from \`refs/ralph/\`. Run ${code(run.id)} ${where}.`,
    "Lost with it are unfinished work, answers, added stories, review comments that were still to be done, the limits that were set for it and the record of what it spent. Say again what still matters.",
  );
}

export function lostRunReply(lost: string): string {
  return `The state of run ${code(lost)} has been deleted, so nothing was done. Remove its issue's \`ralph\` label and add it again, or run the workflow: the new run goes on with the same branch. Then say that again.`;
}

export function reopenedReply({ issue }: Run): string {
  const how = issue ? `Remove the \`ralph\` label from #${issue} and add it again` : "Run the workflow again";
  return `Ralph's run ended when this pull request was closed. ${how}: the new run goes on in this pull request.`;
}

export function replacedStatus(successor: string): string {
  return `This run's state is gone, and run ${code(successor)} has taken its place.`;
}
