import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import { isPlaceholder } from "./placeholders.ts";

/** Something that looks like a credential, wherever it came from. */
export interface Credential {
  text: string;
  /** What takes its place. */
  masked: string;
  kind: string;
}

export const MASK = "***";

/** An agent could switch the others off with a comment. The rule for URLs below stands in for the other two. */
const scanners = rules.filter(({ meta }) => !/filter-comments|basicauth|database-connection-string/.test(meta.id));
/** In `host:80?to=me@example.com` a port follows the colon, and no password. */
const URL_PASSWORD = /(?<=:\/\/[^\s:/@"'`]{0,100}):(?!\d{1,5}[?#,;)])([^\s/"'`]{1,200})@([\w-]+)((?:\.[\w-]+)*)/g;
const LOOPBACK = /^(?:127\.[\d.]+|0\.0\.0\.0|.*\.localhost|host\.docker\.internal)$/;
/** secretlint has no rule for Google's keys, and has Stripe's only in releases that need Node 22. */
const MORE_KINDS = {
  stripe: /\b[rs]k_live_[A-Za-z\d]{24,}/g,
  google: /\b(?:AIza[\w-]{35}|GOCSPX-[\w-]{28})(?![\w-])/g,
};
const SAMPLE_TOKEN = /x{16}|[_-]your[_-]/i;

/** What secretlint's rules recognise, and passwords in URLs that lead to another machine. Each is given once. */
export function credentialsIn(content: string): Credential[] {
  const found = new Map<string, Credential>();
  // Called without secretlint's runner, which is asynchronous. With no extension, no rule goes to the disk.
  const source = { content, filePath: "text", ext: "", indexToPosition: () => ({ line: 1, column: 0 }) };
  for (const { meta, create } of scanners) {
    const kind = meta.id.replace(/^.*secretlint-rule-/, "");
    const context = {
      createTranslator: () => (_: string, values?: object) => values ?? {},
      report({ range, message }: { range: [number, number]; message: { KEY?: string } }) {
        // The range of an AWS key starts at the key's name, and so misses most of the key.
        const text = message.KEY ?? content.slice(...range);
        if (!SAMPLE_TOKEN.test(text)) found.set(text, { text, masked: MASK, kind });
      },
    };
    void create(context as never, {}).file?.(source as never);
  }
  for (const [kind, pattern] of Object.entries(MORE_KINDS))
    for (const [text] of content.matchAll(pattern))
      if (!SAMPLE_TOKEN.test(text)) found.set(text, { text, masked: MASK, kind });
  for (const [text, password = "", name, domain] of content.matchAll(URL_PASSWORD))
    if (domain && !LOOPBACK.test(name + domain) && !isPlaceholder(password))
      found.set(text, { text, masked: `:${MASK}@${name}${domain}`, kind: "a password in a URL" });
  return [...found.values()];
}
