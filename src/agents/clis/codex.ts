import * as z from "zod";
import { type Adapter, flag, type Setup } from "../adapter.ts";
import { forOpenAi } from "../caching.ts";
import type { Charge } from "../charges.ts";
import type { Fault } from "../faults.ts";
import { loginShows, openai, RETRIES, through } from "../providers.ts";
import { count, parseJson } from "../watcher.ts";
import { codexHome, PROJECT_CONFIG, profileOf } from "./codex-profile.ts";

const Item = z.object({
  id: z.string().optional(),
  type: z.string(),
  text: z.string().optional(),
  command: z.string().optional(),
  tool: z.string().optional(),
  query: z.string().optional(),
  changes: z.array(z.object({ path: z.string() })).default([]),
});

const Used = z.object({ input_tokens: count, cached_input_tokens: count, output_tokens: count });

const Event = z.discriminatedUnion("type", [
  z.object({ type: z.literal("thread.started"), thread_id: z.string().optional() }),
  z.object({ type: z.literal(["item.started", "item.completed"]), item: Item }),
  z.object({ type: z.literal("error"), message: z.string() }),
  z.object({ type: z.literal("turn.failed"), error: z.object({ message: z.string() }) }),
  z.object({
    type: z.literal("turn.completed"),
    usage: Used,
  }),
]);

const Totals = z.object({ payload: z.object({ info: z.object({ total_token_usage: Used }) }) });
const Context = z.object({ type: z.literal("turn_context"), payload: z.object({ model: z.string() }) });

/** Its sessions lie beside its login, and are listed in a database there. With plugins, `delete` would fetch their catalogue. */
const SESSIONS = `sessions=\${CODEX_HOME:-$HOME/.codex}/sessions`;
const BRING = `${SESSIONS}
mkdir -p "$sessions"
mv "$1"/rollout-*"$2.jsonl" "$sessions"`;
const TAKE = `${SESSIONS}
find "$sessions" -name "rollout-*$2.jsonl" -exec cp {} "$1" ';'
"$3" delete --disable plugins --force "$2" || find "$sessions" -name "rollout-*$2.jsonl" -delete`;
/** Its events name no model, and give no tokens unless the turn completes. Its session file has both. */
const REPORT = `${SESSIONS}
for entry in total_token_usage turn_context; do
  find "$sessions" -name "rollout-*$2.jsonl" -exec grep -hF "\\"$entry\\"" {} + | tail -n 1
done`;

export const codex: Adapter = {
  program: "codex",
  npm: { name: "@openai/codex", version: "0.177.4" },
  login: "codex login",
  access: () => ({
    ...through({ ...openai, keys: ["CODEX_API_KEY"] }, "CODEX_HOME", RETRIES),
    credentials: ["CODEX_API_KEY", "CODEX_ACCESS_TOKEN"],
  }),
  aliases: { CODEX_API_KEY: "OPENAI_API_KEY" },
  rules: [".codex/rules", PROJECT_CONFIG],
  history: { bring: BRING, take: TAKE },
  rearrange: forOpenAi,
  launch(setup) {
    const profile = profileOf(setup);
    if ("error" in profile) return profile;
    const args = [
      ...["exec", "--json", "--dangerously-bypass-approvals-and-sandbox"],
      // A resumed session would go on in its earlier checkout.
      ...["--cd", setup.seat.workdir],
      ...flag("--model", setup.config.model),
      ...profile.args,
      ...(setup.earlier ? ["resume", setup.id, "-"] : []),
    ];
    return { ...profile, args, report: REPORT };
  },
  follow(watcher, setup) {
    const { env, earlier } = setup;
    const folder = codexHome(setup);
    const isSignedIn = folder !== undefined && loginShows(`${folder}/auth.json`, /"auth_mode":\s*"chatgpt"/);
    watcher.notional = !env.CODEX_API_KEY && (isSignedIn || env.CODEX_ACCESS_TOKEN !== undefined);
    const readEvent = watcher.events(Event, (event) => {
      if (event.type === "thread.started") watcher.id = event.thread_id;
      else if (event.type === "item.started") {
        if (event.item.command) watcher.call("shell", event.item);
        // Its list of steps is an item that lasts the whole turn.
        if (event.item.type !== "todo_list") watcher.activity.open(event.item.id);
      } else if (event.type === "item.completed") {
        watcher.activity.close(event.item.id);
        const { type, text = "", tool, query, changes } = event.item;
        if (type === "agent_message") watcher.message(text);
        if (tool || query) watcher.call(tool ?? "search", { query });
        for (const change of changes) watcher.call("edit", change);
      } else if (event.type === "error") watcher.say(event.message);
      else if (event.type === "turn.failed") watcher.verdict = faultOf(event.error.message);
      else if (event.type === "turn.completed") {
        watcher.settle([addedTo(earlier, event.usage)]);
        watcher.verdict = "finished";
      }
      if (event.type === "turn.completed" || event.type === "turn.failed") watcher.activity.conclude();
    });
    return (line) => {
      const total = parseJson(Totals, line)?.payload.info.total_token_usage;
      if (total && watcher.charges.length === 0) watcher.settle([addedTo(earlier, total)]);
      const model = parseJson(Context, line)?.payload.model;
      if (model) watcher.settle(watcher.charges.map((charge) => ({ ...charge, model })));
      readEvent(line);
    };
  },
};

/** Codex counts on from the last total in its session file. */
function addedTo(earlier: Setup["earlier"], total: z.infer<typeof Used>): Charge {
  const lines = [...(earlier?.values() ?? [])].flatMap((bytes) => `${bytes}`.split("\n"));
  const before = lines.flatMap((line) => parseJson(Totals, line)?.payload.info.total_token_usage ?? []).at(-1);
  const added = (kind: keyof typeof total) => Math.max(0, total[kind] - (before?.[kind] ?? 0));
  const cached = added("cached_input_tokens");
  return { input: Math.max(0, added("input_tokens") - cached), cached, output: added("output_tokens") };
}

/** The event has no field but Codex's own sentence. */
function faultOf(message: string): Fault {
  if (/^You.ve hit your usage limit/.test(message)) return { message, status: 429, resetAt: resetIn(message) };
  if (message.startsWith("Quota exceeded")) return { message, cause: "empty" };
  return { message, status: Number(/\bstatus:? (\d{3})\b/.exec(message)?.[1]) || undefined };
}

/** It names a minute in local time, with a date only when that is not today. */
function resetIn(message: string): number | undefined {
  const [, day = new Date().toDateString(), time] =
    /again at (\w+ \d+\w\w, \d{4} )?(\d+:\d\d [AP]M)/.exec(message) ?? [];
  return time ? Date.parse(`${day.replace(/\w\w,/, ",")} ${time}`) + 60_000 || undefined : undefined;
}
