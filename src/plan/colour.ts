import stripAnsi from "strip-ansi";

/** The text in stretches, each of which starts with at most one terminal code. */
function stretches(text: string): string[] {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these two characters start a terminal code
  return /[\u001B\u009B]/.test(text) ? text.split(/(?=\u001B(?!\\)|\u009B)/) : [text];
}

/** Text that was pasted from a terminal, without its colour codes. */
export function withoutColour(text: string): string {
  return stretches(text).map(stripAnsi).join("");
}

/** For offsets into `withoutColour(text)`, asked in rising order, the offset of the same character in `text`. */
export function offsetFinder(text: string): (offset: number) => number {
  const parts = stretches(text);
  let [next, shown, written] = [0, 0, 0];
  return (offset) => {
    for (; next < parts.length && shown <= offset; next++) {
      shown += stripAnsi(parts[next] ?? "").length;
      written += parts[next]?.length ?? 0;
    }
    return written - (shown - offset);
  };
}
