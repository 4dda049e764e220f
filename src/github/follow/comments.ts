import { parseCommands } from "../../commands/parse.ts";
import { page } from "../../report/page.ts";
import type { ParsedCommand } from "../../run/commands.ts";
import { idOf } from "../../run/github-record.ts";
import type { Notice, Run } from "../../run/run.ts";
import { openQuestions } from "../../run/status.ts";
import { unless } from "../../store/http.ts";
import type { Ledger } from "../../store/ledger.ts";
import { type Hub, where } from "../client.ts";
import { type Comment, isOwn, listComments, replyOnce } from "../comments.ts";
import { despiteFailures } from "../failures.ts";
import type { Issue } from "../payloads.ts";
import { isWriter } from "../permission.ts";
import { homeOf, isSuperseded, pullOf } from "../places.ts";
import { conclude, runOfIssue } from "../runs.ts";
import { noticeMarker } from "../show/notices.ts";
import { answerIn, mayBeAnswer } from "./answers.ts";
import { answerWithoutRun, obey } from "./commands.ts";
import { followPush } from "./push.ts";
import { followSwitchBefore, isBefore, type Switch } from "./switch.ts";

/** A command that was missed for longer than this is no longer what its author expects to happen. */
const MISSED_MS = 3 * 24 * 60 * 60_000;

export async function onComment(hub: Hub, issue: Issue, comment: Comment): Promise<void> {
  if (!(await isWriter(hub, comment.user))) return;
  const ledger = await runOfIssue(hub, issue);
  if (ledger && !ledger.run.closed) {
    const before = ledger.saved;
    // Events arrive in any order, and "stop" must not undo the "resume" that followed it.
    await followComments(hub, ledger, { before: comment.id }).finally(async () => {
      // An earlier comment that keeps failing must not make the run deaf.
      await take(hub, ledger, issue.number, comment);
      if (ledger.dirty || ledger.saved !== before) await conclude(hub, ledger);
    });
    return;
  }
  const commands = parseCommands(comment.body ?? "");
  if (commands.length === 0) return;
  await acknowledge(hub, comment);
  const answers = await Promise.all(commands.map((command) => answerWithoutRun(hub, ledger?.run, command, issue)));
  await replyOnce(hub, issue.number, causeOf(comment), page(...new Set(answers)));
}

/** Takes the comments whose events have not arrived, oldest first, up to the one with the id `before` or to a switch. */
export async function followComments(
  hub: Hub,
  ledger: Ledger,
  { before = Number.POSITIVE_INFINITY, until }: { before?: number; until?: Pick<Switch, "at" | "on"> } = {},
): Promise<void> {
  const { run } = ledger;
  const since = Math.max(run.createdAt, hub.now() - MISSED_MS);
  const firstOwn = idOf(run.github.statuses[1]) ?? Number.POSITIVE_INFINITY;
  const comments: { on: number; comment: Comment }[] = [];
  for (const on of new Set([homeOf(run) ?? [], pullOf(run) ?? []].flat())) {
    for (const comment of (await unless([404, 410], listComments(hub, on, since))) ?? []) {
      const isDuringRun = comment.id > firstOwn || Date.parse(comment.created_at) > run.createdAt;
      const isEarlier = comment.id < before && !(until && isBefore(until, comment));
      if (isDuringRun && isEarlier && comment.user?.type !== "Bot") comments.push({ on, comment });
    }
  }
  comments.sort((a, b) => a.comment.id - b.comment.id);
  await despiteFailures(comments, async ({ on, comment }) => {
    const body = comment.body ?? "";
    // An edit issues no command.
    if (run.ledger.seen.includes(causeOf(comment)) || comment.updated_at !== comment.created_at) return;
    if (parseCommands(body).length === 0 && !(openQuestions(ledger.run).length > 0 && mayBeAnswer(body))) return;
    if (!(await isWriter(hub, comment.user)) || (on === run.issue && (await isSuperseded(hub, run)))) return;
    await take(hub, ledger, on, comment);
  });
}

function causeOf(comment: Comment): string {
  return `comment:${comment.id}`;
}

/** Carries out a writer's comment, unless it is only chat or has been carried out already. */
async function take(hub: Hub, ledger: Ledger, on: number, comment: Comment): Promise<void> {
  const { run } = ledger;
  const [cause, body] = [causeOf(comment), comment.body ?? ""];
  if (run.ledger.seen.includes(cause)) return;
  const shown = await noticesBefore(hub, run, comment);
  const asked = new Set(shown.flatMap((notice) => (notice.kind === "DECISION" ? notice.question : [])));
  const visible = openQuestions(run).filter(({ id }) => asked.has(id));
  const typed = parseCommands(body);
  const commands = typed.length > 0 ? typed.map((each) => bindAnswer(each, run, asked)) : answerIn(body, visible);
  if (commands.length === 0) return;
  await acknowledge(hub, comment);
  await followPush(hub, ledger);
  const names = commands.flatMap((each) => ("command" in each ? each.command.name : []));
  const last = names.findLast((name) => ["stop", "pause", "resume"].includes(name));
  if (last && run.issue) await followSwitchBefore(hub, ledger, run.issue, comment, last !== "resume");
  const hash = shown.findLast((notice) => notice.kind === "PLAN")?.hash;
  await obey(hub, ledger, commands, { cause, by: comment.user?.login ?? "", on, hash });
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
  const [home, unsaved] = [homeOf(run), notices.find(({ id }) => idOf(run.github.notices[id]) === undefined)];
  const posted = home && unsaved ? await listComments(hub, home, unsaved.at) : [];
  return notices.filter((notice) => {
    const creation = run.github.notices[notice.id];
    if (creation?.state === "gone") return true;
    const id = idOf(creation) ?? posted.find((each) => isOwn(hub, each, noticeMarker(run, notice)))?.id;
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
