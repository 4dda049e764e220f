import * as z from "zod";
import type { Env } from "../../sandbox/sandbox.ts";
import type { Setup } from "../adapter.ts";
import type { Charge } from "../charges.ts";
import type { Fault } from "../faults.ts";
import { count, type Watcher } from "../watcher.ts";
import { Billed, hear, hearResults, Message, Results } from "./claude-message.ts";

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
        costBasis: z.string().optional(),
      }),
    )
    .default({}),
});

const Event = z.discriminatedUnion("type", [
  Result,
  Results,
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
    tasks: z.array(z.object({ task_type: z.string() })).catch([]),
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

// By an assistant message's `error`, or a result's `terminal_reason` or `subtype`.
const CAUSES: Record<string, Fault["cause"]> = {
  prompt_too_long: "overflow",
  billing_error: "empty",
  error_max_budget_usd: "capped",
};
const STATUSES: Record<string, number> = { authentication_failed: 401, rate_limit: 429 };
/** Background tasks that end by themselves and then give the model another turn, unlike a shell's server. */
const HELPER = /agent|workflow|teammate/;

function isKeyed(env: Env): boolean {
  return Boolean(env.ANTHROPIC_API_KEY || env.ANTHROPIC_AUTH_TOKEN);
}

/** As far as the variables show. A login shows it only in its events. */
export function hasSubscription(env: Env): boolean {
  return !isKeyed(env) && Boolean(env.CLAUDE_CODE_OAUTH_TOKEN);
}

export function followClaude(watcher: Watcher, { env }: Setup): (line: string) => void {
  const hasKey = isKeyed(env);
  let error = "";
  let limit: Fault | undefined;
  let refusals = 0;
  let hasHelpers = false;
  watcher.notional = hasSubscription(env);

  return watcher.events(Event, (event) => {
    if (event.type === "assistant") {
      error = event.error ?? "";
      if (!error && watcher.verdict === limit) watcher.verdict = undefined;
      refusals = 0;
      // With an error, the words are the CLI's own.
      if (error) for (const { text = "" } of event.message.content) watcher.say(text);
      else hear(watcher, event.message);
    } else if (event.type === "user") hearResults(watcher, event);
    else if (event.type === "stream_event") {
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
            status:
              STATUSES[error] ??
              event.api_error_status ??
              limit?.status ??
              (error === "server_error" ? 500 : undefined),
            cause: CAUSES[event.subtype] ?? CAUSES[event.terminal_reason ?? ""] ?? CAUSES[error],
            resetAt: limit?.resetAt,
          }
        : "finished";
      if (!hasHelpers || event.is_error) watcher.activity.conclude();
    } else if (event.subtype === "init") watcher.activity.goOn();
    else if (event.subtype === "background_tasks_changed")
      hasHelpers = event.tasks.some(({ task_type }) => HELPER.test(task_type));
    else if (event.subtype === "permission_denied") watcher.say(`${event.tool_name} was denied.`);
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
    written: used.cacheCreationInputTokens,
    cached: used.cacheReadInputTokens,
    output: used.outputTokens,
    // For a model that it does not know, it takes its default model's price.
    usd: used.costBasis === "unknown" ? undefined : used.costUSD,
  }));
}
