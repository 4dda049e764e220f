// Codex and Gemini CLI put the seat's paths ahead of any text that they can be given, and Codex makes a cache key for
// each session. No setting changes that, so the key proxy rearranges their calls.
import { createHash } from "node:crypto";
import { dirname } from "node:path";
import * as z from "zod";
import type { Seat } from "../sandbox/sandbox.ts";

/** Changes the body of a call so that, up to the end of `shared`, it is the same in every seat. */
export type Rearrange = (body: unknown, shared: string, seat: Seat) => void;

const Parts = z.array(z.object({ text: z.string().optional() }));
type Parts = z.infer<typeof Parts>;

const Responses = z.object({
  input: z.array(z.object({ role: z.string().optional(), content: z.unknown().optional() })),
  prompt_cache_key: z.string().optional(),
});

const Generation = z.object({
  systemInstruction: z.object({ parts: Parts }),
  contents: z.array(z.object({ parts: Parts })),
});

/** OpenAI looks for a cached prefix at the end of the opening developer messages, under the same key. */
export const forOpenAi: Rearrange = (body, shared, seat) => {
  if (!fits(Responses, body)) return;
  const { input } = body;
  const partsOf = ({ content }: (typeof input)[number]) => (fits(Parts, content) ? content : []);
  if (!takeOut(shared, input.filter(({ role }) => role === "user").flatMap(partsOf))) return;
  const end = input.findIndex(({ role }) => role !== "developer");
  makeRelative(input.slice(0, end).flatMap(partsOf), seat);
  const message = { type: "message", role: "developer", content: [{ type: "input_text", text: shared }] };
  input.splice(end, 0, message);
  body.prompt_cache_key &&= createHash("sha256").update(shared).digest("hex").slice(0, 32);
};

/** Google caches any common prefix, so the text can stay the user's. */
export const forGoogle: Rearrange = (body, shared, seat) => {
  if (!fits(Generation, body)) return;
  makeRelative(body.systemInstruction.parts, seat);
  const parts = body.contents[0]?.parts ?? [];
  if (takeOut(shared, parts)) parts.unshift({ text: shared });
};

/** Unlike parsing, this keeps the value itself, with all of its keys in their order. */
function fits<Value>(schema: z.ZodType<Value>, value: unknown): value is Value {
  return schema.safeParse(value).success;
}

function takeOut(opening: string, parts: Parts): boolean {
  const part = parts.find(({ text }) => text?.startsWith(opening));
  if (part) part.text = part.text?.slice(opening.length).trimStart();
  return part !== undefined;
}

/** The folders of skills and of memory, as seen from the checkout. A resumed session names those of its first seat. */
function makeRelative(parts: Parts, { checkout }: Seat): void {
  const seats = dirname(dirname(checkout)).replace(/\W/g, "\\$&");
  const anySeat = new RegExp(`${seats}/[\\w-]+/(?=(?:checkout|exchange|home)/)`, "g");
  for (const part of parts) part.text &&= part.text.replace(anySeat, "../");
}
