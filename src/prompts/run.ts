import { hatFor } from "../run/agent-choice.ts";
import { gatesInForce } from "../run/gates.ts";
import type { Run, RunStory } from "../run/run.ts";
import { isIn, isSettled, settlerOf, THE_PLAN } from "../run/stories.ts";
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
  storyText,
} from "./sections.ts";

const LINK_DETAIL = 600;
const SUMMARY_LENGTH = 600;
const EVIDENCE_LENGTH = 300;
const SATISFIED = "An agent found this met already and changed nothing. Check that.";
const OWN_CRITERIA =
  "The agent that built this wrote those criteria itself. Judge the change by the text above them, and by any comments: report what is asked there and not done.";

export function runPrompt(setting: Setting, kind: "link" | "review"): string {
  const { run, config, library } = setting;
  return document(
    library.templates[kind],
    hatFor(config, { kind })?.instructions,
    kind === "review" && standingOrders(setting, { kind }),
    overviewFor(run, "").shared,
    kind === "review" && guidance(setting, run.plan.title),
    (kind === "link" ? linkPrompt(run) : reviewPrompt(setting)).trim(),
    kind === "review" && lastError(run.review.error),
  );
}

function entry(story: RunStory, text: string): string {
  return `### ${story.id} ${story.title}\n\n${text}`.trim();
}

function linkPrompt(run: Run): string {
  const stories = run.stories.filter(
    (story) => story.origin === "plan" && (!isSettled(story) || story.progress.state === "deferred"),
  );
  const entries = stories.map((story) => {
    const declared = story.declared ? `\n\nDeclared dependencies: ${story.dependsOn.join(", ") || "none"}` : "";
    return entry(story, storyText(story).slice(0, LINK_DETAIL) + declared);
  });
  return section("Stories", ...entries);
}

/** What its builder handed in, for the reviewer to doubt. */
function account(story: RunStory): string {
  const { summary, evidence = [] } = story.result;
  const offered = evidence.flatMap(({ criterion, test, command }) =>
    [test, command].flatMap((each) => (each ? `criterion ${criterion}: \`${each.slice(0, EVIDENCE_LENGTH)}\`` : [])),
  );
  return document(
    summary && `Its builder says:\n${block(summary.slice(0, SUMMARY_LENGTH))}`,
    offered.length > 0 && `Its evidence:\n${bullets(offered)}`,
    story.stated?.bug && "It fixes a bug, so one of its tests must fail without the fix.",
  ).trim();
}

function gateStates({ run, config }: Setting): string {
  const { cleared, verdict } = lastGreen(run);
  const results = cleared === run.train.cars.length ? verdict?.results : undefined;
  const states = gatesInForce(run, config).map(({ name, run: command, typed = command }) => {
    const state = results?.some((result) => result.name === name && result.ok)
      ? "passed"
      : "must pass before this lands";
    return `\`${typed}\`: ${state}${run.gates.flaky.includes(name) ? ", and is flaky" : ""}`;
  });
  const waived = run.gates.waived.map((name) => `${name}: waived, since it failed before this change. It is not run.`);
  return section("Checks", bullets([...states, ...waived]) || "There are none, so no check has run on this change.");
}

function reviewPrompt(setting: Setting): string {
  const { run } = setting;
  const stories = run.stories.filter((story) => settlerOf(story) !== THE_PLAN);
  const entries = stories.map((story) => {
    if (story.progress.state === "satisfied")
      return entry(story, document(storyText(story), SATISFIED, account(story)));
    return entry(
      story,
      isIn(story, "queued", "done", "marked")
        ? document(storyText(story), story.stated && OWN_CRITERIA, account(story))
        : "Left out on purpose. Report nothing about it.",
    );
  });
  const change = section("The change", `Read all of it: \`git diff ${run.base.merged ?? run.base.commit} HEAD\``);
  // A goal that was built in one session is its story's text.
  return document(
    !stories.some(({ stated }) => stated) && originalGoal(run),
    section("Stories", ...entries),
    gateStates(setting),
    change,
  );
}
