import { type Hub, where } from "./client.ts";
import { createOnce } from "./retry.ts";

/** Room for a difference between this machine's clock and GitHub's. */
const CLOCK_SKEW_MS = 5 * 60_000;

export interface Person {
  login: string;
  type?: string;
}

export interface Comment {
  id: number;
  body?: string | null;
  user: Person | null;
  created_at: string;
  updated_at: string;
}

/** Starts everything that Ralph writes. Text that it quotes comes later, so cannot pass for a marker. */
export function marker(...words: string[]): string {
  return `<!-- ralph:${words.join(" ")} -->\n`;
}

export const RUN_MARKER = /^<!-- ralph:run ([\w-]{1,100}) -->/m;

/** The run that the body of a pull request, or of an issue that Ralph opened, says it belongs to. */
export function markedRun(body: string | null | undefined): string | undefined {
  return RUN_MARKER.exec(body ?? "")?.[1];
}

export function isOwn(hub: Hub, written: Pick<Comment, "body" | "user">, mark: string): boolean {
  return written.user?.login === hub.self && (written.body ?? "").startsWith(mark.trimEnd());
}

/** Like `isOwn`, but also true for Ralph's other identity, where a repository has both the App and event jobs. */
function isRalphs(written: Pick<Comment, "body" | "user">, mark: string): boolean {
  return written.user?.type === "Bot" && (written.body ?? "").startsWith(mark.trimEnd());
}

export function isoBefore(time: number): string {
  return new Date(time - CLOCK_SKEW_MS).toISOString().replace(/\.\d+/, "");
}

/** Oldest first. With `since`, at least those written or edited after that time. */
export function listComments(hub: Hub, issue: number, since?: number): Promise<Comment[]> {
  const query = { ...where(hub), issue_number: issue, per_page: 100, ...(since && { since: isoBefore(since) }) };
  return hub.octokit.paginate(hub.octokit.issues.listComments, query);
}

/** Posts a comment unless it is there already, and gives its id. */
export async function commentOnce(
  hub: Hub,
  { on, mark, body, since }: { on: number; mark: string; body: string; since?: number },
): Promise<number> {
  async function find(): Promise<number | undefined> {
    return (await listComments(hub, on, since)).find((comment) => isOwn(hub, comment, mark))?.id;
  }
  async function create(): Promise<number> {
    return (await hub.octokit.issues.createComment({ ...where(hub), issue_number: on, body: mark + body })).data.id;
  }
  return (await find()) ?? createOnce(create, find);
}

export async function hasReply(hub: Hub, on: number, cause: string): Promise<boolean> {
  return (await listComments(hub, on)).some((comment) => isRalphs(comment, marker("reply", cause)));
}

/** Answers the event `cause` where there is no Run to reserve the comment in: of two that race, the later is taken back. */
export async function replyOnce(hub: Hub, on: number, cause: string, body: string): Promise<void> {
  if (await hasReply(hub, on, cause)) return;
  const mark = marker("reply", cause);
  const id = await commentOnce(hub, { on, mark, body });
  const twins = (await listComments(hub, on)).filter((comment) => isRalphs(comment, mark));
  if (twins[0]?.id !== id) await hub.octokit.issues.deleteComment({ ...where(hub), comment_id: id });
}
