import type { AgentConfig } from "../config/agent.ts";
import type { Tokens, Usage } from "./agent.ts";
import { type Charge, isEmpty } from "./watcher.ts";

/** Small enough to stay below the higher rates for long prompts, which a session's totals would wrongly reach. */
const SAMPLE = 1000;

const listed = new Map<string, Promise<Tokens | undefined>>();

/** Prices come from the CLI, else from the library, else from the config. One unknown price makes the sum unknown. */
export async function usageOf(charges: readonly Charge[], config: AgentConfig): Promise<Usage> {
  const counted = charges.filter((charge) => !isEmpty(charge));
  if (counted.length === 0) return {};
  const tokens = { input: 0, cached: 0, output: 0 };
  let usd = 0;
  for (const charge of counted) {
    for (const kind of ["input", "cached", "output"] as const) tokens[kind] += charge[kind];
    // CLIs give 0 for a model that they do not know.
    usd += charge.usd || (await priceOf(charge, config));
  }
  return { ...(!Number.isNaN(usd) && { usd }), tokens };
}

async function priceOf({ model, input, cached, output }: Charge, config: AgentConfig): Promise<number> {
  const rates = (await ratesOf(model ?? config.model)) ?? config.price;
  return rates ? (input * rates.input + cached * rates.cached + output * rates.output) / 1e6 : Number.NaN;
}

function ratesOf(model: string | undefined): Promise<Tokens | undefined> | undefined {
  if (model && !listed.has(model)) listed.set(model, lookUp(model));
  return listed.get(model ?? "");
}

/** Dollars per million tokens. */
async function lookUp(model: string): Promise<Tokens | undefined> {
  const { calcPrice } = await import("@pydantic/genai-prices");
  const name = model.slice(model.lastIndexOf("/") + 1);
  const rate = (usage: Record<string, number>) => ((calcPrice(usage, name)?.total_price ?? 0) * 1e6) / SAMPLE;
  const output = rate({ output_tokens: SAMPLE });
  if (output === 0) return undefined;
  return {
    input: rate({ input_tokens: SAMPLE }),
    cached: rate({ input_tokens: SAMPLE, cache_read_tokens: SAMPLE }),
    output,
  };
}
