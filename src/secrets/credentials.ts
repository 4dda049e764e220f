import { rules } from "@secretlint/secretlint-rule-preset-recommend";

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
const URL_PASSWORD = /(?<=:\/\/[^\s:/@"'`]{0,100}):([^\s/@"'`]{1,200})@([\w-]+(?:\.[\w-]+)+)/g;
const LOOPBACK = /^(?:127\.[\d.]+|0\.0\.0\.0|.*\.localhost)$/;
/** A variable, a template's slot, or the word that documentation puts there. */
const PLACEHOLDER = /^[$%<{[]|[{}<>]|^(?:\W+|x+|(?:my|your)?[_-]?(?:pass(?:wo?r?d)?|pwd|secret|token))$/i;

/** What secretlint's rules recognise, and passwords in URLs that lead to another machine. */
export function credentialsIn(content: string): Credential[] {
  const found: Credential[] = [];
  // Called without secretlint's runner, which is asynchronous. With no extension, no rule goes to the disk.
  const source = { content, filePath: "text", ext: "", indexToPosition: () => ({ line: 1, column: 0 }) };
  for (const { meta, create } of scanners) {
    const kind = meta.id.replace(/^.*secretlint-rule-/, "");
    const context = {
      createTranslator: () => () => ({}),
      report: ({ range }: { range: [number, number] }) =>
        found.push({ text: content.slice(...range), masked: MASK, kind }),
    };
    void create(context as never, {}).file?.(source as never);
  }
  for (const [text, password = "", host = ""] of content.matchAll(URL_PASSWORD))
    if (!LOOPBACK.test(host) && !PLACEHOLDER.test(password))
      found.push({ text, masked: `:${MASK}@${host}`, kind: "a password in a URL" });
  return found;
}
