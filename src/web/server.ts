import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { etag } from "hono/etag";
import { HTTPException } from "hono/http-exception";
import { secureHeaders } from "hono/secure-headers";
import manifest from "../../package.json" with { type: "json" };
import { shippedPath } from "../setup/shipped.ts";
import { SaveRefused } from "../store/store.ts";
import { Catalog } from "./catalog.ts";
import { type Host, refuse } from "./host.ts";
import { attemptRoutes } from "./routes/attempts.ts";
import { commandRoutes } from "./routes/commands.ts";
import { documentRoutes } from "./routes/documents.ts";
import { eventRoutes } from "./routes/events.ts";
import { type Api, createApi } from "./routes/route.ts";
import { runRoutes } from "./routes/runs.ts";

const ASSETS = [
  { paths: ["/", "/new", "/runs/*"], file: "index.html", type: "text/html" },
  { paths: ["/assets/main.js"], file: "main.js", type: "text/javascript" },
  { paths: ["/assets/main.css"], file: "main.css", type: "text/css" },
  { paths: ["/assets/icon.svg"], file: "icon.svg", type: "image/svg+xml" },
];

const LARGEST_BODY_MB = 6;
const SELF = ["'self'"];
const NONE = ["'none'"];

const HEADERS = secureHeaders({
  strictTransportSecurity: false,
  xFrameOptions: "DENY",
  referrerPolicy: "same-origin",
  contentSecurityPolicy: {
    defaultSrc: NONE,
    scriptSrc: SELF,
    styleSrc: SELF,
    imgSrc: SELF,
    connectSrc: SELF,
    baseUri: NONE,
    formAction: NONE,
    frameAncestors: NONE,
    requireTrustedTypesFor: ["'script'"],
  },
});

export function bearerToken(request: Request): string | undefined {
  return /^bearer +(\S+)$/i.exec(request.headers.get("authorization") ?? "")?.[1];
}

function guard(api: Api, host: Host): void {
  api.use(HEADERS, async (c, next) => {
    const origin = c.req.header("origin");
    const own = [host.origin, ...["http", "https"].map((scheme) => `${scheme}://${c.req.header("host")}`)];
    if (origin !== undefined && !own.includes(origin)) refuse(403, "Requests from another site's page are refused.");
    c.header("cache-control", "no-store");
    await next();
  });
  api.notFound((c) => c.json({ error: "There is no such route. /api/openapi.json lists them." }, 404));
  api.onError((error, c) => {
    if (error instanceof SaveRefused) return c.json({ error: error.message }, 409);
    if (error instanceof HTTPException) {
      return c.json({ error: error.message, signIn: error.status === 401 ? host.signIn : undefined }, error.status);
    }
    host.report(error);
    return c.json({ error: "Ralph could not do that. Try again; its log has the cause." }, 500);
  });
}

function describe(api: Api): void {
  api.openAPIRegistry.registerComponent("securitySchemes", "token", { type: "http", scheme: "bearer" });
  api.doc31("/api/openapi.json", {
    openapi: "3.1.0",
    info: { title: "Ralph", version: manifest.version },
    security: [{ token: [] }],
  });
}

/** The page and the API. `signIn` holds the host's own routes, which need no viewer. */
export function webApp(host: Host, signIn?: Hono): Api {
  const api = createApi();
  guard(api, host);
  pageRoutes(api);
  describe(api);
  if (signIn) api.route("/", signIn);

  const tooLarge = () => refuse(413, `A request may hold at most ${LARGEST_BODY_MB} MB.`);
  api.use("/api/*", async (c, next) => {
    c.set("viewer", await host.viewer(c.req.raw));
    await next();
  });
  api.on(["POST", "PUT"], "/api/*", bodyLimit({ maxSize: LARGEST_BODY_MB * 2 ** 20, onError: tooLarge }));
  const catalog = new Catalog();
  for (const routes of [runRoutes, commandRoutes, attemptRoutes, documentRoutes, eventRoutes])
    routes(api, catalog, host);
  return api;
}

/** The page holds no data, so anyone may load it. */
function pageRoutes(api: Api): void {
  const folder = shippedPath("dist/web");
  for (const { paths, file, type } of ASSETS) {
    api.on("GET", paths, etag(), async (c) => {
      const headers = { "content-type": `${type}; charset=utf-8`, "cache-control": "no-cache" };
      return c.body(await readFile(join(folder, file), "utf8"), 200, headers);
    });
  }
}
