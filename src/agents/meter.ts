import type { IncomingMessage } from "node:http";
import * as z from "zod";
import { splitLines } from "../sandbox/output.ts";
import { type Charge, isEmpty } from "./charges.ts";
import type { Fault } from "./faults.ts";
import { count, parseJson } from "./watcher.ts";

const LONGEST_ERROR = 4000;
const LONGEST_BODY = 16 * 2 ** 20;
const BYTES_PER_TOKEN = 4;

const Details = z.object({ cached_tokens: count, cache_write_tokens: count }).nullish();

/** Anthropic's Messages and OpenAI's Responses share their first two names, but only the latter's input holds the cache. */
const Usage = z
  .object({
    input_tokens: count,
    output_tokens: count,
    cache_creation_input_tokens: count,
    cache_read_input_tokens: count,
    input_tokens_details: Details,
    // Chat Completions, as OpenRouter and most gateways speak it.
    prompt_tokens: count,
    completion_tokens: count,
    prompt_tokens_details: Details,
  })
  .transform((usage) => {
    const details = usage.input_tokens_details ?? usage.prompt_tokens_details;
    const output = usage.output_tokens || usage.completion_tokens;
    const { cache_creation_input_tokens: written, cache_read_input_tokens: cached } = usage;
    if (!details && !usage.prompt_tokens) return { input: usage.input_tokens + written, written, cached, output };
    const { cached_tokens = 0, cache_write_tokens = 0 } = details ?? {};
    const input = (usage.input_tokens || usage.prompt_tokens) - cached_tokens;
    return { input, written: cache_write_tokens, cached: cached_tokens, output };
  });

const GoogleUsage = z
  .object({
    promptTokenCount: count,
    toolUsePromptTokenCount: count,
    cachedContentTokenCount: count,
    candidatesTokenCount: count,
    thoughtsTokenCount: count,
  })
  .transform((usage) => ({
    input: usage.promptTokenCount + usage.toolUsePromptTokenCount - usage.cachedContentTokenCount,
    written: 0,
    cached: usage.cachedContentTokenCount,
    output: usage.candidatesTokenCount + usage.thoughtsTokenCount,
  }));

const Answer = z.object({
  model: z.string().optional(),
  modelVersion: z.string().optional(),
  usage: Usage.nullish(),
  usageMetadata: GoogleUsage.nullish(),
});
/** A whole answer, or an event of a streamed one. */
const Piece = Answer.extend({
  message: Answer.optional().catch(undefined),
  response: Answer.optional().catch(undefined),
}).transform(({ message, response, ...own }) => message ?? response ?? own);
const Refusal = z.object({ error: z.object({ message: z.string(), code: z.unknown().optional() }) });

/**
 * Calls `charge` with what one answer has cost so far, in any provider's format. Counts within an answer are running
 * totals. One that ends without any, because it was cut off or none was asked for, is billed all the same.
 */
export function meter(answer: IncomingMessage, sentBytes: () => number, charge: (charge: Charge) => void): void {
  const total = { model: undefined as string | undefined, input: 0, written: 0, cached: 0, output: 0 };
  function take({ model, modelVersion, usage, usageMetadata }: z.infer<typeof Piece>) {
    total.model ||= model ?? modelVersion;
    const used = usage ?? usageMetadata;
    if (!used) return;
    for (const kind of ["input", "written", "cached", "output"] as const) total[kind] = used[kind] || total[kind];
    charge({ ...total });
  }
  let events = 0;
  let body = "";
  const lines = splitLines((line) => {
    if (!line.startsWith("data:")) return;
    events++;
    const piece = /"(usage|model)/.test(line) && parseJson(Piece, line.slice(5));
    if (piece) take(piece);
  });
  answer.on("data", (chunk: Buffer) => {
    // Only numbers and a model's name are read, so a character cut between two chunks does no harm.
    const text = chunk.toString();
    lines.write(text);
    if (events === 0 && body.length < LONGEST_BODY) body += text;
  });
  answer.on("close", () => {
    lines.end();
    for (const piece of [(events === 0 && parseJson(z.union([z.array(Piece), Piece]), body)) || []].flat()) take(piece);
    if (!isEmpty(total)) return;
    const output = events || Math.ceil(body.length / BYTES_PER_TOKEN);
    charge({ ...total, input: Math.ceil(sentBytes() / BYTES_PER_TOKEN), output, isGuess: true });
  });
}

/** Calls `fail` once a failed answer has arrived whole. */
export function readFault(answer: IncomingMessage, fail: (fault: Fault) => void): void {
  let body = "";
  answer.on("data", (chunk: Buffer) => {
    if (body.length < LONGEST_ERROR) body += chunk.toString();
  });
  answer.on("end", () => {
    const error = parseJson(Refusal, body)?.error;
    const after = answer.headers["retry-after"] ?? "";
    const resetAt = /^[\d.]+$/.test(after) ? Date.now() + Number(after) * 1000 : Date.parse(after);
    fail({
      status: answer.statusCode,
      message: error?.message ?? "The model's API failed.",
      cause: error?.code === "insufficient_quota" ? "empty" : undefined,
      resetAt: resetAt || undefined,
    });
  });
}
