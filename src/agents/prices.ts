import type { ModelPrice, Provider } from "@pydantic/genai-prices";
import type { AgentConfig } from "../config/agent.ts";
import type { Tokens, Usage } from "./agent.ts";
import { type Charge, isEmpty } from "./charges.ts";

/** Dollars per million tokens. `written` is for input that is written to the cache, where that costs more. */
type Rates = Tokens & { written?: number };

/** Small enough to stay below the higher rates for long prompts, which a session's totals would wrongly reach. */
const SAMPLE = 1000;

/** The pinned CLIs' default models that the library lacks, at the rates in the pinned pi's catalogue. */
const NOT_YET_LISTED = new Map<string, Rates>([
  ["claude-opus-5-6", { input: 4, written: 5, cached: 0.2, output: 20 }],
  ["gpt-6.3-astra", { input: 8, written: 10, cached: 0.4, output: 40 }],
]);
/** For a model whose name shows no vendor. */
const USUAL_VENDOR = "anthropic";

const known = new Map<string, { listed?: Rates; highest: Rates }>();

/** Prices come from the CLI, else the library, else the config. Without any, the vendor's highest makes an estimate. */
export async function usageOf(charges: readonly Charge[], config: AgentConfig): Promise<Usage> {
  const counted = charges.filter((charge) => !isEmpty(charge));
  if (counted.length === 0) return {};
  const tokens = { input: 0, cached: 0, output: 0 };
  let usd = 0;
  let estimated = false;
  for (const charge of counted) {
    for (const kind of ["input", "cached", "output"] as const) tokens[kind] += charge[kind];
    // CLIs give 0 for a model that they do not know.
    if (charge.usd) usd += charge.usd;
    else {
      const { listed = config.price, highest } = await ratesOf(charge.model ?? config.model ?? "");
      usd += priceOf(charge, listed ?? highest);
      estimated ||= !listed || Boolean(charge.isGuess);
    }
  }
  return { usd, tokens, ...(estimated && { estimated }) };
}

function priceOf({ input, written = 0, cached, output }: Charge, rates: Rates): number {
  const surcharge = Math.min(written, input) * Math.max(0, (rates.written ?? 0) - rates.input);
  return (input * rates.input + surcharge + cached * rates.cached + output * rates.output) / 1e6;
}

async function ratesOf(model: string): Promise<{ listed?: Rates; highest: Rates }> {
  const found = known.get(model) ?? (await lookUp(model));
  known.set(model, found);
  return found;
}

async function lookUp(model: string): Promise<{ listed?: Rates; highest: Rates }> {
  const { calcPrice, findProvider } = await import("@pydantic/genai-prices");
  const name = model.slice(model.lastIndexOf("/") + 1);
  const rate = (usage: Record<string, number>) => ((calcPrice(usage, name)?.total_price ?? 0) * 1e6) / SAMPLE;
  const rates = {
    input: rate({ input_tokens: SAMPLE }),
    written: rate({ input_tokens: SAMPLE, cache_write_tokens: SAMPLE }),
    cached: rate({ input_tokens: SAMPLE, cache_read_tokens: SAMPLE }),
    output: rate({ output_tokens: SAMPLE }),
  };
  const maker = findProvider({ modelId: name });
  // A vendor also lists the models that it hosts for others.
  const own = maker?.models.filter(({ id }) => findProvider({ modelId: id })?.id === maker.id);
  const host = model.includes("/") ? findProvider({ providerId: model.slice(0, model.indexOf("/")) }) : undefined;
  const models = own?.length ? own : ((maker ?? host ?? findProvider({ providerId: USUAL_VENDOR }))?.models ?? []);
  return { listed: rates.output > 0 ? rates : NOT_YET_LISTED.get(name), highest: highestOf(models) };
}

function highestOf(models: Provider["models"]): Rates {
  const all = models.flatMap(({ prices }): ModelPrice[] =>
    Array.isArray(prices) ? prices.map((each) => each.prices) : [prices],
  );
  const most = (key: string) =>
    Math.max(0, ...all.map(({ [key]: rate = 0 }) => (typeof rate === "number" ? rate : rate.base)));
  const input = most("input_mtok");
  return {
    input,
    written: most("cache_write_mtok"),
    cached: most("cache_read_mtok") || input,
    output: most("output_mtok"),
  };
}
