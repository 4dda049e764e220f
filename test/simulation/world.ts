import { strict as assert } from "node:assert";
import { setImmediate } from "node:timers/promises";

/** An injected failure. Any other error is a bug. */
class Outage extends Error {}

export const OUTAGE = "The network is down.";
const STEP_MS = 50;

/** Seeded chance, a clock, and processes that advance one step of I/O at a time, in an order that the seed picks. */
export function createWorld(seed) {
  let state = seed * 2654435761 + 1;
  const waiting = [];
  const timers = new Set();
  let living = 0;
  const world = {
    now: Date.UTC(2027, 0, 1),
    /** Off for the last stretch, in which the run must end. */
    isHostile: true,
    crashes: 0,
    bug: undefined,
    random() {
      state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
      return ((state ^ (state >>> 15)) >>> 0) / 2 ** 32;
    },
    chance: (probability) => world.random() < probability,
    pick: (items) => items[Math.floor(world.random() * items.length)],

    spawn(main, onEnd = () => {}) {
      const self = {
        isAlive: true,
        onEnd,
        pause: () => new Promise((resume) => waiting.push({ self, resume })),
        clock: {
          now: () => world.now,
          after(ms, resume) {
            const timer = { self, resume, at: world.now + ms };
            timers.add(timer);
            return () => timers.delete(timer);
          },
        },
        /** For a random time of up to `ms`, or until the signal. */
        sleep: (ms, signal) =>
          new Promise((resume) => {
            const cancel = self.clock.after(signal?.aborted ? 0 : world.random() * ms, resume);
            signal?.addEventListener("abort", () => cancel() && self.pause().then(resume));
          }),
        /** Until this time, all its calls fail. */
        offlineUntil: 0,
        /** One call to the outside. It can fail before it takes effect, or after. */
        async call(effect) {
          await self.pause();
          if (world.now < self.offlineUntil || (world.isHostile && world.chance(faultRate))) throw new Outage(OUTAGE);
          const result = effect();
          await self.pause();
          if (world.isHostile && world.chance(faultRate)) throw new Outage(OUTAGE);
          return result;
        },
      };
      living++;
      self
        .pause()
        .then(() => main(self))
        .catch(world.tolerate)
        .finally(() => end(self));
    },

    tolerate(error) {
      const causes = error instanceof AggregateError ? error.errors : [error];
      world.bug ??= causes.find((cause) => !(cause instanceof Outage));
    },

    /** Runs until every process has ended. A killed one is simply never resumed. */
    async drain() {
      for (let steps = 0; living > 0; steps++) {
        assert(steps < 200_000, "the processes never come to rest");
        ringTimers();
        assert(waiting.length > 0, "a process waits for something that will never happen");
        const [{ self, resume }] = waiting.splice(Math.floor(world.random() * waiting.length), 1);
        if (!self.isAlive) continue;
        world.now += STEP_MS;
        if (world.isHostile && world.chance(crashRate)) {
          world.crashes++;
          end(self);
        } else resume();
        await setImmediate();
        if (world.bug) throw world.bug;
      }
    },
  };
  /** When every process sleeps, the clock jumps to the first that wakes. */
  function ringTimers() {
    if (waiting.length === 0 && timers.size > 0)
      world.now = Math.max(world.now, Math.ceil(Math.min(...[...timers].map(({ at }) => at))));
    for (const timer of timers) if (timer.at <= world.now && timers.delete(timer)) waiting.push(timer);
  }
  function end(self) {
    if (!self.isAlive) return;
    self.isAlive = false;
    living--;
    for (const timer of timers) if (timer.self === self) timers.delete(timer);
    self.onEnd();
  }
  const faultRate = world.pick([0, 0.005, 0.03]);
  const crashRate = world.pick([0, 0.002, 0.01]);
  return world;
}
