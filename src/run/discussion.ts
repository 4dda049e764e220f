import { linkedFrom, withoutRepeats } from "../plan/attachments.ts";
import type { Attachment } from "../plan/plan.ts";
import type { Run, Said } from "./run.ts";

/** What was said on an issue before its label. */
export interface Discussion {
  /** By people with write access, oldest first. */
  comments: Said[];
  steering: Said[];
  /** How many comments other people wrote. */
  leftOut: number;
}

/** Every prompt holds the comments, so they have a limit. Later ones correct earlier ones, and are kept first. */
export const DISCUSSION_LENGTH = 20_000;

export function takeDiscussion(run: Run, { comments, steering, leftOut }: Discussion): void {
  let room = DISCUSSION_LENGTH;
  const kept = comments.toReversed().flatMap(({ by, text }) => {
    const part = text.slice(0, room);
    room -= part.length;
    return part ? { by, text: part === text ? text : `${part} […]` } : [];
  });
  const isCut = comments.reduce((length, { text }) => length + text.length, 0) > DISCUSSION_LENGTH;
  run.guidance.discussion = { comments: kept.reverse(), leftOut, ...(isCut && { isCut }) };
  for (const said of steering) steer(run, said);
}

/** A comment can arrive both with the label and as an event of its own. */
export function steer(run: Run, said: Said): undefined {
  run.guidance.steering = [
    ...run.guidance.steering.filter(({ by, text }) => by !== said.by || text !== said.text),
    said,
  ];
}

/** Pictures and uploads. A path in an issue is not relative to any file. */
export function uploadsIn(markdown: string): Attachment[] {
  return linkedFrom(markdown, "").attachments.filter(({ kind }) => kind === "url");
}

export function attachmentsOf({ plan, guidance: { discussion } }: Run): Attachment[] {
  return withoutRepeats([...plan.attachments, ...(discussion?.comments ?? []).flatMap(({ text }) => uploadsIn(text))]);
}
