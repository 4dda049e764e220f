import { linkPrompt } from "../../prompts/link.ts";
import type { AttemptEnd } from "../../run/events.ts";
import { tipOf } from "../../run/stories.ts";
import type { Assignment } from "./assignment.ts";
import { runSession } from "./session.ts";

/** Finds which stories need which. Whatever it does to its checkout is thrown away. */
export async function attemptLink(assignment: Assignment): Promise<AttemptEnd> {
  const start = await openAtTip(assignment, false);
  const session = await runSession(assignment, linkPrompt, { start, objections: async () => [] });
  if (!("result" in session)) return { ...session.told, outcome: session.outcome };
  const { dependsOn, graph, stories, files } = session.result;
  return { ...session.told, outcome: { as: "linked", graph: dependsOn ?? graph ?? stories, files } };
}

/** For a session that only reads. Gives the commit. */
export async function openAtTip(
  { place, checkout, run, task, signal }: Assignment,
  needsSetup: boolean,
): Promise<string> {
  const contents = { head: tipOf(run), tree: await place.repository.treeOf(tipOf(run)) };
  await (needsSetup
    ? checkout.prepare(contents, signal, task.kind)
    : Promise.all([checkout.workspace.fill(contents), checkout.seat.refresh()]));
  return contents.head;
}
