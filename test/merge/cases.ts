import { mergeFile } from "../../src/merge/merge.ts";

const EDIT = /«([^«»¦]*)¦([^«»¦]*)(?:¦([^«»¦]*))?»/g;

/** The three versions of a text in which `«ours¦theirs»` is what each side adds, and `«base¦ours¦theirs»` an edit. */
export function versionsOf(text: string) {
  const version = (index: number) =>
    text.replace(EDIT, (_, ...parts) => (parts[2] === undefined ? ["", ...parts] : parts)[index]);
  return { base: version(0), ours: version(1), theirs: version(2) };
}

/** The text with what both sides add, ours first. */
export function withBoth(text: string): string {
  return text.replace(EDIT, "$1$2");
}

/** The merged text. Nothing, if any conflict is left. */
export async function merged(path: string, text: string): Promise<string | undefined> {
  const result = await mergeFile(path, versionsOf(text));
  return result?.left ? undefined : result?.text;
}
