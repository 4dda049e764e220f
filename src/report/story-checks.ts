import { tally } from "../proof/criteria.ts";
import type { CommandResult, Landing, Run, RunStory } from "../run/run.ts";
import { landingOf } from "../run/stories.ts";
import type { CheckRun } from "./check-run.ts";
import { outputBlock } from "./gates.ts";
import { commitLink, type Links } from "./links.ts";
import { list, page, section, series } from "./page.ts";
import { criteriaTable, landedStories, newTestsSentence, provenShare } from "./proof.ts";
import { storyName } from "./stories.ts";
import { code, logText } from "./text.ts";

const HOUR = 3_600_000;
/** GitHub allows 500 creations an hour, and comments and the gates' checks need their share. */
const MOST_IN_AN_HOUR = 120;
/** Each check that is named costs a request to compare it, and older ones no longer change. */
const NEWEST_COMPARED = 10;
const TABLE_BYTES = 30_000;

/** A check on each landed story's commit. */
export function storyChecks(run: Run, links: Links): CheckRun[] {
  const timeOf = (story: RunStory | undefined) => (story && landingOf(story)?.at) ?? 0;
  const landed = landedStories(run.stories).sort((a, b) => timeOf(a) - timeOf(b));
  const hourOf = (story: RunStory | undefined) => story && Math.floor(timeOf(story) / HOUR);
  const known = landed
    .filter((story, index) => hourOf(landed[index - MOST_IN_AN_HOUR]) !== hourOf(story))
    .filter(({ inspection }) => inspection.newTests !== undefined);
  const since = timeOf(known.at(-NEWEST_COMPARED));
  return known.flatMap((story) => {
    const landing = landingOf(story);
    return landing && landing.at >= since ? landedCheck(story, landing, links) : [];
  });
}

function landedCheck(story: RunStory, landed: Landing, links: Links): CheckRun {
  const { gates, skipped = [], checkedAt } = landed;
  const isVerified = gates.length > 0 || tally([story]).proven > 0;
  const gateLine = (name: string) =>
    `${code(name.slice(0, 80))} ${skipped.includes(name) ? "was skipped: nothing under its paths had changed since it passed" : "passed"}`;
  return {
    name: nameOf(story),
    commit: landed.commit,
    status: "completed",
    conclusion: isVerified ? "success" : "neutral",
    title: provenShare([story]) || (isVerified ? "Passed the gates" : "Nothing verified"),
    summary: page(
      storyName(story),
      criteriaTable(story, TABLE_BYTES),
      newTestsSentence(story),
      section(
        "Gates",
        list(gates, gateLine) || "No gate ran.",
        checkedAt && `It was checked together with later stories, at ${commitLink(checkedAt, links)}.`,
      ),
    ),
    annotations: [],
  };
}

/** One check for all of a story's criteria that failed on a commit. */
export function failedProofCheck(story: RunStory, commit: string, failed: readonly CommandResult[]): CheckRun {
  return {
    name: nameOf(story),
    commit,
    status: "completed",
    conclusion: "failure",
    title: "Its proof failed",
    summary: page(`${storyName(story)} passed the gates, but did not land.`, criteriaTable(story, TABLE_BYTES)),
    text: series(failed, ({ output }) => outputBlock(output, 6000), TABLE_BYTES),
    annotations: [],
    retry: story.progress.state === "blocked",
  };
}

function nameOf({ id }: RunStory): string {
  return `Ralph / story ${logText(id).slice(0, 60)}`;
}
