import type { Story } from "../plan/plan.ts";
import { counted, storyCount } from "../report/figures.ts";
import {
  activeMs,
  attemptsByOutcome,
  burnDown,
  costOverTime,
  projection,
  tokensByPhase,
  velocity,
} from "../report/statistics.ts";
import { progressOf } from "../report/stories.ts";
import { summaryOf } from "../report/summary.ts";
import { holdsOf } from "../run/holds.ts";
import type { Attempt, Notice, Run } from "../run/run.ts";
import { attemptCount, listedChanges, openQuestions, statusOf, storyStatuses } from "../run/status.ts";
import { blockerOf, changesOf, isIn, landingOf } from "../run/stories.ts";
import type { Project } from "./host.ts";
import type { AttemptView, NoticeView, RunDetail, RunRow, Statistics, StoryView } from "./schemas.ts";

function needOf(run: Run): string | undefined {
  if (run.closed) return undefined;
  const questions = openQuestions(run).length;
  const blocked = listedChanges(run).filter((change) => isIn(change, "blocked")).length;
  const trouble = run.holds.fault ?? run.holds.budget;
  if (trouble) return trouble.reason;
  if (run.proposal) return "The plan waits for approval";
  if (questions > 0) return `${counted(questions, "question")} to answer`;
  if (blocked > 0) return `${storyCount(blocked)} blocked`;
  return statusOf(run) === "blocked" ? "Nothing can go on" : undefined;
}

export function rowOf(project: Project, id: string, run: Run): RunRow {
  const { title, status, cost } = summaryOf(run);
  const { done, total } = progressOf(run);
  return {
    id: project.prefix + id,
    repository: project.name,
    title,
    status,
    needs: needOf(run),
    done,
    total,
    usd: cost.usd,
    estimatedUsd: cost.estimatedUsd,
    updatedAt: run.ledger.updatedAt,
  };
}

export function isStalled(project: Project, run: Run): boolean {
  return ["planning", "running"].includes(statusOf(run)) && !project.isAttended(run);
}

export function statisticsOf(run: Run): Statistics {
  return {
    activeMs: activeMs(run),
    storiesPerHour: velocity(run),
    projection: projection(run),
    burnDown: burnDown(run),
    cost: costOverTime(run),
    outcomes: attemptsByOutcome(run),
    phases: tokensByPhase(run),
  };
}

function proposed({
  id,
  title,
  description,
  criteria = [],
  dependsOn = [],
  phase,
}: Pick<Story, "id" | "title" | "description"> & Partial<Story>): StoryView {
  const unstarted = { status: "proposed", attempts: 0, verified: false };
  return { id, title, description, criteria, needs: dependsOn, phase, ...unstarted };
}

export function detailOf(project: Project, run: Run, canWrite: boolean): RunDetail {
  const { gates, cost } = summaryOf(run);
  const statuses = storyStatuses(run);
  const { proposal, settings } = run;
  const [hold] = holdsOf(run);
  return {
    ...rowOf(project, run.id, run),
    createdAt: run.createdAt,
    startedBy: run.startedBy,
    branch: run.branch,
    base: run.base.branch,
    agent: [settings.agent, settings.model].filter(Boolean).join(" "),
    budget: settings.limits.usd,
    attemptsOfUnknownCost: cost.attemptsOfUnknownCost,
    links: project.links(run),
    canWrite,
    closed: run.closed !== undefined,
    stalled: isStalled(project, run),
    hold: hold && { kind: hold.kind, reason: hold.reason },
    stories: listedChanges(run).map((story) => ({
      ...proposed(story),
      status: statuses.get(story.id) ?? story.progress.state,
      needs: story.needs,
      attempts: attemptCount(story.attempts),
      commit: landingOf(story)?.commit,
      verified: Boolean(landingOf(story)?.gates.length),
      reason: blockerOf(story) ?? story.tries.failure?.summary,
    })),
    questions: openQuestions(run).map(({ id, story, text, context, options, recommended }) => ({
      id,
      story,
      text,
      context,
      options,
      recommended,
    })),
    proposal: proposal && {
      hash: proposal.hash,
      overview: proposal.plan.overview,
      stories: proposal.plan.stories.map(proposed),
    },
    gates,
    steering: run.guidance.steering,
    statistics: statisticsOf(run),
  };
}

/** Oldest first. */
export function attemptsOf(run: Run): AttemptView[] {
  function view(attempt: Attempt, story?: string): AttemptView {
    const { id, kind, hat, worker, slot, startedAt, endedAt, outcome = "running", detail } = attempt;
    const { usd, tokens, cpuMs, peakBytes } = attempt;
    return { id, story, kind, hat, worker, slot, startedAt, endedAt, outcome, detail, usd, tokens, cpuMs, peakBytes };
  }
  return [
    ...run.attempts.map((attempt) => view(attempt)),
    ...changesOf(run).flatMap(({ id, attempts }) => attempts.map((attempt) => view(attempt, id))),
  ].sort((a, b) => a.startedAt - b.startedAt);
}

function wordsOf(run: Run, notice: Notice): Pick<NoticeView, "story" | "text"> | undefined {
  switch (notice.kind) {
    case "DECISION": {
      const { story, text = "", answer } = run.questions.find(({ id }) => id === notice.question) ?? {};
      return { story, text: answer ? `${text}\nAnswered by ${answer.by ?? "default"}: ${answer.text}` : text };
    }
    case "PLAN":
      return { text: "A plan was proposed." };
    case "DONE":
      return { text: "The run finished." };
    case "MERGED":
      return { text: `The pull request was merged without ${notice.lacking.join(", ")}.` };
    case "REPLY":
      return undefined;
    default:
      return { story: notice.story, text: notice.text };
  }
}

/** Newest first, without the replies to comments. */
export function noticesOf(run: Run): NoticeView[] {
  return run.notices.toReversed().flatMap((notice) => {
    const words = wordsOf(run, notice);
    return words ? { id: notice.id, at: notice.at, kind: notice.kind, ...words } : [];
  });
}
