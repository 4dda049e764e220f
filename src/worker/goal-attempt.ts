import * as z from "zod";
import { loadPlan } from "../plan/load.ts";
import { planFromAgent } from "../plan/written.ts";
import { goalPrompt } from "../prompts/goal.ts";
import { mayBuildGoal } from "../run/casting.ts";
import { attachmentsOf } from "../run/discussion.ts";
import type { AttemptEnd, Outcome } from "../run/events.ts";
import { briefOfPlanning, goalAsStory } from "../run/planning.ts";
import type { Planning, RunStory } from "../run/run.ts";
import { deliverAttachments } from "./attachments.ts";
import type { Job, StoryJob } from "./job.ts";
import { clipped, type Result } from "./result.ts";
import { openAtTip } from "./run-attempt.ts";
import { runSession } from "./session.ts";
import { closeStory, openStory } from "./story-attempt.ts";

const NO_ANSWER = 'The session changed nothing, and its answer holds no "plan".';

const builtSchema = z.object({
  title: clipped(200).optional().catch(undefined),
  criteria: z.array(clipped(1000)).catch([]),
  bug: z.union([z.boolean(), z.stringbool()]).catch(false),
});

/** A `plan` session. It answers with a plan or, where it may, builds a small goal as one story. */
export async function attemptGoal(job: Job): Promise<AttemptEnd> {
  const { run, place } = job;
  const planning = run.planning as Planning;
  const end = await (mayBuildGoal(run, place.config) ? planOrBuild : planOnly)(job, planning);
  return { ...end, brief: briefOfPlanning(run) };
}

async function planOnly(job: Job, planning: Planning): Promise<AttemptEnd> {
  await openAtTip(job, false);
  const attachments = await deliverAttachments(job.place, job.station.seat, attachmentsOf(job.run));
  const session = await runSession(job, (setting) => goalPrompt(setting, planning, { attachments }));
  return { ...session.told, outcome: "claim" in session ? await planIn(session.claim, job) : session.outcome };
}

async function planOrBuild(job: Job, planning: Planning): Promise<AttemptEnd> {
  const story = goalAsStory(job.run, planning);
  const asStory = (fields: Partial<RunStory> = {}): StoryJob => ({
    ...job,
    task: { kind: "implement", change: { ...story, ...fields } },
  });
  const opened = await openStory(asStory());
  const session = await runSession(job, (setting) => goalPrompt(setting, planning, opened.now));
  if (!("claim" in session)) return closeStory(asStory(), opened, session);
  const { claim, told } = session;
  if (claim.plan ?? claim.planFile ?? claim.stories) return { ...told, outcome: await planIn(claim, job) };

  const said = builtSchema.parse(claim);
  const title = said.title?.replace(/\s+/g, " ") || story.title;
  const built = { title, criteria: said.criteria.length > 0 ? said.criteria : [title], bug: said.bug };
  const end = await closeStory(asStory({ title, criteria: built.criteria }), opened, session);
  const isIdle = end.outcome.as === "failed" && !end.work && !story.work && said.criteria.length === 0;
  return isIdle ? { ...end, outcome: { as: "failed", reason: NO_ANSWER } } : { ...end, built };
}

async function planIn(result: Result, { run, place: { repository } }: Job): Promise<Outcome> {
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
