import type { Request } from "./script.ts";

/** A request in the order in which the model reads it, and the lengths at which its provider can cut it for a cache. */
function layOut({ body }: Request): { text: string; breakpoints?: number[] } {
  const { tools = [], system, messages, input, systemInstruction, contents } = body as Record<string, never>;
  if (contents) return { text: JSON.stringify([systemInstruction, tools, contents]) };
  const items: Record<string, unknown>[] = input ?? [...system, ...(messages as []).flatMap(({ content }) => content)];
  let text = JSON.stringify(tools);
  const breakpoints: number[] = [];
  const opening = items.findIndex(({ role }) => role !== "developer");
  for (const [at, item] of items.entries()) {
    // An item's id does not reach the model.
    text += JSON.stringify(input ? { ...item, id: undefined } : item);
    if (input ? at === opening - 1 : item.cache_control) breakpoints.push(text.length);
  }
  return { text, breakpoints };
}

/** What a provider could cache for both requests: their common bytes, up to a breakpoint where it needs one. */
export function cacheable(one: Request, other: Request): string {
  const [{ text, breakpoints }, theirs] = [layOut(one), layOut(other).text];
  let common = 0;
  while (common < text.length && text[common] === theirs[common]) common++;
  return text.slice(0, breakpoints ? (breakpoints.findLast((length) => length <= common) ?? 0) : common);
}

export function cacheKeyOf({ body }: Request): string | undefined {
  return (body as { prompt_cache_key?: string }).prompt_cache_key;
}

export function bytesOf({ headers }: Request): number {
  return Number(headers["content-length"]);
}
