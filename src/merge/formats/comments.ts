import type { Syntax } from "../syntax.ts";

/** A list's items, and those of the file's comments that lie between them. */
export function withComments(
  items: Syntax[],
  comments: readonly Syntax[],
  [start, end]: readonly [number, number],
): Syntax[] {
  const between = comments.filter(
    (comment) =>
      comment.start >= start &&
      comment.end <= end &&
      !items.some((item) => item.start <= comment.start && comment.start < item.end),
  );
  return [...items, ...between].sort((a, b) => a.start - b.start);
}
