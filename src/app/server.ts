import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { getRequestListener, type HttpBindings } from "@hono/node-server";
import { type Context, Hono } from "hono";
import { timingSafeEqual } from "hono/utils/buffer";
import { Probot } from "probot";
import { builtFrom } from "../setup/origin.ts";
import { issuerOf, listen, siteOf, WEBHOOK_PATH } from "./addresses.ts";
import { dashboard } from "./dashboard/index.ts";
import { eventHandler } from "./events.ts";
import { tokenExchange } from "./exchange.ts";
import { identify } from "./identity.ts";
import { createMetrics } from "./metrics.ts";
import { type Environment, readSettings } from "./settings.ts";
import { startSweeper } from "./sweeper.ts";
import { receiveWebhooks } from "./webhooks.ts";

/** A handler may be waiting out a rate limit of an hour. The next sweep does what it leaves undone. */
const STOP_MS = 25_000;

/** Starts the GitHub App. Throws, naming the variable, when the environment is wrong. `url` is where it listens. */
export async function startApp(env: Environment): Promise<{ url: string; stop(): Promise<void> }> {
  const settings = readSettings(env);
  const apiUrl = settings.GITHUB_API_URL;
  const probot = await new Probot({
    appId: settings.APP_ID,
    privateKey: settings.privateKey,
    secret: settings.WEBHOOK_SECRET,
    baseUrl: apiUrl,
    logLevel: settings.LOG_LEVEL,
    logFormat: settings.LOG_FORMAT,
    logLevelInString: true,
  }).ready();
  const { log } = probot;
  const metrics = createMetrics();
  const identity = await identify(settings, (method, status) => metrics.requests.inc({ method, status }));

  const { server, url } = await listen(settings);
  const [appUrl, site] = [settings.RALPH_APP_URL ?? url, siteOf(apiUrl)];
  const sweeper = startSweeper(identity, settings.RALPH_SWEEP_SECONDS * 1000, { log, metrics });
  const action = settings.RALPH_ACTION ?? builtFrom(site);
  const handle = eventHandler(identity, { appUrl, site, action, wake: sweeper.wake });
  const webhooks = await receiveWebhooks(probot, handle, metrics);
  const exchange = tokenExchange(identity, {
    issuer: settings.RALPH_OIDC_ISSUER ?? issuerOf(apiUrl),
    audience: appUrl,
  });
  const pages = dashboard(identity, {
    url: appUrl,
    apiUrl,
    clientId: settings.GITHUB_CLIENT_ID,
    clientSecret: settings.GITHUB_CLIENT_SECRET,
    report: (err) => log.error({ err }, "The dashboard could not answer"),
  });

  const routes = new Hono<{ Bindings: HttpBindings }>()
    .route("/", pages)
    .use((c, next) => {
      c.header("cache-control", "no-store");
      return next();
    })
    .post(WEBHOOK_PATH, webhooks.receive)
    .get("/ping", (c) => c.json({ ok: true }))
    .post("/api/token", async (c) => {
      const { status, body } = await exchange(bearerOf(c));
      metrics.exchanges.inc({ status });
      if ("error" in body) log.warn({ status }, body.error);
      return c.json(body, status);
    })
    .get("/metrics", async (c) => {
      const token = settings.RALPH_METRICS_TOKEN;
      if (token && !(await timingSafeEqual(bearerOf(c), token)))
        return c.json({ error: 'Send RALPH_METRICS_TOKEN as "Authorization: Bearer".' }, 401);
      return c.body(await metrics.registry.metrics(), 200, { "content-type": metrics.registry.contentType });
    })
    .notFound((c) => c.json({ error: "There is no such route." }, 404))
    .onError((err, c) => {
      log.error({ err }, "Could not answer a request");
      return c.json({ error: "The App could not reach GitHub. Try again." }, 502);
    });
  server.on("request", getRequestListener(routes.fetch, { overrideGlobalObjects: false }));
  log.info({ url, publicUrl: appUrl, app: identity.login }, `Ralph is listening on ${url}`);

  async function drain(): Promise<void> {
    await sweeper.stop();
    // A connection that was open already may still bring a delivery.
    while (webhooks.handling.size > 0) await Promise.allSettled(webhooks.handling);
  }

  return {
    url,
    async stop() {
      const closed = once(server.close(), "close");
      log.info("Stopping");
      await Promise.race([drain(), sleep(STOP_MS, undefined, { ref: false })]);
      if (webhooks.handling.size > 0) log.warn("Some deliveries are unfinished, and are left to the next sweep");
      server.closeAllConnections();
      await closed;
    },
  };
}

function bearerOf(c: Context): string {
  return c.req.header("authorization")?.replace(/^bearer +/i, "") ?? "";
}
