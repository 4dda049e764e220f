import { BILLED, type Dialect, textOf } from "./dialect.ts";

const STATUSES = { 400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED" };
const STOPS = { length: "MAX_TOKENS", refusal: "SAFETY" };
const THOUGHTS = 10;

function modelIn(url: string) {
  return /models\/([^:]+)/.exec(url)[1];
}

function saidIn(contents) {
  return contents.flatMap(({ role, parts }) => (role === "user" ? textOf(parts) : [])).join("\n");
}

/** Google's Gemini API, which counts thoughts apart from the output and bills them as output. */
export const gemini: Dialect = {
  path: /^\/v1beta\/models\/[^:/]+:(streamG|g)enerateContent$/,
  read: ({ contents, systemInstruction, tools = [] }, url) => ({
    prompt: saidIn(contents),
    said: saidIn(contents),
    turn: contents.filter(({ role }) => role === "model").length,
    results: contents.at(-1).parts.flatMap(({ functionResponse: it }) => (it ? JSON.stringify(it.response) : [])),
    model: modelIn(url),
    system: textOf(systemInstruction?.parts),
    tools: tools.flatMap(({ functionDeclarations = [] }) => functionDeclarations.map(({ name }) => name)),
  }),
  error: (code, message) => ({ error: { code, message, status: STATUSES[code] ?? "INTERNAL" } }),
  write({ text, calls, stop }, _, url) {
    const parts = [
      ...(text ? [{ text }] : []),
      ...calls.map(({ name, input }) => ({ functionCall: { name, args: input } })),
    ];
    const answer = {
      candidates: [{ content: { role: "model", parts }, finishReason: STOPS[stop] ?? "STOP", index: 0 }],
      modelVersion: modelIn(url),
      usageMetadata: {
        promptTokenCount: BILLED.input + BILLED.cached,
        cachedContentTokenCount: BILLED.cached,
        candidatesTokenCount: BILLED.output - THOUGHTS,
        thoughtsTokenCount: THOUGHTS,
        totalTokenCount: BILLED.input + BILLED.cached + BILLED.output,
      },
    };
    return url.includes(":stream") ? [answer] : answer;
  },
};
