import { type Credential, credentialsIn, MASK } from "./credentials.ts";
import { spellingsOf } from "./values.ts";

type Masking = Pick<Credential, "text" | "masked">;

export function mask(text: string, found: readonly Masking[]): string {
  return found.reduce((rest, each) => rest.replaceAll(each.text, () => each.masked), text);
}

export function maskingsOf(secrets: readonly string[]): Masking[] {
  return spellingsOf(secrets).map((text) => ({ text, masked: MASK }));
}

/** Hides only the job's own secrets, which is quick enough for each line of a flood. */
export function hider(secrets: readonly string[]): (text: string) => string {
  const own = maskingsOf(secrets);
  return (text) => mask(text, own);
}

/** A copy of a JSON value in which no string holds one of the `secrets`, or anything that looks like a credential. */
export function redact<Value>(value: Value, secrets: readonly string[] = []): Value {
  const texts: string[] = [];
  const json = JSON.stringify(value, (_, part) => {
    if (typeof part === "string") texts.push(part);
    return part;
  });
  const all = texts.join("\n");
  const found = [...credentialsIn(all), ...maskingsOf(secrets).filter(({ text }) => all.includes(text))];
  if (found.length === 0) return value;
  return JSON.parse(json, (_, part) => (typeof part === "string" ? mask(part, found) : part));
}
