import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";

/** Longer than a proxy keeps a connection, so that none is closed under a delivery. */
const KEEP_ALIVE_MS = 125_000;
/** GitHub never sends a delivery again, so a burst must queue rather than be turned away. */
const BACKLOG = 4096;

export async function listen({ HOST, PORT }: { HOST: string; PORT: number }): Promise<{ server: Server; url: string }> {
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }).listen(PORT, HOST, BACKLOG);
  await once(server, "listening").catch((cause: Error) => {
    throw new Error(`Cannot listen on ${HOST}:${PORT}: ${cause.message}. Set HOST or PORT.`, { cause });
  });
  const host = HOST.includes(":") ? `[${HOST}]` : HOST;
  return { server, url: `http://${host}:${(server.address() as AddressInfo).port}` };
}
