import { gitHubMirror } from "../../src/github/mirror.ts";
import { Ledger } from "../../src/store/ledger.ts";
import { leaveIfSurplus, workUnderLease } from "../../src/worker/worker.ts";
import { simulatedEffects } from "./effects.ts";
import { OUTAGE } from "./world.ts";

const MISHAP_WITHIN_MS = 40_000;

/** The real worker, wired as the action wires it. It may be cancelled, run out of time or lose the network. */
export async function runJob(scene, self, job) {
  const { world, remote, github, config } = scene;
  const { clock } = self;
  const cancel = new AbortController();
  const strikes = (probability) => world.isHostile && world.chance(probability);
  const soon = () => world.random() * MISHAP_WITHIN_MS;
  if (strikes(0.1)) clock.after(soon(), () => cancel.abort());
  if (strikes(0.05)) clock.after(soon(), () => (self.offlineUntil = world.now + world.random() * 45 * 60_000));

  const ledger = await Ledger.open(remote.storeFor(self, true), remote.run.id, clock.now);
  const mirror = gitHubMirror(github.hubFor(self), { job: String(job.id) });
  const place = {
    ledger,
    mirror,
    clock,
    config,
    journal: {
      // The worker tries again after any error, which would hide a broken rule.
      note(line) {
        if (line.startsWith("Will try again") && !line.includes(OUTAGE)) world.tolerate(new Error(line));
      },
    },
    job: { id: String(job.id), dispatch: job.display_title },
    slots: config.parallel,
    pace: { saveMs: config.sync, pollMs: config.sync },
    signal: cancel.signal,
    retireAt: strikes(0.05) ? world.now + soon() : undefined,
    endAt: strikes(0.05) ? world.now + soon() : undefined,
    secrets: () => [],
  };
  if (await leaveIfSurplus(place)) return;
  await workUnderLease(place, async (worker) => {
    await self.sleep(2000);
    ledger.apply({ type: "toolsChosen", worker, configured: ["test"], detected: [] });
    if (remote.hasRiskyCi) ledger.apply({ type: "pushRiskSeen", worker, workflows: ["ci.yml"] });
    return () => simulatedEffects(scene, self);
  });
}
