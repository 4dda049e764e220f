import { text } from "node:stream/consumers";
import type { HttpBindings } from "@hono/node-server";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import type { Context } from "hono";
import type { Probot } from "probot";
import { type Delivery, matters } from "./events.ts";
import type { Metrics } from "./metrics.ts";

/** GitHub sends nothing larger. */
const LARGEST_DELIVERY = 25 * 2 ** 20;

interface Webhooks {
  receive(c: Context<{ Bindings: HttpBindings }>): Promise<Response>;
  /** Probot answers a delivery after 9 s and lets its handler go on, so open connections do not show what is running. */
  handling: Set<Promise<unknown>>;
}

export async function receiveWebhooks(
  probot: Probot,
  handle: (delivery: Delivery) => Promise<void>,
  metrics: Metrics,
): Promise<Webhooks> {
  const middleware = await probot.getNodeMiddleware();
  const handling = new Set<Promise<unknown>>();

  function tracked<Result>(work: Promise<Result>): Promise<Result> {
    handling.add(work);
    return work.finally(() => handling.delete(work));
  }

  probot.onAny(async ({ id, name, payload }) => {
    const delivery = { name, payload } as Delivery;
    const { action, repository } = delivery.payload;
    const elapsed = metrics.seconds.startTimer({ event: name });
    let outcome = "failed";
    metrics.pending.inc();
    try {
      await tracked(handle(delivery));
      outcome = "handled";
    } finally {
      metrics.pending.dec();
      metrics.webhooks.inc({ event: name, outcome });
      const place = repository && `${repository.owner.login}/${repository.name}`;
      const ms = Math.round(elapsed() * 1000);
      probot.log.info({ delivery: id, event: name, action, repository: place, outcome, ms }, `Delivery ${outcome}`);
    }
  });

  /** Probot builds an API client for each event that it is given, so those that do not matter stop short of it. */
  async function receive(c: Context<{ Bindings: HttpBindings }>): Promise<Response> {
    const { incoming: request, outgoing: response } = c.env;
    function refuse(status: 400 | 411 | 413, error: string): Response {
      metrics.webhooks.inc({ event: "unknown", outcome: "refused" });
      probot.log.warn({ status }, error);
      return c.json({ error }, status);
    }
    const { "content-length": length, "x-github-event": name, "x-hub-signature-256": signature } = request.headers;
    if (length === undefined) return refuse(411, "A delivery must state its length.");
    if (Number(length) > LARGEST_DELIVERY) return refuse(413, "A delivery is at most 25 MB.");
    const body = await text(request);
    if (!body || !signature || !(await probot.webhooks.verify(body, String(signature))))
      return refuse(400, "The delivery's signature is wrong. The App's webhook secret must equal WEBHOOK_SECRET.");
    if (matters({ name: String(name), payload: JSON.parse(body) })) {
      await middleware(Object.assign(request, { body }), response);
      return RESPONSE_ALREADY_SENT;
    }
    metrics.webhooks.inc({ event: String(name), outcome: "ignored" });
    probot.log.debug({ delivery: request.headers["x-github-delivery"], event: name }, "Delivery ignored");
    // Most deliveries end here, and a `Response` would add a third to the cost of each.
    response
      .writeHead(200, { "content-type": "application/json", "cache-control": "no-store" })
      .end('{"ignored":true}');
    return RESPONSE_ALREADY_SENT;
  }

  return { receive: (c) => tracked(receive(c)), handling };
}
