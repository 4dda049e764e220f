import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Agent, Ending, Ran, Session } from "../../agents/agent.ts";
import { STORY_DONE } from "../../config/workflow.ts";
import { textsAt } from "../../git/changes.ts";
import { lateObjectionPrompt, resultFile } from "../../prompts/objections.ts";
import { isAbridged, OVERVIEW_VARIABLE } from "../../prompts/overview.ts";
import type { Setting } from "../../prompts/sections.ts";
import { sharedPrompt } from "../../prompts/story.ts";
import { agentLabel, agentsFor, hatFor } from "../../run/agent-choice.ts";
import { allowance } from "../../run/budget.ts";
import type { AttemptEnd, Outcome } from "../../run/events.ts";
import { refusalNote } from "../../run/hosts.ts";
import { WORTH_WAITING_MS } from "../../run/leases.ts";
import { knownTo } from "../../run/memory.ts";
import type { CheckAnswer, Context } from "../../run/notebook.ts";
import type { Signal } from "../../run/run.ts";
import { stackable } from "../../run/schedule.ts";
import { asStory, findChange, isSettled } from "../../run/stories.ts";
import type { Seat } from "../../sandbox/sandbox.ts";
import { hider, lineHider, redact } from "../../secrets/redact.ts";
import type { Assignment } from "./assignment.ts";
import { answerChecks, type Draft } from "./check-requests.ts";
import type { Checkpoints } from "./checkpoints.ts";
import { converse } from "./conversation.ts";
import { openNotebook, readNotebook } from "./notebook.ts";
import { questionsOf, type Reading, type Result, readResult, resultPath } from "./result.ts";

const LONGEST_OUTPUT = 3500;

/** Either the session settled its own outcome, or it left a result that is still to be judged. */
export type SessionEnd = { told: Omit<AttemptEnd, "outcome"> } & (
  | { outcome: Outcome }
  | { result: Result; signal?: Signal; isModel: boolean }
);

/** What is particular to one kind of session in judging a result while that session can still mend it. */
export interface Examiner {
  /** The commit that the checkout's git calls HEAD. */
  readonly start: string;
  /** What to say instead of the prompt, if the story's own session can be resumed. */
  resumed?(resultPath: string): string;
  /** For a result that claims success, once the agent has stopped. */
  objections(result: Result): Promise<string[]>;
  /** For `ralph tools check`, where that has more to look at than the result. */
  check?(result: Result | undefined, draft: Draft, signal: AbortSignal): Promise<CheckAnswer>;
}

export async function runSession(
  assignment: Assignment,
  promptFor: (setting: Setting) => string,
  examiner: Examiner,
  checkpoints?: Checkpoints,
): Promise<SessionEnd> {
  const { place, checkout, run, task, library, signal } = assignment;
  const { seat } = checkout;
  const tools = task.kind === "link" ? {} : await checkout.suppliedTools(run.gates, signal);
  if (signal.aborted) return { told: { spend: { usd: 0 } }, outcome: { as: "interrupted" } };
  const { config } = place;
  const [chosen, ...reserves] = agentsFor(run, config, task);
  const agent = place.agentFor(chosen);
  const setting = { run, config, library };
  const prompt = `${promptFor(setting)}\n${resultFile(resultPath(seat))}\n`;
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
  const publishes = hat?.publishes ?? (task.change ? [STORY_DONE] : []);
  openNotebook(seat, { ...contextOf(assignment), publishes, checkout: seat.workdir, start: examiner.start });
  const hide = hider(place.secrets());
  const hideLine = lineHider(place.secrets());
  const transcript = place.journal.transcript([task.change?.id, task.kind].filter(Boolean).join(" "), {
    id: assignment.attempt,
    prompt,
  });
  const session: Session = {
    name: sessionName(assignment),
    prompt,
    shared: task.change && sharedPrompt(setting, task.change, task.kind),
    env,
    readBase: (path) => textsAt(place.repository, run.base.commit, path),
    timeoutMs: config.limits.session,
    idleMs: config.limits.idle,
    budgetUsd: allowance(place.ledger.run, task.change?.id, place.ledger.now()),
    signal,
    hide,
    isHandedIn: () => isHandedIn(assignment),
    onProgress: (line) => transcript.write(hideLine(line)),
    onUsage: assignment.onSpend,
    beside: checkpoints && ((setAside) => checkpoints.beside(setAside)),
  };
  const madeBy = agentLabel(chosen, config);
  const over = new AbortController();
  const saving = checkpoints?.follow(over.signal);
  const ran = await examined(assignment, agent, session, examiner, madeBy).finally(() => {
    transcript.end();
    over.abort();
    return saving;
  });
  const { ending, usage: spend, conversation } = ran;
  if (conversation && task.kind !== "resolve")
    assignment.resumable.set(task.change?.id ?? task.kind, { conversation, madeBy });
  // These words go into commit messages, which nothing redacts later.
  const said = [await readAnswer(seat, agent.isModel), await readNotebook(seat), ran.lastWords] as const;
  const [reading, { signal: emitted, ...notes }, lastWords] = redact(said, place.secrets());
  const ended = outcomeOf(ending);
  if (ended?.as === "limited" && reserves.length > 0 && isLong(ended.resetAt, assignment))
    ended.relieved = agentLabel(chosen, config);
  if ("invalid" in reading) {
    const words = agent.isModel && lastWords ? `Its last words:\n${lastWords.slice(-LONGEST_OUTPUT)}` : undefined;
    const outcome = ended ?? { as: "failed", reason: reading.invalid };
    if (outcome.as === "failed")
      outcome.output =
        [outcome.output, words, refusalNote(checkout.refusedHosts)].filter(Boolean).join("\n\n") || undefined;
    return { told: { spend, ...notes }, outcome };
  }
  const { result } = reading;
  const learnings = [...notes.learnings, ...result.learnings];
  const told = { spend, ...notes, learnings, summary: result.summary || undefined };
  // An agent that cannot go on often says why and then exits with an error.
  const outcome = ending.as === "finished" || ending.as === "failed" ? (questionOrBlocker(result) ?? ended) : ended;
  if (outcome) return { told, outcome };
  const event = result.event ? { topic: result.event, payload: result.payload ?? "" } : emitted;
  return { told, result, signal: event, isModel: agent.isModel };
}

