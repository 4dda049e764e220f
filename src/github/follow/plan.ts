import { prose } from "../../report/text.ts";
import { textHash } from "../../run/hash.ts";
import { differs } from "../../run/revisions.ts";
import { oneStory } from "../../run/start.ts";
import { isFinished } from "../../run/status.ts";
import type { Ledger } from "../../store/ledger.ts";
import { branchTip } from "../../store/rest.ts";
import { type Hub, where } from "../client.ts";
import type { Issue } from "../payloads.ts";
import { isVouchedFor, isWriter, lastEdit } from "../permission.ts";
import { markSeen, reply } from "../runs.ts";
import { fetchIssue, readSource } from "../source.ts";

const TOO_LATE =
  "This run has finished, so an edit of its plan changes nothing. Comment `/ralph add <text>` to give it more to do.";

interface Rereading {
  by: string;
  issue?: Issue;
  cause: string;
  isIssueEdit?: boolean;
  /** The run has finished, so a change gets only a reply. */
  isLate?: boolean;
  tip?: string;
}

/** Reads a run's PRD again, from an issue that a writer vouches for or else from its file, and proposes what changed. */
export async function rereadPlan(
  hub: Hub,
  ledger: Ledger,
  { by, issue, cause, isIssueEdit, isLate, tip }: Rereading,
): Promise<void> {
  const { run } = ledger;
  const commit = tip ?? (await branchTip(hub, run.base.branch));
  if (!commit || run.closed) return;
  const fromIssue = issue && (await readSource(hub, commit, { issue }));
  // A run that was started with both an issue and a file keeps to the file, unless a plan is now written in the issue.
  const isOwnSource =
    fromIssue &&
    "prd" in fromIssue &&
    (fromIssue.path !== undefined || (isIssueEdit && fromIssue.reading.kind === "plan"));
  const { path } = run.source;
  const source = fromIssue && (path === undefined || isOwnSource) ? fromIssue : await readSource(hub, commit, { path });
  if ("error" in source) {
    return reply(
      ledger,
      cause,
      `The edited plan cannot be read, so the run keeps the one it has.\n\n${prose(source.error, 4000)}`,
    );
  }
  const { reading, prd } = source;
  // An edited goal becomes a request to the planner, so the run's source stays the first text.
  const goalEdits = run.ledger.seen.filter((id) => id.startsWith("goal:"));
  const isNewGoal = textHash(prd) !== (goalEdits.at(-1)?.split(":")[1] ?? run.source.prd);
  if (isLate) {
    const isNews = reading.kind === "plan" ? differs(run, reading.plan) : isNewGoal;
    if (isNews) reply(ledger, `late-edit:${run.finishedAt}`, TOO_LATE);
    markSeen(ledger, cause);
  } else if (reading.kind === "plan") ledger.apply({ type: "planEdited", id: cause, plan: reading.plan, prd });
  else if (!run.settings.workflow.plan)
    ledger.apply({ type: "planEdited", id: cause, plan: oneStory(source.title, reading.text), prd });
  else if (isNewGoal) {
    const command = { name: "revise", text: `The goal has been edited. It now reads:\n\n${reading.text}` } as const;
    ledger.apply({ type: "commanded", id: `goal:${textHash(prd)}:${goalEdits.length}`, by, command });
  }
}

/** Notices a writer's edit of the issue's text. It is read as it stands, whatever order the deliveries came in. */
export async function followIssueText(hub: Hub, ledger: Ledger, issue: Issue): Promise<void> {
  const { run } = ledger;
  if (run.issue !== issue.number || issue.pull_request || run.closed) return;
  const edit = await lastEdit(hub, issue.node_id);
  if (!edit?.by || edit.at < run.createdAt - (run.createdAt % 1000)) return;
  const cause = `edit:${edit.at}:${textHash(edit.body)}`;
  if (run.ledger.seen.includes(cause) || !(await isWriter(hub, edit.by))) return;
  await rereadPlan(hub, ledger, {
    by: edit.by.login,
    issue: { ...issue, body: edit.body },
    cause,
    isIssueEdit: true,
    isLate: isFinished(run),
  });
  markSeen(ledger, cause);
}

/** Notices a commit on the base that changes the run's plan file. */
export async function followPlanFile(hub: Hub, ledger: Ledger): Promise<void> {
  const { run } = ledger;
  const { path } = run.source;
  if (path === undefined || run.closed) return;
  const tip = await branchTip(hub, run.base.branch);
  if (!tip || tip === run.base.commit) return;
  const lastChange = async (sha: string) =>
    (await hub.octokit.repos.listCommits({ ...where(hub), sha, path, per_page: 1 })).data[0];
  const last = await lastChange(tip);
  const cause = `plan:${last?.sha}`;
  if (run.ledger.seen.includes(cause) || last?.sha === (await lastChange(run.base.commit))?.sha) return;
  const issue = await fetchIssue(hub, run.issue);
  const isTrusted = issue && (await isVouchedFor(hub, issue, run.createdAt));
  await rereadPlan(hub, ledger, {
    by: last?.author?.login ?? run.startedBy,
    issue: isTrusted ? issue : undefined,
    cause,
    isLate: isFinished(run),
    tip,
  });
}
