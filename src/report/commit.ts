import type { Change } from "../run/run.ts";
import { isChore } from "../run/stories.ts";
import { commitText } from "./text.ts";

const WIDTH = 72;
/** commitlint's usual limit for a line of the body. */
const UNBROKEN = /\S{100}(?=\S)/g;

function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

function wrap(text: string): string {
  return text.replace(new RegExp(`(?=.{${WIDTH + 1}})(.{1,${WIDTH}}|\\S+) +`, "g"), "$1\n").replace(UNBROKEN, "$&\n");
}

/** Without a `subject` in the repository's own style, the first line is the story's id and title. */
export function commitMessage(story: Change, signer?: { name: string; email: string }): string {
  const title = oneLine(isChore(story) ? story.title : `${story.id}: ${story.title}`).replace(/\.$/, "");
  const isCut = !story.result.subject && title.length > WIDTH;
  const subject = isCut
    ? `${title.slice(0, WIDTH - 1).replace(/\s+\S*$/, "")}…`
    : oneLine(story.result.subject ?? title);
  const why =
    story.result.summary ??
    oneLine(story.description.trim().split(/\n\s*\n/)[0] ?? "")
      .replaceAll("**", "")
      .slice(0, 600);
  const body = [isCut && title, why !== story.title && why].filter((part): part is string => Boolean(part)).map(wrap);
  const trailers = [
    !isChore(story) && `Ralph-Story: ${commitText(oneLine(story.id))}`,
    signer && `Signed-off-by: ${signer.name} <${signer.email}>`,
  ].filter(Boolean);
  return `${[commitText([subject, ...body].join("\n\n")), trailers.join("\n")].join("\n\n").trim()}\n`;
}
