import { recordDone } from "../../src/plan/record.ts";
import { filesOf, planOf } from "./support.ts";

/** The text once these stories are recorded as done. */
export async function recorded(text, ids) {
  return (await recordDone("plan.md", filesOf({ "plan.md": text }), ids, new Date(0)))[0]?.text ?? text;
}

export function warnedLines(text) {
  return planOf(text).warnings.map((warning) => Number(warning.split(":")[1]));
}
