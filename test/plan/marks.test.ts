import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { recorded, warnedLines } from "./outcomes.ts";
import { planOf, seeded, summary } from "./support.ts";

describe("a story is done", () => {
  it.each([
    "## ✅ US-1: Sow",
    "## [x] US-1: Sow",
    "## US-1: Sow ✅ DONE\n- [ ] Rows",
    "## US-1: Sow (done)",
    "## US-1: Sow\nStatus: Completed on 3 May 2026\n- [ ] Rows",
    "## US-1: Sow\n**Status:** ✅ Done (PR #4) | **Size:** S",
    "## US-1: Sow\nStatus: Done (by the north wall)",
    "## US-1: Sow\nIn spring.\n\n- Status: done\n- Priority: 1",
    "## US-1: Sow\n### Status\n\nDone",
  ])("by the plain mark in %j", (text) => {
    expect(summary(planOf(text))).toEqual(["x US-1 Sow"]);
    expect(warnedLines(text)).toEqual([]);
  });

  it("by its box in a list of progress", () => {
    const text = "- [x] Task 1: Dig\n- [ ] Task 2: Sow\n\n## Task 1: Dig\nDeep.\n## Task 2: Sow\nThinly.";
    expect(summary(planOf(text))).toEqual(["x 1 Dig", "2 Sow"]);
  });

  it("by a status bullet among unknown fields, if every story has one", () => {
    const story = (id, status) => `## ${id}: Sow\nIn rows.\n\n- Bed: 4\n- Status: ${status}\n`;
    expect(summary(planOf(story("US-1", "done") + story("US-2", "todo")))).toEqual(["x US-1 Sow", "US-2 Sow"]);
  });
});

describe("a story stays open, with a warning on the line,", () => {
  it.each([
    ["a tick among the words of its title", "## US-1: Draw a ✅ on sown beds", 1],
    ["a tick that may end its title", "## US-1: Label sown beds with ✅", 1],
    ["a note that its boxes contradict", "## US-1: List beds (completed)\n- [ ] Rows", 1],
    ["a status that goes on", "## US-1: Sow\nStatus: Done apart from the beans", 2],
    ["a status with a reservation", "## US-1: Sow\nStatus: Complete (beans still to come)", 2],
    ["a remark beside open boxes", "## US-1: Sow\nStatus: Done (north bed)\n- [ ] South bed", 2],
    ["a count that falls short", "## US-1: Sow\nStatus: Complete 2/5", 2],
    ["a hedged status over ticked boxes", "## US-1: Sow\nStatus: Mostly done\n- [x] Rows", 2],
    ["the status of a thing that it shows", "## US-1: Label\nA label reads:\n\n- Status: done", 4],
    ["a status among other data", "## US-1: Label\nHere is one.\n\n- Bed: 4\n- Status: completed", 5],
    ["the failure of a thing that it shows", "## US-1: Label\nA bad batch reads:\n- Status: failed", 3],
    ["the status of a part", "## US-1: Sow\n### Part 1\nStatus: done\n### Part 2", 3],
    ["a hedged cell", "| ID | Task | Status |\n|-|-|-|\n| 1 | Sow | Done but dry |", 3],
    ["a hedged field", '[\n{"title": "Sow", "status": "done, unwatered"}]', 2],
    ["a hedged header", "status: done for now\ndependencies: none\n\n# Sow", 1],
  ])("for %s", (_, text, line) => {
    const [story] = planOf(text).stories;
    expect(story.done).toBe(false);
    expect(story.aside).toBeUndefined();
    expect(warnedLines(text)).toEqual([line]);
  });
});

it("never takes a status as done when words run on from it", () => {
  const words = fc.array(fc.stringMatching(/^[g-l]{3,8}$/), { minLength: 1, maxLength: 4 });
  fc.assert(
    fc.property(fc.constantFrom("Done", "✅ Complete", "closed", "Готово"), words, (done, rest) => {
      expect(planOf(`## US-1: Sow\nStatus: ${done} ${rest.join(" ")}`).stories[0].done).toBe(false);
    }),
    seeded,
  );
});

describe("recording", () => {
  it.each([
    ["Status: In progress (north bed)", "Status: Done (north bed)"],
    ["Status: Done apart from the beans", "Status: Done"],
    ["Status: **Blocked** (needs rain) | **Size:** S", "Status: **Done** | **Size:** S"],
    ["A label reads:\n- Status: pending\n\n- [ ] Rows", "A label reads:\n- Status: pending\n\n- [x] Rows"],
  ])("turns %j into %j", async (before, after) => {
    expect(await recorded(`## US-1: Sow\n${before}`, ["US-1"])).toBe(`## US-1: Sow\n${after}`);
  });

  it("ticks a box in the heading and one in a list of progress", async () => {
    const text = "- [ ] Task 1: Dig\n\n## [ ] Task 1: Dig\n## Task 2: Sow";
    expect(await recorded(text, ["1"])).toBe(text.replaceAll("[ ]", "[x]"));
  });

  it("keeps colour codes wherever they stand", async () => {
    const plain = "## US-1: Dig\n- [ ] Deep\n## US-2: Sow\n- [ ] Thinly\n";
    const places = fc.uniqueArray(fc.nat(plain.length - 1), { maxLength: 12 });
    const property = fc.asyncProperty(places, async (chosen) => {
      const coloured = (text) =>
        [...text].map((each, at) => (chosen.includes(at) ? `\u001B[32m${each}` : each)).join("");
      expect(await recorded(coloured(plain), ["US-2"])).toBe(coloured(plain.replace("[ ] Thinly", "[x] Thinly")));
    });
    await fc.assert(property, seeded);
  });
});

describe("a ticked item over an open box", () => {
  const text = "- [x] Sow\n  - [ ] The last row\n- [ ] Water";

  it("stays open, and is named", () => {
    expect(summary(planOf(text))).toEqual(["1 Sow", "2 Water"]);
    expect(warnedLines(text)).toEqual([1]);
  });

  it("is done once it is recorded", async () => {
    expect(summary(planOf(await recorded(text, ["1"])))).toEqual(["x 1 Sow", "2 Water"]);
  });
});
