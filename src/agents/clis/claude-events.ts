import * as z from "zod";
import type { Setup } from "../adapter.ts";
import type { Fault } from "../faults.ts";
import { type Charge, count, type Watcher } from "../watcher.ts";
import { Billed, hear, Message } from "./claude-message.ts";

const Result = z.object({
  type: z.literal("result"),
  subtype: z.string(),
  is_error: z.boolean(),
  result: z.string().nullish(),
  errors: z.array(z.string()).catch([]),
  api_error_status: z.number().nullish(),
  terminal_reason: z.string().nullish(),
  total_cost_usd: count,
  usage: Billed.nullish(),
  // Unlike `usage`, this counts subagents too.
  modelUsage: z
    .record(
      z.string(),
      z.object({
        inputTokens: count,
        outputTokens: count,
        cacheReadInputTokens: count,
        cacheCreationInputTokens: count,
        costUSD: count,
      }),
    )
    .default({}),
});

const Event = z.discriminatedUnion("type", [
  Result,
  z.object({ type: z.literal("assistant"), error: z.string().nullish(), message: Message }),
  z.object({
    type: z.literal("stream_event"),
    api_message_id: z.string(),
    event: z.object({ type: z.literal("message_delta"), usage: z.object({ output_tokens: count }) }),
  }),
  z.object({
    type: z.literal("system"),
    subtype: z.string(),
    error_status: z.number().nullish(),
    tool_name: z.string().optional(),
  }),
  z.object({
    type: z.literal("rate_limit_event"),
    rate_limit_info: z.object({
      status: z.string(),
      resetsAt: z.number().nullish(),
      isUsingOverage: z.boolean().optional(),
    }),
  }),
]);

// By an assistant message's `error`, or a result's `terminal_reason`.
const CAUSES: Record<string, Fault["cause"]> = { prompt_too_long: "overflow", billing_error: "empty" };
const STATUSES: Record<string, number> = { authentication_failed: 401, rate_limit: 429 };

export function followClaude(watcher: Watcher, { env }: Setup): (line: string) => void {
  const hasKey = Boolean(env.ANTHROPIC_API_KEY || env.ANTHROPIC_AUTH_TOKEN);
  let error = "";
  let limit: Fault | undefined;
  let refusals = 0;
  watcher.notional = !hasKey && Boolean(env.CLAUDE_CODE_OAUTH_TOKEN);

  return watcher.events(Event, (event) => {
    if (event.type === "assistant") {
      error = event.error ?? "";
      if (!error && watcher.verdict === limit) watcher.verdict = undefined;
      refusals = 0;
      // With an error, the words are the CLI's own.
      if (error) for (const { text = "" } of event.message.content) watcher.say(text);
      else hear(watcher, event.message);
    } else if (event.type === "stream_event") {
      // A message's own count of output tokens is that of its first moment.
      watcher.charge(
        { input: 0, cached: 0, ...watcher.chargeFor(event.api_message_id), output: event.event.usage.output_tokens },
        event.api_message_id,
      );
    } else if (event.type === "rate_limit_event") {
      const { status, resetsAt, isUsingOverage } = event.rate_limit_info;
      const resetAt = resetsAt ? resetsAt * 1000 : undefined;
      const isReached = status === "rejected" && !isUsingOverage;
      limit = isReached ? { status: 429, message: "The subscription's limit is reached.", resetAt } : undefined;
      if (limit) watcher.verdict = limit;
      // Only a subscription has these limits.
      watcher.notional = !hasKey && !isUsingOverage;
    } else if (event.type === "result") {
      watcher.settle(chargesOf(event, watcher.charges.at(-1)?.model));
      watcher.verdict = event.is_error
        ? {
            message:
              event.result ||
              limit?.message ||
              event.errors.join("\n") ||
              `Claude Code ended with ${event.terminal_reason ?? event.subtype}.`,
            status: STATUSES[error] ?? event.api_error_status ?? limit?.status,
            cause: CAUSES[event.terminal_reason ?? ""] ?? CAUSES[error],
            resetAt: limit?.resetAt,
          }
        : "finished";
    } else if (event.subtype === "permission_denied") watcher.say(`${event.tool_name} was denied.`);
    else if (event.subtype === "api_retry") {
      watcher.say(`The model's API failed (${event.error_status ?? "no answer"}).`);
      // Claude Code would retry for three minutes. A login gets one retry, with its token renewed.
      if (event.error_status === 401 && ++refusals > (hasKey ? 0 : 1)) watcher.stop({ status: 401, message: "" });
    }
  });
}

function chargesOf({ modelUsage, usage, total_cost_usd: usd }: z.infer<typeof Result>, main?: string): Charge[] {
  if (Object.keys(modelUsage).length === 0) return [{ model: main, input: 0, cached: 0, output: 0, ...usage, usd }];
  return Object.entries(modelUsage).map(([model, used]) => ({
    model,
    input: used.inputTokens + used.cacheCreationInputTokens,
    cached: used.cacheReadInputTokens,
    output: used.outputTokens,
    usd: used.costUSD,
  }));
}
