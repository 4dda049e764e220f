import { code, inline } from "../../report/text.ts";
import { isSettled } from "../../run/stories.ts";
import type { Ledger } from "../../store/ledger.ts";
import type { CiFailure } from "../ci/failure.ts";
import { failedServices } from "../ci/services.ts";
import { failedWorkflows } from "../ci/workflows.ts";
import type { Hub } from "../client.ts";
import { pullOf } from "../places.ts";
import { markSeen, reply } from "../runs.ts";

/** Looks at the repository's own CI on the branch's newest commit, and asks for a repair of what the run broke. */
export async function followCi(hub: Hub, ledger: Ledger): Promise<void> {
  const { run } = ledger;
  if (run.closed || run.head === run.base.commit) return;
  for (const failure of [...(await failedWorkflows(hub, run)), ...(await failedServices(hub, run))])
    await judge(ledger, failure);
}

async function judge(ledger: Ledger, { key, name, examine }: CiFailure): Promise<void> {
  const { run } = ledger;
  const id = `ci:${key}:${run.head}`;
  const repairs = run.stories.filter(({ origin }) => origin === "ci");
  if (run.ledger.seen.includes(id) || !repairs.every(isSettled)) return;
  const found = await examine();
  // It may have been run again, and a run that has just changed is swept for the result.
  if (!found) return markSeen(ledger, `${id}:again`);
  if (found === "base") {
    const text = `**${inline(name, 100)}** fails here, but it fails on ${code(run.base.branch)} too, so Ralph leaves it alone.`;
    return reply(ledger, `ci:${key}:base`, text, pullOf(run));
  }
  const { ciRepairs } = run.settings.limits;
  if (repairs.length >= ciRepairs) {
    const text = `"${name}" fails on the branch, and \`limits.ciRepairs\` (${ciRepairs}) is used up. Push a fix, or ask for one with \`/ralph add <text>\`.`;
    ledger.apply({ type: "noticed", id, notice: { kind: "BLOCKED", text } });
    return;
  }
  const task = `The repository's check "${name}" fails on this branch, and is not known to fail on its base. Fix the cause without weakening a check.`;
  const finding = { title: `Make ${name} pass`, description: [task, ...(await found.evidence())].join("\n\n") };
  ledger.apply({ type: "storiesRequested", id, origin: "ci", findings: [finding] });
}
