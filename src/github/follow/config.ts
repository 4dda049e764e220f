import { commitLink } from "../../report/links.ts";
import { code, prose } from "../../report/text.ts";
import { configCommit, reconfiguration, takesConfig } from "../../run/reconfigure.ts";
import type { Ledger } from "../../store/ledger.ts";
import { branchTip } from "../../store/rest.ts";
import type { Hub } from "../client.ts";
import { configAt, isConfigChanged } from "../files.ts";
import { linksOf } from "../places.ts";
import { reply } from "../runs.ts";
import { followJobs } from "./jobs.ts";

/** For a run that is about to be resumed: takes the base's config if that has changed, or says why not. */
export async function followConfig(
  hub: Hub,
  ledger: Ledger,
  { cause, by, on, thread, tip }: { cause: string; by: string; on?: number; thread?: number; tip?: string },
): Promise<void> {
  const { run } = ledger;
  if (!takesConfig(run) || run.ledger.seen.includes(cause)) return;
  const commit = tip ?? (await branchTip(hub, run.base.branch));
  if (!commit || !(await isConfigChanged(hub, configCommit(run), commit))) return;
  const before = await configAt(hub, configCommit(run), run.options.overrides);
  const after = await configAt(hub, commit, run.options.overrides);
  await followJobs(hub, ledger);
  const old = "config" in before ? before.config : undefined;
  const refusal =
    "error" in after
      ? after.error
      : ledger.apply({ ...reconfiguration(ledger.run, old, after.config), id: `${cause}:config`, by, commit });
  const base = code(run.base.branch);
  const text = refusal
    ? `The config on ${base} has changed, but the run keeps the one it has.\n\n${prose(refusal, 4000)}`
    : `The run now uses the config on ${base}, as of ${commitLink(commit, linksOf(hub, run))}.`;
  reply(ledger, `${cause}:config:reply`, text, on, thread);
}
