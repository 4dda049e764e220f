import { SaxesParser } from "saxes";
import { spaced } from "./citation.ts";
import { type Entry, withLine } from "./runners/runner.ts";

/** The tests that a JUnit report says were run. Suites' own totals are left alone: writers disagree on nested ones. */
export function readJunit(report: string): Entry[] {
  const entries: Entry[] = [];
  let test: Entry | undefined;
  let isInFailure = false;
  function explain(text: string): void {
    if (test && isInFailure && text.trim()) test.message = withLine(test.message, text.trim());
  }
  const parser = new SaxesParser();
  // Tests print characters that XML forbids, and writers let them through.
  parser.on("error", () => {});
  parser.on("opentag", ({ name: tag, attributes: { name = "", classname, file, message = "" } }) => {
    if (tag === "testcase")
      test = {
        kind: "passed",
        ...(file && { file }),
        name: classname && classname !== name ? [classname, name] : [name],
      };
    if (tag === "skipped") test = undefined;
    isInFailure = tag === "failure" || tag === "error";
    if (test && isInFailure) test.kind = "failed";
    explain(message);
  });
  parser.on("text", explain);
  parser.on("cdata", explain);
  parser.on("closetag", ({ name: tag }) => {
    isInFailure = false;
    if (tag !== "testcase") return;
    if (test) entries.push(test);
    test = undefined;
  });
  parser.write(report).close();
  return entries;
}

/** A runner that Ralph observed may have written the report too. Its tests count once. */
export function withReported(observed: readonly Entry[], reported: readonly Entry[]): Entry[] {
  const known = new Set(observed.flatMap(({ name }) => name.map((_, from) => spaced(name.slice(from)))));
  return [...observed, ...reported.filter(({ name }) => !known.has(spaced(name.slice(-1))))];
}
