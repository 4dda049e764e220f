import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { timingSafeEqual } from "hono/utils/buffer";
import { logText } from "../report/text.ts";
import { type Host, refuse, type Viewer } from "../web/host.ts";
import { bearerToken, webApp } from "../web/server.ts";
import { Home } from "./home.ts";
import { BadInput, say } from "./output.ts";
import { localControls } from "./web-controls.ts";
import { localProject } from "./web-project.ts";
import { Workers } from "./web-workers.ts";

const USUAL_PORT = 8420;
const LOOPBACK = "127.0.0.1";
/** Any other name means that a foreign site has pointed its own at this machine. */
const OWN_NAME = /^(127\.0\.0\.1|localhost)(:\d+)?$/;

/** Serves the dashboard for this repository's runs until a signal comes. Port 0 takes any free one. */
export async function serveWeb({ port = USUAL_PORT }: { port?: number }): Promise<void> {
  if (!Number.isInteger(port) || port < 0 || port > 65_535) throw new BadInput("Give a port from 0 to 65535.");
  const home = await Home.find();
  const workers = new Workers(home);
  const viewer = await localViewer(home, workers);
  const token = randomBytes(24).toString("base64url");
  const host: Host = {
    kind: "local",
    pollMs: 400,
    async viewer(request) {
      if (await timingSafeEqual(bearerToken(request) ?? "", token)) return viewer;
      refuse(401, 'Open the address that "ralph web" printed, or send its token as "Authorization: Bearer".');
    },
    report: (error) => console.error(logText(String(error))),
  };
  const listener = getRequestListener(webApp(host).fetch, { overrideGlobalObjects: false });
  const server = createServer((request, response) => {
    if (OWN_NAME.test(request.headers.host ?? "")) return void listener(request, response);
    response.writeHead(403, { "content-type": "application/json" });
    response.end(JSON.stringify({ error: `Ralph answers only to ${LOOPBACK} and localhost.` }));
  }).listen(port, LOOPBACK);
  await once(server, "listening").catch((cause: Error) => {
    throw new BadInput(`Cannot listen on port ${port}: ${cause.message}. Choose another with --port.`);
  });
  // A fragment is never sent, so the token stays out of logs; and unlike a cookie, it reaches no other local port.
  say({}, `The dashboard is at http://${LOOPBACK}:${(server.address() as AddressInfo).port}/#token=${token}`);
  await new Promise((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, resolve);
  });
  server.close().closeAllConnections();
  workers.stop();
}

async function localViewer(home: Home, workers: Workers): Promise<Viewer> {
  const [name, email] = await Promise.all([home.git("config", "user.name"), home.git("config", "user.email")]);
  const project = localProject(home, workers);
  const controls = localControls(home, workers, home.repository(name && email ? { name, email } : undefined));
  return {
    login: name || "you",
    projects: async () => [project],
    project: async (prefix) => (prefix === project.prefix ? project : undefined),
    mayWrite: async () => true,
    controls: async () => controls,
  };
}
