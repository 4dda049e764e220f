import type { Role } from "./syntax.ts";

// What the keys and items of data are, whether it stands in JSON, YAML, TOML or code.

/** Lists under these names are carried out, or searched, from first to last. */
const ORDERED =
  /(step|script|command|cmd|run|arg|argv|entrypoint|task|stage|phase|middleware|interceptor|pipeline|chain|migration|transform|loader|order|priorit(y|ie)|sequence|queue|fallback|extend|rule|override)e?s?(_?(list|classes))?$/i;
const IDENTIFYING = /^(id|key|name|path|url|slug|value|version|code|label|title)$/i;
const NUMBER = /^[-+]?(\d[\d_]*|0x[\da-f_]+|1\s*<<\s*\d+)$/i;

export function isOrdered(owner: string): boolean {
  return ORDERED.test(owner);
}

export function unquoted(text: string): string {
  return text.replace(/^[a-z]?(["'`])([\s\S]*)\1$/, "$2").replace(/^:(?=\w)/, "");
}

/** Two new keys with one number have probably both taken the next free one. */
export function numberLabels(value: string | undefined): string[] {
  return value !== undefined && NUMBER.test(value) ? [`= ${Number(value) || value}`] : [];
}

export function keyRole(key: string, value?: string): Role {
  return { kind: "entry", names: [key], labels: numberLabels(value), sortKey: key };
}

/** A string in a list. `name>=2` and `NAME=value` are known by their names. */
export function stringRole(text: string): Role {
  // An option belongs with the next item, and an exception with those before it.
  if (/^[-!]/.test(text)) return { kind: "fixed" };
  return {
    kind: "entry",
    names: [text],
    labels: [text.replace(/(?<=\w)(?:\s*[=<>~!@[]|:(?!\/)).*/s, "").toLowerCase()],
  };
}

/** A record in a list, from those of its keys that have plain values. */
export function recordRole(fields: readonly (readonly [string, string])[]): Role {
  const telling = fields.filter(([key], index) => index === 0 || IDENTIFYING.test(key));
  return {
    kind: "entry",
    labels: telling.map(([key, value]) => `${key} ${value}`),
    route: fields.find(([key]) => key === "path")?.[1],
  };
}
