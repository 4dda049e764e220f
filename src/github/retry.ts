import { setTimeout as sleep } from "node:timers/promises";
import { httpStatus } from "../store/http.ts";

const BACKOFF_MS = [200, 1000, 3000, 9000];
const LONGEST_WAIT_MS = 61 * 60_000;
/** POSTs that change nothing when they are sent twice. */
const REPEATABLE = /\/(graphql|git\/(blobs|trees|commits)|labels|reactions|access_tokens)$/;

interface Reply {
  headers: Record<string, string | undefined>;
}

/** How long to wait before sending a failed request again; nothing when it must not be sent again. */
export function retryDelay(
  request: { method: string; url: string },
  error: unknown,
  failures: number,
): number | undefined {
  if (failures >= BACKOFF_MS.length) return undefined;
  const limited = rateLimitWait(error, failures);
  if (limited !== undefined) return limited <= LONGEST_WAIT_MS ? limited : undefined;
  const repeatable = request.method !== "POST" || REPEATABLE.test(request.url);
  return repeatable && isOutage(error) ? BACKOFF_MS[failures] : undefined;
}

/** GraphQL reports a rate limit with the status 200. This throws it as REST would report it. */
export function unlessLimited<Answer extends { data?: { errors?: { message?: string }[] } }>(response: Answer): Answer {
  const errors = response.data?.errors;
  const limit = Array.isArray(errors) && errors.find(({ message = "" }) => /rate limit/i.test(message));
  if (limit) throw Object.assign(new Error(limit.message), { status: 403, response });
  return response;
}

/** GitHub understood the request and will never grant it as it stands. */
export function isRefusal(error: unknown): error is Error {
  return [403, 404, 410, 422].includes(httpStatus(error) ?? 0) && rateLimitWait(error, 0) === undefined;
}

/** A creation whose reply was lost may have happened, so it is looked for before it is sent again. */
export async function createOnce<Made>(
  create: () => Promise<Made>,
  find: () => Promise<Made | undefined>,
): Promise<Made> {
  for (let failures = 0; ; failures++) {
    try {
      return await create();
    } catch (error) {
      if (!isOutage(error) || failures >= BACKOFF_MS.length) throw error;
      await sleep(BACKOFF_MS[failures]);
      const found = await find();
      if (found !== undefined) return found;
    }
  }
}

function isOutage(error: unknown): boolean {
  return (httpStatus(error) ?? 0) >= 500;
}

function rateLimitWait(error: unknown, failures: number): number | undefined {
  const status = httpStatus(error);
  if (status !== 403 && status !== 429) return undefined;
  const { response, message } = error as Error & { response?: Reply };
  const headers = response?.headers ?? {};
  if (headers["retry-after"]) return Number(headers["retry-after"]) * 1000;
  if (headers["x-ratelimit-remaining"] === "0") {
    const now = Date.parse(headers.date ?? "") || Date.now();
    return Math.max(Number(headers["x-ratelimit-reset"]) * 1000 - now, 0) + 1000;
  }
  return status === 429 || /rate limit/i.test(message) ? 60_000 * 2 ** failures : undefined;
}
