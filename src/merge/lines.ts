import { common, each, isSettled, joined, regions, settle, type Three, type Versions } from "./versions.ts";

function linesOf(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

function piecesOf(lines: Three<string[]>, isBackwards = false): Versions[] {
  const turned = <T>(all: T[]) => (isBackwards ? all.toReversed() : all);
  const all = each((side) => turned(lines[side]));
  const kept = { ours: new Map(common(all.base, all.ours)), theirs: new Map(common(all.base, all.theirs)) };
  return turned(
    regions(all, kept).flatMap(({ between, shared }) => [
      settle(each((side) => turned(between[side]).join(""))),
      ...(shared ? [shared] : []),
    ]),
  );
}

/**
 * Merges changes that do not touch, as git does. Repeated lines can make two changes at one place look apart, so it
 * must come to the same from either end.
 */
export function mergeLines(versions: Versions): string | undefined {
  const lines = each((side) => linesOf(versions[side]));
  const [forwards, backwards] = [joined(piecesOf(lines)), joined(piecesOf(lines, true))];
  return isSettled(forwards) && isSettled(backwards) && forwards.ours === backwards.ours ? forwards.ours : undefined;
}

/** The text with git's markers around what conflicts. Nothing, if no lines do. */
export function withMarkers(versions: Versions): string | undefined {
  const pieces = piecesOf(each((side) => linesOf(versions[side])));
  if (pieces.every(isSettled)) return undefined;
  const end = versions.ours.includes("\r\n") ? "\r\n" : "\n";
  const ended = (text: string) => (text === "" || text.endsWith("\n") ? text : text + end);
  return pieces
    .map((piece) =>
      isSettled(piece)
        ? piece.ours
        : `<<<<<<< ours${end}${ended(piece.ours)}=======${end}${ended(piece.theirs)}>>>>>>> theirs${end}`,
    )
    .join("");
}
