import { lookup } from "node:dns/promises";
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { BlockList, connect, isIPv4, type Socket } from "node:net";
import { unescape as unescapeUrl } from "node:querystring";
import tls from "node:tls";
import type { Env } from "../sandbox.ts";
import { isLinkLocal, LOCALHOST, parseRule } from "./hosts.ts";

export const PROXY_VARIABLE = /^(?:https?|all|no)_proxy$/i;
/** A service may listen on either, whichever the hosts file gives for `localhost`. */
const OWN_ADDRESSES = [
  { address: "127.0.0.1", family: 4 },
  { address: "::1", family: 6 },
];

/** The machine's own web proxy, whatever `NO_PROXY` says. */
export function webProxy(env: Env): URL | undefined {
  const given = (env.https_proxy || env.HTTPS_PROXY || env.http_proxy || env.HTTP_PROXY)?.trim();
  const address = given?.includes("://") ? given : `http://${given}`;
  return given && URL.canParse(address) ? new URL(address) : undefined;
}

export function proxyFor(host: string, env: Env): URL | undefined {
  const direct = (env.no_proxy || env.NO_PROXY || "").split(/[\s,]+/).filter(Boolean);
  const isDirect = direct.some((entry) => {
    if (entry.includes("/")) return isInRange(host, entry);
    const domain = parseRule(entry).host.replace(/^\*?\./, "");
    return entry === "*" || `.${host}`.endsWith(`.${domain}`);
  });
  const isNear = parseRule(host).host === LOCALHOST || !host.includes(".");
  return isDirect || isNear ? undefined : webProxy(env);
}

function isInRange(host: string, range: string): boolean {
  const [start = "", bits = ""] = range.split("/");
  if (!isIPv4(start) || !/^(?:[12]?\d|3[0-2])$/.test(bits)) return false;
  const list = new BlockList();
  list.addSubnet(start, Number(bits));
  return list.check(host);
}

/** Rejects for a host that does not exist, and for one with a link-local address. Behind a proxy, only that may know it. */
export async function addressesOf(host: string, env: Env): Promise<{ address: string; family: number }[]> {
  if (host === LOCALHOST) return OWN_ADDRESSES;
  const found = await lookup(host, { all: true }).catch((error) => (proxyFor(host, env) ? [] : Promise.reject(error)));
  if (found.some(({ address }) => isLinkLocal(address))) throw new Error(`${host} has a link-local address.`);
  return found;
}

/** Connects from the harness's own network, through its web proxy where it has one. */
export async function dial(host: string, port: number, env: Env): Promise<Socket> {
  const addresses = await addressesOf(host, env);
  const proxy = proxyFor(host, env);
  if (proxy) return tunnel(proxy, `${host}:${port}`);
  // The addresses that were checked are the ones that are used.
  const socket = connect({
    host,
    port,
    allowHalfOpen: true,
    autoSelectFamily: true,
    lookup: (_host, _options, give) => process.nextTick(give, null, addresses),
  });
  await once(socket, "connect");
  return socket;
}

/** The options with which Node's own client uses the web proxy for this address. */
export function throughProxy({ protocol, hostname, port }: URL, env: Env): http.RequestOptions {
  const proxy = proxyFor(hostname, env);
  if (!proxy) return {};
  const isSecure = protocol === "https:";
  const defaultPort = isSecure ? 443 : 80;
  return {
    defaultPort,
    createConnection(_options, give) {
      tunnel(proxy, `${hostname}:${port || defaultPort}`).then(
        (socket) => give(null, isSecure ? tls.connect({ socket, servername: hostname }) : socket),
        (error) => give(error, undefined as never),
      );
      return undefined;
    },
  };
}

async function tunnel(proxy: URL, target: string): Promise<Socket> {
  const login = proxy.username && unescapeUrl(`${proxy.username}:${proxy.password}`);
  const headers = {
    host: target,
    ...(login && { "proxy-authorization": `Basic ${Buffer.from(login).toString("base64")}` }),
  };
  const request = (proxy.protocol === "https:" ? https : http).request(proxy.origin, {
    method: "CONNECT",
    path: target,
    headers,
    agent: false,
  });
  const [{ statusCode }, socket, head] = await once(request.end(), "connect");
  if (statusCode === 200) {
    socket.unshift(head);
    return socket;
  }
  socket.destroy();
  throw new Error(`The proxy ${proxy.host} answered ${statusCode} for ${target}.`);
}
