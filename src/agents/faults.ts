import type { Exit } from "../sandbox/sandbox.ts";
import type { Ending } from "./agent.ts";

/** From an error event or a failed call. Never from what a model or a tool said. */
export interface Fault {
  message: string;
  status?: number | null;
  resetAt?: number;
  /** When the CLI has told them apart itself. */
  cause?: "overflow" | "empty" | "capped";
}

/** The variable that the session signed in with, or else the ways to sign in. */
export type Identity = { key: string } | { usual?: string; login?: string };

/** By the names that CLIs have for the reason why a model's last answer ended. */
const SHORTFALLS = [
  [["length", "max_tokens"], "The model's answer was cut off at its limit of output tokens."],
  [["refusal", "content_filter", "content-filter"], "The model refused to answer."],
  [["max_turn_requests"], "The agent reached its limit of turns."],
] as const;

/** For a CLI that reports success although the model stopped short. */
export function verdictOn(reason: string | undefined): Fault | "finished" {
  const [, message] = SHORTFALLS.find(([names]) => names.some((name) => name === reason)) ?? [];
  return message ? { message } : "finished";
}

// Vendors give these no status of their own.
const OVERFLOW =
  /(prompt|input|conversation) (\w+ )?too long|context[ _](length|window)|exceeds the maximum number of tokens/i;
const EMPTY = /insufficient_quota|credit balance/i;
const USAGE_LIMIT = /reached your specified (workspace )?API usage limits/i;
const BAD_KEY = /API key not valid/;

/** For an error event that has a message and no status. */
const STATUSES = [
  [/\b(rate|usage)[ _-]limit|too many requests|overloaded|throttl/i, 429],
  [/\bunauthori[sz]ed|invalid api[ _-]key|authentication (failed|required)/i, 401],
  [/out of credits|insufficient credit/i, 402],
  [/experiencing high demand|Last error: 5\d\d\b|internal server error|"(api|server)_error"/i, 500],
  // What the CLIs' HTTP libraries say of a connection that was refused or dropped.
  [/error sending request|Transport error|stream closed before|Failed native model HTTP request/, 502],
  [/fetch failed|API Error: terminated|Connection error|Cannot connect to API|other side closed/, 502],
  [/ECONN(RESET|REFUSED)|socket connection was closed/, 502],
] as const;

export function explain({ message, status: given, resetAt, cause }: Fault, identity: Identity): Ending {
  const detail = given && !message.includes(String(given)) ? `${message} (${given})` : message;
  const status = given ?? STATUSES.find(([sign]) => sign.test(message))?.[1];
  const account = `the account behind ${"key" in identity ? identity.key : "this login"}`;
  if (cause === "capped") return { as: "capped" };
  if (cause === "empty" || status === 402 || EMPTY.test(message))
    return { as: "unusable", detail: `Add credit to ${account}. ${detail}` };
  // The account's owner set this limit and can raise it, so the run waits for them and not for the next month.
  if (USAGE_LIMIT.test(message)) return { as: "unusable", detail: `Raise the usage limit of ${account}. ${detail}` };
  if (status === 401 || status === 403 || BAD_KEY.test(message)) {
    const refusal = "key" in identity ? `The model's API refused ${identity.key}.` : "The agent is not signed in.";
    return { as: "unusable", detail: `${refusal} ${remedy(identity)}` };
  }
  if (status === 429 || status === 503 || status === 529) return { as: "limited", detail, resetAt };
  if (cause === "overflow" || status === 413 || OVERFLOW.test(message)) return { as: "overflow", detail };
  if (status === 408 || (status && status >= 500 && status !== 501)) return { as: "limited", detail, resetAt };
  if (status === 404) return { as: "unusable", detail: `${detail} Check \`agent.model\` in the config.` };
  return { as: "failed", detail };
}

function remedy(identity: Identity): string {
  if ("key" in identity) return "Replace that secret with a valid one.";
  return `Set ${identity.usual}${identity.login ? `, or run \`${identity.login}\`` : ""}.`;
}

export function failure({ code, tail }: Exit): Ending {
  const how = code === null ? "was killed" : `exited with code ${code}`;
  return { as: "failed", detail: `The agent ${how}.\n${tail.slice(-2000)}`.trim() };
}

/** A CLI that gives up before its first event would do the same for every story. */
export function falseStart({ code, tail }: Exit, identity: Identity): Ending {
  const access = "key" in identity ? `Check ${identity.key}` : `${remedy(identity)} If that is done, check the login`;
  const advice = `${access} and the agent's \`model\`, \`effort\` and \`args\` in the config.`;
  return {
    as: "unusable",
    detail: `The agent exited with code ${code} before its session began. ${advice}\n${tail.slice(-1000)}`.trim(),
  };
}
