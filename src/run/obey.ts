import { current } from "immer";
import { nearest } from "../config/nearest.ts";
import { grant } from "./budget.ts";
import { steer, takeDiscussion } from "./discussion.ts";
import type { EventOf } from "./events.ts";
import { liftHold, revive } from "./failures.ts";
import { foldLearnings } from "./memory.ts";
import { latestPlan } from "./plan-view.ts";
import { answerQuestion } from "./questions.ts";
import { adopt } from "./revisions.ts";
import type { Run, RunStory } from "./run.ts";
import { addFindings } from "./run-attempts.ts";
import { applySelection, selectionError } from "./selection.ts";
import { whyOver } from "./status.ts";
import { addStory, findStory, isChore, isSettled, withDependants } from "./stories.ts";
import { dissolve } from "./train.ts";

type Refusal = string | undefined;

const OVER = "This run is finished. Use the add command to give it more to do.";

export function obey(run: Run, { command, by, hash, at }: EventOf<"commanded">): Refusal {
  if (run.closed) return `${whyOver(run)} Start a new run instead.`;
  switch (command.name) {
    case "approve":
      if (!run.proposal) return "No plan is waiting for approval.";
      if (hash !== run.proposal.hash)
        return "The plan has changed since you saw it. Read the latest one, then approve again.";
      return adopt(run, run.proposal, at);
    case "revise":
      return revise(run, command.text);
    case "answer":
      return answerQuestion(run, command, by, at);
    case "steer":
      return steer(run, { by, text: command.text });
    case "pause":
    case "stop":
      return hold(run, command.name === "pause" ? "paused" : "stopped", by);
    case "resume":
      if (run.hold?.kind === "budget") return grant(run, run.settings.limits.usd, at);
      if (!run.hold) return run.finishedAt === undefined ? "The run is not paused or stopped." : OVER;
      liftHold(run);
      return undefined;
    case "retry":
      return command.story === undefined ? retryAll(run) : withStory(run, command.story, (story) => retry(run, story));
    case "skip":
    case "done":
      return withStory(run, command.story, (story) =>
        setAside(run, story, command.name === "skip" ? "skipped" : "done", by),
      );
    case "revert":
      return withStory(run, command.story, (story) => revert(run, story, by, at));
    case "add":
      if (run.revision === 0) return "There is no plan to add to yet. Use the revise command on the proposed plan.";
      return addFindings(run, "request", [{ title: firstLine(command.text), description: command.text }]);
    case "budget":
      return grant(run, command.usd, at);
    case "learn":
      return foldLearnings(run);
    default:
      return undefined;
  }
}

export function continued(run: Run, { selection, yolo, keepBlocked, discussion }: EventOf<"continued">): Refusal {
  if (run.closed) return whyOver(run);
  const error = run.revision > 0 && selectionError(run.stories, selection ?? {});
  if (error) return error;
  if (yolo) run.yolo = true;
  if (discussion) takeDiscussion(run, discussion);
  if (run.hold?.kind !== "limited") liftHold(run);
  // What the plan itself blocks stays blocked until a person names it.
  for (const story of run.stories)
    if (!keepBlocked && story.state === "blocked" && story.attempts.length > 0) revive(story);
  if (JSON.stringify(run.selection) !== JSON.stringify(selection ?? {}) || run.finishedAt !== undefined) {
    if (Object.keys({ ...run.selection, ...selection }).length === 0) return undefined;
    run.selection = selection ?? {};
    applySelection(run);
  }
  return undefined;
}

export function firstLine(text: string): string {
  const line = text.trim().split("\n")[0] ?? "";
  return line.length <= 72 ? line : `${line.slice(0, 71).replace(/\s+\S*$/, "")}…`;
}

function withStory(run: Run, id: string, act: (story: RunStory) => Refusal): Refusal {
  const story = findStory(run, id);
  if (story) return act(story);
  const guess = nearest(
    id,
    run.stories.map((each) => each.id),
  );
  return `There is no story ${id}.${guess ? ` Did you mean ${guess}?` : ""}`;
}

