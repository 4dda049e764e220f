import { setImmediate as settled } from "node:timers/promises";
import { expect, test } from "vitest";
import { Cores } from "../../src/worker/check/cores.ts";

const never = new AbortController().signal;

/** Cores that have seen each gate use its share, and a way to start gates that run until they are ended. */
async function having(count, shares) {
  const cores = new Cores(count);
  for (const [gate, share] of Object.entries(shares)) await cores.run(gate, never, async (used) => used(share));
  const running = new Map();
  async function start(id, gate, signal = never) {
    void cores.run(gate, signal, () => new Promise((end) => running.set(id, end)));
    await settled();
  }
  async function end(id) {
    running.get(id)();
    running.delete(id);
    await settled();
  }
  return { cores, start, end, running: () => [...running.keys()] };
}

test("gates that keep a core busy take turns once every core has one", async () => {
  const { start, end, running } = await having(2, { test: 0.9 });
  for (const id of [1, 2, 3]) await start(id, "test");
  expect(running()).toEqual([1, 2]);
  await end(1);
  expect(running()).toEqual([2, 3]);
});

test("a gate that mostly waits runs at once", async () => {
  const { start, running } = await having(1, { build: 1, smoke: 0.05 });
  await start(1, "build");
  await start(2, "build");
  await start(3, "smoke");
  expect(running()).toEqual([1, 3]);
});

test("a gate that needs every core is not overtaken by lighter ones", async () => {
  const { start, end, running } = await having(2, { lint: 1, test: 7 });
  await start(1, "lint");
  await start(2, "test");
  await start(3, "lint");
  await end(1);
  expect(running()).toEqual([2]);
});

test("an aborted gate leaves the queue", async () => {
  const { start, end, running } = await having(1, { test: 1 });
  const stop = new AbortController();
  await start(1, "test");
  await start(2, "test", stop.signal);
  await start(3, "test");
  stop.abort();
  await settled();
  await end(2);
  await end(1);
  expect(running()).toEqual([3]);
});

test.each([
  [8, 1.9, 4],
  [2, 1.9, 2],
  [2, 0.01, Number.POSITIVE_INFINITY],
])("%i cores and a gate that uses %d allow %d checks at once", async (count, test, checks) => {
  expect((await having(count, { test })).cores.checksAtOnce).toBe(checks);
});
