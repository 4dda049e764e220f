import type { AgentConfig } from "../config/agent.ts";
import type { Env } from "../sandbox/sandbox.ts";
import { textOf } from "../sandbox/trusted.ts";
import type { Access, Api } from "./adapter.ts";

/** How often a CLI retries a failed call before Ralph hears of it. */
export const RETRIES = "RALPH_MODEL_RETRIES";

export const anthropic: Api = {
  url: "https://api.anthropic.com",
  variable: "ANTHROPIC_BASE_URL",
  keys: ["ANTHROPIC_API_KEY"],
  paths: /^\/v1\/(messages(\/count_tokens)?|models)$/,
};

export const openai: Api = {
  url: "https://api.openai.com/v1",
  variable: "OPENAI_BASE_URL",
  keys: ["OPENAI_API_KEY"],
  paths: /^\/(responses(\/compact)?|chat\/completions|models)$/,
};

export const google: Api = {
  url: "https://generativelanguage.googleapis.com",
  variable: "GOOGLE_GEMINI_BASE_URL",
  keys: ["GEMINI_API_KEY"],
  paths: /^\/v1(beta)?\/models\/[\w.-]+:(generateContent|streamGenerateContent|countTokens)$/,
};

const openrouter: Api = {
  ...openai,
  url: "https://openrouter.ai/api/v1",
  variable: "OPENROUTER_BASE_URL",
  keys: ["OPENROUTER_API_KEY"],
};

export const bedrock = {
  credentials: ["AWS_BEARER_TOKEN_BEDROCK", "AWS_ACCESS_KEY_ID"],
  settings: ["AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_REGION", "AWS_DEFAULT_REGION"],
};

export const GOOGLE_KEY_FILE = "GOOGLE_APPLICATION_CREDENTIALS";

export const vertex = {
  credentials: [GOOGLE_KEY_FILE],
  settings: ["GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION"],
};

export function through(api: Api, ...settings: string[]): Access {
  return { credentials: api.keys, settings: [api.variable, ...settings], api };
}

const APIS = new Map(Object.entries({ anthropic, openai, google, openrouter }));

/** For CLIs whose models are named `provider/model`. Without one, they take the first provider that has a key. */
export function providerOf({ model = "" }: AgentConfig, env: Env): string {
  const keyed = [...APIS].find(([, { keys }]) => keys.some((key) => env[key]?.trim()));
  return /^([\w-]+)\//.exec(model)?.[1] ?? keyed?.[0] ?? "anthropic";
}

export function providerAccess(config: AgentConfig, env: Env): Access {
  const provider = providerOf(config, env);
  const api = APIS.get(provider);
  if (api) return through(api);
  if (provider === "amazon-bedrock") return bedrock;
  if (provider.startsWith("google-vertex")) return vertex;
  return { credentials: [`${provider.toUpperCase().replaceAll("-", "_")}_API_KEY`] };
}

/** Whether a CLI's own file shows a subscription. In doubt the dollars are real, so that caps hold. */
export function loginShows(path: string, sign: RegExp): boolean {
  return sign.test(textOf(path) ?? "");
}
