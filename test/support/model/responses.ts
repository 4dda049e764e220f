import { randomUUID } from "node:crypto";
import { BILLED, type Dialect, textOf } from "./dialect.ts";

const STOPS = { length: "max_output_tokens", refusal: "content_filter" };
const CODES = { 401: "invalid_api_key", 404: "model_not_found", 429: "rate_limit_exceeded" };

/** OpenAI's Responses API. */
export const responses: Dialect = {
  path: /^\/v1\/responses$/,
  read({ input, model, instructions = "", tools = [] }) {
    const said = (...roles) => input.filter(({ role }) => roles.includes(role)).map(({ content }) => textOf(content));
    const isResult = (item) => item?.type?.endsWith("_call_output");
    const isReply = (item) => item?.type?.endsWith("_call") || item?.role === "assistant";
    return {
      prompt: said("user").join("\n"),
      said: said("user").join("\n"),
      turn: input.filter((item, index) => isReply(item) && !isReply(input[index - 1])).length,
      results: input.slice(input.findLastIndex((item) => !isResult(item)) + 1).map(({ output }) => textOf(output)),
      model,
      system: [instructions, ...said("system", "developer")].join("\n"),
      // Newer models get their tools as an item of the input, in namespaces.
      tools: [...tools, ...input.flatMap((item) => (item.type === "additional_tools" ? item.tools : []))]
        .flatMap((tool) => tool.tools ?? tool)
        .map(({ name, type }) => name ?? type),
    };
  },
  error: (status, message, code = CODES[status]) => ({ error: { message, type: code ?? "server_error", code } }),
  write({ text, calls, stop }, { model }) {
    const output = [
      ...(text
        ? [{ type: "message", role: "assistant", content: [{ type: "output_text", text, annotations: [] }] }]
        : []),
      ...calls.map(({ name, input }) => ({
        call_id: `call_${randomUUID()}`,
        // As in `collaboration.spawn_agent`.
        ...(name.includes(".") ? { namespace: name.split(".")[0], name: name.split(".")[1] } : { name }),
        ...(typeof input === "string"
          ? { type: "custom_tool_call", input }
          : { type: "function_call", arguments: JSON.stringify(input) }),
      })),
    ].map((item) => ({ ...item, id: `item_${randomUUID()}`, status: "completed" }));
    const response = { id: `resp_${randomUUID()}`, object: "response", created_at: 0, model };
    const usage = {
      input_tokens: BILLED.input + BILLED.cached,
      input_tokens_details: { cached_tokens: BILLED.cached },
      output_tokens: BILLED.output,
      output_tokens_details: { reasoning_tokens: 10 },
      total_tokens: BILLED.input + BILLED.cached + BILLED.output,
    };
    const end = stop ? { status: "incomplete", incomplete_details: { reason: STOPS[stop] } } : { status: "completed" };
    return [
      { type: "response.created", response },
      ...output.flatMap((item, output_index) =>
        ["added", "done"].map((step) => ({ type: `response.output_item.${step}`, output_index, item })),
      ),
      { type: `response.${end.status}`, response: { ...response, ...end, output, usage } },
    ];
  },
};
