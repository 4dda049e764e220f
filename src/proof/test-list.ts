import { stripVTControlCharacters } from "node:util";
import type { CommandResult } from "../run/run.ts";
import type { Entry } from "./runners/runner.ts";

/** A test that a runner ran. One that is skipped, or expected to fail, did not run. */
export interface RanTest {
  /** From the repository's root, where the runner tells. */
  file?: string;
  /** After the suites around it, joined by `::`. It holds neither the file nor a line, so it is the same when the test moves. */
  name: string;
  ok: boolean;
}

/** `ran` is absent when the command started no runner that Ralph knows, and empty when a runner ran no test. */
export type Observed = CommandResult & { ran?: RanTest[] };

const MESSAGES_LENGTH = 7000;
const MOST_NAMES = 30;
/** A frame of a runner or of Node itself. */
const FOREIGN_FRAME = /^\s+at .*(?:node:|node_modules\/|\(<anonymous>\)$|\/probes\/node\.cjs)/;

export function testsAmong(entries: readonly Entry[]): RanTest[] {
  return entries.flatMap(({ kind, file, name }) =>
    kind === "fault" ? [] : { ...(file && { file }), name: name.join("::"), ok: kind === "passed" },
  );
}

/** The failing tests: the first with their messages, then more by name. Empty when the runners told of no failure. */
export function describeFailures(entries: readonly Entry[]): string {
  const failures = entries.filter(({ kind }) => kind !== "passed");
  let text = "";
  for (const { file, name, message = "" } of failures.slice(0, MOST_NAMES)) {
    const lines = text.length < MESSAGES_LENGTH ? stripVTControlCharacters(message).split("\n") : [];
    const explanation = lines
      .filter((line) => !FOREIGN_FRAME.test(line))
      .join("\n")
      .trimEnd();
    const title = [file ?? [], name].flat().join("::").slice(0, 300) || "outside any test";
    text += `FAILED ${title}\n${explanation && `${explanation}\n\n`}`;
  }
  return `${text}${failures.length > MOST_NAMES ? `and ${failures.length - MOST_NAMES} more` : ""}`.trimEnd();
}
