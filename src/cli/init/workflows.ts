import { WORKFLOW_PATH } from "../../github/workflow.ts";
import { upgradedFiles, type WorkflowChoices, workflowFiles } from "../../setup/workflow.ts";
import { readWorkflow, UPGRADE } from "../doctor/workflow.ts";
import type { Checkout } from "./checkout.ts";
import type { Consent } from "./finish.ts";

export interface Workflows {
  files: Record<string, string | undefined>;
  /** Whether they replace the files that are there. */
  isUpgrade?: boolean;
  notes: string[];
}

/** For a workflow that is kept: its upgrade if that is wanted, or else the files that belong with it. */
export async function besideKept(
  checkout: Checkout,
  choices: Omit<WorkflowChoices, "uses">,
  consent: Consent | undefined,
  chooseAction: () => Promise<{ uses?: string; notes: string[] }>,
): Promise<Workflows> {
  const kept = readWorkflow(checkout.top);
  const unchanged = (...notes: string[]) => ({ files: { [WORKFLOW_PATH]: undefined }, notes });
  if (!kept || "error" in kept || !kept.takesEvents || choices.appUrl) return unchanged();
  if (!kept.hasSchedule) return { files: workflowFiles({ ...choices, uses: kept.uses }), notes: [] };
  const question = `${UPGRADE.why} Upgrade it, keeping your edits?`;
  if (!(await consent?.ask(question))) return unchanged(`${UPGRADE.why} ${UPGRADE.how}`);
  if (await checkout.home?.git("diff", "--name-only", "HEAD", "--", WORKFLOW_PATH))
    return unchanged(`${WORKFLOW_PATH} was not upgraded. Commit your changes to it first.`);
  // The release that it names knows nothing of the other workflows.
  const { uses, notes } = await chooseAction();
  if (!uses) return unchanged(...notes);
  const files = upgradedFiles(kept.text, { ...choices, uses });
  if (files) return { files, isUpgrade: true, notes };
  return unchanged(`${WORKFLOW_PATH} was not upgraded, as it lacks the jobs "work" and "event". Delete it first.`);
}
