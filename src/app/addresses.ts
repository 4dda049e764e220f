import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";

/** Longer than a proxy keeps a connection, so that none is closed under a delivery. */
const KEEP_ALIVE_MS = 125_000;
/** GitHub never sends a delivery again, so a burst must queue rather than be turned away. */
const BACKLOG = 4096;
export const WEBHOOK_PATH = "/api/github/webhooks";

/** github.com and GHE.com put the API on `api.`; GitHub Enterprise Server puts it under a path. */
export function siteOf(apiUrl: string): string {
  const { origin, pathname } = new URL(apiUrl);
  return pathname === "/" ? origin.replace("//api.", "//") : origin;
}

/** Who signs the identities of that GitHub's jobs. */
export function issuerOf(apiUrl: string): string {
  const site = siteOf(apiUrl);
  if (site === "https://github.com") return "https://token.actions.githubusercontent.com";
  return site.endsWith(".ghe.com") ? site.replace("//", "//token.actions.") : `${site}/_services/token`;
}

export async function listen({ HOST, PORT }: { HOST: string; PORT: number }): Promise<{ server: Server; url: string }> {
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }).listen(PORT, HOST, BACKLOG);
  await once(server, "listening").catch((cause: Error) => {
    throw new Error(`Cannot listen on ${HOST}:${PORT}: ${cause.message}. Set HOST or PORT.`, { cause });
  });
  const host = HOST.includes(":") ? `[${HOST}]` : HOST;
  return { server, url: `http://${host}:${(server.address() as AddressInfo).port}` };
}
