import { noticeLine } from "../../report/notices.ts";
import type { Notice, Post } from "../../run/run.ts";
import { homeOf } from "../places.ts";
import type { View } from "./pass.ts";

/** A webhook that is set up late does not get the whole history. */
const FRESH_MS = 24 * 60 * 60_000;
const TIMEOUT_MS = 5000;

/** Chat is a courtesy: each notice is sent once, and a failure holds nothing up. */
export const webhookView: View = {
  posts: (run, hub) =>
    run.notices.filter(({ kind, at }) => hub.webhook && kind !== "REPLY" && hub.now() - at < FRESH_MS).map(postOf),
  async show(pass) {
    const { hub, run } = pass;
    const home = homeOf(run);
    for (const notice of run.notices) {
      if (!hub.webhook || !pass.owes(postOf(notice))) continue;
      const text = `${noticeLine(run, notice)} ${home ? `${hub.url}/issues/${home}` : hub.url}`;
      await send(hub.webhook, text).catch(() => {});
      pass.posted(postOf(notice));
    }
  },
};

function postOf(notice: Notice): Post {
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
