import type { Edit } from "../draft.ts";
import { type Status, statusOf } from "../status.ts";
import { field, type Tree, textOf } from "./tree.ts";

export const flagKeys = ["passes", "completed", "complete", "done", "passed"];

/** How a format says that a story is done. */
export interface Dialect {
  format: string;
  /** The value of `status`. */
  doneWord: string;
  /** The flag to add to a story that has none. */
  flag?: string;
}

/** `completed` may hold a date instead of a flag. */
function flagOf(entry: Tree): Tree | undefined {
  return flagKeys
    .map((key) => field(entry, key))
    .find((flag) => flag?.kind === "scalar" && /^(?:true|false|yes|no|0|1|)$/i.test(textOf(flag)));
}

export function entryStatus(entry: Tree): Status | undefined {
  const flag = flagOf(entry);
  const status = statusOf(textOf(field(entry, "status", "state")));
  if (/^(?:true|yes|1)$/i.test(textOf(flag))) return "done";
  if (status !== "done" && textOf(field(entry, "blocked")) === "true") return "blocked";
  return flag && status === "done" ? "open" : status;
}

export function replaceValue(value: Tree, text: string): Edit {
  const quote = value.kind === "scalar" ? value.quote : "";
  return { start: value.start, end: value.end, text: value.start === value.end ? ` ${text}` : quote + text + quote };
}

/** The edits that mark a story, subtask or criterion done. */
export function entryMarks(entry: Tree, dialect: Dialect, source: string): Edit[] {
  if (entry.kind !== "map" || entryStatus(entry) === "done") return [];
  const flag = flagOf(entry);
  const status = field(entry, "status", "state");
  const marks = flag ? [replaceValue(flag, "true")] : [];
  if (textOf(status) && status && statusOf(textOf(status)) !== "done")
    marks.push(replaceValue(status, dialect.doneWord));
  const last = [...entry.fields.values()].at(-1);
  if (marks.length > 0 || !dialect.flag || !last) return marks;

  // The new field goes before the last one and copies its spacing, so no existing byte changes.
  const before = source.slice(Math.max(0, last.start - 200), last.start);
  const indent = /(\r?\n)([ \t-]*)$/.exec(before);
  const gap = indent ? indent[1] + (indent[2] ?? "").replaceAll("-", " ") : " ";
  const text = { json: `"${dialect.flag}": true,`, flow: `${dialect.flag}: true,`, block: `${dialect.flag}: true` }[
    entry.style
  ];
  return entry.style === "block" && !indent ? [] : [{ start: last.start, end: last.start, text: text + gap }];
}
