import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { openIsolatedSandbox } from "../../src/sandbox/isolated.ts";
import { openSandbox } from "../../src/sandbox/open.ts";
import { GateRunner } from "../../src/worker/check/gates.ts";
import { Trials, testFinder } from "../../src/worker/check/trials.ts";
import { Checkout } from "../../src/worker/checkout.ts";

/** Files in a real seat, with the worker's own ways to run a gate or a cited test there. */
export async function seatWith(files, env, { isolated = false, readable = [] } = {}) {
  const root = mkdtempSync(join(tmpdir(), "ralph runner-"));
  const options = { root: join(root, "seats"), env, gateEnv: env, freshHome: true, readable, hidden: [] };
  const sandbox = await (isolated ? openIsolatedSandbox : openSandbox)(options);
  if ("error" in sandbox) throw new Error(sandbox.error);
  onTestFinished(async () => {
    await sandbox.close();
    rmSync(root, { recursive: true, force: true });
  });
  const seat = await sandbox.seat("gate", 0);
  const place = {
    config: { limits: { gate: 200_000 } },
    ledger: { run: { id: "run", repository: {} } },
    repository: {
      folder: root,
      largeFiles: { folder: root },
      readFile: async (_, path) => files[path],
      listFiles: async () => undefined,
    },
    secrets: () => [],
  };
  const checkout = new Checkout(place, undefined, undefined, seat, 0);
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(seat.checkout, path)), { recursive: true });
    writeFileSync(join(seat.checkout, path), text);
  }
  const { signal } = new AbortController();
  const trials = new Trials(place, checkout, signal);
  return {
    gate: (run, more = {}) => new GateRunner(place).one(checkout, { name: "test", run, ...more }, signal),
    cite: async (test, gates = "") => trials.run(await testFinder(place, "HEAD", gates)(test)),
  };
}
