import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { heldBy, listFromLsof } from "../../src/sandbox/listeners.ts";
import { splitLines } from "../../src/sandbox/output.ts";
import { listFromPs } from "../../src/sandbox/processes.ts";
import { execute } from "../../src/sandbox/trusted.ts";
import { patiently, testSeats } from "./contract.ts";
import { env, openPlain, scratch, sh, sleeper, startHarness } from "./scene.ts";

describe("a seat with the caller's rights", () => {
  testSeats(openPlain);

  test("keeps the caller's home unless asked for a fresh one", async () => {
    const home = scratch();
    const sandbox = await openPlain({ env: { ...env, HOME: home }, freshHome: false });
    expect((await sh(await sandbox.seat("agent", 0), 'echo "$HOME"')).tail).toBe(`${home}\n`);
  });

  test("dies with its harness, and the next sandbox ends what left its group", async () => {
    const root = scratch();
    const [near, far] = [sleeper(), sleeper()];
    const counts = async () => [await near.count(), await far.count()];
    const kill = await startHarness("plain", root, `(${far.detached} &); ${near.command}`);
    await vi.waitFor(async () => expect(await counts()).toEqual([1, 1]), patiently);
    await kill();
    await vi.waitFor(async () => expect(await counts()).toEqual([0, 1]), patiently);
    await openPlain({ root });
    expect(await counts()).toEqual([0, 0]);
  });

  test("is spared by a second sandbox on the same root while its harness lives", async () => {
    const root = scratch();
    const { command, count } = sleeper();
    sh(await (await openPlain({ root })).seat("agent", 0), command);
    await vi.waitFor(async () => expect(await count()).toBe(1), patiently);
    await openPlain({ root });
    expect(await count()).toBe(1);
  });

  test("can be found without /proc", async () => {
    const seat = await (await openPlain()).seat("agent", 7);
    const pid = await new Promise((onLine) => sh(seat, "echo $$; sleep 100", { onLine }));
    const found = (await listFromPs()).find((it) => it.pid === Number(pid));
    expect(found).toMatchObject({ parent: process.pid, group: Number(pid) });
    expect(found.variable("RALPH_SLOT")).toBe("7");
  });

  test.runIf(spawnSync("lsof", ["-v"]).status === 0)("has its listeners found without /proc", async () => {
    const server = createServer().listen(0, "127.0.0.1");
    await once(server, "listening");
    const held = heldBy([process.pid], await listFromLsof().finally(() => setImmediate(() => server.close())));
    expect(held.map(({ port }) => port)).toContain(server.address().port);
  });
});

test("lines do not depend on where the output is cut into chunks", () => {
  const chunk = fc.string({ unit: fc.constantFrom("a", "é", " ", "\r", "\n") });
  fc.assert(
    fc.property(fc.array(chunk), (chunks) => {
      const lines = [];
      const splitter = splitLines((line) => lines.push(line));
      for (const text of [...chunks, "end"]) splitter.write(text);
      splitter.end();
      expect(lines).toEqual(`${chunks.join("")}end`.split(/\r?\n/));
    }),
    { seed: 1 },
  );
});

describe("the harness's own programs", () => {
  test("get their input and give back bytes, text and the code", async () => {
    const input = Buffer.from([0, 255, 10]);
    const result = await execute("sh", ["-c", "cat; echo ✗ >&2; exit 2"], { env, input });
    expect(result).toEqual({ code: 2, stdout: input, stderr: "✗\n" });
  });

  test("need not read their input", async () => {
    expect((await execute("true", [], { env, input: Buffer.alloc(5e6) })).code).toBe(0);
  });

  test("reject when missing or aborted", async () => {
    await expect(execute("no-such-program", [], { env })).rejects.toThrow("no-such-program");
    await expect(execute("sleep", ["100"], { env, signal: AbortSignal.timeout(1) })).rejects.toThrow("aborted");
  });
});
