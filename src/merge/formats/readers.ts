import { posix } from "node:path";
import type { Reader } from "../syntax.ts";
import { readChangelog } from "./changelog.ts";
import { readJson } from "./json.ts";
import { readModules, readPatterns, readRequirements, readSettings } from "./line-lists.ts";
import { readMarkdown } from "./markdown.ts";
import { readToml } from "./toml.ts";
import { readYaml } from "./yaml.ts";

const FORMATS: [RegExp, Reader][] = [
  [/\.jsonc?$/, readJson],
  [/\.ya?ml$/, readYaml],
  [/\.toml$/, readToml],
  [/\.(md|markdown)$/, readMarkdown],
  [/^(changes|changelog|history|news)(\.rst|\.txt)?$/i, readChangelog],
  [/^\.\w+ignore$/, readPatterns],
  [/^requirements.*\.txt$/, readRequirements],
  [/^go\.mod$/, readModules],
  [/^\.env\.|\.properties$/, readSettings],
];

/** What reads a file of this name, if anything does. Its trees last until `close`. */
export async function readerFor(path: string): Promise<{ read: Reader; close?(): void } | undefined> {
  const name = posix.basename(path);
  const read = FORMATS.find(([pattern]) => pattern.test(name))?.[1];
  return read ? { read } : (await import("../code/parser.ts")).codeReader(name);
}
