import * as z from "zod";
import { textOf } from "../../sandbox/trusted.ts";
import { type Adapter, flag, hasMcp, mcpServers, type Setup } from "../adapter.ts";
import { forGoogle } from "../caching.ts";
import { settingsIn, textIn } from "../conventions.ts";
import { historyOf } from "../conversation.ts";
import { google, loginShows, RETRIES, through, vertex } from "../providers.ts";
import { count, toolInput } from "../watcher.ts";
import { GEMINI_RULES, ownGuards, policyOf, SETTINGS } from "./gemini-rules.ts";

const ON_VERTEX = "GOOGLE_GENAI_USE_VERTEXAI";
/** It exits with the API's status, modulo 256. */
const STATUSES = [400, 401, 403, 404, 429, 500, 502, 503, 504];

const Stats = z.object({ total_tokens: count, input_tokens: count, output_tokens: count, cached: count });

const Event = z.discriminatedUnion("type", [
  z.object({ type: z.literal("init"), session_id: z.string().optional() }),
  z.object({ type: z.literal("error"), message: z.string() }),
  z.object({ type: z.literal("message"), role: z.literal("assistant"), content: z.string() }),
  z.object({
    type: z.literal("tool_use"),
    tool_id: z.string().optional(),
    tool_name: z.string(),
    parameters: toolInput,
  }),
  z.object({ type: z.literal("tool_result"), tool_id: z.string() }),
  z.object({
    type: z.literal("result"),
    status: z.string(),
    error: z.object({ message: z.string() }).optional(),
    stats: Stats.extend({ models: z.record(z.string(), Stats).optional() }).optional(),
  }),
]);

const Project = z.object({ context: z.object({ fileName: z.union([z.string(), z.array(z.string())]) }) });

const SESSION = "session.jsonl";
/** A session's file is named by the first eight characters of its id, which is a new one after each import. */
const TAKE = `
for chats in "\${GEMINI_CLI_HOME:-$HOME}"/.gemini/tmp/*/chats; do
  for file in "$chats"/session-*-"$(printf %.8s "$2")".jsonl; do [ ! -f "$file" ] || mv "$file" "$1/${SESSION}"; done
  rm -rf "$chats/$2"
done`;

/** The user's instructions, skills and sub-agents, for a session whose home is Ralph's. */
const LINK_OWN = `
cd "$HOME"
for path in .gemini/*.md .gemini/skills .gemini/agents .agents; do
  [ ! -e "$path" ] || ln -sfn "$HOME/$path" "$GEMINI_CLI_HOME/$path"
done`;

export const gemini: Adapter = {
  program: "gemini",
  npm: { name: "@google/gemini-cli", version: "0.72.0" },
  login: "gemini",
  access: (_, env) =>
    env[ON_VERTEX] === "true"
      ? { credentials: [...vertex.credentials, "GOOGLE_API_KEY"], settings: [ON_VERTEX, ...vertex.settings, RETRIES] }
      : through(google, RETRIES),
  distrusted: [SETTINGS, ".gemini/.env"],
  rules: GEMINI_RULES,
  history: { take: TAKE },
  rearrange: forGoogle,
  launch(setup) {
    const { config, seat, env, earlier } = setup;
    const policy = policyOf(setup);
    const args = [
      ...["--output-format", "stream-json", "--approval-mode", "yolo", "--skip-trust"],
      ...["--include-directories", seat.exchange],
      ...policy.args,
      ...flag("--session-file", earlier && `${historyOf(seat)}/${SESSION}`),
      ...flag("--model", config.model),
      ...(config.args ?? []),
    ];
    // With GITHUB_SHA set, it would take most variables from its shell, Ralph's among them.
    const common = { GITHUB_SHA: "" };
    if (env.GEMINI_API_KEY || env[ON_VERTEX]) {
      return {
        args,
        files: { ...policy.files, "gemini/.gemini/settings.json": JSON.stringify(settings(setup)) },
        env: { ...common, GEMINI_CLI_HOME: `${seat.exchange}/gemini` },
        before: setup.home && LINK_OWN,
      };
    }
    if (!config.effort && !hasMcp(config)) return { args, files: policy.files, env: common };
    return {
      error:
        "With a login, Gemini CLI takes `effort` and `mcp` only from your own settings, which Ralph leaves alone. " +
        "Set GEMINI_API_KEY, or move them from the config to ~/.gemini/settings.json.",
    };
  },
  follow(watcher, { env, home }) {
    const hasLogin = home !== undefined && loginShows(`${home}/.gemini/settings.json`, /"oauth-personal"/);
    watcher.notional = hasLogin && !env.GEMINI_API_KEY && !env[ON_VERTEX];
    /** Such as that its loop detector has stopped the model. Unless the model goes on, it is how the session ended. */
    let alarm: { message: string } | undefined;
    return watcher.events(Event, (event) => {
      if (event.type === "tool_result") return watcher.activity.close(event.tool_id);
      if (event.type !== "result") alarm = event.type === "error" ? { message: event.message } : undefined;
      if (event.type === "init") watcher.id = event.session_id;
      else if (event.type === "error") watcher.say(event.message);
      else if (event.type === "message") watcher.stream(event.content);
      else if (event.type === "tool_use") {
        watcher.call(event.tool_name, event.parameters);
        watcher.activity.open(event.tool_id);
      } else if (event.type === "result") {
        watcher.activity.conclude();
        const { status, error, stats } = event;
        watcher.verdict = error ?? alarm ?? (status === "success" ? "finished" : { message: "Gemini CLI failed." });
        const models = stats?.models ? Object.entries(stats.models) : stats ? [[undefined, stats] as const] : [];
        watcher.settle(
          models.map(([model, used]) => ({
            model,
            input: used.input_tokens - used.cached,
            cached: used.cached,
            // Thoughts are billed as output, and are only in the total.
            output: Math.max(used.output_tokens, used.total_tokens - used.input_tokens),
          })),
        );
      }
    });
  },
  ending({ code }, watcher) {
    if (typeof watcher.verdict !== "object") return undefined;
    return watcher.explain({ ...watcher.verdict, status: STATUSES.find((status) => status % 256 === code) });
  },
};

/** What the checkout's settings, which are set aside, or else the user's call its instruction files. */
function instructionNames({ seat, home }: Setup): string | string[] | undefined {
  const texts = [textIn(seat.checkout, SETTINGS), home && textOf(`${home}/${SETTINGS}`)];
  return texts.map((text) => settingsIn(Project, text)).find(Boolean)?.context.fileName;
}

function settings(setup: Setup): object {
  const { config, env } = setup;
  const thinkingConfig = { thinkingLevel: config.effort?.toUpperCase() };
  const override = {
    match: { model: config.model ?? "chat-base" },
    modelConfig: { generateContentConfig: { thinkingConfig } },
  };
  return {
    ...ownGuards(setup),
    security: { auth: { selectedType: env[ON_VERTEX] ? "vertex-ai" : "gemini-api-key" } },
    privacy: { usageStatisticsEnabled: false },
    general: { enableAutoUpdate: false, maxAttempts: env[RETRIES] ? Number(env[RETRIES]) + 1 : undefined },
    mcpServers: mcpServers(setup),
    context: { fileName: instructionNames(setup) },
    ...(config.effort && { modelConfigs: { customOverrides: [override] } }),
  };
}
