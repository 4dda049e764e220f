import type { Run } from "../run/run.ts";
import { isFinished } from "../run/status.ts";
import { changesOf } from "../run/stories.ts";
import { discussionLine } from "./discussion.ts";
import { counted, progressBar } from "./figures.ts";
import { gateLine, gateTable, setupLine, unverifiedAlert } from "./gates.ts";
import { branchLink, jobLinks, type Links } from "./links.ts";
import { facts, folded, list, page } from "./page.ts";
import { skippedAsDone } from "./proposal.ts";
import { costLine, spendingTable, storyShares, usageLine } from "./spending.ts";
import { stateReasons, stateTitle } from "./state.ts";
import { ACTIVITY, markedDone, progressOf, storyTable } from "./stories.ts";
import { inline } from "./text.ts";

const SPENDING_BYTES = 8000;

export function statusComment(run: Run, links: Links): string {
  const { done, total, text } = progressOf(run);
  const { warnings } = run.plan;
  const hasLanded = run.head !== run.base.commit;
  return page(
    `## ${stateTitle(run)}`,
    facts(
      total > 0 && `${progressBar(done, total)} **${text}**`,
      links.pull ? `Pull request #${links.pull}` : hasLanded && branchLink(run, links),
      ...jobLinks(run),
    ),
    ...stateReasons(run),
    activity(run),
    !isFinished(run) && latestWord(run),
    storyTable(run, links),
    skippedAsDone(markedDone(run)),
    discussionLine(run),
    facts(gateLine(run), costLine(run), usageLine(run)),
    (hasLanded || isFinished(run)) && unverifiedAlert(run),
    folded("Spending by story", spendingTable(run, "Story", storyShares(run), SPENDING_BYTES)),
    folded("Setup and gates", setupLine(run), gateTable(run)),
    folded(
      `⚠️ ${counted(warnings.length, "warning")} about the plan`,
      list(warnings, (warning) => inline(warning, 400)),
    ),
    `<sub>${facts(`Agent: ${agentName(run)}`, "Comment `/ralph help` for the commands")}</sub>`,
  );
}

function agentName({ settings }: Run): string {
  return inline(settings.model ? `${settings.agent} (${settings.model})` : settings.agent, 120);
}

/** What an agent last said of its progress. */
function latestWord({ stories }: Run): string {
  const said = stories.filter(({ result, finishedAt }) => result.summary && finishedAt !== undefined);
  const [last] = said.sort((a, b) => (b.finishedAt ?? 0) - (a.finishedAt ?? 0));
  return last ? `**Latest, from ${inline(last.id, 40)}:** ${inline(last.result.summary ?? "", 300)}` : "";
}

function activity(run: Run): string {
  const stories = changesOf(run).flatMap((story) => {
    const attempt = story.attempts.at(-1);
    if (story.progress.state !== "running" || !attempt) return [];
    return `${ACTIVITY[attempt.kind]}${attempt.kind === "resolve" ? " in" : ""} ${inline(story.id, 40)}`;
  });
  const own = run.attempts.filter(({ endedAt }) => endedAt === undefined).map(({ kind }) => ACTIVITY[kind]);
  const doing = [...own, ...stories.slice(0, 20), ...(run.train.checks.length > 0 ? ["running the gates"] : [])];
  return doing.length > 0 ? `**Now:** ${doing.join(", ")}` : "";
}
