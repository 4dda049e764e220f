import { type Credential, credentialsIn, MASK } from "./credentials.ts";
import { spellingsOf } from "./values.ts";

type Masking = Pick<Credential, "text" | "masked">;

const KEY_HEADING = /-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----\s*$/;
const KEY_BODY = /^\s*(?:[A-Za-z0-9+/=]+\s*)?$/;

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

/** For text that comes line by line, in which no scan of one line could know a private key. Keeps its place in that text. */
export function lineHider(secrets: readonly string[]): (line: string) => string {
  const hide = hider(secrets);
  let isInKey = false;
  return (line) => {
    if (isInKey && KEY_BODY.test(line)) return MASK;
    isInKey = KEY_HEADING.test(line);
    return hide(line);
  };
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
