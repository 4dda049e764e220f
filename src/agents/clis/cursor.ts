import * as z from "zod";
import { type Adapter, flag, hasMcp, mcpServers } from "../adapter.ts";
import { settingsIn } from "../conventions.ts";
import { count, toolInput } from "../watcher.ts";
import { hear, Message } from "./claude-message.ts";

const VERSION = "2026.11.22-e9042b2";
const RULES = ".cursor/cli.json";
const Rules = z.object({ permissions: z.object({ deny: z.array(z.string()) }) });

const Event = z.discriminatedUnion("type", [
  z.object({ type: z.literal("system") }),
  z.object({ type: z.literal("assistant"), message: Message }),
  z.object({
    type: z.literal("tool_call"),
    subtype: z.literal(["started", "completed"]),
    call_id: z.string().optional(),
    tool_call: z.record(z.string(), z.object({ args: toolInput }).catch({ args: {} })),
  }),
  z.object({
    type: z.literal("result"),
    is_error: z.boolean(),
    result: z.string().optional(),
    usage: z
      .object({ inputTokens: count, outputTokens: count, cacheReadTokens: count, cacheWriteTokens: count })
      .optional(),
  }),
]);

export const cursor: Adapter = {
  program: "cursor-agent",
  archive: {
    url: (arch) => `https://downloads.cursor.com/lab/${VERSION}/linux/${arch}/agent-cli-package.tar.gz`,
    program: "dist-package/cursor-agent",
  },
  login: "cursor-agent login",
  access: () => ({ credentials: ["CURSOR_API_KEY"] }),
  // It runs only in a trusted folder, and reads Claude Code's hooks as well as its own.
  distrusted: [".cursor/hooks.json", ".cursor/mcp.json", RULES, ".claude/settings.json", ".claude/settings.local.json"],
  rules: [RULES],
  launch(setup) {
    const { config } = setup;
    if (config.effort) return { error: "Cursor has no `effort`: it is part of the model's name. Set only `model`." };
    const deny = settingsIn(Rules, setup.base[RULES])?.permissions.deny ?? [];
    return {
      args: [
        ...["--print", "--force", "--trust", "--output-format", "stream-json"],
        ...(hasMcp(config) ? ["--approve-mcps"] : []),
        ...flag("--model", config.model),
        ...(config.args ?? []),
      ],
      overlay: {
        ...(hasMcp(config) && { ".cursor/mcp.json": JSON.stringify({ mcpServers: mcpServers(setup) }) }),
        ...(deny.length > 0 && { [RULES]: JSON.stringify({ permissions: { allow: [], deny } }) }),
      },
    };
  },
  follow: (watcher) =>
    watcher.events(Event, (event) => {
      if (event.type === "assistant") hear(watcher, event.message);
      else if (event.type === "tool_call" && event.subtype === "completed") watcher.activity.close(event.call_id);
      else if (event.type === "tool_call") {
        watcher.activity.open(event.call_id);
        for (const [kind, { args }] of Object.entries(event.tool_call)) {
          if (kind.endsWith("ToolCall")) watcher.call(kind.replace("ToolCall", ""), args);
        }
      } else if (event.type === "result") {
        const { is_error, result, usage } = event;
        watcher.verdict = is_error ? { message: result || "Cursor failed." } : "finished";
        watcher.activity.conclude();
        if (!usage) return;
        const input = usage.inputTokens + usage.cacheWriteTokens;
        watcher.settle([{ input, cached: usage.cacheReadTokens, output: usage.outputTokens }]);
      }
    }),
};
