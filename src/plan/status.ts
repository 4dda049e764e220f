import type { Story } from "./plan.ts";
import { bare, plain } from "./wording.ts";

/** `unclear` says done with a reservation: "Done except for the tests". Such a story is open. */
export type Status = "done" | "unclear" | "open" | "skipped" | "blocked";

const doneWord =
  /^(?:(?:done|completed?|closed|finished|pass(?:ed|es|ing)?|implemented|shipped|merged|true|yes|x|готово|выполнено|завершено|erledigt|fertig|terminée?|completad[oa]|hecho|concluíd[oa])(?![\p{L}\d])|已?完成了?|完了(?:済み?)?)/iu;
const others: [Status, RegExp][] = [
  ["skipped", /^(?:skip(?:ped)?|deferred|cancell?ed|won'?t ?(?:do|fix)|dropped|obsolete|superseded)\b/],
  ["blocked", /^(?:blocked|failed|on.hold)\b/],
  [
    "open",
    /^(?:planned|pending|open|to.?do|in.?progress|(?:in.)?review|ready|draft|not.started|backlog|doing|wip|active|false|no|not.(?:done|completed?)|incomplete)\b/,
  ],
  ["unclear", /\b(?:done|completed?|partial(?:ly)?)\b/],
];
/** When or where it was done: a date, a commit, a pull request. */
const stamp =
  /\b(?:[a-f\d]{7,40}|v?\d[\d.:tz]*|(?:\d+)(?:st|nd|rd|th)|on|in|at|and|pr|commit|jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?|done|completed?|merged|verified|tested)\b|[年月日]/gi;
const reservation =
  /\b(?:except|but|apart|without|not|no|only|part\w*|most\w*|almost|pending|await\w*|wait\w*|needs?|missing|remain\w*|outstanding|left|still|yet|to.?do|tbd|wip|un\w+ed|fail\w*|blocked|revert\w*|reopen\w*|progress)\b|n['’]t\b|[^\P{L}a-z]/iu;

export function statusOf(text: string): Status | undefined {
  if (/^\s*(?:[✅✔✓☑]\uFE0F?)\s*$/u.test(text)) return "done";
  if (/\d\d?\s*%/.test(text.slice(0, 8)) && !text.includes("100")) return "open";
  const remark = remarkAfterDone(text);
  if (remark === undefined) return others.find(([, pattern]) => pattern.test(bare(text)))?.[0];
  const counts = [...text.slice(0, 300).matchAll(/(?<![\d/])(\d+)(?: ?%| ?(?:\/|of) ?(\d+)(?![\d/]))/g)];
  const fallsShort = counts.some(([, part, whole]) => Number(part) < Number(whole ?? 100));
  if (fallsShort || /[?？❌⬜☐🚧⏳]|~~|\[ \]/u.test(text)) return "unclear";
  return !remark || (/^\W*?(?:[(（—–:.]|- )/.test(remark) && !reservation.test(remark)) ? "done" : "unclear";
}

/** What follows a word for "done": empty if it is only a date or the like, undefined if there is no such word. */
export function remarkAfterDone(text: string): string | undefined {
  const words = plain(text.slice(0, 300)).replace(/^[^\p{L}]+/u, "");
  if (!doneWord.test(words)) return undefined;
  const remark = words.replace(doneWord, "").replace(/[|·•][^|·•:]{1,30}:.*/, "");
  return /\p{L}/u.test(remark.replace(stamp, "")) ? remark : "";
}

export function asideFor(status: Status | undefined, reason: string): Story["aside"] {
  return status === "skipped" || status === "blocked" ? { as: status, reason } : undefined;
}

export function unclearStatus(written: string): string {
  return `the status "${plain(written).slice(0, 80)}" does not plainly say done, so the story stays open. If it is finished, write only "done".`;
}
