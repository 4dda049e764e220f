import { submit } from "../../commands/give.ts";
import { loadLibrary } from "../../prompts/library.ts";
import { previewPrompt } from "../../prompts/preview.ts";
import { helpReply, promptReply, reportReply } from "../../report/replies.ts";
import { statusComment } from "../../report/status-comment.ts";
import { prose } from "../../report/text.ts";
import { lostRunReply, reopenedReply, unsavedReply } from "../../report/trouble.ts";
import type { Command, ParsedCommand } from "../../run/commands.ts";
import { configCommit } from "../../run/reconfigure.ts";
import type { Run } from "../../run/run.ts";
import { whyOver } from "../../run/status.ts";
import type { Ledger } from "../../store/ledger.ts";
import type { Hub } from "../client.ts";
import { markedRun, replyOnce } from "../comments.ts";
import { isBarred } from "../failures.ts";
import { configAt, filesAt } from "../files.ts";
import type { Issue } from "../payloads.ts";
import { homeOf, linksOf } from "../places.ts";
import { reply } from "../runs.ts";
import { followConfig } from "./config.ts";

interface Order {
  /** The event's id. The last command has it and the others a suffix, so it is not seen before all of them are. */
  cause: string;
  /** Someone with write access. */
  by: string;
  /** The issue or pull request to answer on. */
  on?: number;
  /** The review thread there, if the command came in one. */
  thread?: number;
  /** The last plan that they could have read. */
  hash?: string;
}

/** Carries out the commands of one event, in one save. */
export async function obey(
  hub: Hub,
  ledger: Ledger,
  commands: ParsedCommand[],
  { cause, by, on = homeOf(ledger.run), thread, hash }: Order,
): Promise<void> {
  const refusals = new Map<string, () => string | undefined>();
  function replyToRefused(): void {
    for (const [id, refusalOf] of refusals) {
      const refusal = refusalOf();
      if (refusal) reply(ledger, id, prose(refusal), on, thread);
    }
  }
  for (const [index, parsed] of commands.entries()) {
    const id = index === commands.length - 1 ? cause : `${cause}:${index}`;
    const takeConfig = () => followConfig(hub, ledger, { cause: id, by, on, thread });
    const answer = await readOnlyAnswer(hub, ledger.run, parsed);
    if (answer !== undefined) reply(ledger, id, answer, on, thread);
    else if ("command" in parsed)
      refusals.set(id, await submit(ledger, { type: "commanded", id, by, command: parsed.command, hash }, takeConfig));
    replyToRefused();
  }
  if (refusals.size === 0) return;
  await ledger.save().catch(async (error) => {
    if (on && isBarred(error)) await replyOnce(hub, on, cause, unsavedReply(error.message));
    throw error;
  });
  replyToRefused();
}

/** The answer where no run can take commands: there is none, or it is over. */
export async function answerWithoutRun(
  hub: Hub,
  run: Run | undefined,
  parsed: ParsedCommand,
  on: Issue,
): Promise<string> {
  if ("command" in parsed && parsed.command.name === "steer" && !on.pull_request)
    return "Noted. That guidance reaches every agent once this issue gets the `ralph` label.";
  const answer = await readOnlyAnswer(hub, run, parsed);
  if (answer !== undefined) return answer;
  const marked = on.state === "open" && on.user?.type === "Bot" ? markedRun(on.body) : undefined;
  if (marked && !run) return lostRunReply(marked);
  if (marked && on.pull_request && run?.closed === "closed") return reopenedReply(run);
  const state = run ? whyOver(run) : "Ralph has no run here.";
  return `${state} Add the \`ralph\` label to an issue to start one.`;
}

/** Nothing for a command that changes the run, or that needs one where there is none. */
async function readOnlyAnswer(hub: Hub, run: Run | undefined, parsed: ParsedCommand): Promise<string | undefined> {
  if ("error" in parsed) return prose(parsed.error);
  const { command } = parsed;
  if (command.name === "help") return helpReply();
  if (!run) return undefined;
  if (command.name === "status") return statusComment(run, linksOf(hub, run));
  if (command.name === "report") return reportReply(run, linksOf(hub, run));
  return command.name === "prompt" ? prompt(hub, run, command) : undefined;
}

async function prompt(hub: Hub, run: Run, { story }: Command & { story?: string }): Promise<string> {
  const read = await configAt(hub, configCommit(run), run.options.overrides);
  if ("error" in read) return prose(read.error);
  const preview = previewPrompt(run, read.config, story, await loadLibrary(run, filesAt(hub, run.base.commit)));
  return "error" in preview ? prose(preview.error) : promptReply(preview.prompt);
}
