import * as z from "zod";
import { type Adapter, flag, type Setup } from "../adapter.ts";
import type { Fault } from "../faults.ts";
import { loginShows, openai, RETRIES, through } from "../providers.ts";
import { type Charge, count, parseJson } from "../watcher.ts";

const Item = z.object({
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

/** Its sessions lie beside its login, and are listed in a database there. */
const SESSIONS = `sessions=\${CODEX_HOME:-$HOME/.codex}/sessions`;
const BRING = `${SESSIONS}
mkdir -p "$sessions"
mv "$1"/rollout-*"$2.jsonl" "$sessions"`;
const TAKE = `${SESSIONS}
find "$sessions" -name "rollout-*$2.jsonl" -exec cp {} "$1" ';'
"$3" delete --force "$2" || find "$sessions" -name "rollout-*$2.jsonl" -delete`;

export const codex: Adapter = {
  program: "codex",
  npm: { name: "@openai/codex", version: "0.177.4" },
  login: "codex login",
  access: () => ({
    ...through({ ...openai, keys: ["CODEX_API_KEY"] }, "CODEX_HOME", RETRIES),
    credentials: ["CODEX_API_KEY", "CODEX_ACCESS_TOKEN"],
  }),
  aliases: { CODEX_API_KEY: "OPENAI_API_KEY" },
  isMetered: true,
  history: { bring: BRING, take: TAKE },
  launch: (setup) => ({
    args: [
      ...["exec", "--json", "--dangerously-bypass-approvals-and-sandbox"],
      // A resumed session would go on in its earlier checkout.
      ...["--cd", setup.seat.checkout],
      ...flag("--model", setup.config.model),
      // Flags, unlike a file, leave the user's config.toml and login as they are.
      ...Object.entries(settings(setup)).flatMap(([key, value]) =>
        value === undefined ? [] : ["-c", `${key}=${JSON.stringify(value)}`],
      ),
      ...(setup.config.args ?? []),
      ...(setup.earlier ? ["resume", setup.id, "-"] : []),
    ],
  }),
  follow(watcher, { env, home, earlier }) {
    const folder = env.CODEX_HOME ?? (home && `${home}/.codex`);
    const isSignedIn = folder !== undefined && loginShows(`${folder}/auth.json`, /"auth_mode":\s*"chatgpt"/);
    watcher.notional = !env.CODEX_API_KEY && (isSignedIn || env.CODEX_ACCESS_TOKEN !== undefined);
    return watcher.events(Event, (event) => {
      if (event.type === "thread.started") watcher.id = event.thread_id;
      else if (event.type === "item.started" && event.item.command) watcher.call("shell", event.item);
      else if (event.type === "item.completed") {
        const { type, text = "", tool, query, changes } = event.item;
        if (type === "agent_message") watcher.message(text);
        if (tool || query) watcher.call(tool ?? "search", { query });
        for (const change of changes) watcher.call("edit", change);
      } else if (event.type === "error") watcher.say(event.message);
      else if (event.type === "turn.failed") watcher.verdict = faultOf(event.error.message);
      else if (event.type === "turn.completed") {
        // The proxy's count names the model, and holds the calls of subagents.
        if (watcher.charges.length === 0) watcher.settle([addedTo(earlier, event.usage)]);
        watcher.verdict = "finished";
      }
    });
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

function settings({ config, env }: Setup): Record<string, unknown> {
  const retries = env[RETRIES] ? Number(env[RETRIES]) : undefined;
  const servers = Object.entries(config.mcp ?? {}).flatMap(([name, server]) =>
    Object.entries(server).map(([key, value]) => [`mcp_servers.${name}.${key === "env" ? "env_vars" : key}`, value]),
  );
  return {
    check_for_update_on_startup: false,
    // Where they cannot be sent, they delay its exit by five seconds.
    "analytics.enabled": false,
    // A login shell may reset PATH, and with it lose the toolchains and `ralph tools`.
    allow_login_shell: false,
    model_reasoning_effort: config.effort,
    ...Object.fromEntries(servers),
    ...(env.CODEX_API_KEY &&
      env.OPENAI_BASE_URL && {
        model_provider: "ralph",
        "model_providers.ralph.name": "Ralph",
        "model_providers.ralph.base_url": env.OPENAI_BASE_URL,
        "model_providers.ralph.env_key": "CODEX_API_KEY",
        "model_providers.ralph.request_max_retries": retries,
        "model_providers.ralph.stream_max_retries": retries,
      }),
  };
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
