import * as z from "zod";
import { type Adapter, flag, mcpServers, type Setup } from "../adapter.ts";
import { textIn } from "../conventions.ts";
import { historyOf } from "../conversation.ts";
import { verdictOn } from "../faults.ts";
import { providerAccess, providerOf } from "../providers.ts";
import { count, toolInput } from "../watcher.ts";

const Event = z.discriminatedUnion("type", [
  z.object({ type: z.literal(["agent_start", "agent_settled"]) }),
  z.object({
    type: z.literal("tool_execution_start"),
    toolCallId: z.string().optional(),
    toolName: z.string(),
    args: toolInput,
  }),
  z.object({ type: z.literal("tool_execution_end"), toolCallId: z.string() }),
  z.object({
    type: z.literal("message_end"),
    message: z.object({
      role: z.literal("assistant"),
      model: z.string().optional(),
      content: z.array(z.object({ text: z.string().optional() })),
      usage: z.object({
        input: count,
        output: count,
        cacheRead: count,
        cacheWrite: count,
        cost: z.object({ total: count }),
      }),
      stopReason: z.string(),
      errorMessage: z.string().optional(),
    }),
  }),
]);

const SESSION = "session.jsonl";
const TAKE = `mv "$1"/new/*.jsonl "$1/${SESSION}"`;

export const pi: Adapter = {
  program: "pi",
  npm: { name: "@earendil-works/pi-coding-agent", version: "1.11.0" },
  node: "22.19",
  login: "pi",
  access: providerAccess,
  accessFiles: (env) =>
    ["models.json", "auth.json"].map((name) => `${env.PI_CODING_AGENT_DIR ?? `${env.HOME}/.pi/agent`}/${name}`),
  history: { take: TAKE },
  launch: (setup) => ({
    args: [
      ...["--print", "--mode", "json", "--offline", "--no-approve"],
      ...sessionFlags(setup),
      ...["--extension", `${setup.seat.exchange}/ralph.mjs`],
      ...systemPrompts(setup),
      ...flag("--model", setup.config.model),
      ...flag("--thinking", setup.config.effort),
      ...(setup.config.args ?? []),
    ],
    files: { "ralph.mjs": extension(setup) },
  }),
  follow: (watcher) =>
    watcher.events(Event, (event) => {
      if (event.type === "tool_execution_start") {
        watcher.call(event.toolName, event.args);
        watcher.activity.open(event.toolCallId);
      }
      if (event.type === "tool_execution_end") watcher.activity.close(event.toolCallId);
      if (event.type === "agent_settled") watcher.activity.conclude();
      if (event.type !== "message_end") return;
      const {
        model,
        content,
        usage,
        stopReason,
        errorMessage: message = `pi ended with ${stopReason}.`,
      } = event.message;
      watcher.message(content.flatMap(({ text }) => text ?? []).join("\n"));
      const { input, output, cacheRead: cached, cacheWrite, cost } = usage;
      watcher.charge({ model, input: input + cacheWrite, cached, output, usd: cost.total });
      // It exits 0 whatever the API said. The status leads the message, or is the first code in it.
      const status = Number(/^\D{0,80}([45]\d\d)\b/.exec(message)?.[1]) || undefined;
      watcher.verdict =
        stopReason === "error" || stopReason === "aborted" ? { message, status } : verdictOn(stopReason);
    }),
};

/** `--no-approve` keeps out the checkout's extensions, and with them these, which are only text. */
function systemPrompts({ seat: { checkout } }: Setup): string[] {
  const files = { "--system-prompt": ".pi/SYSTEM.md", "--append-system-prompt": ".pi/APPEND_SYSTEM.md" };
  return Object.entries(files).flatMap(([name, path]) => flag(name, textIn(checkout, path) && `${checkout}/${path}`));
}

/** A fork, unlike the session itself, goes on in the checkout that pi is started in. */
function sessionFlags({ seat, earlier }: Setup): string[] {
  return ["--session-dir", `${historyOf(seat)}/new`, ...flag("--fork", earlier && `${historyOf(seat)}/${SESSION}`)];
}

/** An extension, unlike models.json and mcp.json, leaves the user's files as they are. */
function extension(setup: Setup): string {
  const { config, env } = setup;
  const provider = providerOf(config, env);
  const base = env[providerAccess(config, env).api?.variable ?? ""];
  const calls = [
    ...(base ? [["registerProvider", provider, { baseUrl: provider === "google" ? `${base}/v1beta` : base }]] : []),
    ...Object.entries(mcpServers(setup, { exposure: "direct" })).map((server) => ["registerMcpServer", ...server]),
  ];
  return `export default (pi) => { for (const [call, ...args] of ${JSON.stringify(calls)}) pi[call](...args); };\n`;
}
