import { canSee, demand } from "../auth/permissions.ts";
import { conform, operations, problemWith, unknownFields } from "../openapi/schemas.ts";
import { found, Refusal } from "../refusal.ts";
import type { Endpoint, Incoming, Reply } from "../server.ts";
import { type Credential, isPull, type Json, type State } from "../state.ts";
import { commentOf } from "./comments.ts";
import { issueOf } from "./issues.ts";
import type { Call, Route } from "./route.ts";
import { routes } from "./routes.ts";

const API_VERSION = "2022-11-28";
const MAY_HOLD_SLASHES = ["ref", "path", "basehead", "branch", "tree_sha"];

const patterns = Object.keys(operations)
  // Longest first, so that `commits/{ref}` does not swallow `commits/{ref}/check-runs`.
  .sort((a, b) => b.length - a.length)
  .map((name) => {
    const source = name.replace(/\/\{(\w+)\}/g, (_, key) => {
      if (key === "path") return "(?:/|$)(?<path>.*)";
      const segment = operations[name].path[key].type === "integer" ? "\\d+" : "[^/]+";
      return `/(?<${key}>${MAY_HOLD_SLASHES.includes(key) ? ".+" : segment})`;
    });
    return { name, pattern: new RegExp(`^${source}$`) };
  });

export function restEndpoint(state: State, request: Incoming): Endpoint | undefined {
  const line = `${request.method} ${request.path}`;
  const match = patterns.find(({ pattern }) => pattern.test(line));
  if (!match) return undefined;
  const { name, pattern } = match;
  const handle = (credential: Credential): Reply => {
    const encoded = Object.entries(line.match(pattern)?.groups ?? {});
    const params = Object.fromEntries(encoded.map(([key, value]) => [key, decodeURIComponent(value)]));
    checkRequest(state, name, request);
    const { reply, result } = perform(state, credential, name, {
      params,
      query: Object.fromEntries(request.query),
      body: request.json ?? {},
      url: request.url,
      wantsRaw: /vnd\.github(\.v3)?\.raw/.test(request.headers.accept ?? ""),
    });
    const schema = operations[name].replies[reply.status];
    if (Buffer.isBuffer(result)) return { ...reply, body: result };
    return { ...reply, body: schema ? conform(state, `reply to ${name}`, schema, result ?? {}) : undefined };
  };
  return { route: name, handle };
}

function typed(schemas: Json, values: Record<string, string>) {
  const convert = (key: string, value: string) => {
    if (schemas[key]?.type === "integer") return Number(value);
    return schemas[key]?.type === "boolean" ? value === "true" : value;
  };
  return Object.fromEntries(Object.entries(values).map(([key, value]) => [key, convert(key, value)]));
}

function checkRequest(state: State, name: string, request: Incoming) {
  const { query, body } = operations[name];
  const version = request.headers["x-github-api-version"] ?? API_VERSION;
  const given = typed(query.properties, Object.fromEntries(request.query));
  const json = request.json ?? {};
  const unknown = [...unknownFields(query, given), ...unknownFields(body ?? { properties: {} }, json)];
  const problem =
    (version !== API_VERSION && `only API version ${API_VERSION} is served`) ||
    (unknown.length > 0 && `unknown field ${unknown.join(", ")}`) ||
    (request.query.size > 0 && problemWith(query, given)) ||
    (body && problemWith(body, json));
  if (!problem) return;
  state.violations.push(`${name}: ${problem}`);
  throw new Refusal(422, `Invalid request.\n\n${problem}`);
}

/** Runs a route with its permission check. People in tests come in here, without HTTP. */
export function perform(state: State, credential: Credential, name: string, given: Partial<Call>) {
  const operation = operations[name];
  const params = typed(operation.path, given.params ?? {});
  const repo = "repo" in params ? found(state.repos.get(`${params.owner}/${params.repo}`.toLowerCase())) : undefined;
  const headers = repo?.isEnterprise ? { "x-github-enterprise-version": "3.17.0" } : {};
  const reply = { status: Number(Object.keys(operation.replies)[0]), headers };
  const scene = { state, credential, repo, actor: credential.account };
  const call = { query: {}, body: {}, ...given, ...scene, params, reply } as Call;
  const route = found(routes[name]);
  authorise(call, route);
  const result: Json = route.handle(call);
  state.changes.emit("change");
  return { reply, result };
}

function authorise(call: Call, { access, role }: Route) {
  const { state, credential, repo, params } = call;
  if (access === "jwt") {
    if (credential.kind !== "app") throw new Refusal(401, "A JSON web token could not be decoded");
    return;
  }
  if (credential.kind === "app") throw new Refusal(401, "Bad credentials");
  if (access === "anyone") return;
  if (!canSee(state, credential, repo)) throw new Refusal(404, "Not Found");
  const [scope = "", level = ""] = access.split(":");
  if (scope !== "thread") return demand(call, scope, level, role);
  const thread = "comment_id" in params ? commentOf(call).issue : issueOf(call);
  demand(call, isPull(thread) ? "pull_requests" : "issues", level, role);
}
