import * as z from "zod";
import { type Adapter, flag, type Setup } from "../adapter.ts";
import type { Fault } from "../faults.ts";
import { loginShows, openai, RETRIES, through } from "../providers.ts";
import { count } from "../watcher.ts";

const Item = z.object({
  type: z.string(),
  text: z.string().optional(),
  command: z.string().optional(),
  tool: z.string().optional(),
  query: z.string().optional(),
  changes: z.array(z.object({ path: z.string() })).default([]),
});

const Event = z.discriminatedUnion("type", [
  z.object({ type: z.literal("thread.started") }),
  z.object({ type: z.literal(["item.started", "item.completed"]), item: Item }),
  z.object({ type: z.literal("error"), message: z.string() }),
  z.object({ type: z.literal("turn.failed"), error: z.object({ message: z.string() }) }),
  z.object({
    type: z.literal("turn.completed"),
    usage: z.object({ input_tokens: count, cached_input_tokens: count, output_tokens: count }),
  }),
]);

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
  launch: (setup) => ({
    args: [
      ...["exec", "--json", "--ephemeral", "--dangerously-bypass-approvals-and-sandbox"],
      ...flag("--model", setup.config.model),
      // Flags, unlike a file, leave the user's config.toml and login as they are.
      ...Object.entries(settings(setup)).flatMap(([key, value]) =>
        value === undefined ? [] : ["-c", `${key}=${JSON.stringify(value)}`],
      ),
      ...(setup.config.args ?? []),
    ],
  }),
  follow(watcher, { env, home }) {
    const folder = env.CODEX_HOME ?? (home && `${home}/.codex`);
    const isSignedIn = folder !== undefined && loginShows(`${folder}/auth.json`, /"auth_mode":\s*"chatgpt"/);
    watcher.notional = !env.CODEX_API_KEY && (isSignedIn || env.CODEX_ACCESS_TOKEN !== undefined);
    return watcher.events(Event, (event) => {
      if (event.type === "item.started" && event.item.command) watcher.call("shell", event.item);
      else if (event.type === "item.completed") {
        const { type, text = "", tool, query, changes } = event.item;
        if (type === "agent_message") watcher.message(text);
        if (tool || query) watcher.call(tool ?? "search", { query });
        for (const change of changes) watcher.call("edit", change);
      } else if (event.type === "error") watcher.say(event.message);
      else if (event.type === "turn.failed") watcher.verdict = faultOf(event.error.message);
      else if (event.type === "turn.completed") {
        const { input_tokens: all, cached_input_tokens: cached, output_tokens: output } = event.usage;
        // The proxy's count names the model, and holds the calls of subagents.
        if (watcher.charges.length === 0) watcher.settle([{ input: all - cached, cached, output }]);
        watcher.verdict = "finished";
      }
    });
  },
};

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
