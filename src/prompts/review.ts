import { hatFor } from "../run/agent-choice.ts";
import { isAboard } from "../run/board.ts";
import { gatesInForce } from "../run/gates.ts";
import { awaitingRuling, changesChecks } from "../run/review.ts";
import type { Run, RunStory } from "../run/run.ts";
import { needsPerson, shownByRuns } from "../run/standing.ts";
import { isIn, settlerOf, THE_PLAN } from "../run/stories.ts";
import { lastGreen } from "../run/verdicts.ts";
import { overviewFor } from "./overview.ts";
import {
  block,
  bullets,
  document,
  guidance,
  lastError,
  originalGoal,
  type Setting,
  section,
  standingOrders,
  storyEntry,
  storyText,
} from "./sections.ts";

const SUMMARY_LENGTH = 600;
const EVIDENCE_LENGTH = 300;
const OWN_CRITERIA =
  "The agent that built this wrote those criteria itself. Judge the change by the text above them, and by any comments: report what is asked there and not done.";
// A repository may replace the template, and rulings are needed all the same.
const HOW_TO_RULE = `Running could not settle the points below. Give one ruling for each of these stories:
"rulings":[{"story":"<id>","ok":true,"why":"what you saw"}]
"ok" says that every criterion is met, and that the story called for each change to a check. Look for yourself; you may run anything. A criterion that only a person can meet is no ground for "ok":false: list its number as "person":[2].`;

/** `since` is the commit that the round before read, where git still has it. */
export function reviewPrompt(setting: Setting, since?: string): string {
  const { run, config, library } = setting;
  const stories = run.stories.filter((story) => settlerOf(story) !== THE_PLAN);
  const open = awaitingRuling(run);
  const isKnown = (story: RunStory) => since && story.review && story.review.as !== "unread" && !open.includes(story);
  return document(
    library.templates.review,
    hatFor(config, { kind: "review" })?.instructions,
    standingOrders(setting, { kind: "review" }),
    overviewFor(run, "").shared,
    guidance(setting, run.plan.title),
    // A goal that was built in one session is its story's text.
    !stories.some(({ stated }) => stated) && originalGoal(run),
    section("Reviewed already", bullets(stories.filter(isKnown).map(({ id, title }) => `${id} ${title}`))),
    section("Stories", ...stories.filter((story) => !isKnown(story)).map((story) => storyEntry(story, account(story)))),
    gateResults(setting),
    open.length > 0 &&
      section("Open points", HOW_TO_RULE, ...open.map((story) => storyEntry(story, openPoints(story)))),
    section("The change", whatToRead(run, since)),
    lastError(run.review.error),
  );
}

function whatToRead({ base, head, train, review }: Run, since: string | undefined): string {
  if (head === base.commit && train.cars.length === 0) return "There is none: judge the repository as it is.";
  const whole = `\`git diff ${base.merged ?? base.commit} HEAD\``;
  if (!since) return `Read all of it: ${whole}`;
  return document(
    `An earlier round read this branch${review.summary ? `, and said:\n${block(review.summary)}` : "."}`,
    `Read what has changed since: \`git diff ${since} HEAD\`. The whole is ${whole}.`,
  );
}

/** What its builder handed in, for the reviewer to doubt. */
function account(story: RunStory): string {
  if (!isAboard(story) && !isIn(story, "marked", "satisfied")) return "Left out on purpose. Report nothing about it.";
  const { summary, evidence = [] } = story.result;
  const offered = evidence.flatMap(({ criterion, test, command }) =>
    [test, command].flatMap((each) => {
      const result = shownByRuns(story, criterion) === "proven" ? " (fails without the story, passes with it)" : "";
      return each ? `criterion ${criterion}: ${each.slice(0, EVIDENCE_LENGTH)}${result}` : [];
    }),
  );
  const edited = changesChecks(story) ? [] : (story.inspection.changedChecks?.files ?? []);
  return document(
    storyText(story),
    story.stated && OWN_CRITERIA,
    summary && `Its builder says:\n${block(summary.slice(0, SUMMARY_LENGTH))}`,
    offered.length > 0 && `Its evidence:\n${bullets(offered)}`,
    story.stated?.bug && "It fixes a bug, so one of its tests must fail without the fix.",
    edited.length > 0 &&
      `It edits existing checks. See that they ask no less: ${edited.map(({ path }) => path).join(", ")}`,
  );
}

function openPoints(story: RunStory): string {
  const { review, inspection } = story;
  const { files = [], effect = "" } = inspection.changedChecks ?? {};
  return document(
    review?.as === "rejected" && `The round before ruled against it. See whether that is mended:\n${block(review.why)}`,
    isIn(story, "satisfied") && "Its agent found it met already, and changed nothing.",
    bullets(story.criteria.flatMap((_, index) => doubtAbout(story, index + 1) ?? [])),
    changesChecks(story) &&
      document(
        "It changes existing checks:",
        bullets(files.map(({ path, why }) => `${path}: ${why ?? "no reason is given"}`)),
        block(effect),
      ).trim(),
  );
}

function doubtAbout(story: RunStory, number: number): string | undefined {
  const shown = shownByRuns(story, number);
  if (shown === "proven") return undefined;
  const why = story.result.evidence?.find(({ criterion, person }) => criterion === number && person)?.person;
  if (needsPerson(story, number)) return `Criterion ${number} is said to need a person${why ? `: ${why}` : "."}`;
  if (story.inspection.lapsed?.includes(number))
    return `The evidence for criterion ${number} passed at first, and fails on the finished branch.`;
  if (shown === "unchecked") return `Criterion ${number} has no evidence that can be run.`;
  return `The evidence for criterion ${number} passes${isIn(story, "satisfied") ? "" : ", but was not seen to fail without the story"}.`;
}

function gateResults({ run, config }: Setting): string {
  const { verdict } = lastGreen(run);
  const states = gatesInForce(run, config).map(({ name, run: command, typed = command }) => {
    const { ok, tests } = verdict?.results.find((result) => result.name === name) ?? {};
    const passed = tests === 0 ? "ran no tests, so it verified nothing" : `passed${tests ? ` ${tests} tests` : ""}`;
    const state = ok ? passed : ok === false ? "fails" : "has not run";
    return `\`${typed}\`: ${state}${run.gates.flaky.includes(name) ? ", and is flaky" : ""}`;
  });
  const waived = run.gates.waived.map((name) => `${name}: waived, since it failed before this change. It is not run.`);
  return section("Checks", bullets([...states, ...waived]) || "There are none, so no check has run on this change.");
}
