import { produce } from "immer";
import { expect, test } from "vitest";
import { checkRuns } from "../../src/report/checks.ts";
import { noticeComment } from "../../src/report/notices.ts";
import { pullBody } from "../../src/report/pull.ts";
import { statusText } from "../../src/report/terminal.ts";
import { eject } from "../../src/run/blame.ts";
import { commit, finish, gate, land, links, runOf, START, story } from "../report/runs.ts";

const criteria = ["Totals are right", "It looks tidy"];
const evidence = [{ criterion: 1, test: "cart.test.js::totals | sums" }];
const proven = {
  result: { evidence, summary: "Adds a cart." },
  inspection: { proven: [1], lines: 40, newTests: "fail" },
};

function shop() {
  const run = runOf([story("A", { criteria }), story("B", { criteria })]);
  return finish(
    land(land(run, 0, proven), 1, {
      inspection: { lines: 900, newTests: "pass", newDependencies: ["left-pad (npm)"] },
    }),
  );
}

function storyChecks(run) {
  return checkRuns(run, links).filter(({ name }) => name.startsWith("Ralph / story"));
}

test("the ready pull request puts the riskiest story first, and says what is unproven and what is new", () => {
  const body = pullBody(shop(), links);
  expect(body).toMatch(
    /1 of 4 criteria proven\n\n.*\n.*\n\| \*\*B\*\*.*new tests pass without it, 1 new dependency.*\n\| \*\*A\*\*/,
  );
  expect(body).toMatch(
    /Not proven\n\n- \*\*B\*\* Totals are right.*Unproven\n- \*\*B\*\* It looks tidy.*\n- \*\*A\*\* It looks tidy.*\n\n/,
  );
  expect(body).toContain("`left-pad (npm)` in B");
  expect(body).toMatch(/Totals are right . ✅&nbsp;Proven . ` ?cart.test.js::totals/);
  expect(statusText(shop())).toContain("Proof: 1 of 4 criteria proven; new tests pass without the change in B");
});

test("the terminal names each criterion that needs a person", () => {
  const run = shop();
  run.stories[0].result = { evidence: [...evidence, { criterion: 2, person: "It is taste" }] };
  expect(statusText(run)).toContain("\n  needs a person: A It looks tidy\n");
});

test("a landed story's check shows its criteria, its new tests and the gates that its commit passed", () => {
  const run = shop();
  Object.assign(run.stories[0].progress.landing, { gates: ["test", "web"], skipped: ["web"], checkedAt: commit(2) });
  const [check] = storyChecks(run);
  expect(check).toMatchObject({
    name: "Ralph / story A",
    commit: commit(1),
    conclusion: "success",
    title: "1 of 2 criteria proven",
  });
  expect(check.summary).toMatch(
    /Proven.*\n.*Unproven.*fail without the change.*`test` passed\n- `web` was skipped.*later stories/s,
  );
});

test("a story is blamed for its own criteria only, and they share one failed check", () => {
  let run = land(runOf([story("A", { criteria }), story("B", { criteria })]), 0);
  function judged(...failed) {
    const results = failed.map(([story, number]) =>
      gate(`${story} criterion ${number}`, false, { kind: "criterion", story, number }),
    );
    run = produce(run, (draft) => {
      draft.stories[1].progress = { state: "queued" };
      draft.train.cars = [{ change: "B", commit: commit(2), red: { commit: commit(2), results } }];
      eject(draft, START);
    });
  }
  judged(["A", 1]);
  expect(run.train.cars).toEqual([{ change: "B", commit: commit(2) }]);
  judged(["A", 1], ["B", 1], ["B", 2]);
  expect(run.stories[1].tries.failure.summary).toBe("Its proof failed: B criterion 1, B criterion 2.");
  expect(storyChecks(run)).toMatchObject([
    { conclusion: "failure", summary: expect.stringContaining("❌&nbsp;Failed") },
  ]);
});

test("2,000 stories stay within GitHub's limits on size and on creations", () => {
  const run = runOf(
    Array.from({ length: 2000 }, (_, index) => story(`S${index}`, { criteria: ["語".repeat(400), ...criteria] })),
  );
  for (const index of run.stories.keys())
    land(run, index, { ...proven, inspection: { ...proven.inspection, newDependencies: [`package-${index} (npm)`] } });
  const body = pullBody(finish(run), links);
  expect(Buffer.byteLength(body)).toBeLessThan(65_000);
  expect(body).not.toContain("too long to show");
  expect(storyChecks(run)).toHaveLength(120);
  for (const [index, { progress }] of run.stories.entries()) progress.landing.at += index * 60_000;
  expect(storyChecks(run).map(({ name }) => name.slice(-5))).toEqual(run.stories.slice(-10).map(({ id }) => id));
});

test("the DONE notice carries a report, readable and inert", () => {
  const run = finish(runOf([story("A")]));
  const done = (report) => {
    run.stories[0].progress = { state: "reported", report };
    return noticeComment(run, { kind: "DONE", id: "n", at: START }, links);
  };
  const text = done(
    "## Cause\n- `cache` is stale, says @maintainer\n<img src=x> fixes #1\n/ralph stop\n```\n# kept\n```",
  );
  expect(text).toMatch(/here is the report.*\*\*Cause\*\*\n\n- `cache` is stale.*\n# kept\n/s);
  expect(text.slice(text.indexOf("Cause"))).not.toMatch(/@maintainer|<img|#1|^\/ralph/m);
  expect(done("語".repeat(20_000))).toContain("語…");
});
