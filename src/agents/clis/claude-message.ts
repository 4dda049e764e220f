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
    written: usage.cache_creation_input_tokens,
    cached: usage.cache_read_input_tokens,
    output: usage.output_tokens,
  }));

/** An assistant's message as Claude Code prints it, and as Amp and Cursor do after it. */
export const Message = z.object({
  id: z.string().optional(),
  model: z.string().optional(),
  content: z.array(
    z.object({
      type: z.string(),
      id: z.string().optional(),
      text: z.string().optional(),
      name: z.string().optional(),
      input: toolInput,
    }),
  ),
  usage: Billed.nullish(),
});

/** What tools gave, in the same CLIs. */
export const Results = z.object({
  type: z.literal("user"),
  message: z.object({ content: z.array(z.object({ tool_use_id: z.string().optional() })) }),
});

export function hearResults({ activity }: Watcher, { message }: z.infer<typeof Results>): void {
  for (const { tool_use_id } of message.content) activity.close(tool_use_id);
}

export function hear(watcher: Watcher, { id, model, content, usage }: z.infer<typeof Message>): void {
  for (const { type, id: call, text = "", name = "", input } of content) {
    if (type === "text") watcher.message(text);
    if (type !== "tool_use") continue;
    watcher.call(name, input);
    watcher.activity.open(call);
  }
  if (usage) watcher.charge({ model, ...usage }, id);
}
