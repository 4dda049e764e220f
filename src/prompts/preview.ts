import type { Config } from "../config/config.ts";
import { listedCommands } from "../config/detect/listed.ts";
import { advance } from "../run/advance.ts";
import { attachmentsOf } from "../run/discussion.ts";
import { ranked } from "../run/ranking.ts";
import type { Run } from "../run/run.ts";
import { dueTasks, kindFor } from "../run/schedule.ts";
import { findChange, isSettled } from "../run/stories.ts";
import { goalPrompt } from "./goal.ts";
import type { Library } from "./library.ts";
import { linkPrompt } from "./link.ts";
import { reviewPrompt } from "./review.ts";
import { storyPrompt } from "./story.ts";

/**
 * The prompt that a story's next attempt would get; without a story, that of the run's next attempt. A plan that waits
 * for approval is taken as approved.
 */
export function previewPrompt(
  saved: Run,
  config: Config,
  id: string | undefined,
  library: Library,
): { prompt: string } | { error: string } {
  const approval = { type: "commanded", command: { name: "approve" }, by: "", at: saved.ledger.updatedAt } as const;
  const run = saved.proposal ? advance(saved, { ...approval, hash: saved.proposal.hash }).run : saved;
  const setting = { run, config: { ...config, listed: listedCommands(library.agentsMd ?? "") }, library };
  const attachments = attachmentsOf(run).map(({ kind, target }) =>
    kind === "path" ? target : `${target} (fetched when the attempt starts)`,
  );
  const now = { attachments, subjects: run.repository.subjectExamples };
  if (id === undefined && run.planning) return { prompt: goalPrompt(setting, run.planning, now) };
  const [next] = id === undefined ? ranked(run, dueTasks(run)) : [];
  if (next?.kind === "link") return { prompt: linkPrompt(setting) };
  if (next?.kind === "review") return { prompt: reviewPrompt(setting, run.review.commit) };
  const open = next?.change ?? run.stories.find((story) => !isSettled(story));
  const story = id === undefined ? open : findChange(run, id);
  if (story) return { prompt: storyPrompt(setting, story, kindFor(story), now) };
  return id === undefined ? { prompt: "No attempt is left to make." } : { error: `There is no story ${id}.` };
}
