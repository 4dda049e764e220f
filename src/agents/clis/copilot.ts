import * as z from "zod";
import { type Adapter, type Api, flag, mcpServers } from "../adapter.ts";
import { through } from "../providers.ts";
import { count, toolInput } from "../watcher.ts";

const ownProvider: Api = {
  url: "https://api.openai.com/v1",
  variable: "COPILOT_PROVIDER_BASE_URL",
  keys: ["COPILOT_PROVIDER_API_KEY", "COPILOT_PROVIDER_BEARER_TOKEN"],
  paths: /^(\/openai)?(\/v1)?\/(messages(\/count_tokens)?|responses|chat\/completions|models)$/,
};
const PROVIDER_SETTINGS = ["TYPE", "WIRE_API", "MODEL_ID", "WIRE_MODEL"].map((name) => `COPILOT_PROVIDER_${name}`);

const Metrics = z.object({ usage: z.object({ inputTokens: count, outputTokens: count, cacheReadTokens: count }) });

const Event = z.discriminatedUnion("type", [
  z.object({ type: z.literal("user.message") }),
  z.object({ type: z.literal("assistant.message"), data: z.object({ content: z.string() }) }),
  z.object({ type: z.literal("tool.execution_start"), data: z.object({ toolName: z.string(), arguments: toolInput }) }),
  z.object({
    type: z.literal("session.error"),
    data: z.object({ errorType: z.string(), message: z.string().optional(), statusCode: z.number().optional() }),
  }),
  z.object({ type: z.literal("result"), exitCode: z.number() }),
]);
const Report = z.object({ modelMetrics: z.record(z.string(), Metrics) });

const STATUSES: Record<string, number> = { authentication: 401, authorization: 403, quota: 402, rate_limit: 429 };

export const copilot: Adapter = {
  program: "copilot",
  npm: { name: "@github/copilot", version: "1.0.102" },
  login: "copilot login",
  access: (_, env) =>
    env[ownProvider.variable]
      ? through(ownProvider, "COPILOT_OFFLINE", ...PROVIDER_SETTINGS)
      : { credentials: ["COPILOT_GITHUB_TOKEN"], settings: ["COPILOT_GH_HOST"] },
  launch(setup) {
    const { config, seat } = setup;
    const report = `${seat.exchange}/usage.json`;
    return {
      args: [
        ...["--output-format", "json", "--allow-all", "--no-ask-user", "--no-auto-update", "--disable-builtin-mcps"],
        ...["--usage-output-file", report, "--additional-mcp-config", `@${seat.exchange}/mcp.json`],
        ...flag("--model", config.model),
        ...flag("--reasoning-effort", config.effort),
        ...(config.args ?? []),
      ],
      files: { "mcp.json": JSON.stringify({ mcpServers: mcpServers(setup, { tools: ["*"] }) }) },
      // "true" would trust the checkout's hooks and MCP servers.
      env: { COPILOT_ALLOW_ALL: "false" },
      report,
      // On SIGINT it still writes the report.
      stopSignal: "SIGINT",
    };
  },
  follow(watcher, { env }) {
    watcher.notional = !env[ownProvider.variable];
    return watcher.events(z.union([Event, Report]), (event) => {
      if ("modelMetrics" in event) {
        watcher.settle(
          Object.entries(event.modelMetrics).map(([model, { usage }]) => ({
            model,
            input: usage.inputTokens - usage.cacheReadTokens,
            cached: usage.cacheReadTokens,
            output: usage.outputTokens,
          })),
        );
      } else if (event.type === "assistant.message") {
        watcher.message(event.data.content);
        watcher.verdict = undefined;
      } else if (event.type === "tool.execution_start") watcher.call(event.data.toolName, event.data.arguments);
      else if (event.type === "session.error") {
        const { errorType, message = errorType, statusCode = STATUSES[errorType] } = event.data;
        watcher.verdict = { message, status: statusCode };
      } else if (event.type === "result" && event.exitCode === 0) watcher.verdict ??= "finished";
    });
  },
};
