import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { unescape as unescapeUrl } from "node:querystring";
import { pipeline } from "node:stream/promises";
import { fetch, ProxyAgent } from "undici";
import { proxyFor } from "../sandbox/network/dial.ts";
import type { Env } from "../sandbox/sandbox.ts";
import type { Registry } from "./registries.ts";

const ARCHIVE = /\.(tgz|tar\.gz|zip|whl|whl\.metadata)$/;
/** npm's own API, where a token would list or make other tokens. Of its paths, only archives have `/-/` too. */
const ACCOUNT = /(^|\/)-\//;
/** What a server might read as another path than the one that was checked. */
const AMBIGUOUS = /\.\.\/|[;\\%?#]|\/\//;

export interface RegistryProxy {
  real: string;
  local: string;
  close(): Promise<void>;
}

/** Lets seats download packages from the registries at one origin. It adds the credentials, which stay in this process. */
export async function openRegistryProxy(
  real: string,
  registries: readonly Registry[],
  env: Env,
): Promise<RegistryProxy> {
  const proxy = proxyFor(new URL(real).hostname, env);
  const dispatcher = proxy && new ProxyAgent(proxy.href);
  const server = createServer((request, response) => {
    forward(request, response).catch((error: Error) => {
      if (response.headersSent) response.destroy();
      else response.writeHead(502).end(`Ralph could not reach ${real}: ${error.cause ?? error.name}\n`);
    });
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const local = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  async function forward({ method, url = "", headers }: IncomingMessage, response: ServerResponse): Promise<void> {
    if ((method !== "GET" && method !== "HEAD") || !url.startsWith("/")) {
      response.writeHead(405).end("Ralph lets a story download from this registry, and nothing else.\n");
      return;
    }
    const target = new URL(real + url);
    const authorization = authorizationFor(unescapeUrl(target.pathname), registries);
    // On a redirect to another origin, fetch drops the credential.
    const reply = await fetch(target, {
      method,
      dispatcher,
      headers: { accept: headers.accept ?? "*/*", ...(authorization && { authorization }) },
    });
    const type = reply.headers.get("content-type") ?? "application/octet-stream";
    response.writeHead(reply.status, { "content-type": type });
    if (reply.ok && (ARCHIVE.test(target.pathname) || !/json|html/.test(type)))
      return pipeline(reply.body ?? [], response);
    const text = (await reply.text()).replaceAll(`${real}/`, `${local}/`);
    response.end(authorization ? text.replaceAll(authorization.replace(/^\w+ /, ""), "***") : text);
  }

  return {
    real,
    local,
    async close() {
      server.closeAllConnections();
      await once(server.close(), "close");
    },
  };
}

/** Some registries keep their archives beside their index rather than below it. */
function authorizationFor(path: string, registries: readonly Registry[]): string | undefined {
  if (AMBIGUOUS.test(path)) return undefined;
  const nearest = registries.toSorted((a, b) => b.url.pathname.length - a.url.pathname.length);
  const holder = nearest.find(({ url }) => path.startsWith(unescapeUrl(url.pathname).replace(/\/?$/, "/")));
  if (ARCHIVE.test(path)) return (holder ?? nearest[0])?.authorization;
  return ACCOUNT.test(path) ? undefined : holder?.authorization;
}
