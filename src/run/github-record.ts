import type { EventOf, GitHubEvent } from "./events.ts";
import type { Creation, GitHubRecord, Post, Run } from "./run.ts";

/** How long a writer has to make a creation that it reserved. */
export const RESERVATION_MS = 2 * 60_000;

export const PULL: Post = { kind: "pull" };
export const HOME: Post = { kind: "home" };

export function emptyRecord(): GitHubRecord {
  return { readyFor: [], statuses: {}, notices: {}, webhooks: {}, closedDecisions: [], threads: {} };
}

export function creationOf(record: GitHubRecord, post: Post): Creation | undefined {
  return post.key === undefined ? record[post.kind] : record[post.kind][post.key];
}

export function idOf(creation: Creation | undefined): number | undefined {
  return creation?.state === "made" ? creation.id : undefined;
}

export function isReservable(creation: Creation | undefined, at: number): boolean {
  return !creation || (creation.state === "reserved" && at - creation.at >= RESERVATION_MS);
}

export function reserve({ github }: Run, { posts, by, at }: EventOf<"reserved">): undefined {
  for (const post of posts)
    if (isReservable(creationOf(github, post), at)) put(github, post, { state: "reserved", by, at });
}

/** What a job had reserved and not made need not wait for the reservation to expire. */
export function forgetReservations({ github }: Run, job: string): void {
  const isIts = (creation?: Creation) => creation?.state === "reserved" && creation.by.startsWith(`${job}:`);
  for (const kind of ["pull", "home"] as const) if (isIts(github[kind])) delete github[kind];
  for (const creations of [github.statuses, github.notices, github.webhooks, github.threads])
    for (const [key, creation] of Object.entries(creations)) if (isIts(creation)) delete creations[key];
}

/** Changes nothing but the record, so a writer can also apply it to a copy of that. */
export function note(record: GitHubRecord, event: GitHubEvent): undefined {
  switch (event.type) {
    case "posted": {
      const creation: Creation = event.ref === undefined ? { state: "gone" } : { state: "made", id: event.ref };
      const known = creationOf(record, event.post);
      if (known?.state !== creation.state || idOf(known) !== event.ref) put(record, event.post, creation);
      return;
    }
    case "pullRefused":
      record.wasPullRefused = true;
      return;
    case "pullReadied":
      if (!record.readyFor.includes(event.finishedAt)) record.readyFor.push(event.finishedAt);
      return;
    case "decisionClosed":
      if (!record.closedDecisions.includes(event.notice)) record.closedDecisions.push(event.notice);
  }
}

export function posted(run: Run, event: EventOf<"posted">): undefined {
  note(run.github, event);
  const notice = event.post.kind === "notices" && run.notices.find(({ id }) => id === event.post.key);
  if (notice && notice.kind === "REPLY") notice.markdown = "";
}

function put(record: GitHubRecord, post: Post, creation: Creation): void {
  if (post.key === undefined) record[post.kind] = creation;
  else record[post.kind][post.key] = creation;
}
