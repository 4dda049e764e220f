import { once } from "node:events";
import { createServer } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { dashboard } from "../../src/app/dashboard/index.ts";
import { identify } from "../../src/app/identity.ts";
import { readSettings } from "../../src/app/settings.ts";
import { oauthClientOf } from "../support/github/auth/oauth.ts";
import { clientOf } from "./served.ts";

/** The App's dashboard alone, on a server of its own. */
export async function serveDashboard(github, app, options = {}) {
  const settings = readSettings({
    APP_ID: String(app.id),
    PRIVATE_KEY: app.privateKey,
    WEBHOOK_SECRET: app.webhookSecret,
    GITHUB_API_URL: github.apiUrl,
  });
  const identity = await identify(settings);
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  const report = (error) => server.listening && github.violations.push(error.stack);
  const pages = dashboard(identity, { url, apiUrl: github.apiUrl, ...oauthClientOf(app), report, ...options });
  pages.notFound((c) => c.body(null, 418));
  server.on("request", getRequestListener(pages.fetch, { overrideGlobalObjects: false }));
  return { url, as: (person) => clientOf(url, person?.token), close: () => server.close().closeAllConnections() };
}
