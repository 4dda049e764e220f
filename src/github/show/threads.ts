import { threadReply } from "../../report/pull.ts";
import type { RunStory } from "../../run/run.ts";
import { isSettled } from "../../run/stories.ts";
import { unless } from "../../store/http.ts";
import { type Hub, where } from "../client.ts";
import { isOwn, marker } from "../comments.ts";
import { GONE, linksOf, pullOf } from "../places.ts";
import { createOnce } from "../retry.ts";
import type { View } from "./pass.ts";

/** Answers each review comment that became a story, once the story has come to something. */
export const threadsView: View = {
  keys: (run) => (pullOf(run) ? run.stories.flatMap((story) => keyOf(story) ?? []) : []),
  async show(pass) {
    const { hub, run } = pass;
    for (const story of run.stories) {
      const [key, on, thread] = [keyOf(story), pullOf(run), story.thread];
      if (!key || !on || !thread || !pass.owes(key)) continue;
      const body = threadReply(story, linksOf(hub, run));
      pass.posted(key, (await replyInThread(hub, { on, thread, mark: marker(key, run.id), body })) ?? GONE);
    }
  },
};

function keyOf(story: RunStory): string | undefined {
  const hasEnded = (isSettled(story) && story.progress.state !== "deferred") || story.progress.state === "blocked";
  return story.thread && hasEnded ? `thread:${story.id}:${story.progress.state}:${story.attempts.length}` : undefined;
}

/** Replies in a review thread unless the reply is there already, and gives its id. */
export async function replyInThread(
  hub: Hub,
  { on, thread, mark, body }: { on: number; thread: number; mark: string; body: string },
): Promise<number | undefined> {
  const { pulls } = hub.octokit;
  const pull = { ...where(hub), pull_number: on };
  async function find(): Promise<number | undefined> {
    const comments = await hub.octokit.paginate(pulls.listReviewComments, { ...pull, per_page: 100 });
    return comments.find((comment) => isOwn(hub, comment, mark))?.id;
  }
  async function create(): Promise<number> {
    return (await pulls.createReplyForReviewComment({ ...pull, comment_id: thread, body: mark + body })).data.id;
  }
  return (await find()) ?? unless([404, 422], createOnce(create, find));
}
