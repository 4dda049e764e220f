import { randomUUID } from "node:crypto";
import { once } from "node:events";
import http, { type IncomingMessage, type ServerResponse } from "node:http";
import https from "node:https";
import type { AddressInfo } from "node:net";
import { pipeline } from "node:stream";
import { buffer } from "node:stream/consumers";
import * as z from "zod";
import { throughProxy, webProxy } from "../sandbox/network/dial.ts";
import type { Env } from "../sandbox/sandbox.ts";
import { type Api, variablesIn } from "./adapter.ts";
import { parseJson } from "./watcher.ts";

const KEY_HEADERS = ["x-api-key", "x-goog-api-key", "api-key", "authorization"];
/** Calls that a CLI can do without, so that their failure says nothing about the session. */
const SIDE_CALL = /(models|count_tokens|countTokens)$/;
/** A larger call is not held in memory. */
const LARGEST_REVISED = 32 * 2 ** 20;

export interface KeyProxy {
  /** Points the agent at the proxy, with placeholders for its keys. */
  env: Env;
  close(): Promise<void>;
}

/** A call that the proxy has passed on. */
export interface Call {
  answer: IncomingMessage;
  sentBytes(): number;
}

function baseOf(api: Api, env: Env): string {
  return (env[api.variable]?.trim() || api.url).replace(/\/+$/, "");
}

export function proxyProblem(api: Api, env: Env): string | undefined {
  const base = baseOf(api, env);
  if (!/^https?:\/\//.test(base) || !URL.canParse(base)) {
    return `${api.variable} must be an http or https URL, such as ${api.url}.`;
  }
  const broken = api.keys.find((name) => /[^ -~]/.test(env[name]?.trim() ?? ""));
  return broken && `${broken} holds a line break or another stray character. Set that secret again.`;
}

/** For a seat that has the machine's web proxy, which could not reach the key proxy. */
export function sparingLoopback(env: Env): Env {
  const direct = env.no_proxy || env.NO_PROXY;
  if (!webProxy(env) || direct === "*") return {};
  const hosts = [direct, "127.0.0.1"].filter(Boolean).join(",");
  return { NO_PROXY: hosts, no_proxy: hosts };
}

/**
 * Keeps the model's key in this process for one session. The placeholders are good for nothing but model calls, and
 * only until `close`. `observe` sees each answer from the model as the agent does, and `onTraffic` hears of every byte.
 * `revise` may change a call's JSON before it is passed on.
 */
export async function openKeyProxy(
  api: Api,
  env: Env,
  observe: (call: Call) => void,
  { onTraffic = () => {}, revise }: { onTraffic?(): void; revise?(body: unknown): void } = {},
): Promise<KeyProxy> {
  const keys = Object.entries(variablesIn(env, api.keys)).map(([name, key]) => ({
    name,
    key: key.trim(),
    placeholder: `ralph-placeholder-${randomUUID()}`,
  }));
  const answering = new Set<IncomingMessage>();
  const server = http.createServer(async (request, response) => {
    const { host: _, ...headers } = request.headers;
    let known = false;
    for (const name of KEY_HEADERS) {
      const value = String(headers[name]);
      const held = keys.find(({ placeholder }) => value.endsWith(placeholder));
      if (!held) continue;
      headers[name] = value.replace(held.placeholder, () => held.key);
      known = true;
    }
    if (!known) return refuse(response, 401, "This request lacks the session's placeholder key.");
    const [path = ""] = request.url?.split("?") ?? [];
    if (!api.paths.test(path)) return refuse(response, 404, "Ralph passes on only calls to the model.");
    headers["accept-encoding"] = "identity";
    const size = Number(headers["content-length"]);
    const body = revise && size <= LARGEST_REVISED ? await revised(request, revise) : undefined;
    if (response.destroyed) return;
    if (body) headers["content-length"] = String(body.length);
    const upstream = forward(request, response, baseOf(api, env) + request.url, headers, env);
    if (body) upstream.end(body);
    else request.pipe(upstream);
    if (SIDE_CALL.test(path)) return;
    let sent = body?.length ?? 0;
    if (body) onTraffic();
    request.on("data", (chunk: Buffer) => {
      sent += chunk.length;
      onTraffic();
    });
    upstream.on("response", (answer) => {
      answering.add(answer);
      observe({ answer: answer.on("data", onTraffic), sentBytes: () => sent });
      answer.on("close", () => answering.delete(answer));
    });
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");

  return {
    env: {
      ...Object.fromEntries(keys.map(({ name, placeholder }) => [name, placeholder])),
      [api.variable]: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    },
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      // The observer bills a call that is cut off once its answer has closed.
      const cutOff = [...answering].map((answer) => new Promise((resolve) => answer.destroy().on("close", resolve)));
      server.closeAllConnections();
      await Promise.all([closed, ...cutOff]);
    },
  };
}

/** What is not JSON stays as it is, for the API to judge. */
async function revised(request: IncomingMessage, revise: (body: unknown) => void): Promise<Buffer> {
  const bytes = await buffer(request).catch(() => Buffer.alloc(0));
  const body = parseJson(z.unknown(), `${bytes}`);
  if (body === undefined) return bytes;
  revise(body);
  return Buffer.from(JSON.stringify(body));
}

function forward(
  request: IncomingMessage,
  response: ServerResponse,
  url: string,
  headers: http.OutgoingHttpHeaders,
  env: Env,
) {
  const upstream = (url.startsWith("https:") ? https : http).request(url, {
    method: request.method,
    headers,
    ...throughProxy(new URL(url), env),
  });
  upstream.on("response", (answer) => {
    response.writeHead(answer.statusCode ?? 502, answer.headers).flushHeaders();
    pipeline(answer, response, () => {});
  });
  upstream.on("error", (error) => {
    if (response.headersSent) response.destroy();
    else refuse(response, 502, `The model's API cannot be reached: ${error.message}`);
  });
  // An agent that was killed must not leave a model writing, and billing, for nobody.
  response.on("close", () => response.writableFinished || upstream.destroy());
  return upstream;
}

function refuse(response: ServerResponse, status: number, message: string): void {
  const body = { type: "error", error: { type: "api_error", message } };
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}
