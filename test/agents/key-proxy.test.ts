import { once } from "node:events";
import { createServer, get } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { accessProblem, adapters } from "../../src/agents/choose.ts";
import { openKeyProxy } from "../../src/agents/key-proxy.ts";
import { startInternet } from "../support/internet.ts";

const KEY = "dummy-$&-key";
const { api } = adapters.claude.access({ name: "claude" }, {});

async function setUp(respond = (_, response) => response.end(), name = "ANTHROPIC_API_KEY") {
  const upstream = createServer(respond);
  const seen = [];
  upstream.on("request", ({ url, headers }) => seen.push({ url, headers }));
  await once(upstream.listen(0, "127.0.0.1"), "listening");
  const base = `http://127.0.0.1:${upstream.address().port}/gateway/`;
  const proxy = await openKeyProxy(api, { ANTHROPIC_BASE_URL: base, [name]: `${KEY}\n` }, () => {});
  onTestFinished(async () => {
    await proxy.close();
    upstream.close().closeAllConnections();
  });
  const url = proxy.env.ANTHROPIC_BASE_URL;
  const headers = { "x-api-key": proxy.env[name] };
  const call = (init = {}) =>
    fetch(`${url}/v1/messages?beta=true`, { method: "POST", headers, body: "asked", ...init });
  return { upstream, seen, env: proxy.env, url, headers, call };
}

test("puts the key in place of the placeholder, and passes the answer on as it is", async () => {
  const { env, seen, call } = await setUp((request, response) =>
    request.pipe(response.writeHead(429, { "retry-after": "7" })),
  );
  const answer = await call();
  expect([answer.status, answer.headers.get("retry-after"), await answer.text()]).toEqual([429, "7", "asked"]);
  expect(seen).toMatchObject([{ url: "/gateway/v1/messages?beta=true", headers: { "x-api-key": KEY } }]);
  expect(JSON.stringify(env)).not.toContain(KEY);
});

test("does the same for a bearer token", async () => {
  const { env, seen, call } = await setUp(undefined, "CLAUDE_CODE_OAUTH_TOKEN");
  await call({ headers: { authorization: `Bearer ${env.CLAUDE_CODE_OAUTH_TOKEN}` } });
  expect(seen[0].headers.authorization).toBe(`Bearer ${KEY}`);
});

test("serves only callers with the placeholder, and only model calls", async () => {
  const { seen, url, headers, call } = await setUp();
  expect((await call({ headers: { "x-api-key": "guess" } })).status).toBe(401);
  for (const path of ["/v1/files", "/v1/messages/../files", "//v1/messages", `${url}/v1/messages`]) {
    const [answer] = await once(get(url, { path, headers }), "response");
    expect(answer.resume().statusCode).toBe(404);
  }
  expect(seen).toEqual([]);
});

test("streams, and hangs up on the model when the agent goes", async () => {
  let closed;
  const { call } = await setUp((_, response) => {
    closed = once(response, "close");
    response.write("first");
  });
  const reader = (await call()).body.getReader();
  expect(Buffer.from((await reader.read()).value).toString()).toBe("first");
  await reader.cancel();
  await closed;
});

test("answers 502 when the model's API drops the call", async () => {
  const { call } = await setUp((request) => request.socket.destroy());
  expect((await call()).status).toBe(502);
});

test.each([
  [{ ANTHROPIC_API_KEY: "key", ANTHROPIC_BASE_URL: "gateway:8080" }, "ANTHROPIC_BASE_URL must be"],
  [{ ANTHROPIC_API_KEY: "two\nlines" }, "ANTHROPIC_API_KEY holds a line break"],
])("refuses %o", (env, error) => {
  expect(accessProblem({ name: "claude" }, env)).toContain(error);
});

test("calls go through the job's web proxy", async () => {
  const internet = await startInternet();
  const env = { ...internet.env, ANTHROPIC_BASE_URL: "http://model.test", ANTHROPIC_API_KEY: KEY };
  const proxy = await openKeyProxy(api, env, () => {});
  onTestFinished(proxy.close);
  const headers = { "x-api-key": proxy.env.ANTHROPIC_API_KEY };
  const answer = await fetch(`${proxy.env.ANTHROPIC_BASE_URL}/v1/messages`, { method: "POST", headers, body: "{}" });
  expect(await answer.text()).toBe("model.test answers");
});
