import fc from "fast-check";
import { expect, test } from "vitest";
import { ranked } from "../../src/run/ranking.ts";
import { newStory } from "../../src/run/story.ts";
import { simulate } from "../bench/simulate.ts";
import { boundMs, syntheticTraces } from "../bench/traces.ts";

const inHand = { work: { start: "a", commit: "b" }, tries: { conflicts: 1 } };

/** Ranks the pending stories that need nothing. */
function order(stories, slots = 1) {
  const all = Object.entries(stories).map(([id, fields]) => ({
    ...newStory({ id, title: id, description: "", criteria: [], dependsOn: [], done: false }, "plan"),
    ...fields,
  }));
  const ready = all.filter(({ progress, needs }) => progress.state === "pending" && needs.length === 0);
  const tasks = ready.map((change) => ({ kind: "implement", change }));
  return ranked({ stories: all, chores: [], questions: [], holds: {}, leases: { workers: [{ slots }] } }, tasks)
    .map(({ change }) => change.id)
    .join("");
}

test("the longest chain goes first, then priority, then the plan's order", () => {
  expect(order({ A: {}, B: {}, C: { priority: 2 }, D: { priority: 1 }, E: {}, F: { needs: ["E"] } })).toBe("EDCAB");
});

test("a settled story does not lengthen a chain", () => {
  expect(order({ A: {}, B: {}, C: { needs: ["B"], progress: { state: "skipped" } } })).toBe("AB");
});

test("whoever holds the tip goes first, then work in hand", () => {
  expect(order({ A: {}, B: { needs: ["A"] }, C: inHand, D: { ...inHand, tries: { conflicts: 2 } } })).toBe("DCA");
});

test("a conflict waits while another in the same file is being resolved", () => {
  const conflictIn = (...paths) => ({ ...inHand, tries: { conflicts: 1, conflict: { paths } } });
  const running = { progress: { state: "running" }, attempts: [{ kind: "resolve" }] };
  expect(order({ A: conflictIn("a"), B: conflictIn("b", "a"), C: conflictIn("c") })).toBe("AC");
  expect(order({ A: { ...conflictIn("a"), ...running }, B: conflictIn("a"), C: {} })).toBe("C");
});

test("the last fresh starts go before work in hand, unless more waits for that", () => {
  expect(order({ A: inHand, B: {}, C: {} }, 2)).toBe("BCA");
  expect(order({ A: inHand, B: {}, C: { needs: ["A"] } }, 2)).toBe("AB");
});

test.each(["Edit `src/cart.ts`", "Change ./src/cart.ts.", "See [it](src/cart.ts), line 3", "At src/cart.ts:12"])(
  "a story lets others pass when it names a file that is being changed: %s",
  (description) => {
    expect(order({ A: { progress: { state: "finished" }, files: ["src/cart.ts"] }, B: { description }, C: {} })).toBe(
      "CB",
    );
    expect(order({ A: { criteria: ["src/cart.ts adds up"] }, B: { description }, C: {} })).toBe("ACB");
  },
);

test("the files that a session foresaw keep stories apart, until the real ones are known", () => {
  const others = { B: { touches: ["cart.ts"] }, C: { touches: ["tax.ts"] } };
  const running = { progress: { state: "running" }, touches: ["cart.ts"] };
  expect(order({ A: running, ...others })).toBe("CB");
  expect(order({ A: { ...running, files: ["tax.ts"] }, ...others })).toBe("BC");
});

test("a file that every story touches does not hide the others", () => {
  const touching = (file) => ({ touches: ["README.md", file] });
  const A = { progress: { state: "running" }, ...touching("cart.ts") };
  expect(order({ A, B: touching("cart.ts"), C: touching("tax.ts") })).toBe("CB");
});

test("words that only look like files keep nothing apart", () => {
  const description = "Use Node.js and/or Deno, e.g. v1.2.";
  expect(order({ A: { description }, B: { description }, C: {} })).toBe("ABC");
});

test("a shared file does not hold up a longer chain", () => {
  const description = "src/cart.ts";
  expect(
    order({ A: { progress: { state: "running" }, description }, B: {}, C: { description }, D: { needs: ["C"] } }),
  ).toBe("CB");
});

test("any plan is scheduled to its end, and never beats the bound", () => {
  fc.assert(
    fc.property(fc.nat(1000), fc.integer({ min: 1, max: 8 }), (seed, slots) => {
      const [trace] = syntheticTraces(1, seed);
      expect(simulate(trace, { slots, handOverMs: 50 }).ms).toBeGreaterThanOrEqual(boundMs(trace, slots));
    }),
    { seed: 1, numRuns: 10 },
  );
});
