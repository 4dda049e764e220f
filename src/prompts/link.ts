import { hatFor } from "../run/agent-choice.ts";
import { isSettled } from "../run/stories.ts";
import { overviewFor } from "./overview.ts";
import { document, type Setting, section, storyEntry, storyText } from "./sections.ts";

const LINK_DETAIL = 600;

export function linkPrompt({ run, config, library }: Setting): string {
  const stories = run.stories.filter(
    (story) => story.origin === "plan" && (!isSettled(story) || story.progress.state === "deferred"),
  );
  const entries = stories.map((story) => {
    const declared = story.declared ? `\n\nDeclared dependencies: ${story.dependsOn.join(", ") || "none"}` : "";
    return storyEntry(story, storyText(story).slice(0, LINK_DETAIL) + declared);
  });
  return document(
    library.templates.link,
    hatFor(config, { kind: "link" })?.instructions,
    overviewFor(run, "").shared,
    section("Stories", ...entries),
  );
}
