import { hatFor } from "../run/casting.ts";
import type { Run, RunStory } from "../run/run.ts";
import { isIn, isSettled, settlerOf, THE_PLAN } from "../run/stories.ts";
import { overviewFor } from "./overview.ts";
import { document, guidance, lastError, originalGoal, type Setting, section, standingOrders, storyText } from "./sections.ts";

const LINK_DETAIL = 600;
const OWN_CRITERIA =
  "The agent that built this wrote those criteria itself. Judge the change by the text above them, and by any comments: report what is asked there and not done.";

export function runPrompt(setting: Setting, kind: "link" | "review"): string {
  const { run, config, library } = setting;
  return document(
    library.templates[kind],
    hatFor(config, { kind })?.instructions,
    kind === "review" && standingOrders(setting, { kind }),
    overviewFor(run, "").shared,
    kind === "review" && guidance(setting, run.plan.title),
    (kind === "link" ? linkPrompt(run) : reviewPrompt(run)).trim(),
    kind === "review" && lastError(run.review.error),
  );
}

function entry(story: RunStory, text: string): string {
  return `### ${story.id} ${story.title}\n\n${text}`.trim();
}

function linkPrompt(run: Run): string {
  const stories = run.stories.filter(
    (story) => story.origin === "plan" && (!isSettled(story) || story.progress.state === "deferred"),
  );
  const entries = stories.map((story) => {
    const declared = story.declared ? `\n\nDeclared dependencies: ${story.dependsOn.join(", ") || "none"}` : "";
    return entry(story, storyText(story).slice(0, LINK_DETAIL) + declared);
  });
  return section("Stories", ...entries);
}

function reviewPrompt(run: Run): string {
  const stories = run.stories.filter((story) => settlerOf(story) !== THE_PLAN);
  const entries = stories.map((story) => {
    if (story.progress.state === "satisfied")
      return entry(story, `${storyText(story)}\n\nAn agent found this met already and changed nothing. Check that.`);
    return entry(
      story,
      isIn(story, "queued", "done", "marked")
        ? [storyText(story), story.stated && OWN_CRITERIA].filter(Boolean).join("\n\n")
        : "Left out on purpose. Report nothing about it.",
    );
  });
  const change = section("The change", `Read all of it: \`git diff ${run.base.merged ?? run.base.commit} HEAD\``);
  // A goal that was built in one session is its story's text.
  return document(!stories.some(({ stated }) => stated) && originalGoal(run), section("Stories", ...entries), change);
}
