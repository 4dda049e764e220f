import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { unescape as unescapeUrl } from "node:querystring";
import { pipeline } from "node:stream/promises";
import { Agent, fetch, ProxyAgent } from "undici";
import { proxyFor } from "../network/dial.ts";
import type { Env } from "../sandbox.ts";
import type { Registry } from "./logins.ts";

const NAME_REGISTRIES = [
  ".npmrc",
  "package-lock.json",
  "npm-shrinkwrap.json",
  "pnpm-lock.yaml",
  "yarn.lock",
  ".yarnrc",
  "uv.lock",
];
const ARCHIVE = /\.(tgz|tar\.gz|zip|whl|whl\.metadata)$/;
/** npm's own API, where a token would list or make other tokens. Of its paths, only archives have `/-/` too. */
const ACCOUNT = /(^|\/)-\//;
/** What a server might read as another path than the one that was checked. */
const AMBIGUOUS = /\.\.\/|[;\\%?#]|\/\//;

/** Servers that checkouts reach at another address than the one that commits name. */
export interface Detours {
  /** Patterns of the files that name them. */
  files: readonly string[];
  origins: readonly { real: string; local: string }[];
}

/** Which certificates a registry may show. */
type Trust = { ca?: string; rejectUnauthorized?: boolean };

export interface RegistryProxies {
  /** The address at which seats find one of a registry's. Any other stays as it is. */
  localised(address: string): string;
  detours?: Detours;
  close(): Promise<void>;
}

/** Lets seats download packages from these registries. It adds the credentials, which stay in this process. */
export async function openRegistryProxies(
  registries: readonly Registry[],
  env: Env,
  trust: Trust = {},
): Promise<RegistryProxies> {
  const origins = await Promise.all(
    [...new Set(registries.map(({ url }) => url.origin))].map((origin) =>
      openProxy(
        origin,
        registries.filter(({ url }) => url.origin === origin),
        env,
        trust,
      ),
    ),
  );
  return {
    localised(address) {
      const proxy = origins.find(({ real }) => `${address}/`.startsWith(`${real}/`));
      return proxy ? address.replace(proxy.real, proxy.local) : address;
    },
    detours: origins.length > 0 ? { files: NAME_REGISTRIES, origins } : undefined,
    async close() {
      await Promise.all(origins.map((proxy) => proxy.close()));
    },
  };
}

async function openProxy(real: string, registries: readonly Registry[], env: Env, trust: Trust) {
  const proxy = proxyFor(new URL(real).hostname, env);
  const dispatcher = proxy ? new ProxyAgent({ uri: proxy.href, requestTls: trust }) : new Agent({ connect: trust });
  const server = createServer((request, response) => {
    forward(request, response).catch((error: Error) => {
      if (response.headersSent) return void response.destroy();
      // Package managers show the status line, and seldom the body.
      const cause = `Ralph could not reach ${real}: ${error.cause ?? error.name}`.replace(/[^ -~]/g, " ");
      response.writeHead(502, cause).end(`${cause}\n`);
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
