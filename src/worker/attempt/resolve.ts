import { resumedResolvePrompt, storyPrompt } from "../../prompts/story.ts";
import type { AttemptEnd } from "../../run/events.ts";
import { choreKind, isChore, tipOf } from "../../run/stories.ts";
import { hunksOf, isLockfile, relock, withMarkers } from "../conflicts.ts";
import { replayMerging } from "../syntax-merge.ts";
import { messageOf } from "../wording.ts";
import type { StoryAssignment } from "./assignment.ts";
import { collectChanges, commitChanges } from "./changes.ts";
import { formatStory } from "./format.ts";
import { runSession, type SessionEnd } from "./session.ts";

/** Only a resolution that is accepted is kept, so no marker can become part of the story's work. */
export async function attemptResolve(assignment: StoryAssignment): Promise<AttemptEnd> {
  const { place, checkout, run, signal } = assignment;
  const { change: story } = assignment.task;
  const start = tipOf(run);
  const work = story.work ?? { start, commit: start };
  const { tree, conflicts, stages, merged } = await replayMerging(place.repository, story, start);
  const unneeded: AttemptEnd = { outcome: { as: "unneeded" }, spend: { usd: 0 } };
  if (conflicts.length === 0) return unneeded;
  const formatted = await formatMerge(assignment, start);
  if (formatted) return { ...unneeded, ...formatted };
  // After a failure, the lockfiles too go to the agent.
  const lockfiles = story.tries.conflict?.failures ? [] : conflicts.filter(isLockfile);
  const paths = conflicts.filter((path) => !lockfiles.includes(path));
  const contents = { head: start, tree, stages };
  if (lockfiles.length > 0) {
    await checkout.workspace.fill(contents);
    contents.tree = await checkout.workspace.restore(start, lockfiles);
    contents.stages = stages.filter((stage) => paths.some((path) => stage.endsWith(`\t${path}`)));
  }
  let session: Extract<SessionEnd, { result: unknown }> | undefined;
  if (paths.length > 0) {
    await checkout.prepare(contents, signal, story.id);
    const hunks = await hunksOf(checkout, paths);
    const end = await runSession(
      assignment,
      (setting) => storyPrompt(setting, story, "resolve", { conflicts: hunks }),
      { start, objections: async () => [], resumed: (path) => resumedResolvePrompt(run, story, hunks, path) },
    );
    if ("outcome" in end) return { ...end.told, outcome: end.outcome };
    session = end;
  }
  const told = session?.told ?? unneeded;
  function failed(reason: string, output?: string): AttemptEnd {
    return { ...told, outcome: signal.aborted ? { as: "interrupted" } : { as: "failed", reason, output } };
  }
  const stale = await relock(checkout, lockfiles, place.config.limits.setup, signal);
  const opening = { start, tree: contents.tree };
  const collected = await collectChanges(assignment, opening);
  // Looked for once the changes are collected, since a file that is put back brings its markers with it.
  const marked = await withMarkers(place.repository, checkout, paths, [start, work.commit]);
  if (collected.violation) return failed(collected.violation.reason);
  if (marked.length > 0) return failed(`Conflict markers are left in ${marked.slice(0, 5).join(", ")}.`);
  if (stale) return failed(`${stale.name} could not be regenerated.`, stale.output);
  const isIdle = collected.tree === contents.tree || (collected.files.length === 0 && choreKind(story) !== "merge");
  if (session && isIdle && session.result.status !== "satisfied") {
    return failed("The agent left the conflict as it was, or dropped the story's change.");
  }
  const left = await commitChanges(assignment, opening, collected, messageOf(place, story));
  return {
    ...told,
    ...left,
    merged,
    changedChecks: session?.result.changedChecks,
    outcome: { as: session ? "changed" : "unneeded" },
  };
}

/**
 * A merge by syntax can be red only for its layout, such as a line that has grown too long. So the first red one gets
 * a second chance, if the project's formatter changes it.
 */
async function formatMerge(assignment: StoryAssignment, start: string) {
  const { place, checkout, run, signal } = assignment;
  const { change: story } = assignment.task;
  const { conflict, mismerged } = story.tries;
  if (isChore(story) || !conflict?.red || conflict.failures > 0 || mismerged?.length !== conflict.paths.length)
    return undefined;
  const afresh = { ...story, tries: { ...story.tries, mismerged: [] } };
  const { tree, conflicts, merged } = await replayMerging(place.repository, afresh, start);
  if (conflicts.length > 0) return undefined;
  await checkout.prepare({ head: start, tree }, signal, story.id);
  const { formatters } = await checkout.toolchain.at(place.config.setup === "" ? run.base.commit : tree);
  const opening = { start, tree };
  await formatStory(assignment, formatters, opening);
  const collected = await collectChanges(assignment, opening);
  if (collected.violation || collected.tree === tree) return undefined;
  return { ...(await commitChanges(assignment, opening, collected, messageOf(place, story))), merged };
}
