import { give } from "../commands/give.ts";
import { configAt, filesAt } from "../github/files.ts";
import { linksOf } from "../github/places.ts";
import { loadLibrary } from "../prompts/library.ts";
import { previewPrompt } from "../prompts/preview.ts";
import type { Links } from "../report/links.ts";
import { reportReply } from "../report/replies.ts";
import { summaryOf } from "../report/summary.ts";
import { type Command, commandFromWords } from "../run/commands.ts";
import { configCommit } from "../run/reconfigure.ts";
import type { Run } from "../run/run.ts";
import { hasDueWork } from "../run/schedule.ts";
import { Ledger } from "../store/ledger.ts";
import { libraryOf } from "../worker/survey.ts";
import { Home } from "./home.ts";
import { runningJob } from "./jobs.ts";
import { takeNewConfig } from "./new-config.ts";
import { BadInput, type Format, print, say } from "./output.ts";
import { commentCommand, remoteRun } from "./remote.ts";
import { configOf, frozenConfig } from "./settings.ts";
import { isIssueAddress, type Target } from "./status.ts";
import { currentRun } from "./user-branch.ts";

/** Gives one of the commands that comments can give: to a local run, or to the one whose address comes first. */
export async function giveCommand(name: string, given: readonly string[], target: Target): Promise<void> {
  const [first = "", ...rest] = given;
  const words = (isIssueAddress(first) ? rest : given).join(" ");
  const parsed = commandFromWords(name, words);
  if ("error" in parsed) throw new BadInput(parsed.error);
  return isIssueAddress(first)
    ? giveRemotely(first, parsed.command, words, target)
    : giveLocally(parsed.command, target);
}

async function giveLocally(command: Command, target: Target): Promise<void> {
  const home = await Home.find();
  const { run } = await currentRun(home, target.run);
  if (command.name === "report") return printReport(target, run, { repository: "" });
  if (command.name === "prompt") {
    const config = configOf(frozenConfig(home, run), run.options.overrides);
    return printPrompt(target, previewPrompt(run, config, command.story, await libraryOf(home.repository(), run)));
  }
  const ledger = (await Ledger.open(home.store(), run.id)) as Ledger;
  const by = (await home.git("config", "user.name")) || "you";
  const event = { type: "commanded", by, command, hash: run.proposal?.hash } as const;
  const refusal = await give(ledger, event, () => takeNewConfig(home, ledger, by, (news) => say(target, news)));
  if (refusal) throw new BadInput(refusal);
  const needsWorker = !runningJob(ledger.run) && hasDueWork(ledger.run);
  print(target, summaryOf(ledger.run), () => (needsWorker ? 'Recorded. "ralph run" carries on.' : "Recorded."));
}

async function giveRemotely(address: string, command: Command, words: string, format: Format): Promise<void> {
  const remote = await remoteRun(address);
  const { hub, run } = remote;
  if (command.name === "report") return printReport(format, run, linksOf(hub, run));
  if (command.name === "prompt") {
    const base = await configAt(hub, configCommit(run), run.options.overrides);
    if ("error" in base) throw new BadInput(base.error);
    const library = await loadLibrary(run, filesAt(hub, run.base.commit));
    return printPrompt(format, previewPrompt(run, base.config, command.story, library));
  }
  const comment = await commentCommand(remote, `${command.name} ${words}`.trim());
  print(format, { comment }, () => `Commented: ${comment}`);
}

function printReport(format: Format, run: Run, links: Links): void {
  const report = reportReply(run, links);
  print(format, { ...summaryOf(run), report }, () => report);
}

function printPrompt(format: Format, preview: ReturnType<typeof previewPrompt>): void {
  if ("error" in preview) throw new BadInput(preview.error);
  print(format, preview, () => preview.prompt.replace(/\n$/, ""));
}
