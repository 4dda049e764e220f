import type { Change, Notice, Run, RunStory } from "../run/run.ts";
import { allAttempts, isComplete } from "../run/status.ts";
import { changesOf, isIn, reportOf, workedOnSince } from "../run/stories.ts";
import { namesOf, redResults } from "../run/verdicts.ts";
import { addressed, decisionComment } from "./decision.ts";
import { cost, duration } from "./figures.ts";
import { unverifiedAlert } from "./gates.ts";
import { compareAddress, type Links, link, resultLink } from "./links.ts";
import { facts, list, page, quote, section, series } from "./page.ts";
import { proposalComment } from "./proposal.ts";
import { outcomeSentence } from "./pull.ts";
import { planTitle } from "./state.ts";
import { progressOf, storyName } from "./stories.ts";
import { code, inline, logText, prose } from "./text.ts";
import { troubleComment } from "./trouble.ts";

export { tickedOptions } from "./decision.ts";

const LINE_LENGTH = 500;
const REPORT_BYTES = 58_000;
const SHORTEST_REPORT = 2000;

export function noticeComment(run: Run, notice: Notice, links: Links): string {
  switch (notice.kind) {
    case "DECISION": {
      const question = run.questions.find(({ id }) => id === notice.question);
      return question ? decisionComment(run, question, links) : "This question no longer needs an answer.";
    }
    case "PLAN":
      return run.proposal?.hash === notice.hash
        ? proposalComment(run, run.proposal)
        : "This plan no longer waits for approval.";
    case "BLOCKED":
    case "ERROR":
      return troubleComment(run, notice, links);
    case "DONE":
      return doneComment(run, notice.at, links);
    case "MERGED":
      return mergedComment(run, notice.lacking, links);
    case "REPLY":
      return notice.markdown;
  }
}

function doneComment(run: Run, at: number, links: Links): string {
  const totals = facts(`**Time:** ${duration(at - run.createdAt)}`, `**Cost:** ${cost(allAttempts(run))}`);
  if (run.stories.some(reportOf)) return page(reportsOf(run), totals);
  const hasChanges = run.head !== run.base.commit;
  const before = run.notices.findLast((notice) => notice.kind === "DONE" && notice.at < at);
  const satisfied = run.stories.filter((story) => isIn(story, "satisfied"));
  const red = redResults(run, run.train.verdict);
  const news = before ? workedOnSince(run, before.at) : [];
  return page(
    `## ${isComplete(run) ? "✅ DONE" : "☑️ DONE, in part"}`,
    addressed(
      run,
      hasChanges
        ? `${resultLink(run, links)} is ready ${before ? "again" : "for review"}.`
        : "nothing changed, so there is no pull request.",
    ),
    outcomeSentence(run),
    !hasChanges &&
      section(
        "Why",
        satisfied.length === 1
          ? quote(prose(satisfied[0]?.result.summary ?? "The agent gave no reason.", 4000))
          : list(satisfied, (story) => facts(storyName(story), inline(story.result.summary ?? "", 1000))),
      ),
    !hasChanges && red.length > 0 && `⚠️ Failing on ${code(run.base.branch)}: ${inline(namesOf(red), 300)}.`,
    section("Since the last time", list(news, storyName)),
    hasChanges && unverifiedAlert(run),
    totals,
  );
}

function mergedComment(run: Run, ids: readonly string[], { repository }: Links): string {
  const lacking = changesOf(run).filter(({ id }) => ids.includes(id));
  const [landed, unbuilt] = [true, false].map((is) => lacking.filter((story) => isIn(story, "unmerged") === is)) as [
    Change[],
    Change[],
  ];
  return page(
    "## ⚠️ MERGED, in part",
    addressed(run, "the pull request was merged before it held everything."),
    section(
      "Verified, but not in the merge",
      list(landed, storyName),
      landed.length > 0 &&
        `They are on ${code(run.branch)}, which is kept. To merge them, ${link("open a further pull request", compareAddress(run, repository))}.`,
    ),
    section(
      "Not built",
      list(unbuilt, storyName),
      unbuilt.length > 0 &&
        "This run is over. A new one can build them: add the `ralph` label again, or run the workflow.",
    ),
  );
}

function reportsOf(run: Run): string {
  const reported = run.stories.filter(reportOf);
  const room = Math.max(SHORTEST_REPORT, Math.floor(REPORT_BYTES / reported.length) - 500);
  function text(story: RunStory): string {
    const report = reportOf(story) ?? "";
    // The room is in bytes, and a character may take three.
    const shown = prose(boldHeadings(report), Math.floor((room * report.length) / Buffer.byteLength(report)));
    return reported.length > 1 ? section(storyName(story), shown) : shown;
  }
  return page(
    `## 📄 DONE: ${planTitle(run)}`,
    addressed(run, "here is the report. It is an agent's word: no gate checked it, and nothing was committed."),
    series(reported, text, REPORT_BYTES),
  );
}

/** Reports come with headings, which `prose` would show as typed. */
function boldHeadings(text: string): string {
  let isCode = false;
  return text.replace(/^(?: {0,3}(```|~~~).*|#{1,6} +(\S.*))$/gm, (line, fence?: string, title?: string) => {
    if (fence) isCode = !isCode;
    return title && !isCode ? `\n**${title.replaceAll("**", "").trimEnd()}**\n` : line;
  });
}

/** One plain line for a chat webhook, in which nothing can mention, link or format. */
export function noticeLine(run: Run, notice: Notice): string {
  const line = `Ralph ${notice.kind}, ${run.plan.title.slice(0, 100)}${run.issue ? ` (issue ${run.issue})` : ""}: ${gist(run, notice)}`;
  return [...logText(line.slice(0, 4 * LINE_LENGTH).replace(/\s+/g, " "))]
    .slice(0, LINE_LENGTH)
    .join("")
    .replace(/[<>@`[\]]/g, (mark) => String.fromCharCode(mark.charCodeAt(0) + 0xfee0))
    .replaceAll("://", "：//")
    .replaceAll("&", "&amp;");
}

function gist(run: Run, notice: Notice): string {
  switch (notice.kind) {
    case "DECISION":
      return run.questions.find(({ id }) => id === notice.question)?.text ?? "a question waits for an answer";
    case "PLAN":
      return "the plan waits for approval";
    case "BLOCKED":
    case "ERROR":
      return notice.story ? `${notice.story}: ${notice.text}` : notice.text;
    case "DONE":
      return `${progressOf(run).text} done`;
    case "MERGED":
      return `the pull request was merged without ${notice.lacking.join(", ")}`;
    case "REPLY":
      return "a command was answered";
  }
}

/** For a run that could not start. `cause` is plain text that names the fix too. */
export function refusalComment(cause: string): string {
  return page(
    "## ❌ Ralph could not start",
    prose(cause, 4000),
    "When that is fixed, start again: remove the `ralph` label and add it, or run the workflow.",
  );
}
