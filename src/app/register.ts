import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { getRequestListener } from "@hono/node-server";
import { Octokit } from "@octokit/rest";
import { Hono } from "hono";
import { secureHeaders } from "hono/secure-headers";
import { timingSafeEqual } from "hono/utils/buffer";
import { parse } from "yaml";
import { shipped } from "../setup/shipped.ts";
import { listen, siteOf, WEBHOOK_PATH } from "./addresses.ts";
import { prepareToSave, saveCredentials } from "./credentials.ts";
import { CALLBACK_PATH } from "./dashboard/sign-in.ts";
import { choicesPage, confirmationPage, noticePage } from "./register-pages.ts";
import { type Environment, readServerSettings, webUrl } from "./settings.ts";

export interface Registration {
  /** Holds a secret, without which nobody can take part. */
  link: string;
  port: string;
  /** The App's variables, once they are saved and the port is free again. */
  registered: Promise<Environment>;
  stop(): Promise<void>;
}

/** Serves GitHub's manifest flow until one App is registered, and saves its credentials at `path`. */
export async function startRegistration(env: Environment, path: string): Promise<Registration> {
  const settings = readServerSettings(env);
  await prepareToSave(path);
  const { server, url: listening } = await listen(settings);
  const base = settings.RALPH_APP_URL ?? listening.replace(/\/\/(0\.0\.0\.0|\[::\])/, "//localhost");
  const state = randomBytes(24).toString("base64url");
  const site = siteOf(settings.GITHUB_API_URL);
  let appUrl = settings.RALPH_APP_URL;
  let saved: Environment | undefined;

  const routes = new Hono()
    .use(secureHeaders({ contentSecurityPolicy: { defaultSrc: ["'none'"], styleSrc: ["'unsafe-inline'"] } }))
    .get("/ping", (c) => c.json({ ok: true, registered: false }))
    .use(async (c, next) => {
      c.header("cache-control", "no-store");
      if (await timingSafeEqual(c.req.query("state") ?? "", state)) return next();
      return c.html(noticePage('This App is not registered yet. Open the link that "ralph serve" printed.'), 403);
    })
    .get("/setup", (c) => c.html(choicesPage({ state, url: appUrl ?? "", organization: "" })))
    .get("/setup/confirm", (c) => {
      const [typed = "", organization = ""] = ["url", "organization"].map((name) => c.req.query(name)?.trim());
      const url = settings.RALPH_APP_URL ?? webUrl.safeParse(typed).data;
      const refuse = (fault: string) => c.html(choicesPage({ state, url: typed, organization, fault }), 400);
      if (!url) return refuse("The address must start with https:// or http://.");
      if (!/^[\w-]*$/.test(organization)) return refuse("Give the organisation's name as it stands in its URL.");
      appUrl = url;
      const action = `${site}${organization && `/organizations/${organization}`}/settings/apps/new?state=${state}`;
      return c.html(confirmationPage(action, manifestFor(url, `${base}/setup/done`)));
    })
    .get("/setup/done", async (c) => {
      // Octokit would log a failed request's address, and this one holds the code.
      const log = { debug() {}, info() {}, warn() {}, error() {} };
      const github = new Octokit({ baseUrl: settings.GITHUB_API_URL, userAgent: "ralph", log });
      const { data: app } = await github.apps.createFromManifest({ code: c.req.query("code") ?? "none" });
      const variables = {
        APP_ID: String(app.id),
        PRIVATE_KEY: app.pem,
        WEBHOOK_SECRET: app.webhook_secret ?? undefined,
        GITHUB_CLIENT_ID: app.client_id,
        GITHUB_CLIENT_SECRET: app.client_secret,
        GITHUB_API_URL: settings.GITHUB_API_URL,
        RALPH_APP_URL: appUrl,
      };
      await saveCredentials(path, variables);
      saved = variables;
      return c.redirect(`${app.html_url}/installations/new`);
    })
    .onError((error, c) => c.html(noticePage(`The App was not set up: ${error.message}. Open the link again.`), 502));

  const listener = getRequestListener(routes.fetch, { overrideGlobalObjects: false });
  const closed = once(server, "close");
  async function stop(): Promise<void> {
    server.close().closeAllConnections();
    await closed;
  }
  const registered = new Promise<Environment>((resolve) => {
    server.on("request", (request, response) => {
      response.on("close", () => {
        const variables = saved;
        if (variables && request.url?.startsWith("/setup/done")) void stop().then(() => resolve(variables));
      });
      void listener(request, response);
    });
  });
  return { link: `${base}/setup?state=${state}`, port: new URL(listening).port || "80", registered, stop };
}

function manifestFor(url: string, redirect: string): object {
  const manifest = parse(shipped("app.yml"));
  return {
    ...manifest,
    // No two Apps may share a name. It can be changed on GitHub's page.
    name: `${manifest.name} ${randomBytes(3).toString("hex")}`,
    url,
    hook_attributes: { url: url + WEBHOOK_PATH },
    callback_urls: [new URL(CALLBACK_PATH, url).href],
    redirect_url: redirect,
  };
}
