import type { Evidence, RunStory } from "../run/run.ts";
import { failedOn, needsPerson, type Standing, standingOf } from "../run/standing.ts";
import { isIn } from "../run/stories.ts";
import { provesNothing } from "./shell.ts";

/** A criterion, or a command from the plan, and how far it is shown to hold. */
export interface Requirement {
  text: string;
  standing: Standing;
  /** The tests and commands offered for it. */
  evidence: string[];
  /** No program can settle it. */
  needsPerson?: boolean;
}

const LABELLED =
  /(?:^|[.;,(—–-] ?)(?:verify|verification|verified by|verify with|proof|check|(?:test )?command): *`([^`]+)`[).]*$/i;
const SAID_TO_EXIT = /^(?:running )?`([^`]+)` exits (?:with )?(?:code |status )?(?:0|zero)\.?$/i;
const PROGRAM =
  /^(?:npm|npx|pnpm|yarn|bun|node|make|just|pytest|python3?|uv|poetry|go|cargo|(?:ba)?sh|test|grep|diff) |^pytest$|^\.\//;
const PLACEHOLDER = /<\w[\w -]*>|…| \.\.\./;

/** What the plan and the agent offer for a criterion, counted from 1. */
export function evidenceFor(story: RunStory, criterion: number): Evidence[] {
  const text = story.criteria[criterion - 1] ?? "";
  const given = story.proofs?.find((each) => each.criterion === text)?.command ?? commandIn(text);
  const own = story.result.evidence?.filter((each) => each.criterion === criterion) ?? [];
  return given ? [{ criterion, command: given }, ...own.filter(({ command, test }) => test || command !== given)] : own;
}

/** Most code in a criterion is a name or an example. It is run only when the words around it leave no doubt. */
function commandIn(criterion: string): string | undefined {
  const command = (LABELLED.exec(criterion) ?? SAID_TO_EXIT.exec(criterion))?.[1]?.trim();
  return command && PROGRAM.test(command) && !PLACEHOLDER.test(command) ? command : undefined;
}

/** The plan's commands that belong to no one criterion. */
export function planCommandsOf({ checks = [], proofs = [], criteria }: RunStory): string[] {
  return checks.filter(
    (check) => !proofs.some(({ command, criterion }) => command === check && criteria.includes(criterion)),
  );
}

export function criteriaOf(story: RunStory): Requirement[] {
  return story.criteria.map((text, index) => ({
    text,
    standing: standingOf(story, index + 1),
    evidence: evidenceFor(story, index + 1).flatMap(({ test, command }) => [test || [], command || []].flat()),
    ...(needsPerson(story, index + 1) && { needsPerson: true }),
  }));
}

/** They run only with the story, so they prove nothing. */
export function planChecksOf(story: RunStory): Requirement[] {
  return planCommandsOf(story).map((command, index) => {
    const hasRun = isIn(story, "done", "satisfied") && story.inspection.holds && !provesNothing(command);
    const hasFailed = !isIn(story, "done", "satisfied") && failedOn(story, { kind: "plan check", number: index + 1 });
    return {
      text: "The plan's own check",
      standing: hasRun ? "holds" : hasFailed ? "failed" : "unchecked",
      evidence: [command],
    };
  });
}

export function tally(stories: readonly RunStory[]): Record<Standing | "total", number> {
  const counts = { proven: 0, holds: 0, reviewed: 0, failed: 0, unchecked: 0, total: 0 };
  for (const { standing } of stories.flatMap(criteriaOf)) {
    counts[standing]++;
    counts.total++;
  }
  return counts;
}
