import { noticeComment, noticeLine } from "../../report/notices.ts";
import { idOf } from "../../run/github-record.ts";
import type { Notice, Post, Run } from "../../run/run.ts";
import { unless } from "../../store/http.ts";
import { where } from "../client.ts";
import { commentOnce, marker } from "../comments.ts";
import { homeOf, linksOf } from "../places.ts";
import type { Pass, View } from "./pass.ts";
import { isPullRefused } from "./pull.ts";
import { replyInThread } from "./threads.ts";

/** A webhook that is set up late does not get the whole history. */
const FRESH_MS = 24 * 60 * 60_000;
const TIMEOUT_MS = 5000;

/** Chat is a courtesy: each notice is sent once, and a failure holds nothing up. */
export const webhookView: View = {
  posts: (run, hub) =>
    run.notices
      .filter(({ kind, at }) => hub.webhook && kind !== "REPLY" && hub.now() - at < FRESH_MS)
      .map(webhookPostOf),
  async show(pass) {
    const { hub, run } = pass;
    const home = homeOf(run);
    for (const notice of run.notices) {
      if (!hub.webhook || !pass.owes(webhookPostOf(notice))) continue;
      const text = `${noticeLine(run, notice)} ${home ? `${hub.url}/issues/${home}` : hub.url}`;
      await send(hub.webhook, text).catch(() => {});
      pass.posted(webhookPostOf(notice));
    }
  },
};

export const noticesView: View = {
  posts: (run) => run.notices.flatMap((notice) => (placeOf(run, notice) === undefined ? [] : postOf(notice))),
  async show(pass) {
    for (const notice of pass.run.notices) {
      if (pass.owes(postOf(notice))) await post(pass, notice);
      await closeDecision(pass, notice);
    }
  },
};

export function noticeMarker(run: Run, notice: Notice): string {
  return marker("notice", run.id, notice.id);
}

function postOf({ id }: Notice): Post {
  return { kind: "notices", key: id };
}

function placeOf(run: Run, notice: Notice): number | undefined {
  // DONE links to the pull request, so it waits for whoever is opening that.
  const isEarly = notice.kind === "DONE" && run.github.pull?.state === "reserved" && !isPullRefused(run);
  if (isEarly && !run.closed) return undefined;
  return (notice.kind === "REPLY" && notice.on) || homeOf(run);
}

async function post(pass: Pass, notice: Notice): Promise<void> {
  const { hub, run } = pass;
  const on = placeOf(run, notice);
  if (on === undefined) return;
  const comment = { on, mark: noticeMarker(run, notice), body: noticeComment(run, notice, linksOf(hub, run)) };
  const thread = notice.kind === "REPLY" && notice.thread;
  const posting = thread
    ? replyInThread(hub, { ...comment, thread })
    : commentOnce(hub, { ...comment, since: notice.at });
  pass.posted(postOf(notice), await unless([404, 410], posting));
}

/** A DECISION is rewritten once, when it closes, so no tick that waits to be handled is erased. */
async function closeDecision(pass: Pass, notice: Notice): Promise<void> {
  const { hub, run } = pass;
  const id = idOf(run.github.notices[notice.id]);
  if (notice.kind !== "DECISION" || !id || run.github.closedDecisions.includes(notice.id)) return;
  const question = run.questions.find((each) => each.id === notice.question);
  if (!question?.answer && !question?.withdrawn) return;
  const comment = { ...where(hub), comment_id: id };
  const body = noticeMarker(run, notice) + noticeComment(run, notice, linksOf(hub, run));
  const current = await unless([404, 410], hub.octokit.issues.getComment(comment));
  if (current && current.data.body !== body) await hub.octokit.issues.updateComment({ ...comment, body });
  pass.note({ type: "decisionClosed", notice: notice.id });
}

function webhookPostOf(notice: Notice): Post {
  return { kind: "webhooks", key: notice.id };
}

async function send(url: string, text: string): Promise<void> {
  const reply = await fetch(url, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ text }),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  await reply.body?.cancel();
}
