import { rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { type Plan, WRITTEN } from "../plan/plan.ts";
import { planAsYaml, readEditedPlan } from "../plan/written.ts";
import { textHash } from "../run/hash.ts";
import { basisOf, latestPlan } from "../run/plan-view.ts";
import { openInEditor } from "../sandbox/trusted.ts";
import { Ledger } from "../store/ledger.ts";
import { environment, Home } from "./home.ts";
import { BadInput } from "./output.ts";
import { readSource } from "./source.ts";
import { printStatus, type Target } from "./status.ts";

const UNCHANGED = "The plan is as it was.";

export async function editCommand(target: Target): Promise<void> {
  const home = await Home.find();
  const { run } = await home.load(target.run);
  const ledger = (await Ledger.open(home.store(), run.id)) as Ledger;
  const said = await editPlan(home, ledger);
  printStatus(target, ledger.run, said);
}

/** Opens the run's latest plan in the user's editor, and proposes what they save. Gives a sentence on how that went. */
export async function editPlan(home: Home, ledger: Ledger): Promise<string> {
  const { id, source } = ledger.run;
  const plan = latestPlan(ledger.run);
  if (plan.stories.length === 0) throw new BadInput("There is no plan to edit yet.");
  if (source.path !== undefined && plan.format !== WRITTEN && plan.format !== "goal") {
    const path = resolve(home.top, source.path);
    await edit(path);
    const { reading, prd } = await readSource([path], home.top);
    if (reading.kind !== "plan") throw new BadInput(`${source.path} no longer holds any stories.`);
    return propose(ledger, { plan: reading.plan, prd }, path);
  }

  // Named after the plan, so that an edit which could not be read is there again on the next try.
  const [shown, basis] = [planAsYaml(plan), basisOf(ledger.run)];
  const name = `plan-${textHash(shown)}.yaml`;
  const path = join(home.folder, "runs", id, name);
  await home.write(home.read("runs", id, name) ?? shown, "runs", id, name);
  await edit(path);
  const text = home.read("runs", id, name) ?? "";
  const edited = readEditedPlan(plan, text, path);
  if ("error" in edited) throw new BadInput(`${edited.error}\nYour edit is kept, and opens when you edit again.`);
  const said = text === shown ? UNCHANGED : await propose(ledger, { plan: edited, prd: text, basis }, path);
  await rm(path);
  return said;
}

async function edit(path: string): Promise<void> {
  if (!(await openInEditor(path, environment)))
    throw new BadInput(
      "The editor ended with an error, so the plan is as it was. $VISUAL or $EDITOR names the editor.",
    );
}

async function propose(
  ledger: Ledger,
  edited: { plan: Plan; prd: string; basis?: string },
  path: string,
): Promise<string> {
  const before = ledger.run;
  const refusal = await ledger.record({ type: "planEdited", ...edited });
  if (refusal) throw new BadInput(`${refusal} Your edit is kept in ${path}.`);
  const { proposal, revision, planning } = ledger.run;
  const isSame = proposal?.hash === before.proposal?.hash && revision === before.revision && !planning;
  return isSame ? UNCHANGED : "Your edit is recorded.";
}
