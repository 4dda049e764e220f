import { type Hat, STORY_DONE } from "../../config/workflow.ts";
import { replay } from "../../git/replay.ts";
import { storyPrompt } from "../../prompts/story.ts";
import { styleOf } from "../../report/commit-style.ts";
import { hatFor } from "../../run/agent-choice.ts";
import { attachmentsOf } from "../../run/discussion.ts";
import type { AttemptEnd, Outcome } from "../../run/events.ts";
import { summaryAfter } from "../../run/outcomes.ts";
import type { Signal, Work } from "../../run/run.ts";
import { asStory, tipOf } from "../../run/stories.ts";
import { withGates } from "../../run/train.ts";
import { isIntegrity, namesOf } from "../../run/verdicts.ts";
import { redact } from "../../secrets/redact.ts";
import { deliverLogs } from "../logs.ts";
import { messageOf, type Wording, withResult, wordingOf } from "../wording.ts";
import type { StoryAssignment } from "./assignment.ts";
import { deliverAttachments } from "./attachments.ts";
import { type CollectedChanges, collectChanges, commitChanges } from "./changes.ts";
import { Checkpoints } from "./checkpoints.ts";
import { isBuilding, StoryExaminer } from "./examine.ts";
import { formatStory } from "./format.ts";
import type { Result } from "./result.ts";
import { keepScreenshots, offerScreenshots } from "./screenshots.ts";
import { runSession, type SessionEnd } from "./session.ts";

const NO_SUBJECT = 'commitlint refuses the commit\'s message. Give a "subject" that it accepts in the result.';

/** An `implement` or `repair` attempt. */
export async function attemptStory(assignment: StoryAssignment): Promise<AttemptEnd> {
  const { change: story, kind } = assignment.task;
  const opened = await openStory(assignment);
  const examiner = new StoryExaminer(() => assignment, opened.opening, opened.now.detected);
  const session = await runSession(
    assignment,
    (setting) => storyPrompt(setting, story, kind, opened.now),
    examiner,
    opened.checkpoints,
  );
  return closeStory(assignment, opened, session, examiner);
}

/** Sets the checkout up, and finds what the prompt and the commit need to know of it. */
export async function openStory(assignment: StoryAssignment) {
  const { place, checkout, run, signal } = assignment;
  const opening = await openingOf(assignment);
  const setup = await checkout.prepare({ head: opening.start, tree: opening.tree }, signal, assignment.task.change.id);
  const attachments = await deliverAttachments(place, checkout.seat, attachmentsOf(run));
  // Either tree has been looked at already, so this starts no process.
  const { formatters, commitlint, gates } = await checkout.toolchain.at(
    place.config.setup === "" ? run.base.commit : opening.tree,
  );
  const style = styleOf(checkout.toolchain.subjects, commitlint);
  const now = {
    attachments,
    logs: await deliverLogs(place, checkout.seat, assignment.task.change.tries.failure?.verdict?.results ?? []),
    setupFailure: setup && redact(setup.output, place.secrets()),
    subjects: style?.examples,
    detected: withGates(run.gates.detected, gates),
  };
  offerScreenshots(assignment);
  const checkpoints = isBuilding(assignment) ? new Checkpoints(assignment, opening) : undefined;
  return { opening, now, formatters, commitlint, style, checkpoints };
}

/** Commits what a session left, and judges its result. */
export async function closeStory(
  assignment: StoryAssignment,
  { opening, formatters, commitlint, style }: Awaited<ReturnType<typeof openStory>>,
  session: SessionEnd,
  examiner: StoryExaminer,
): Promise<AttemptEnd> {
  const { place, task } = assignment;
  const { change: story } = task;
  const hat = hatFor(place.config, task);
  const hasResult = "result" in session;
  const isReadOnly = !isBuilding(assignment);
  if (hasResult && !isReadOnly) await formatStory(assignment, formatters, opening);
  const collected = isReadOnly ? await untouched(assignment, opening) : await collectChanges(assignment, opening);
  const summary = hasResult
    ? summaryAfter(story, session.told.summary, collected.tree !== opening.tree)
    : story.result.summary;
  const { refusal, ...wording }: Wording =
    style && hasResult && !isReadOnly && collected.files.length > 0
      ? await wordingOf(
          assignment,
          { style, commitlint },
          { story: withResult(story, { summary }), offered: session.result.subject, files: collected.files },
        )
      : {};
  const left = await commitChanges(
    assignment,
    opening,
    collected,
    messageOf(place, withResult(story, { summary, ...wording })),
  );
  const told = { ...session.told, ...wording, screenshots: await keepScreenshots(assignment) };
  if (!hasResult) return { ...told, ...left, outcome: session.outcome };
  if (refusal && !collected.violation)
    return { ...told, ...left, outcome: { as: "failed", reason: NO_SUBJECT, output: refusal } };

  const { result } = session;
  const evidence = result.evidence.filter(({ criterion }) => criterion <= (asStory(story)?.criteria.length ?? 0));
  const event = eventOf(hat, session.signal, told.summary ?? "");
  const outcome = await judge(assignment, {
    result,
    hat,
    event,
    isNamed: session.signal !== undefined,
    collected,
    work: left.work,
    examiner,
  });
  return { ...told, ...left, evidence, changedChecks: result.changedChecks, outcome };
}

