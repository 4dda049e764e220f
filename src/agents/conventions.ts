// What a repository tells an agent CLI, read as data. An earlier story may have written any of it.
import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join, sep } from "node:path";
import { evaluate, parse } from "@humanwhocodes/momoa";
import picomatch from "picomatch";
import { parseDocument } from "yaml";
import type { ZodType } from "zod";

const MOST_FILES = 200;
const MOST_BYTES = 256 * 1024;
const DEEPEST = 4;

/** Nothing for a link out of the checkout, since the harness can read what the seat cannot. */
function within(checkout: string, path: string) {
  try {
    const real = realpathSync(join(checkout, path));
    return (real + sep).startsWith(realpathSync(checkout) + sep) ? { real, stats: statSync(real) } : undefined;
  } catch {
    return undefined;
  }
}

export function textIn(checkout: string, path: string): string | undefined {
  const found = within(checkout, path);
  return found?.stats.isFile() && found.stats.size <= MOST_BYTES ? readFileSync(found.real, "utf8") : undefined;
}

/** A settings file, in JSON that may have comments. */
export function settingsIn<Value>(schema: ZodType<Value>, text = ""): Value | undefined {
  try {
    return schema.parse(evaluate(parse(text, { mode: "jsonc", allowTrailingCommas: true })));
  } catch {
    return undefined;
  }
}

/** The files below a folder of the checkout, by their paths from there without `extension`. */
export function textsIn(checkout: string, folder: string, extension: string): [string, string][] {
  const texts: [string, string][] = [];
  const names = [""];
  for (const name of names) {
    const path = join(folder, name);
    const found = within(checkout, path);
    if (found?.stats.isDirectory() && name.split(sep).length <= DEEPEST) {
      const entries = readdirSync(found.real).sort();
      names.push(...entries.slice(0, MOST_FILES + 1 - names.length).map((entry) => join(name, entry)));
    }
    const text = name.endsWith(extension) ? textIn(checkout, path) : undefined;
    if (text !== undefined) texts.push([name.slice(0, -extension.length), text]);
  }
  return texts;
}

/** A Markdown file's body, and the fields of its front matter that `keys` allows. */
export function definitionIn(text: string, keys: readonly string[]): { fields: Record<string, unknown>; body: string } {
  const [, front = "", body = text] = /^\s*---\r?\n(.*?)\r?\n---(.*)$/s.exec(text) ?? [];
  const fields = front.split(/\r?\n(?=[\w-]+:)/).flatMap((entry) => {
    const key = keys.find((each) => entry.startsWith(`${each}:`));
    if (!key) return [];
    // Descriptions often hold a colon, which the CLIs forgive and YAML does not.
    const parsed = parseDocument(entry);
    return [[key, parsed.errors.length > 0 ? entry.slice(key.length + 1).trim() : parsed.toJS()[key]]];
  });
  return { fields: Object.fromEntries(fields), body: body.trim() };
}

/** The absolute paths of the checkout's files that match a glob. */
export function matching(checkout: string, pattern: string): string[] {
  function below(path: string, parts: readonly string[]): string[] {
    const [part, ...rest] = parts;
    const found = within(checkout, path);
    if (part === undefined) return found?.stats.isFile() ? [join(checkout, path)] : [];
    if (!found?.stats.isDirectory()) return [];
    const entries = readdirSync(found.real, { withFileTypes: true });
    if (part !== "**") {
      const isMatch = picomatch(part);
      return entries.flatMap(({ name }) => (isMatch(name) ? below(join(path, name), rest) : []));
    }
    const folders = entries.filter((entry) => entry.isDirectory() && !/^(\.|node_modules$)/.test(entry.name));
    return [...below(path, rest), ...folders.flatMap(({ name }) => below(join(path, name), parts))];
  }
  return below(
    "",
    pattern.split("/").filter((part) => part && part !== "."),
  ).slice(0, MOST_FILES);
}
