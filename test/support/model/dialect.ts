import type { Request } from "./script.ts";

/** What every answer is billed, so that a test can work out the totals. `input` holds the 100 written to the cache. */
export const BILLED = { input: 400, cached: 600, output: 50 };

export interface Answer {
  text?: string;
  stop?: "length" | "refusal";
  calls: { name: string; input: object | string }[];
}

/** One vendor's wire format. */
export interface Dialect {
  path: RegExp;
  read(body, url: string): Omit<Request, "headers" | "body">;
  error(status: number, message: string, code?: string): object;
  /** The answer as server-sent events, or as one body when the request asks for no stream. */
  write(answer: Answer, body, url: string): object[] | object;
}

export function textOf(content): string {
  return typeof content === "string" ? content : (content ?? []).map((block) => block.text ?? "").join("\n");
}
