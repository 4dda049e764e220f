import { page } from "../../report/page.ts";
import { parseCommands } from "../../run/command-parser.ts";
import type { ParsedCommand } from "../../run/commands.ts";
import type { Notice, Run } from "../../run/run.ts";
import { openQuestions } from "../../run/status.ts";
import { unless } from "../../store/http.ts";
import type { Ledger } from "../../store/ledger.ts";
import { type Hub, where } from "../client.ts";
import { type Comment, isOwn, listComments, replyOnce } from "../comments.ts";
import type { Issue } from "../payloads.ts";
import { isWriter } from "../permission.ts";
import { homeOf } from "../places.ts";
import { conclude, markSeen, runOfIssue } from "../runs.ts";
import { noticeMarker } from "../show/notices.ts";
import { answerIn, mayBeAnswer } from "./answers.ts";
import { answerWithoutRun, obey } from "./commands.ts";

/** A command that was missed for longer than this is no longer what its author expects to happen. */
const MISSED_MS = 3 * 24 * 60 * 60_000;

export async function onComment(hub: Hub, issue: Issue, comment: Comment): Promise<void> {
  if (!(await isWriter(hub, comment.user))) return;
  const ledger = await runOfIssue(hub, issue);
  if (ledger && !ledger.run.closed) {
    if (await take(hub, ledger, issue.number, comment)) await conclude(hub, ledger);
    return;
  }
  const commands = parseCommands(comment.body ?? "");
  if (commands.length === 0) return;
  await acknowledge(hub, comment);
  const answers = await Promise.all(commands.map((command) => answerWithoutRun(hub, ledger?.run, command, issue)));
  await replyOnce(hub, issue.number, causeOf(comment), page(...new Set(answers)));
}

/** Takes the comments on these issues and pull requests whose events never arrived. */
export async function followComments(hub: Hub, ledger: Ledger, places: number[]): Promise<void> {
  const { run } = ledger;
  const since = Math.max(run.createdAt, hub.now() - MISSED_MS);
  const firstOwn = run.outbox.status?.ref || Number.POSITIVE_INFINITY;
  const comments: { on: number; comment: Comment }[] = [];
  for (const on of places) {
    for (const comment of (await unless([404, 410], listComments(hub, on, since))) ?? []) {
      const isDuringRun = comment.id > firstOwn || Date.parse(comment.created_at) > run.createdAt;
      if (isDuringRun && comment.user?.type !== "Bot") comments.push({ on, comment });
    }
  }
  const isSeen = (comment: Comment) => run.ledger.seen.includes(causeOf(comment));
  const lastHold = Math.max(
    0,
    ...comments.flatMap(({ comment }) => (isSeen(comment) && setsHold(comment) ? comment.id : [])),
  );
  for (const { on, comment } of comments.sort((a, b) => a.comment.id - b.comment.id)) {
    const body = comment.body ?? "";
    // An edit issues no command, and a late "pause" must not undo the "resume" that followed it.
    if (isSeen(comment) || comment.updated_at !== comment.created_at) continue;
    if (comment.id < lastHold && setsHold(comment)) markSeen(ledger, causeOf(comment));
    else if (parseCommands(body).length > 0 || (openQuestions(ledger.run).length > 0 && mayBeAnswer(body))) {
      if (await isWriter(hub, comment.user)) await take(hub, ledger, on, comment);
    }
  }
}

function causeOf(comment: Comment): string {
  return `comment:${comment.id}`;
}

function setsHold({ body }: Comment): boolean {
  return parseCommands(body ?? "").some(
    (each) => "command" in each && ["pause", "resume", "stop"].includes(each.command.name),
  );
}

/** Carries out a writer's comment. False when it is only chat, or has been carried out already. */
async function take(hub: Hub, ledger: Ledger, on: number, comment: Comment): Promise<boolean> {
  const { run } = ledger;
  const [cause, body] = [causeOf(comment), comment.body ?? ""];
  if (run.ledger.seen.includes(cause)) return false;
  const shown = await noticesBefore(hub, run, comment);
  const asked = new Set(shown.flatMap((notice) => (notice.kind === "DECISION" ? notice.question : [])));
  const visible = openQuestions(run).filter(({ id }) => asked.has(id));
  const typed = parseCommands(body);
  const commands = typed.length > 0 ? typed.map((each) => bindAnswer(each, run, asked)) : answerIn(body, visible);
  if (commands.length === 0) return false;
  await acknowledge(hub, comment);
  const hash = shown.findLast((notice) => notice.kind === "PLAN")?.hash;
  await obey(hub, ledger, commands, { cause, by: comment.user?.login ?? "", on, hash });
  return true;
}

/** An answer that names no question is never for one that was asked after it. */
function bindAnswer(parsed: ParsedCommand, run: Run, asked: ReadonlySet<string>): ParsedCommand {
  if (!("command" in parsed) || parsed.command.name !== "answer" || parsed.command.question) return parsed;
  const [only, other] = openQuestions(run);
  if (!only || other || asked.has(only.id)) return parsed;
  return {
    error: `${only.id} was asked after that comment. To answer it, name it: \`/ralph answer ${only.id} <your answer>\``,
  };
}

/** The questions and plans that were on the page when a comment was written. GitHub's comment ids only grow. */
async function noticesBefore(hub: Hub, run: Run, comment: Comment): Promise<Notice[]> {
  const notices = run.notices.filter(({ kind }) => kind === "DECISION" || kind === "PLAN");
  const [home, unsaved] = [homeOf(run), notices.find(({ id }) => run.outbox[id]?.ref === undefined)];
  const posted = home && unsaved ? await listComments(hub, home, unsaved.at) : [];
  return notices.filter((notice) => {
    const id = run.outbox[notice.id]?.ref ?? posted.find((each) => isOwn(hub, each, noticeMarker(run, notice)))?.id;
    return id !== undefined && id < comment.id;
  });
}

async function acknowledge(hub: Hub, { id }: Comment): Promise<void> {
  // A locked conversation takes no reactions, and the command still counts.
  await unless(
    [403, 404],
    hub.octokit.reactions.createForIssueComment({ ...where(hub), comment_id: id, content: "eyes" }),
  );
}
