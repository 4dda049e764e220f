import { describe, expect, test } from "vitest";
import { project } from "../support/project.ts";

function reviewed(reviewer: string, builder = "write") {
  return project({
    config: { review: true },
    agent: `if [ $RALPH_KIND = review ]; then ${reviewer}; else ${builder}; fi`,
  });
}

test("a review's findings are read through a code fence and a trailing comma", async () => {
  const slip = '```json\n{"findings":[{"title":"Handle zero"},]}\n```';
  const p = reviewed(`if [ $N = 1 ]; then result '${slip}'; else result '{"findings":[]}'; fi`);
  expect((await p.run()).statuses).toEqual({ A: "done", "FIX-1": "done" });
});

describe("a review that fails twice", () => {
  const SLIPS = `if [ $N -le 2 ]; then result '{"status":"changes_requested"}'; else result '{"findings":[]}'; fi`;

  test("waits for a person, who may have it tried again with the error in its prompt", async () => {
    const p = reviewed(SLIPS);
    expect(await p.run()).toMatchObject({ code: 3, json: { status: "waiting" } });
    await p.ralph("answer", "retry");
    expect((await p.run()).code).toBe(0);
    expect(p.note("prompt-review-1")).not.toContain("was not usable");
    expect(p.note("prompt-review-3")).toMatch(/was not usable.*status: Invalid option/s);
  });

  test("is left out only on a person's word, which the status then gives", async () => {
    const p = reviewed(SLIPS);
    await p.run();
    await p.ralph("answer", "finish");
    expect((await p.ralph("status")).stdout).toMatch(/: done.*Maintainer chose to finish without it/s);
  });
});

test("the goal's text reaches a revising planner, the review and its fixes", async () => {
  const plan = { title: "Maths", stories: [{ id: "A", title: "Build A", criteria: ["A works"] }] };
  const p = project({
    config: { review: true, approval: "always", limits: { reviews: 1 } },
    agent: `case $RALPH_KIND in plan) result '${JSON.stringify({ plan })}';;
      review) result '{"findings":["Handle zero"]}';; *) write;; esac`,
  });
  await p.ralph("run", "Add mul and div\n\nRound half to even.");
  await p.ralph("revise", "Leave out div");
  await p.ralph("run");
  await p.ralph("approve");
  await p.ralph("run");
  for (const session of ["plan-2", "review-1", "FIX-1-1"])
    expect(p.note(`prompt-${session}`), session).toMatch(/Round half to even.*Leave out div/s);
});

test("the reviewer is shown the builder's summary, the evidence and the gates", async () => {
  const claim = { summary: "Wrote the file.", evidence: [{ criterion: 1, command: "test -s A.txt" }] };
  const p = reviewed(`result '{"findings":[]}'`, `write; result '${JSON.stringify(claim)}'`);
  await p.run();
  expect(p.note("prompt-review-1")).toMatch(/Wrote the file.*criterion 1: test -s A.txt.*## Checks.*ls broken/s);
});
