import * as z from "zod";
import { type Adapter, flag, hasMcp, mcpServers } from "../adapter.ts";
import { verdictOn } from "../faults.ts";

const VERSION = "2.34.0";

const Progress = { toolCallId: z.string().optional(), status: z.string().nullish() };
const Update = z.discriminatedUnion("sessionUpdate", [
  z.object({ sessionUpdate: z.literal("agent_message_chunk"), content: z.object({ text: z.string() }) }),
  z.object({ sessionUpdate: z.literal("tool_call"), title: z.string(), ...Progress }),
  z.object({ sessionUpdate: z.literal("tool_call_update"), ...Progress }),
]);

const Event = z.discriminatedUnion("type", [
  z.object({ type: z.literal("runStarted") }),
  z.object({ type: z.literal("sessionUpdate"), data: z.object({ update: Update }) }),
  z.object({ type: z.literal("runError"), data: z.object({ message: z.string() }) }),
  z.object({
    type: z.literal("runFinished"),
    data: z.object({ status: z.string().default("success"), stopReason: z.string().optional() }),
  }),
]);

/** It bills in credits and reports no tokens, so its cost is unknown. */
export const kiro: Adapter = {
  program: "kiro-cli",
  archive: {
    url: (arch) =>
      `https://prod.download.cli.kiro.dev/stable/${VERSION}/kirocli-${arch === "x64" ? "x86_64" : "aarch64"}-linux.tar.gz`,
    // `kiro-cli` only looks for this one on PATH and hands `chat` over to it.
    program: "kirocli/bin/kiro-cli-chat",
  },
  login: "kiro-cli login",
  access: () => ({ credentials: ["KIRO_API_KEY"] }),
  distrusted: [
    ".kiro/agents",
    ".kiro/hooks",
    ".kiro/settings/mcp.json",
    ".kiro/settings/cli.json",
    ".kiro/settings/lsp.json",
  ],
  launch: (setup) => ({
    args: [
      ...["chat", "--no-interactive", "--trust-all-tools", "--v2", "--output-format", "stream-json"],
      ...flag("--model", setup.config.model),
      ...flag("--effort", setup.config.effort),
      ...(setup.config.args ?? []),
    ],
    overlay: hasMcp(setup.config)
      ? { ".kiro/settings/mcp.json": JSON.stringify({ mcpServers: mcpServers(setup) }) }
      : undefined,
  }),
  follow: (watcher) =>
    watcher.events(Event, (event) => {
      if (event.type === "sessionUpdate") {
        const { update } = event.data;
        if (update.sessionUpdate === "tool_call") {
          watcher.call(update.title, {});
          watcher.activity.open(update.toolCallId);
        }
        if (update.sessionUpdate === "agent_message_chunk") watcher.stream(update.content.text);
        else if (update.status === "completed" || update.status === "failed") watcher.activity.close(update.toolCallId);
      } else if (event.type === "runError") watcher.verdict = event.data;
      else if (event.type === "runFinished") {
        const { status, stopReason } = event.data;
        watcher.verdict = status === "success" ? verdictOn(stopReason) : { message: `Kiro ended with ${status}.` };
        watcher.activity.conclude();
      }
    }),
};
