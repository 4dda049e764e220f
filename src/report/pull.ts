import { networkLine } from "../run/hosts.ts";
import type { Run, RunStory, State } from "../run/run.ts";
import { allAttempts, isComplete, isSummarised } from "../run/status.ts";
import { blockerOf, isIn, landingOf, settlerOf } from "../run/stories.ts";
import { cost, counted, storyCount } from "./figures.ts";
import { gateTable, unverifiedAlert } from "./gates.ts";
import { commitLink, type Links, link } from "./links.ts";
import { alert, facts, folded, list, page, quote, section, series } from "./page.ts";
import { landedStories } from "./proof.ts";
import { changedChecks, reviewAccount, satisfiedAccount } from "./review.ts";
import { reviewGuide } from "./review-guide.ts";
import { planTitle } from "./state.ts";
import { commandFor, storyName, storyPhrase, storyTable } from "./stories.ts";
import { commitText, fenced, inline, prose } from "./text.ts";

const TITLE_LENGTH = 120;
const OTHERS_BYTES = 6000;
const PATCH_LENGTH = 12_000;

/** A title becomes the subject of a squash merge, so it is as inert as a commit's. */
export function pullTitle(run: Run): string {
  const title = [
    ...commitText(run.stories.find((story) => story.result.pullTitle)?.result.pullTitle ?? run.plan.title)
      .replace(/\s+/g, " ")
      .trim(),
  ];
  if (title.length === 0) return "Changes by Ralph";
  return title.length > TITLE_LENGTH ? `${title.slice(0, TITLE_LENGTH - 1).join("")}…` : title.join("");
}

export function pullBody(run: Run, links: Links): string {
  return isSummarised(run) ? readyBody(run, links) : draftBody(run);
}

/** Holds nothing that changes as stories land, so it is written once. */
function draftBody(run: Run): string {
  return page(
    `Ralph is building **${planTitle(run)}**, one commit for each story.`,
    `Progress is in the status comment${run.issue ? ` on #${run.issue}` : ""}. This pull request leaves draft, with a summary, when the work is done.`,
    "You may push to this branch at any time; Ralph keeps your commits.",
  );
}

function readyBody(run: Run, links: Links): string {
  const { stories } = run;
  const inState = (state: State) => stories.filter((story) => story.progress.state === state);
  const landed = new Set(landedStories(stories));
  const attempts = allAttempts(run);
  return page(
    `${outcomeSentence(run)}${run.issue ? ` ${isComplete(run) ? "Closes" : "Part of"} #${run.issue}.` : ""}`,
    [...landed].flatMap(({ issue }) => (issue ? `Closes #${issue}.` : [])).join(" "),
    unverifiedAlert(run),
    section("Changed checks", changedChecks([...landed])),
    section(
      "Left for you",
      list(inState("manual"), (story) => `[ ] ${storyName(story)}`),
      patches(stories),
    ),
    ...reviewGuide([...landed], links),
    section(
      "Other stories",
      storyTable({ ...run, stories: run.stories.filter((story) => !landed.has(story)) }, links, OTHERS_BYTES),
    ),
    section(
      "Reported as already met",
      inState("satisfied").length > 0 && "The agent changed nothing for these.",
      series(inState("satisfied"), satisfiedAccount, 5000),
    ),
    section("Screenshots", screenshots(stories, links)),
    section("Gates", gateTable(run)),
    section("Refused hosts", refusedHosts(run)),
    section("Decisions", decisions(run)),
    section("Review", reviewAccount(run)),
    `<sub>${facts(`Cost: ${cost(attempts)}`, counted(attempts.length, "attempt"), "For more changes, leave a review or comment `/ralph add <text>`")}</sub>`,
  );
}

/** Counts as verified only what landed through at least one gate. */
export function outcomeSentence(run: Run): string {
  const { stories } = run;
  const landed = landedStories(stories);
  const verified = landed.filter((story) => landingOf(story)?.gates.length).length;
  const share =
    verified === landed.length ? (verified === 1 ? "It" : "Each") : verified === 0 ? "None" : `Of those, ${verified}`;
  const built =
    landed.length === stories.length
      ? `Ralph built **${planTitle(run)}** in ${storyCount(stories.length)}.`
      : `Ralph built ${landed.length.toLocaleString("en-US")} of ${storyCount(stories.length)} in **${planTitle(run)}**.`;
  if (landed.length === 0) return built;
  return `${built} ${share} ${verified === 0 ? "was verified by a gate" : "passed the gates before it landed"}.`;
}

function refusedHosts({ repository }: Run): string {
  const { refused = [] } = repository.hosts ?? {};
  if (refused.length === 0) return "";
  return page(
    "An agent or a check tried to reach these, and could not. To allow those that you trust, add them to `.github/ralph.yml`:",
    fenced(networkLine(refused), 3000),
  );
}

function screenshots(stories: RunStory[], { repository }: Links): string {
  const shown = stories.filter((story) => landingOf(story) && story.result.screenshots);
  return list(shown, (story) => {
    const { commit, paths = [] } = story.result.screenshots ?? {};
    return facts(
      storyName(story),
      ...paths.map((path) => link(inline(path, 80), `${repository}/blob/${commit}/${path}`)),
    );
  });
}

function patches(stories: RunStory[]): string {
  const kept = stories.filter(
    (story) => story.result.patch && story.progress.state !== "reverted" && story.progress.state !== "skipped",
  );
  if (kept.length === 0) return "";
  return page(
    alert("IMPORTANT", "Ralph's token may not push workflow files. Read each patch, then apply it with `git apply`."),
    series(kept, patchBlock, 3 * PATCH_LENGTH),
  );
}

function patchBlock(story: RunStory): string {
  const { patch = "" } = story.result;
  const shown = fenced(patch, PATCH_LENGTH);
  // A patch that was cut or defused for display would not apply.
  const body = shown.includes(patch)
    ? folded("Patch", shown)
    : "It cannot be shown exactly. It is this story's `patch` in `run.json`, in the run's ref under `refs/ralph/_state/`.";
  return page(`- [ ] Apply the patch of ${storyName(story)}`, body);
}

function decisions(run: Run): string {
  const answered = run.questions.flatMap(({ text, answer }) => (answer ? { text, answer } : []));
  return list(answered, ({ text, answer }) => {
    const who = answer.by ? inline(answer.by, 60) : "the recommendation, taken without a person";
    return `${inline(text, 300)} **${inline(answer.text.trim(), 300)}** (${who})`;
  });
}

/** The answer to the review comment that a story came from. */
export function threadReply(story: RunStory, links: Links): string {
  const said = story.result.summary && quote(prose(story.result.summary, 2000));
  const [landing, settler] = [landingOf(story), settlerOf(story)];
  if (landing) return page(`Done in ${commitLink(landing.commit, links)}.`, said);
  if (story.progress.state === "satisfied") return page("The agent found nothing to change here.", said);
  if (story.progress.state === "blocked") {
    const cause = blockerOf(story) ?? story.tries.failure?.summary;
    return page(
      "Ralph could not do this.",
      cause && quote(prose(cause, 2000)),
      `${commandFor("retry", story)} tries again.`,
    );
  }
  const who = settler ? ` by ${inline(settler, 60)}` : "";
  return `Ralph made no change for this: ${storyPhrase(story)} is marked ${isIn(story, "marked") ? "done" : story.progress.state}${who}.`;
}
