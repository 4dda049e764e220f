import { COMMANDS } from "../run/commands.ts";
import type { Run } from "../run/run.ts";
import { allAttempts } from "../run/status.ts";
import { counted, duration } from "./figures.ts";
import { type Links, resultLink } from "./links.ts";
import { facts, folded, page, table } from "./page.ts";
import { agentMs, attemptShares, costLine, spendingTable, storyShares, usageLine } from "./spending.ts";
import { planTitle } from "./state.ts";
import { progressOf } from "./stories.ts";
import { code, fenced } from "./text.ts";

const PROMPT_BYTES = 55_000;
const TABLE_BYTES = 28_000;

export function helpReply(): string {
  return page(
    "Anyone with write access can comment these on the issue or the pull request.",
    table(["Command", "What it does"], COMMANDS, ({ usage, help }) => [code(`/ralph ${usage}`), help]),
  );
}

export function reportReply(run: Run, links: Links): string {
  const attempts = allAttempts(run);
  return page(
    `## Report: ${planTitle(run)}`,
    facts(`**${progressOf(run).text}** done`, counted(attempts.length, "attempt"), resultLink(run, links)),
    `**Time:** ${duration((run.finishedAt ?? run.ledger.updatedAt) - run.createdAt)} since the start; agents worked for ${duration(agentMs(attempts, run.ledger.updatedAt))} in all`,
    costLine(run),
    usageLine(run),
    spendingTable(run, "Story", storyShares(run), TABLE_BYTES),
    folded("By attempt", spendingTable(run, "Attempt", attemptShares(run), TABLE_BYTES)),
  );
}

export function promptReply(text: string): string {
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(PROMPT_BYTES));
  return page(
    "This is the prompt that the agent gets:",
    fenced(text.slice(0, read), Number.POSITIVE_INFINITY),
    read < text.length && `_The last ${counted(text.length - read, "character")} do not fit in a comment._`,
  );
}
