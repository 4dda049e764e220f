import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Ending } from "../../agents/agent.ts";
import { STORY_DONE } from "../../config/workflow.ts";
import { isAbridged, OVERVIEW_VARIABLE } from "../../prompts/overview.ts";
import type { Setting } from "../../prompts/sections.ts";
import { agentLabel, agentsFor, hatFor } from "../../run/agent-choice.ts";
import type { AttemptEnd, Outcome } from "../../run/events.ts";
import { WORTH_WAITING_MS } from "../../run/leases.ts";
import { knownTo } from "../../run/memory.ts";
import type { Context } from "../../run/notebook.ts";
import type { Signal } from "../../run/run.ts";
import { stackable } from "../../run/schedule.ts";
import { findChange, isSettled } from "../../run/stories.ts";
import { hider, redactCredentials } from "../redact.ts";
import { spellingsOf } from "../secrets.ts";
import type { Assignment } from "./assignment.ts";
import { openNotebook, readNotebook } from "./notebook.ts";
import { questionsOf, type Result, readResult, resultPath } from "./result.ts";

/** Either the session settled its own outcome, or it left a result that is still to be judged. */
export type SessionEnd = { told: Omit<AttemptEnd, "outcome"> } & (
  | { outcome: Outcome }
  | { result: Result; signal?: Signal }
);

export async function runSession(assignment: Assignment, promptFor: (setting: Setting) => string): Promise<SessionEnd> {
  const {
    place,
    checkout: { seat },
    run,
    task,
    library,
    signal,
  } = assignment;
  const tools = task.kind === "link" ? {} : await assignment.checkout.suppliedTools(run.gates, signal);
  if (signal.aborted) return { told: { spend: { usd: 0 } }, outcome: { as: "interrupted" } };
  const { config } = place;
  const [chosen, ...reserves] = agentsFor(run, config, task);
  const agent = place.agentFor(chosen);
  const prompt = promptFor({ run, config, library });
  const hat = hatFor(config, task);
  const env: Record<string, string> = {
    ...tools,
    RALPH_STORY: task.change?.id ?? "",
    RALPH_KIND: task.kind,
    RALPH_HAT: hat?.id ?? "",
    RALPH_RESULT: resultPath(seat),
  };
  if (isAbridged(run)) {
    env[OVERVIEW_VARIABLE] = join(seat.exchange, "overview.md");
    writeFileSync(env[OVERVIEW_VARIABLE], run.plan.overview);
  }
  openNotebook(seat, contextOf(assignment, hat?.publishes ?? (task.change ? [STORY_DONE] : [])));
  const hide = hider(spellingsOf(place.secrets()));
  const transcript = place.journal.transcript([task.change?.id, task.kind].filter(Boolean).join(" "), {
    id: assignment.attempt,
    prompt,
  });
  const { ending, usage: spend } = await agent.run(seat, {
    name: sessionName(assignment),
    prompt,
    env,
    timeoutMs: config.limits.session,
    idleMs: config.limits.idle,
    signal,
    hide,
    isHandedIn: () => isHandedIn(assignment),
    onProgress: (line) => transcript.write(hide(line)),
    onUsage: assignment.onSpend,
  });
  transcript.end();
  // These words go into commit messages, which nothing redacts later.
  const said = await Promise.all([readResult(seat), readNotebook(seat)]);
  const [result, { signal: emitted, ...notes }] = await redactCredentials(said, place.secrets());
  const ended = outcomeOf(ending);
  if (ended?.as === "limited" && reserves.length > 0 && isLong(ended.resetAt, assignment))
    ended.relieved = agentLabel(chosen, config);
  if ("invalid" in result) {
    return {
      told: { spend, ...notes },
      outcome: ended ?? { as: "failed", reason: `The result file could not be read: ${result.invalid}.` },
    };
  }
  const learnings = [...notes.learnings, ...result.learnings];
  const told = { spend, ...notes, learnings, summary: result.summary || undefined };
  // An agent that cannot go on often says why and then exits with an error.
  const outcome = ending.as === "finished" || ending.as === "failed" ? (questionOrBlocker(result) ?? ended) : ended;
  if (outcome) return { told, outcome };
  return {
    told,
    result,
    signal: result.event ? { topic: result.event, payload: result.payload ?? "" } : emitted,
  };
}

function isHandedIn({ place: { ledger }, task, attempt }: Assignment): boolean {
  const story = task.change && findChange(ledger.run, task.change.id);
  const isRunning = (story ?? ledger.run).attempts.some(({ id, endedAt }) => id === attempt && endedAt === undefined);
  return !isRunning && !stackable(ledger.run).some(({ id }) => id === story?.id);
}

function sessionName({ run, task: { change: story, kind } }: Assignment): string {
  const earlier = (story ?? run).attempts.filter((each) => each.kind === kind && each.outcome !== "interrupted");
  return [story?.id, kind, earlier.length + 1].filter(Boolean).join("-");
}

/** A limit that names no end is long once waiting for it has failed twice. */
function isLong(resetAt: number | undefined, { place, run }: Assignment): boolean {
  return resetAt === undefined ? run.usage.limitedTimes >= 2 : resetAt - place.ledger.now() > WORTH_WAITING_MS;
}

function contextOf({ run, library }: Assignment, publishes: string[]): Context {
  const added = run.stories.filter(({ origin }) => origin === "task");
  const stories: Context["stories"] = { open: [], closed: [] };
  for (const story of run.stories)
    if (story.origin === "plan") stories[isSettled(story) ? "closed" : "open"].push(story.id);
  return {
    learnings: run.settings.memory ? knownTo(run, library.memories) : undefined,
    filed: library.memories.map(({ id }) => id),
    tasks: added.map((story) => ({
      id: story.id,
      title: story.title,
      blockedBy: story.needs,
      open: !isSettled(story),
    })),
    stories,
    tasksLeft: run.settings.limits.tasks - added.length,
    publishes,
  };
}

function questionOrBlocker(result: Result): Outcome | undefined {
  const { status, summary } = result;
  if (status === "decision") return { as: "asked", questions: questionsOf(result) };
  if (status === "blocked")
    return { as: "blocked", blocker: summary || "The agent said that it is blocked, and gave no reason." };
  return status === "error" ? failure(`The agent reported an error: ${summary ?? "no details"}`) : undefined;
}

function outcomeOf(ending: Ending): Outcome | undefined {
  switch (ending.as) {
    case "finished":
      return undefined;
    case "aborted":
      return { as: "interrupted" };
    case "unusable":
    case "overflow":
      return { as: ending.as, reason: ending.detail };
    case "limited":
      return { as: "limited", reason: ending.detail, resetAt: ending.resetAt };
    default:
      return failure(ending.detail);
  }
}

function failure(detail: string): Outcome {
  const [first = "", ...rest] = detail.trim().split("\n");
  return { as: "failed", reason: first.slice(0, 500), output: rest.join("\n").trim().slice(-4000) || undefined };
}
