import * as z from "zod/mini";

/** Something that must be made on GitHub exactly once, so a writer reserves it first. */
const creationSchema = z.discriminatedUnion("state", [
  z.object({ state: z.literal("reserved"), by: z.string(), at: z.number() }),
  /** `id` is a comment's id, or the number of an issue or a pull request. */
  z.object({ state: z.literal("made"), id: z.number() }),
  /** It is owed no longer, and there is nothing to edit: it was deleted or refused, or went to a chat. */
  z.object({ state: z.literal("gone") }),
]);
export type Creation = z.infer<typeof creationSchema>;

const creations = z.record(z.string(), creationSchema);

/** What Ralph has made on GitHub for a run, or is about to. */
export const gitHubRecordSchema = z.object({
  pull: z.optional(creationSchema),
  /** GitHub would not open the pull request, and people have been told. */
  wasPullRefused: z.optional(z.boolean()),
  /** Each `finishedAt` of the run's for which the pull request has been marked ready. */
  readyFor: z.array(z.number()),
  /** The issue that Ralph opens for a run that has nowhere else to report. */
  home: z.optional(creationSchema),
  /** Status comments, counted from 1: a deleted one is followed by the next. */
  statuses: creations,
  /** Comments and chat messages, by notice. */
  notices: creations,
  webhooks: creations,
  /** The notices whose comments have been rewritten to show that their question is closed. */
  closedDecisions: z.array(z.string()),
  /** Replies in review threads, by the story and what it had come to. */
  threads: creations,
});
export type GitHubRecord = z.infer<typeof gitHubRecordSchema>;

/** Names a creation in the record. */
export type Post =
  { kind: "pull" | "home"; key?: undefined } | { kind: "statuses" | "notices" | "webhooks" | "threads"; key: string };