function hold(run: Run, kind: "paused" | "stopped", by: string): Refusal {
  if (run.finishedAt !== undefined) return OVER;
  if (run.hold?.kind === kind || run.hold?.kind === "stopped") return `The run is ${run.hold.kind} already.`;
  run.hold = { kind, reason: `${kind === "paused" ? "Paused" : "Stopped"} by ${by}.` };
  return undefined;
}

function revise(run: Run, request: string): Refusal {
  if (run.planning) {
    run.planning.requests.push(request);
    return undefined;
  }
  const previous = latestPlan(current(run));
  // A goal that was built in one session is its story's description, and no other place holds it.
  const goal = run.stories.find(({ stated }) => stated)?.description ?? previous.title;
  run.planning = { goal, requests: [request], previous, failures: 0 };
  delete run.proposal;
  return undefined;
}

function retryAll(run: Run): Refusal {
  const blocked = run.stories.filter((story) => story.state === "blocked");
  if (blocked.length === 0 && run.hold?.kind !== "fault") return "Nothing is blocked or failed.";
  blocked.forEach(revive);
  if (run.hold?.kind === "fault") liftHold(run);
  return undefined;
}

function retry(run: Run, story: RunStory): Refusal {
  if (story.state === "done") return `${story.id} is done. Revert it first, or add a story.`;
  if (story.state !== "blocked" && !isSettled(story)) return `${story.id} has not given up: it is still in progress.`;
  if (story.state === "reverted") {
    // Its new work must come after the commit that undoes the old.
    const undoing = run.stories.filter(({ origin, subjects }) => origin === "revert" && subjects?.includes(story.id));
    story.needs.push(...undoing.map(({ id }) => id));
    for (const slice of story.slices ?? []) slice.done = false;
    delete story.landed;
  }
  revive(story);
  if (run.hold?.kind === "fault") liftHold(run);
  return undefined;
}

function leaveTrain(run: Run, story: RunStory): void {
  const index = run.train.findIndex((car) => car.story === story.id);
  if (index >= 0) dissolve(run, index);
  for (const key of ["claim", "blocker", "conflict"] as const) delete story[key];
  story.conflicts = 0;
}

function setAside(run: Run, story: RunStory, state: "skipped" | "done", by: string): Refusal {
  if (story.state === "done")
    return `${story.id} is done already.${state === "skipped" ? " Revert it to take it out." : ""}`;
  if (story.state === state) return `${story.id} is ${state} already.`;
  leaveTrain(run, story);
  Object.assign(story, { state, settledBy: by });
  return undefined;
}

function revert(run: Run, story: RunStory, by: string, at: number): Refusal {
  if (story.state !== "done" || !story.landed || isChore(story))
    return `${story.id} has no commit on the branch. Skip it instead.`;
  const affected = withDependants(run, story.id).filter(
    (each) => !isSettled(each) || (each.state === "done" && each.landed),
  );
  for (const each of affected) leaveTrain(run, each);
  let needs: string[] = [];
  for (const { id, title, landed } of newestFirst(affected)) {
    const work = landed && { start: landed.commit, commit: landed.start };
    const description = `Undo the story ${id}: ${title}`;
    addStory(run, "revert", {
      title: `Revert ${id}: ${title}`,
      description,
      state: "finished",
      finishedAt: at,
      work,
      mechanical: work,
      needs,
      subjects: [id],
    });
    needs = run.stories.slice(-1).map((added) => added.id);
  }
  for (const each of affected) {
    Object.assign(each, { state: "reverted", settledBy: by });
    delete each.work;
  }
  return undefined;
}

/** Stories that landed together share a time, so those are ordered by what they build on. */
function newestFirst(stories: readonly RunStory[]): RunStory[] {
  const byId = new Map(stories.map((story) => [story.id, story]));
  const oldestFirst = new Set<RunStory>();
  function visit(story: RunStory | undefined): void {
    if (!story || oldestFirst.has(story)) return;
    for (const id of story.needs) visit(byId.get(id));
    oldestFirst.add(story);
  }
  stories.toSorted((a, b) => (a.landed?.at ?? 0) - (b.landed?.at ?? 0)).forEach(visit);
  return [...oldestFirst].filter(({ landed }) => landed).reverse();
}
