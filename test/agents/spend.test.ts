import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { combined } from "../../src/agents/charges.ts";
import { chooseAgent } from "../../src/agents/choose.ts";
import { openKeyProxy } from "../../src/agents/key-proxy.ts";
import { meter } from "../../src/agents/meter.ts";
import { usageOf } from "../../src/agents/prices.ts";
import { openai } from "../../src/agents/providers.ts";
import { openPlain, scratch } from "../sandbox/scene.ts";
import { BILLED } from "../support/model/dialect.ts";
import { gemini } from "../support/model/gemini.ts";
import { messages } from "../support/model/messages.ts";
import { responses } from "../support/model/responses.ts";
import { program, session } from "./session.ts";

const ANSWER = { text: "Yes.", calls: [] };
const CHAT = {
  model: "m",
  usage: { prompt_tokens: 1000, completion_tokens: 50, prompt_tokens_details: { cached_tokens: 600 } },
};

const streamOf = (events) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");

/** Makes one call through the proxy, which `respond` answers, and closes the proxy once the answer has begun. */
async function metered(respond, read = (answer) => answer.text()) {
  const upstream = createServer((request, response) => request.resume().on("end", () => respond(response)));
  await once(upstream.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => upstream.close().closeAllConnections());
  const env = { OPENAI_BASE_URL: `http://127.0.0.1:${upstream.address().port}`, OPENAI_API_KEY: "key" };
  let charge;
  const onTraffic = vi.fn();
  const observe = ({ answer, sentBytes }) => meter(answer, sentBytes, (latest) => (charge = latest));
  const proxy = await openKeyProxy(openai, env, observe, { onTraffic });
  const headers = { authorization: `Bearer ${proxy.env.OPENAI_API_KEY}` };
  await read(await fetch(`${proxy.env.OPENAI_BASE_URL}/responses`, { method: "POST", headers, body: "x".repeat(400) }));
  await proxy.close();
  return { charge, onTraffic };
}

test.each([
  ["Messages, streamed", streamOf(messages.write(ANSWER, { model: "m", stream: true }))],
  ["Messages", JSON.stringify(messages.write(ANSWER, { model: "m" }))],
  ["Responses, streamed", streamOf(responses.write(ANSWER, { model: "m" }))],
  ["Responses", JSON.stringify(responses.write(ANSWER, { model: "m" }).at(-1).response, undefined, 2)],
  ["Chat Completions, streamed", `${streamOf([{ model: "m", usage: null }, CHAT])}data: [DONE]\n\n`],
  ["Chat Completions", JSON.stringify(CHAT)],
  ["Gemini, streamed", streamOf(gemini.write(ANSWER, {}, "models/m:stream"))],
  ["Gemini, as a list", JSON.stringify(gemini.write(ANSWER, {}, "models/m:stream"))],
  ["Gemini", JSON.stringify(gemini.write(ANSWER, {}, "models/m:generate"))],
])("the proxy counts an answer in %s", async (_, body) => {
  const { charge } = await metered((response) => response.end(body));
  expect(charge).toEqual({ model: "m", ...BILLED, written: expect.any(Number) });
});

test("a call that is cut off before its count is reckoned from its bytes, as an estimate", async () => {
  const begun = streamOf([{ response: { model: "gpt-5.5", usage: null } }]);
  const { charge } = await metered(
    (response) => response.write(begun),
    (answer) => answer.body.getReader().read(),
  );
  expect(await usageOf([charge], {})).toMatchObject({ estimated: true, tokens: { input: 100, cached: 0, output: 1 } });
});

test("the proxy tells of bytes in both directions", async () => {
  const { onTraffic } = await metered((response) => response.end("{}"));
  expect(onTraffic).toHaveBeenCalledTimes(2);
});

test.each([
  ["claude-unheard-of", 15 + 1.5 + 75],
  ["openrouter/openai/gpt-unheard-of", 150 + 37.5 + 600],
  ["gemini-unheard-of", 4 + 0.2 + 20],
  ["in-house", 15 + 1.5 + 75],
  [undefined, 15 + 1.5 + 75],
])("%s is estimated at its vendor's highest rates", async (model, usd) => {
  const usage = await usageOf([{ model, input: 1e6, cached: 1e6, output: 1e6 }], {});
  expect(usage).toMatchObject({ usd: expect.closeTo(usd, 0), estimated: true });
});

test("tokens that both the CLI and the proxy saw count once, at the CLI's price and the proxy's model", async () => {
  const seen = { ...BILLED, model: "gpt-5.5" };
  const listed = await usageOf([seen], {});
  expect(await usageOf(combined([{ ...BILLED, usd: 7 }], [seen]), {})).toEqual({ usd: 7, tokens: BILLED });
  expect(await usageOf(combined([BILLED], [seen]), {})).toEqual(listed);
});

async function standIn(script, env = {}) {
  const seat = await (await openPlain()).seat("agent", 0);
  const agent = chooseAgent({ name: "claude", path: program(scratch(), "cli", script) }, env);
  return async (changes = {}) => {
    const lines = [];
    await agent.run(seat, session({ onProgress: (line) => lines.push(line), ...changes }));
    return lines.join("\n");
  };
}

test("locally a key goes through the proxy, unless the CLI's own settings name an address", async () => {
  const env = { HOME: scratch(), ANTHROPIC_API_KEY: "its-key" };
  const keyOf = async () => (await standIn('echo "$ANTHROPIC_API_KEY" >&2', env))();
  expect(await keyOf()).toMatch(/^ralph-placeholder-/);
  mkdirSync(join(env.HOME, ".claude"));
  writeFileSync(join(env.HOME, ".claude/settings.json"), '{"env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:1"}}');
  expect(await keyOf()).toBe("its-key");
});

test("Claude Code gets no budget once its login has shown a subscription", async () => {
  const limit = JSON.stringify({ type: "rate_limit_event", rate_limit_info: { status: "allowed" } });
  const run = await standIn(`echo "$*" >&2; echo '${limit}'`);
  expect(await run({ budgetUsd: 2 })).toContain("--max-budget-usd 2");
  expect(await run({ budgetUsd: 2 })).not.toContain("--max-budget-usd");
});
