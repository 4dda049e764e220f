import { threadReply } from "../../report/pull.ts";
import type { Post, RunStory } from "../../run/run.ts";
import { isSettled } from "../../run/stories.ts";
import { unless } from "../../store/http.ts";
import { type Hub, where } from "../client.ts";
import { isOwn, marker } from "../comments.ts";
import { linksOf, pullOf } from "../places.ts";
import { createOnce } from "../retry.ts";
import type { View } from "./pass.ts";

/** Answers each review comment that became a story, once the story has come to something. */
export const threadsView: View = {
  posts: (run) => (pullOf(run) ? run.stories.flatMap((story) => postOf(story) ?? []) : []),
  async show(pass) {
    const { hub, run } = pass;
    for (const story of run.stories) {
      const [post, on, thread] = [postOf(story), pullOf(run), story.thread];
      if (!post || !on || !thread || !pass.owes(post)) continue;
      const body = threadReply(story, linksOf(hub, run));
      pass.posted(post, await replyInThread(hub, { on, thread, mark: marker(`thread:${post.key}`, run.id), body }));
    }
  },
};

function postOf(story: RunStory): Post | undefined {
  const hasEnded = (isSettled(story) && story.progress.state !== "deferred") || story.progress.state === "blocked";
  const key = `${story.id}:${story.progress.state}:${story.attempts.length}`;
  return story.thread && hasEnded ? { kind: "threads", key } : undefined;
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
