import type { Ledger } from "../../store/ledger.ts";
import { branchTip } from "../../store/rest.ts";
import type { Hub } from "../client.ts";

/** Notices someone else's push to a run's branch, for a worker to look at. One that is at work sees it by itself. */
export async function followPush(hub: Hub, ledger: Ledger): Promise<void> {
  const { run } = ledger;
  // Until there is a plan, a worker would have no stories to look for on the branch.
  if (run.closed || run.revision === 0 || run.leases.workers.length > 0) return;
  const commit = await branchTip(hub, run.branch);
  if (commit) ledger.apply({ type: "branchPushed", commit });
}
