import { parseCommands, parseReply } from "../../commands/parse.ts";
import { visibleText } from "../../plan/visible.ts";
import { code, fenced } from "../../report/text.ts";
import type { ParsedCommand } from "../../run/commands.ts";
import type { Finding } from "../../run/events.ts";
import { firstLine } from "../../run/obey.ts";
import type { RunStory } from "../../run/run.ts";
import { isSettled } from "../../run/stories.ts";
import { unless } from "../../store/http.ts";
import type { Ledger } from "../../store/ledger.ts";
import { type Hub, where } from "../client.ts";
import type { Person } from "../comments.ts";
import { pullOf } from "../places.ts";
import { obey } from "./commands.ts";

/** A comment on a line of the pull request. */
interface Remark {
  id: number;
  body: string;
  path: string;
  line?: number | null;
  diff_hunk: string;
  in_reply_to_id?: number;
}

const COURTESIES = new Set(
  (
    "a ack agree agreed all awesome better catch cool done excellent fair enough fine fixed good got great it job " +
    "lgtm look looks lot makes me much neat nice now ok okay perfect ralph resolved sense sgtm so sounds that " +
    "thank thanks this thx to ty very well work works you"
  ).split(" "),
);
const EARLIER_LENGTH = 4000;

/** Thanks and praise ask for nothing, and are not worth an agent's session. */
export function isCourtesy(text: string): boolean {
  const words =
    text
      .toLowerCase()
      .replace(/:\+?\w+:|\+1\b|['’]s\b/g, "")
      .match(/[\p{L}\p{N}]+|\?/gu) ?? [];
  return words.every((word) => COURTESIES.has(word));
}

/** Makes a story of what a reviewer wrote. */
export function request(ledger: Ledger, id: string, body: string, context: string, links: Partial<Finding> = {}): void {
  const text = visibleText(body).trim();
  const own = parseReply(text).text;
  if (isCourtesy(own)) return;
  const title = own.startsWith("```suggestion") ? "Apply a reviewer's suggestion" : firstLine(own);
  const findings = [{ title, description: `${context}\n\n${text}`, ...links }];
  ledger.apply({ type: "storiesRequested", id, origin: "request", findings });
}

/** `author` is a writer or a listed bot. A bot gives no commands, and only its first word in a thread counts. */
export async function takeRemark(hub: Hub, ledger: Ledger, remark: Remark, author: Person): Promise<void> {
  const { body, in_reply_to_id: parent } = remark;
  const [cause, thread] = [`remark:${remark.id}`, parent ?? remark.id];
  const earlier = ledger.run.stories.findLast((story) => story.thread === thread);
  const order = { cause, by: author.login, on: pullOf(ledger.run), thread };
  function ask(text: string, id = cause): void {
    const needs = earlier && earlier.progress.state !== "blocked" && !isSettled(earlier) ? [earlier.id] : [];
    request(ledger, id, text, contextOf(remark, author, earlier), { thread, needs });
  }
  if (author.type === "Bot") return parent ? undefined : ask(body);

  const commands = parseCommands(body);
  if (commands.length > 0) {
    const reaction = { ...where(hub), comment_id: remark.id, content: "eyes" } as const;
    await unless([403, 404], hub.octokit.reactions.createForPullRequestReviewComment(reaction));
    for (const [index, parsed] of commands.entries()) {
      const id = `${cause}:${index}`;
      if ("command" in parsed && parsed.command.name === "add") ask(parsed.command.text, id);
      else await obey(hub, ledger, [parsed], { ...order, cause: id });
    }
    return;
  }
  const { text } = parseReply(body);
  // A thread that Ralph has no part in, or a reply that names its reader, is people talking to each other.
  if (parent && (!earlier || isCourtesy(text) || /^@(?!ralph\b)/i.test(text))) return;
  if (earlier?.progress.state === "blocked") await obey(hub, ledger, retryWith(earlier, text), order);
  else ask(body);
}

function retryWith({ id }: RunStory, hint: string): ParsedCommand[] {
  return [
    { command: { name: "steer", text: `About ${id}: ${visibleText(hint)}` } },
    { command: { name: "retry", story: id } },
  ];
}

function contextOf({ path, line, diff_hunk }: Remark, { login }: Person, earlier: RunStory | undefined): string {
  if (!earlier) {
    const place = code(line ? `${path}:${line}` : path);
    return `${login} left this review comment on ${place}, at the end of:\n\n${fenced(diff_hunk, 2000)}`;
  }
  const outcome = earlier.result.summary ? `\n\nThe agent that took it up said: ${earlier.result.summary}` : "";
  return `${earlier.description.slice(0, EARLIER_LENGTH)}${outcome}\n\n${login} then replied with what is wanted now:`;
}
