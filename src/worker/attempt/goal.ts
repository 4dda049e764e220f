import * as z from "zod";
import { loadPlan } from "../../plan/load.ts";
import { planFromAgent } from "../../plan/written.ts";
import { goalPrompt } from "../../prompts/goal.ts";
import type { Setting } from "../../prompts/sections.ts";
import { mayBuildGoal } from "../../run/agent-choice.ts";
import { attachmentsOf } from "../../run/discussion.ts";
import type { AttemptEnd, Outcome } from "../../run/events.ts";
import { briefOfPlanning, goalAsStory } from "../../run/planning.ts";
import type { Planning, RunStory } from "../../run/run.ts";
import type { Assignment, StoryAssignment } from "./assignment.ts";
import { deliverAttachments } from "./attachments.ts";
import { StoryExaminer } from "./examine.ts";
import { clipped, type Result } from "./result.ts";
import { openAtTip } from "./run.ts";
import { type Examiner, runSession } from "./session.ts";
import { closeStory, openStory } from "./story.ts";

const NO_ANSWER = 'The session changed nothing, and its answer holds no "plan".';

const builtSchema = z.object({
  title: clipped(200).optional().catch(undefined),
  criteria: z.array(clipped(1000)).catch([]),
  bug: z.union([z.boolean(), z.stringbool()]).catch(false),
});

/** A `plan` session. It answers with a plan or, where it may, builds a small goal as one story. */
export async function attemptGoal(assignment: Assignment): Promise<AttemptEnd> {
  const { run, place } = assignment;
  const planning = run.planning as Planning;
  const end = await (mayBuildGoal(run, place.config) ? planOrBuild : planOnly)(assignment, planning);
  return { ...end, brief: briefOfPlanning(run) };
}

async function planOnly(assignment: Assignment, planning: Planning): Promise<AttemptEnd> {
  const start = await openAtTip(assignment, false);
  const attachments = await deliverAttachments(
    assignment.place,
    assignment.checkout.seat,
    attachmentsOf(assignment.run),
  );
  const session = await runSession(assignment, (setting) => goalPrompt(setting, planning, { attachments }), {
    start,
    objections: (result) => objectionsToPlan(result, assignment),
  });
  return { ...session.told, outcome: "result" in session ? await planIn(session.result, assignment) : session.outcome };
}

async function planOrBuild(assignment: Assignment, planning: Planning): Promise<AttemptEnd> {
  const story = goalAsStory(assignment.run, planning);
  const asStory = (fields: Partial<RunStory> = {}): StoryAssignment => ({
    ...assignment,
    task: { kind: "implement", change: { ...story, ...fields } },
  });
  function builtIn(result: Result | undefined) {
    const said = builtSchema.parse(result ?? {});
    const title = said.title?.replace(/\s+/g, " ") || story.title;
    return { title, criteria: said.criteria.length > 0 ? said.criteria : [title], bug: said.bug };
  }
  function asBuilt(result: Result | undefined): StoryAssignment {
    const { bug, ...text } = builtIn(result);
    return asStory({ ...text, stated: { bug } });
  }
  const opened = await openStory(asStory());
  const examiner = new StoryExaminer(asBuilt, opened.opening, opened.now.detected);
  const planOrStory: Examiner = {
    start: examiner.start,
    objections: (result) => (holdsPlan(result) ? objectionsToPlan(result, assignment) : examiner.objections(result)),
    check: async (result, ...rest) =>
      result && holdsPlan(result)
        ? { objections: await objectionsToPlan(result, assignment), notes: [] }
        : examiner.check(result, ...rest),
  };
  const prompt = (setting: Setting) => goalPrompt(setting, planning, opened.now);
  const session = await runSession(assignment, prompt, planOrStory, opened.checkpoints);
  if (!("result" in session)) return closeStory(asStory(), opened, session, examiner);
  const { result, told } = session;
  if (holdsPlan(result)) return { ...told, outcome: await planIn(result, assignment) };

  const end = await closeStory(asBuilt(result), opened, session, examiner);
  const isSilent = result.status === "done" && builtSchema.parse(result).criteria.length === 0;
  const isIdle = end.outcome.as === "failed" && !end.work && !story.work && isSilent;
  return isIdle ? { ...end, outcome: { as: "failed", reason: NO_ANSWER } } : { ...end, built: builtIn(result) };
}

function holdsPlan({ plan, planFile, stories }: Result): boolean {
  return Boolean(plan ?? planFile ?? stories);
}

async function objectionsToPlan(result: Result, assignment: Assignment): Promise<string[]> {
  const outcome = await planIn(result, assignment);
  return outcome.as === "failed" ? [outcome.reason] : [];
}

async function planIn(result: Result, { run, place: { repository } }: Assignment): Promise<Outcome> {
  const path = typeof result.planFile === "string" && run.revision === 0 ? result.planFile : undefined;
  const files = {
    read: (file: string) => repository.readFile(run.base.commit, file),
    list: (folder: string) => repository.listFiles(run.base.commit, folder),
  };
  const { sources, ...reading } =
    path === undefined ? { ...planFromAgent(result.plan ?? result), sources: {} } : await loadPlan(path, files);
  if (reading.kind !== "plan")
    return { as: "failed", reason: reading.kind === "invalid" ? reading.message : "The answer holds no stories." };
  return {
    as: "planned",
    plan: reading.plan,
    file: path === undefined ? undefined : { path, files: Object.keys(sources) },
  };
}
