import { quote } from "shell-quote";
import { LOCAL_TOOLS } from "../config/detect/conventions.ts";
import { commitMessage } from "../report/commit.ts";
import { type CommitStyle, choreSubjects, hasStyle, reworded, styleOf, subjectsFor } from "../report/commit-style.ts";
import { commitText } from "../report/text.ts";
import type { Change, Chore, Run } from "../run/run.ts";
import { asStory, tipOf } from "../run/stories.ts";
import type { StoryAssignment } from "./attempt/assignment.ts";
import type { Checkout } from "./checkout.ts";
import type { Toolchain } from "./toolchain.ts";
import type { Workplace } from "./workplace.ts";

const LONGEST_SUBJECT = 100;
/** How commitlint sums up a message that it refuses, as opposed to failing to start. */
const REFUSED = /found [1-9]\d* problems/;

export interface Wording {
  subject?: string;
  pullTitle?: string;
  /** commitlint's output, when it took no subject. */
  refusal?: string;
}

export function withResult(change: Change, result: Change["result"]): Change {
  return { ...change, result: { ...change.result, ...result } };
}

export function messageOf({ config, repository }: Workplace, story: Change): string {
  return commitMessage(story, config.signoff ? repository.author : undefined);
}

/** Chooses a subject in the repository's style, and the pull request's title if there is none yet. */
export async function wordingOf(
  assignment: StoryAssignment,
  convention: { style: CommitStyle; commitlint: boolean },
  { story, offered, files }: { story: Change; offered?: string; files: readonly string[] },
): Promise<Wording> {
  const { place, run } = assignment;
  const { style, commitlint } = convention;
  const given = [offered, story.result.subject].flatMap((text) => (text ? commitText(text).replace(/\s+/g, " ") : []));
  const usable = given.filter((text) => text.length <= LONGEST_SUBJECT && (commitlint || hasStyle(text, style)));
  let refusal: string | undefined;
  for (const subject of new Set([...usable, ...subjectsFor(story, files, style)])) {
    const objection = commitlint ? await lint(assignment, messageOf(place, withResult(story, { subject }))) : undefined;
    refusal ??= objection;
    if (objection) continue;
    if (place.ledger.run.stories.some(({ result }) => result.pullTitle)) return { subject };
    const title = reworded(
      subject,
      run.plan.title || story.title,
      asStory(story)?.origin === "plan" && run.stories.length > 1 ? "feat" : undefined,
    );
    return {
      subject,
      pullTitle: title && !(commitlint && (await lint(assignment, commitText(title)))) ? title : subject,
    };
  }
  return { refusal };
}

/** What it takes to word a commit outside an attempt. */
export interface WordingTools {
  toolchain: Toolchain;
  borrow: <Result>(use: (checkout: Checkout) => Promise<Result>) => Promise<Result>;
  signal: AbortSignal;
}

/** The message of a merge, a revert or a progress record, which has no agent to word it. */
export async function choreMessage(
  place: Workplace,
  wordingTools: WordingTools,
  run: Run,
  story: Chore,
): Promise<string> {
  const { toolchain, signal } = wordingTools;
  const tip = tipOf(run);
  const { commitlint } = await toolchain.at(tip);
  const style = styleOf(toolchain.subjects, commitlint);
  const [first = messageOf(place, story), ...others] = (style ? choreSubjects(run, story, style) : []).map((subject) =>
    messageOf(place, withResult(story, { subject })),
  );
  if (!commitlint) return first;
  return wordingTools.borrow(async (checkout) => {
    await checkout.prepare({ head: tip, tree: await place.repository.treeOf(tip) }, signal);
    for (const message of [first, ...others]) if (!(await lint({ checkout, place, signal }, message))) return message;
    place.journal.note(`commitlint accepts none of Ralph's messages for "${story.title}", so the first is used.`);
    return first;
  });
}

/** Its objection, if any. Where commitlint is configured but not installed, nothing objects. */
async function lint(
  { checkout, place, signal }: Pick<StoryAssignment, "checkout" | "place" | "signal">,
  message: string,
): Promise<string | undefined> {
  const script = `${LOCAL_TOOLS}; printf %s ${quote([message])} | commitlint`;
  const { ok, output } = await checkout.shell("commitlint", script, place.config.limits.gate, signal);
  if (ok || REFUSED.test(output)) return ok ? undefined : output;
  if (!signal.aborted) place.journal.note(`commitlint could not check a message: ${output.slice(0, 300)}`);
  return undefined;
}
