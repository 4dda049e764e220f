import { parseReply } from "../../commands/parse.ts";
import { tickedOptions } from "../../report/notices.ts";
import type { ParsedCommand } from "../../run/commands.ts";
import type { Question } from "../../run/run.ts";

const JUST_A_NUMBER = /^(?:(q\d+)[:,.]?\s+)?((?:option\s*)?\d{1,9})[.)]?$/i;
/** A shorter quote could be from anywhere. */
const SHORTEST_QUOTE = 12;

export function mayBeAnswer(body: string): boolean {
  return JUST_A_NUMBER.test(body.trim()) || /^\s{0,3}>/m.test(body);
}

/** The answer in a comment that holds no command. `open` are the questions that its author could see. */
export function answerIn(body: string, open: readonly Question[]): ParsedCommand[] {
  const { quoted, text } = parseReply(body);
  const [, named, number] = JUST_A_NUMBER.exec(text) ?? [];
  const meant = quoted ? quotedIn(quoted, open) : open;
  if (!text || meant.length === 0 || !(quoted || number)) return [];
  const question = named?.toUpperCase() ?? (meant.length === 1 ? meant[0]?.id : undefined);
  return [{ command: { name: "answer", question, text: number ?? text } }];
}

function quotedIn(quoted: string, open: readonly Question[]): Question[] {
  const heading = /\bDECISION (Q\d+)\b/.exec(quoted)?.[1];
  if (heading) return open.filter(({ id }) => id === heading);
  const quote = lettersOf(quoted);
  return open.filter(({ text }) => {
    const asked = lettersOf(text);
    return (asked !== "" && quote.includes(asked)) || (quote.length >= SHORTEST_QUOTE && asked.includes(quote));
  });
}

/** A quote is made from the rendered page, so only its letters can be trusted to match. */
function lettersOf(text: string): string {
  return text.toLowerCase().replace(/&#?\w+;|[^\p{L}\p{N}]/gu, "");
}

/** The options that an edit of a DECISION comment chose: those newly ticked, or the one left of several. */
export function chosenOptions(before: string, after: string): number[] {
  const [was, is] = [tickedOptions(before), tickedOptions(after)];
  return was.length > 1 && is.length === 1 ? is : is.filter((option) => !was.includes(option));
}
