import type { Tokens } from "./agent.ts";

const KINDS = ["input", "written", "cached", "output"] as const;

export interface Charge extends Tokens {
  model?: string;
  /** The part of `input` that was written to the cache. */
  written?: number;
  /** As the CLI priced it. */
  usd?: number;
  /** The API gave no count, so the tokens are reckoned from the bytes of the call. */
  isGuess?: boolean;
}

/** CLIs and gateways give zeros for what they have not counted. */
export function isEmpty({ input, cached, output, usd }: Charge): boolean {
  return input + cached + output === 0 && !usd;
}

/**
 * One account from the CLI's and the proxy's, with each token in it once. The CLI knows its prices best, and the proxy
 * knows each call's model and sees the calls that the CLI does not report.
 */
export function combined(reported: readonly Charge[], metered: readonly Charge[]): Charge[] {
  const priced = reported.filter(({ usd }) => usd);
  const unpriced = reported.filter(({ usd }) => !usd);
  const further = beyond(metered, priced);
  return [...priced, ...further, ...beyond(unpriced, further)];
}

/** What is left of `charges` once the tokens of `counted` are taken out, from the same model where the names agree. */
function beyond(charges: readonly Charge[], counted: readonly Charge[]): Charge[] {
  const [left, owed] = [byModel(charges), byModel(counted)];
  function cancel(charge: Charge, debt: Charge) {
    for (const kind of KINDS) {
      const both = Math.min(charge[kind] ?? 0, debt[kind] ?? 0);
      charge[kind] = (charge[kind] ?? 0) - both;
      debt[kind] = (debt[kind] ?? 0) - both;
    }
  }
  for (const charge of left) for (const debt of owed) if (debt.model === charge.model) cancel(charge, debt);
  for (const charge of left) for (const debt of owed) cancel(charge, debt);
  return left;
}

/** Fresh sums, with guesses apart and last. */
function byModel(charges: readonly Charge[]): Charge[] {
  const sums = new Map<string, Charge>();
  for (const { model, isGuess = false, ...tokens } of charges) {
    const key = `${isGuess} ${model}`;
    const sum: Charge = sums.get(key) ?? { model, isGuess, input: 0, cached: 0, output: 0 };
    for (const kind of KINDS) sum[kind] = (sum[kind] ?? 0) + (tokens[kind] ?? 0);
    sums.set(key, sum);
  }
  return [...sums.values()].sort((a, b) => Number(a.isGuess) - Number(b.isGuess));
}
