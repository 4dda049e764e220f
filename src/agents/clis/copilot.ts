import * as z from "zod";
import { type Adapter, type Api, flag, mcpServers } from "../adapter.ts";
import type { Charge } from "../charges.ts";
import { historyOf, withoutEntries } from "../conversation.ts";
import { verdictOn } from "../faults.ts";
import { through } from "../providers.ts";
import { count, parseJson, toolInput } from "../watcher.ts";

const ownProvider: Api = {
  url: "https://api.openai.com/v1",
  variable: "COPILOT_PROVIDER_BASE_URL",
  keys: ["COPILOT_PROVIDER_API_KEY", "COPILOT_PROVIDER_BEARER_TOKEN"],
  paths: /^(\/openai)?(\/v1)?\/(messages(\/count_tokens)?|responses|chat\/completions|models)$/,
};
const PROVIDER_SETTINGS = ["TYPE", "WIRE_API", "MODEL_ID", "WIRE_MODEL"].map((name) => `COPILOT_PROVIDER_${name}`);

const Used = z.object({ inputTokens: count, outputTokens: count, cacheReadTokens: count });

const Event = z.discriminatedUnion("type", [
  z.object({
    type: z.literal([
      "user.message",
      "assistant.turn_start",
      "assistant.idle",
      "subagent.started",
      "subagent.completed",
      "subagent.failed",
    ]),
  }),
  z.object({ type: z.literal("assistant.message"), data: z.object({ content: z.string() }) }),
  z.object({
    type: z.literal("tool.execution_start"),
    data: z.object({ toolCallId: z.string().optional(), toolName: z.string(), arguments: toolInput }),
  }),
  z.object({ type: z.literal("tool.execution_complete"), data: z.object({ toolCallId: z.string() }) }),
  z.object({
    type: z.literal("session.error"),
    data: z.object({ errorType: z.string(), message: z.string().optional(), statusCode: z.number().optional() }),
  }),
  z.object({
    type: z.literal("session.usage_record"),
    data: z.object({ usage: Used.extend({ model: z.string(), finishReason: z.string().optional() }) }),
  }),
  z.object({ type: z.literal("result"), exitCode: z.number() }),
]);
const Report = z.object({ modelMetrics: z.record(z.string(), z.object({ usage: Used })) });

const STATUSES: Record<string, number> = { authentication: 401, authorization: 403, quota: 402, rate_limit: 429 };

/** Its sessions lie beside its login. */
const SESSION = `session=\${COPILOT_HOME:-$HOME/.copilot}/session-state/$2`;
const BRING = `${SESSION}
mkdir -p "$session"
mv "$1/events.jsonl" "$session"`;
const TAKE = `${SESSION}
mv "$session/events.jsonl" "$1" || :
rm -rf "$session"`;
/** It writes its totals only if it has time to end, and a record of each call as it goes. */
const REPORT = `${SESSION}
[ ! -f "$session/events.jsonl" ] || grep -F '"session.usage_record"' "$session/events.jsonl" || :
test -f "$1/usage.json"
head -c 60000 "$1/usage.json" | tr -d '\\n'
rm "$1/usage.json"`;

export const copilot: Adapter = {
  program: "copilot",
  npm: { name: "@github/copilot", version: "1.0.102" },
  login: "copilot login",
  access: (_, env) =>
    env[ownProvider.variable]
      ? through(ownProvider, "COPILOT_OFFLINE", ...PROVIDER_SETTINGS)
      : { credentials: ["COPILOT_GITHUB_TOKEN"], settings: ["COPILOT_GH_HOST"] },
  history: {
    // From these it would count on, and report the earlier turns' tokens again.
    revise: (bytes) => withoutEntries(bytes, "session.usage_record", "session.shutdown"),
    bring: BRING,
    take: TAKE,
  },
  launch(setup) {
    const { config, seat, id, earlier } = setup;
    return {
      args: [
        ...["--output-format", "json", "--allow-all", "--no-ask-user", "--no-auto-update", "--disable-builtin-mcps"],
        ...[
          "--usage-output-file",
          `${historyOf(seat)}/usage.json`,
          "--additional-mcp-config",
          `@${seat.exchange}/mcp.json`,
        ],
        ...(earlier ? [`--resume=${id}`, "-C", seat.workdir] : ["--session-id", id]),
        ...flag("--model", config.model),
        ...flag("--reasoning-effort", config.effort),
        ...(config.args ?? []),
      ],
      files: { "mcp.json": JSON.stringify({ mcpServers: mcpServers(setup, { tools: ["*"] }) }) },
      // "true" would trust the checkout's hooks and MCP servers.
      env: { COPILOT_ALLOW_ALL: "false" },
      report: REPORT,
      // On SIGINT it still writes the report.
      stopSignal: "SIGINT",
    };
  },
  follow(watcher, { env }) {
    watcher.notional = !env[ownProvider.variable];
    let hasFinished = false;
    let helpers = 0;
    const readEvent = watcher.events(Event, (event) => {
      if (event.type === "assistant.message") {
        watcher.message(event.data.content);
        watcher.verdict = undefined;
      } else if (event.type === "tool.execution_start") {
        watcher.call(event.data.toolName, event.data.arguments);
        watcher.activity.open(event.data.toolCallId);
      } else if (event.type === "tool.execution_complete") watcher.activity.close(event.data.toolCallId);
      else if (event.type === "session.error") {
        const { errorType, message = errorType, statusCode = STATUSES[errorType] } = event.data;
        watcher.verdict = { message, status: statusCode };
      } else if (event.type.startsWith("subagent.")) helpers += event.type === "subagent.started" ? 1 : -1;
      else if (event.type === "assistant.turn_start") watcher.activity.goOn();
      // While a shell runs in the background, it gives no result.
      else if (event.type === "result" ? event.exitCode === 0 : event.type === "assistant.idle" && helpers <= 0) {
        watcher.verdict ??= "finished";
        hasFinished = watcher.verdict === "finished";
        watcher.activity.conclude();
      } else if (event.type === "session.usage_record") {
        const { model, finishReason, ...used } = event.data.usage;
        watcher.charge(chargeOf(model, used));
        if (hasFinished) watcher.verdict = verdictOn(finishReason);
      }
    });
    return (line) => {
      const totals = parseJson(Report, line)?.modelMetrics;
      if (totals) watcher.settle(Object.entries(totals).map(([model, { usage }]) => chargeOf(model, usage)));
      else readEvent(line);
    };
  },
};

function chargeOf(model: string, { inputTokens, cacheReadTokens: cached, outputTokens }: z.infer<typeof Used>): Charge {
  return { model, input: inputTokens - cached, cached, output: outputTokens };
}
