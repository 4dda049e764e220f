import { DISCUSSION_LENGTH } from "../run/discussion.ts";
import type { Run } from "../run/run.ts";
import { counted } from "./figures.ts";

/** Which of the comments from before the label the agents get. Plain text. */
export function discussionLine({ guidance: { discussion } }: Run): string {
  if (!discussion) return "";
  const { comments, leftOut, isCut } = discussion;
  return [
    comments.length > 0 && `Agents read ${counted(comments.length, "earlier comment")} by people with write access.`,
    isCut && `Those comments pass ${DISCUSSION_LENGTH.toLocaleString("en-US")} characters, so the oldest are cut.`,
    leftOut > 0 && `${counted(leftOut, "comment")} by other people ${leftOut === 1 ? "was" : "were"} left out.`,
  ]
    .filter(Boolean)
    .join(" ");
}
