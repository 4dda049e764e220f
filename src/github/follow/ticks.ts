import { tickedOptions } from "../../report/notices.ts";
import type { ParsedCommand } from "../../run/commands.ts";
import { idOf } from "../../run/github-record.ts";
import { openQuestions } from "../../run/status.ts";
import { unless } from "../../store/http.ts";
import type { Ledger } from "../../store/ledger.ts";
import { type Hub, where } from "../client.ts";
import type { Comment, Person } from "../comments.ts";
import { isWriter, lastEdit } from "../permission.ts";
import { conclude, openRun } from "../runs.ts";
import { obey } from "./commands.ts";

/** The run and the notice that a bot's comment says it shows. */
export function markedNotice({ body, user }: Comment): { run: string; notice: string } | undefined {
  const [, run, notice] = /^<!-- ralph:notice ([\w-]+) (\w+) -->/.exec(body ?? "") ?? [];
  return run && notice && user?.type === "Bot" ? { run, notice } : undefined;
}

/** A tick counts for whoever made the edit, not for the comment's author. */
export async function onTick(hub: Hub, comment: Comment, options: number[], sender: Person | undefined): Promise<void> {
  const marked = markedNotice(comment);
  if (!marked || !sender || !(await isWriter(hub, sender))) return;
  const ledger = await openRun(hub, marked.run);
  if (!ledger || ledger.run.closed) return;
  const notice = ledger.run.notices.find(({ id }) => id === marked.notice);
  const ref = idOf(ledger.run.github.notices[marked.notice]);
  if (notice?.kind !== "DECISION" || (ref ? ref !== comment.id : comment.user?.login !== hub.self)) return;
  if (!ref) ledger.apply({ type: "posted", post: { kind: "notices", key: notice.id }, ref: comment.id });
  await tick(hub, ledger, { comment, question: notice.question, options, by: sender.login });
  await conclude(hub, ledger);
}

/** Takes the ticks whose events never arrived. */
export async function followTicks(hub: Hub, ledger: Ledger): Promise<void> {
  const { run } = ledger;
  for (const { id: question } of openQuestions(run)) {
    const notice = run.notices.find((each) => each.kind === "DECISION" && each.question === question);
    const id = notice && idOf(run.github.notices[notice.id]);
    const comment = id
      ? (await unless([404], hub.octokit.issues.getComment({ ...where(hub), comment_id: id })))?.data
      : undefined;
    const options = tickedOptions(comment?.body ?? "");
    if (!comment || options.length === 0) continue;
    const editor = (await lastEdit(hub, comment.node_id))?.by;
    if (editor && (await isWriter(hub, editor)))
      await tick(hub, ledger, { comment, question, options, by: editor.login });
  }
}

/** Only the option's number is taken from the comment, which people can edit; its text comes from the Run. */
function tick(
  hub: Hub,
  ledger: Ledger,
  { comment, question, options, by }: { comment: Comment; question: string; options: number[]; by: string },
): Promise<void> {
  const answer: ParsedCommand =
    options.length === 1
      ? { command: { name: "answer", question, text: String(options[0]), as: "option" } }
      : { error: `Several options of ${question} are ticked. Which is it? Leave just one.` };
  return obey(hub, ledger, [answer], { cause: `tick:${comment.id}:${options.join("+")}`, by });
}
