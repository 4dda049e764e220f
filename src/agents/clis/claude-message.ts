import * as z from "zod";
import { count, toolInput, type Watcher } from "../watcher.ts";

export const Billed = z
  .object({
    input_tokens: count,
    cache_creation_input_tokens: count,
    cache_read_input_tokens: count,
    output_tokens: count,
  })
  .transform((usage) => ({
    input: usage.input_tokens + usage.cache_creation_input_tokens,
    cached: usage.cache_read_input_tokens,
    output: usage.output_tokens,
  }));

/** An assistant's message as Claude Code prints it, and as Amp and Cursor do after it. */
export const Message = z.object({
  id: z.string().optional(),
  model: z.string().optional(),
  content: z.array(
    z.object({ type: z.string(), text: z.string().optional(), name: z.string().optional(), input: toolInput }),
  ),
  usage: Billed.nullish(),
});

export function hear(watcher: Watcher, { id, model, content, usage }: z.infer<typeof Message>): void {
  for (const { type, text = "", name = "", input } of content) {
    if (type === "text") watcher.message(text);
    if (type === "tool_use") watcher.call(name, input);
  }
  if (usage) watcher.charge({ model, ...usage }, id);
}