/** Runs the agent, answers its checks meanwhile, and puts each objection to it once it has stopped. */
async function examined(
  assignment: Assignment,
  agent: Agent,
  session: Session,
  examiner: Examiner,
  madeBy: string,
): Promise<Ran> {
  const { place, checkout, signal } = assignment;
  const { seat } = checkout;
  const told = new Set<string>();
  async function objections(): Promise<string[]> {
    const reading = await readAnswer(seat, agent.isModel);
    if ("invalid" in reading) return [reading.invalid];
    if (questionOrBlocker(reading.result)) return [];
    // It may have its reasons, and then the checks decide.
    const fresh = [...reading.slips, ...(await examiner.objections(reading.result))].filter((each) => !told.has(each));
    for (const each of fresh) told.add(each);
    return redact(fresh, place.secrets());
  }
  const over = new AbortController();
  const whileOpen = AbortSignal.any([signal, over.signal]);
  async function check(draft: Draft): Promise<CheckAnswer> {
    const reading = await readAnswer(seat, agent.isModel);
    const result = "result" in reading ? reading.result : undefined;
    if (result && questionOrBlocker(result)) return { objections: [], notes: [] };
    const found = (await examiner.check?.(result, draft, whileOpen)) ?? {
      objections: result ? await examiner.objections(result) : [],
      notes: ["Only the result was checked, and nothing was run."],
    };
    const shape = "invalid" in reading ? [reading.invalid] : reading.slips;
    const notes = [...found.notes, refusalNote(checkout.refusedHosts)].filter(Boolean);
    return redact({ objections: [...shape, ...found.objections], notes }, place.secrets());
  }
  const answering = answerChecks(seat, check, whileOpen);
  try {
    return await converse(agent, seat, session, {
      earlier: earlierOf(assignment, madeBy, examiner),
      resultPath: resultPath(seat),
      objections,
    });
  } finally {
    over.abort();
    await answering;
  }
}

/** A hat's `ralph emit` ends its turn as a result does. */
async function readAnswer(seat: Seat, isModel: boolean): Promise<Reading> {
  return readResult(seat, isModel && !(await readNotebook(seat)).signal);
}

/** In a conflict, or where only evidence or declarations failed, the story's own session knows best what was meant. */
function earlierOf({ task, resumable, checkout }: Assignment, madeBy: string, { resumed }: Examiner) {
  const story = task.kind === "repair" || resumed ? task.change : undefined;
  const { verdict, repeats } = story?.tries.failure ?? {};
  // A goal's first session is its story's.
  const known = story && (resumable.get(story.id) ?? (asStory(story)?.stated && resumable.get("plan")));
  if (resumed) {
    // After a failure or a question, a fresh prompt carries what was said.
    const isFirst = story?.attempts.at(-1)?.kind !== "resolve" || story.attempts.at(-1)?.outcome === "changed";
    return isFirst && known?.madeBy === madeBy
      ? { conversation: known.conversation, prompt: resumed(resultPath(checkout.seat)) }
      : undefined;
  }
  const isOnlyResult = verdict?.results.every(({ kind }) => kind !== "gate" && kind !== "setup");
  // After a person's answer the failure's count starts again, and a fresh prompt carries what they said.
  if (
    !verdict ||
    !isOnlyResult ||
    repeats !== 1 ||
    story?.attempts.at(-1)?.outcome !== "red" ||
    known?.madeBy !== madeBy
  )
    return undefined;
  return { conversation: known.conversation, prompt: lateObjectionPrompt(verdict.results, resultPath(checkout.seat)) };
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

function contextOf({ run, library }: Assignment): Omit<Context, "publishes" | "checkout" | "start"> {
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
    // Its spend is what holds the run.
    case "capped":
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
  return {
    as: "failed",
    reason: first.slice(0, 500),
    output: rest.join("\n").trim().slice(-LONGEST_OUTPUT) || undefined,
  };
}
