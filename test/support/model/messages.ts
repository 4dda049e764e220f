import { randomUUID } from "node:crypto";
import { BILLED, type Dialect, textOf } from "./dialect.ts";

const USAGE = {
  input_tokens: BILLED.input - 100,
  cache_creation_input_tokens: 100,
  cache_read_input_tokens: BILLED.cached,
  output_tokens: BILLED.output,
};

const STOPS = { length: "max_tokens", refusal: "refusal" };

const ERROR_TYPES = {
  400: "invalid_request_error",
  401: "authentication_error",
  403: "permission_error",
  404: "not_found_error",
  429: "rate_limit_error",
  529: "overloaded_error",
};

/** Anthropic's Messages API. */
export const messages: Dialect = {
  path: /^\/v1\/messages$/,
  read({ messages: all, model, system, tools = [] }) {
    const fromUser = all.filter(({ role }) => role === "user");
    const last = fromUser.at(-1).content;
    const results = Array.isArray(last) ? last.filter(({ type }) => type === "tool_result") : [];
    return {
      prompt: textOf(fromUser[0].content),
      said: fromUser.map(({ content }) => textOf(content)).join("\n"),
      turn: all.filter(({ role }) => role === "assistant").length,
      results: results.map(({ content }) => textOf(content)),
      model,
      system: textOf(system),
      tools: tools.map(({ name }) => name),
    };
  },
  error: (status, message) => ({ type: "error", error: { type: ERROR_TYPES[status] ?? "api_error", message } }),
  write({ text, calls, stop }, { model, stream }) {
    const message = {
      id: `msg_${randomUUID()}`,
      type: "message",
      role: "assistant",
      model,
      content: [
        ...(text ? [{ type: "text", text }] : []),
        ...calls.map((call) => ({ type: "tool_use", id: `toolu_${randomUUID()}`, ...call })),
      ],
      stop_reason: STOPS[stop] ?? (calls.length ? "tool_use" : "end_turn"),
      stop_sequence: null,
      usage: USAGE,
    };
    return stream ? eventsOf(message) : message;
  },
};

/** As from the real API, the count of output tokens is right only at the end. */
function eventsOf({ content, stop_reason, usage, ...message }) {
  return [
    {
      type: "message_start",
      message: { ...message, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } },
    },
    ...content.flatMap((block, index) => {
      const [blank, delta] =
        block.type === "text"
          ? [{ text: "" }, { type: "text_delta", text: block.text }]
          : [{ input: {} }, { type: "input_json_delta", partial_json: JSON.stringify(block.input) }];
      return [
        { type: "content_block_start", index, content_block: { ...block, ...blank } },
        { type: "content_block_delta", index, delta },
        { type: "content_block_stop", index },
      ];
    }),
    {
      type: "message_delta",
      delta: { stop_reason, stop_sequence: null },
      usage: { output_tokens: usage.output_tokens },
    },
    { type: "message_stop" },
  ];
}
