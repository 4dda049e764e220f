import type { CheckResult } from "../run/run.ts";
import { block, bullets, document, section } from "./sections.ts";

/** It comes last in a prompt, since it differs from one slot to the next. */
export function resultFile(path: string): string {
  return section("The result file", `\`${path}\``);
}

/** The next message of a session that has ended too early. */
export function objectionPrompt(objections: readonly string[], resultPath: string): string {
  return document(
    "Ralph cannot take this yet:",
    bullets(objections),
    `Deal with that, and leave your whole result, as JSON, in \`${resultPath}\`. Nobody reads your reply, so a question or a blocker goes in the result too.`,
  );
}

/** The next message of a story's own session, once its gates have passed and something else has not. */
export function lateObjectionPrompt(red: readonly CheckResult[], resultPath: string): string {
  return document(
    `Your work passed the gates, and is in this checkout as uncommitted changes, on top of what has landed since. But:`,
    ...red.map(({ output }) => block(output)),
    `Mend that, write your whole result to \`${resultPath}\`, and try it with \`ralph tools check\`.`,
  );
}