/** The story's work so far, on the train's tip. */
async function openingOf({
  place: { repository },
  run,
  task,
}: StoryAssignment): Promise<{ start: string; tree: string }> {
  const tip = tipOf(run);
  const { work } = task.change;
  const { tree, conflicts } = await replay(repository, work ?? { start: tip, commit: tip }, tip);
  if (!work || conflicts.length === 0) return { start: tip, tree };
  // One thing at a time: it is finished where it began, and its conflict is met afterwards.
  return { start: work.start, tree: await repository.treeOf(work.commit) };
}

async function untouched(
  { place }: StoryAssignment,
  { start, tree }: { start: string; tree: string },
): Promise<CollectedChanges> {
  return { tree, files: await place.repository.changedPaths(start, tree) };
}

function eventOf(hat: Hat | undefined, named: Signal | undefined, summary: string): Signal | undefined {
  const topic = hat ? (named?.topic ?? hat.default) : STORY_DONE;
  return topic === undefined ? undefined : { topic, payload: named?.payload || summary };
}

interface Case {
  result: Result;
  hat?: Hat;
  event?: Signal;
  /** The agent chose the event, and did not leave it to the default. */
  isNamed: boolean;
  collected: CollectedChanges;
  /** Absent when the attempt changed nothing. */
  work?: Work;
  examiner: StoryExaminer;
}

async function judge(
  assignment: StoryAssignment,
  { result, hat, event, isNamed, collected, work, examiner }: Case,
): Promise<Outcome> {
  const { checker, run, signal, task } = assignment;
  const { change: story } = task;
  const isReport = assignment.place.config.workflow.report;
  if (collected.violation) return collected.violation;
  async function satisfied(): Promise<Outcome> {
    const { found, red } = await examiner.proveUnchanged(result);
    if (assignment.signal.aborted) return { as: "interrupted" };
    if (red.length === 0) return { as: "satisfied", holds: found.holds };
    const output = red.map((each) => each.output).join("\n\n");
    return {
      as: "failed",
      reason: `The agent found nothing to change, but its proof failed: ${namesOf(red)}.`,
      output,
    };
  }
  if (result.status === "satisfied" && collected.files.length === 0 && !isReport && !isNamed) return satisfied();
  if (!event || (hat && !hat.publishes.includes(event.topic))) {
    return failed(
      `The hat ${hat?.id} published ${event?.topic ?? "nothing"}; it must publish one of ${hat?.publishes.join(", ")}.`,
    );
  }
  if (hat?.expect === "red") {
    const tested = work ?? story.work;
    const refusal = tested
      ? await assignment.borrow((checkout) => checker.whyNotRed(checkout, run, tested, signal))
      : "A gate had to fail, and nothing was changed.";
    if (assignment.signal.aborted) return { as: "interrupted" };
    if (refusal) return failed(`${refusal} Write a test that fails until the story is built.`);
    return { as: "handed", signal: event, isRed: true };
  }
  const owesChange = hat?.expect === "change" && collected.files.length === 0;
  if (event.topic !== STORY_DONE && !owesChange) return { as: "handed", signal: event };
  if (isReport) return event.payload ? { as: "reported", report: event.payload } : failed("The report is empty.");
  if (
    collected.files.length > 0 &&
    (work !== undefined || story.work?.isUnfinished || mendsOnlyResult(assignment, result))
  )
    return { as: "changed" };
  if (result.status === "satisfied") return collected.files.length === 0 ? satisfied() : { as: "changed" };
  if (!collected.patch) return failed("The agent said that it was done, but changed nothing.");
  return {
    as: "blocked",
    blocker: "Its only changes are to files that Ralph may not push. Apply the patch, then mark the story done.",
  };
}

/** A repair has no file to change when it named the wrong test, or stands by its change to a check. */
function mendsOnlyResult({ task }: StoryAssignment, { evidence }: Result): boolean {
  const { result, tries } = task.change;
  const known = new Set(result.evidence?.map((each) => JSON.stringify(each)));
  const hasNewEvidence = evidence.some((each) => !known.has(JSON.stringify(each)));
  return task.kind === "repair" && (hasNewEvidence || (tries.failure?.verdict?.results.some(isIntegrity) ?? false));
}

function failed(reason: string): Outcome {
  return { as: "failed", reason };
}
