import { createHash } from "node:crypto";
import type { Reply } from "./server.ts";

/** A route as the request log names it, or a pattern for it. */
type RouteMatch = string | RegExp;
type Fault = { when: "before" | "after"; reply: Reply };

export function matches(pattern: RouteMatch | undefined, name: string) {
  return pattern instanceof RegExp ? pattern.test(name) : pattern === undefined || pattern === name;
}

export type Faults = ReturnType<typeof createFaults>;

export function createFaults() {
  let rules: { route?: RouteMatch; times: number; fault(route: string): Fault | undefined }[] = [];
  return {
    /** With `when: "after"` the request takes effect and only its reply is lost. */
    fail(options: { route?: RouteMatch; when?: Fault["when"]; status?: number; times?: number } = {}) {
      const { route, when = "before", status = 502, times = 1 } = options;
      rules.push({ route, times, fault: () => ({ when, reply: serverError(status) }) });
    },
    rateLimit(options: { route?: RouteMatch; kind?: "primary" | "secondary"; seconds?: number; times?: number } = {}) {
      const { route, kind = "secondary", seconds = 1, times = 1 } = options;
      rules.push({ route, times, fault: (name) => ({ when: "before", reply: rateLimited(kind, seconds, name) }) });
    },
    /** Fails this share of requests, half of them after they took effect. */
    failRandomly({ rate, seed, route }: { rate: number; seed: number; route?: RouteMatch }) {
      let drawn = 0;
      const fault = (): Fault | undefined => {
        const roll = createHash("sha1").update(`${seed}:${drawn++}`).digest().readUInt32BE() / 2 ** 32;
        return roll < rate ? { when: roll < rate / 2 ? "before" : "after", reply: serverError(502) } : undefined;
      };
      rules.push({ route, times: Infinity, fault });
    },
    clear() {
      rules = [];
    },
    draw(route: string) {
      for (const rule of rules) {
        const fault = rule.times > 0 && matches(rule.route, route) && rule.fault(route);
        if (!fault) continue;
        rule.times--;
        return fault;
      }
    },
  };
}

function serverError(status: number) {
  return { status, body: { message: "Server Error" } };
}

function rateLimited(kind: string, seconds: number, route: string): Reply {
  if (kind === "secondary") {
    const message = "You have exceeded a secondary rate limit. Please wait a few minutes before you try again.";
    return { status: 403, headers: { "retry-after": String(seconds) }, body: { message } };
  }
  const reset = String(Math.ceil(Date.now() / 1000 + seconds));
  const headers = { "x-ratelimit-limit": "5000", "x-ratelimit-remaining": "0", "x-ratelimit-reset": reset };
  const message = "API rate limit exceeded for installation.";
  // docs.github.com/en/graphql/overview/rate-limits-and-query-limits-for-the-graphql-api: the status is still 200.
  if (route === "POST /graphql") return { status: 200, headers, body: { errors: [{ type: "RATE_LIMITED", message }] } };
  return { status: 403, headers, body: { message } };
}
