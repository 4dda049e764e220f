import { isReviewed, reviewable } from "../run/review.ts";
import type { Change, ChangedChecks, Run, RunStory } from "../run/run.ts";
import { counted } from "./figures.ts";
import { bindingGates } from "./gates.ts";
import { facts, folded, list, page, quote, series } from "./page.ts";
import { criteriaTable } from "./proof.ts";
import { storyIds, storyName } from "./stories.ts";
import { code, fenced, inline, prose } from "./text.ts";

// What running left open, and what the closing review made of it.

const CHANGED_CHECKS_BYTES = 14_000;

/** An edit that nobody declared, and that changed no run's result, is only worth a look. */
export function checksToShow({ inspection: { changedChecks } }: Change): ChangedChecks | undefined {
  const files = changedChecks?.files.filter(({ why }) => changedChecks.effect || why !== undefined) ?? [];
  return files.length > 0 || changedChecks?.effect ? { ...changedChecks, files } : undefined;
}

export function changedChecks(stories: readonly RunStory[]): string {
  const changing = stories.filter(checksToShow);
  const room = Math.max(300, CHANGED_CHECKS_BYTES / changing.length / 3);
  function account(story: RunStory): string {
    const { files = [], effect } = checksToShow(story) ?? {};
    const diff = files.flatMap(({ path, diff: lines }) => (lines ? `--- ${path}\n${lines.trimEnd()}` : [])).join("\n");
    return page(
      storyName(story),
      list(files, ({ path, why }) => facts(code(path.slice(-200)), why && inline(why, 300)), room),
      story.allowed.checks ? "A person allowed this." : rulingOn(story),
      folded("Before and after", diff && fenced(diff, room), effect && fenced(effect, room / 2)),
    );
  }
  return series(changing, account, CHANGED_CHECKS_BYTES);
}

export function satisfiedAccount(story: RunStory): string {
  const reason = inline(story.result.summary ?? "Its agent gave no reason.", 300);
  return page(facts(storyName(story), reason), criteriaTable(story, 1000), rulingOn(story));
}

function rulingOn({ review }: RunStory): string {
  if (!review || !("why" in review)) return "";
  const verdict = review.as === "accepted" ? "The review accepted it" : "The review ruled against it";
  const overruled = review.as === "overruled" ? `, and ${inline(review.by, 60)} overruled that` : "";
  return `${verdict}${overruled}${review.why ? `: ${inline(review.why, 400)}` : "."}`;
}

function unreadIds(run: Run): string[] {
  if (!isReviewed(run.settings) || run.finishedAt === undefined) return [];
  return reviewable(run).flatMap(({ id, review }) => (!review || review.as === "unread" ? id : []));
}

export function reviewAccount(run: Run): string {
  const { rounds, summary, findings, overruled } = run.review;
  const fixes = run.stories.filter(({ origin }) => origin === "review").length;
  const found =
    fixes > 0 ? `asked for ${counted(fixes, "fix", "fixes")}, listed among the stories` : "asked for no fixes";
  const unread = unreadIds(run);
  const left = [
    ...findings.map(({ title, description }) => facts(inline(title, 200), inline(description, 300))),
    ...run.stories.flatMap((story) =>
      story.review?.as === "overruled" ? facts(storyName(story), rulingOn(story)) : [],
    ),
  ];
  return page(
    unread.length > 0 && `⚠️ ${rounds > 0 ? `Not reviewed: ${storyIds(unread)}.` : "The change was not reviewed."}`,
    rounds > 0 && `A fresh agent read the change against the plan and ${found}.`,
    summary && quote(prose(summary, 2000)),
    left.length > 0 && overruled && `⚠️ ${inline(overruled, 60)} accepted the work in spite of these points:`,
    list(left, (line) => line, 3000),
  );
}

/** The same for a terminal, in plain text. */
export function reviewLines(run: Run): string[] {
  const unread = unreadIds(run);
  const changed = run.stories.flatMap((story) =>
    (checksToShow(story)?.files ?? []).map(({ path, why }) => `  ${story.id} ${path}${why ? `: ${why}` : ""}`),
  );
  const idle = run.train.verdict?.results.filter(({ ok, tests }) => ok && tests === 0).map(({ name }) => name) ?? [];
  const isAllIdle = idle.length === bindingGates(run).length;
  return [
    idle.length > 0 && `${isAllIdle ? "Nothing was verified: " : ""}${idle.join(", ")} found no tests to run.`,
    changed.length > 0 && ["Changed checks:", ...changed].join("\n"),
    run.review.summary && `Review: ${run.review.summary}`,
    unread.length > 0 && `Not reviewed: ${unread.slice(0, 20).join(", ")}${unread.length > 20 ? ", …" : ""}`,
  ].filter((line): line is string => Boolean(line));
}
