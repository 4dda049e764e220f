import { parseCommands, textBeforeCommands } from "../commands/parse.ts";
import { visibleText } from "../plan/visible.ts";
import type { Discussion } from "../run/discussion.ts";
import type { Hub } from "./client.ts";
import { listComments, type Person } from "./comments.ts";

/** Tells whether someone has write access. */
export type Trust = (person: Person | null) => Promise<boolean>;

/** What has been said on an issue so far. Only what people with write access wrote is read. */
export async function readDiscussion(hub: Hub, issue: number, isTrusted: Trust): Promise<Discussion> {
  const discussion: Discussion = { comments: [], steering: [], leftOut: 0 };
  for (const { body, user } of await listComments(hub, issue)) {
    if (user?.type === "Bot") continue;
    if (!user || !(await isTrusted(user))) {
      discussion.leftOut++;
      continue;
    }
    const text = visibleText(textBeforeCommands(body ?? "")).trim();
    if (text) discussion.comments.push({ by: user.login, text });
    for (const parsed of parseCommands(body ?? "")) {
      if ("command" in parsed && parsed.command.name === "steer")
        discussion.steering.push({ by: user.login, text: parsed.command.text });
    }
  }
  return discussion;
}
