import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { criteriaOf } from "../../src/proof/criteria.ts";
import { pullBody } from "../../src/report/pull.ts";
import { dueChecks, dueTasks } from "../../src/run/schedule.ts";
import { openQuestions, statusOf } from "../../src/run/status.ts";
import { isSettled, tipOf } from "../../src/run/stories.ts";
import { gate, links, runOf, story } from "../report/runs.ts";
import { scene } from "./scene.ts";

const FINDING = { title: "Handle zero", description: "It divides by it.", criteria: ["Zero gives an error"] };
const REFUSAL = { story: "A", ok: false, why: "It is a stub" };

function reviewed(ids = ["A"], limits = {}) {
  const run = runOf(ids.map((id) => story(id, { criteria: [`${id} works`] })));
  const it = scene({
    ...run,
    settings: { ...run.settings, review: true, limits: { ...run.settings.limits, ...limits } },
  });
  return Object.assign(it, {
    isDue: () => dueTasks(it.run).some(({ kind }) => kind === "review"),
    review(outcome = {}) {
      const ids = it.start(undefined, { kind: "review", start: tipOf(it.run) });
      it.end(ids, { outcome: { as: "reviewed", findings: [], ...outcome }, work: undefined });
    },
    asked: () => openQuestions(it.run).map(({ kind }) => kind),
  });
}

describe("the plan file's marks", () => {
  function fromFile(limits) {
    const it = reviewed(["A"], limits);
    it.run = { ...it.run, source: { ...it.run.source, path: "prd.json", files: ["prd.json"] } };
    it.end(it.start("A"));
    it.stack("A");
    return Object.assign(it, { records: () => it.run.chores.map(({ stories }) => stories) });
  }

  test("share the last story's gate run", () => {
    const it = fromFile();
    expect(dueChecks(it.run)).toEqual([]);
    const marked = it.stack(it.run.chores[0].id);
    expect(dueChecks(it.run)).toEqual([marked]);
  });

  test("are left alone while a rejected story is mended and reviewed again", () => {
    const it = fromFile();
    it.land(it.run.chores[0].id);
    it.review({ rulings: [REFUSAL] });
    it.land("FIX-1");
    it.review({ rulings: [{ ...REFUSAL, ok: true }] });
    expect(it.records()).toEqual([["A"]]);
  });

  test("are taken back from a story that stays rejected", () => {
    const it = fromFile({ reviews: 1 });
    it.land(it.run.chores[0].id);
    it.review({ rulings: [REFUSAL] });
    it.land("FIX-1");
    it.review({ rulings: [REFUSAL] });
    expect(it.records()).toEqual([["A"], []]);
    it.land(it.run.chores[1].id);
    expect(it.asked()).toEqual(["objections"]);
  });
});

describe("the review", () => {
  test("waits while the train has no verdict or a red one", () => {
    const it = reviewed(["A", "B"]);
    for (const id of ["A", "B"]) {
      it.end(it.start(id));
      it.stack(id);
    }
    expect(it.isDue()).toBe(false);
    it.judge(gate("test", false));
    expect(it.isDue()).toBe(false);
    it.judge(gate("test", true));
    expect(it.isDue()).toBe(true);
  });

  test("is owed again for a story that is added after the run has finished", () => {
    const it = reviewed();
    it.land("A");
    it.review();
    it.say("add Cover the empty cart");
    it.land("ADD-1");
    expect(it.isDue()).toBe(true);
  });

  test("comes after the tidying pass", () => {
    const it = reviewed();
    it.run = { ...it.run, settings: { ...it.run.settings, refactor: true } };
    it.land("A");
    expect(it.isDue()).toBe(false);
    it.land("TIDY-1");
    expect(it.isDue()).toBe(true);
  });

  test("has seen every story of a finished run, whatever it finds and people answer", () => {
    const steps = fc.array(fc.constantFrom("find", "refuse", "pass", "add", "fix", "accept"), { maxLength: 12 });
    fc.assert(
      fc.property(steps, (chosen) => {
        const it = reviewed();
        for (const step of chosen) {
          for (const { id } of it.run.stories.filter((each) => !isSettled(each))) it.land(id);
          if (step === "add") it.say("add More");
          else if (step === "fix" || step === "accept") it.say(`answer ${step}`);
          else if (it.isDue())
            it.review({ findings: step === "find" ? [FINDING] : [], rulings: [{ ...REFUSAL, ok: step !== "refuse" }] });
          if (statusOf(it.run) !== "done") continue;
          expect(it.run.stories.filter(({ review }) => !review || review.as === "rejected")).toEqual([]);
        }
      }),
      { seed: 1, numRuns: 40 },
    );
  });
});

test("a finding becomes a story with its criteria", () => {
  const it = reviewed();
  it.land("A");
  it.review({ findings: [FINDING] });
  expect(it.story("FIX-1")).toMatchObject(FINDING);
});

test("an unproven criterion that the review accepts is reviewed, and not proven", () => {
  const it = reviewed();
  it.land("A");
  it.review({ rulings: [{ story: "A", ok: true, why: "I tried it" }] });
  expect(criteriaOf(it.story("A"))).toMatchObject([{ standing: "reviewed" }]);
});

test("a ruling against a story gives one fix, also when a finding says the same", () => {
  const it = reviewed();
  it.land("A");
  it.review({ findings: [{ ...FINDING, story: "A" }], rulings: [REFUSAL] });
  expect(it.run.stories.map(({ id }) => id)).toEqual(["A", "FIX-1"]);
});

describe("a criterion that is still unmet when the rounds are used up", () => {
  function unmet() {
    const it = reviewed(["A"], { reviews: 1 });
    it.land("A");
    it.review({ rulings: [REFUSAL] });
    it.land("FIX-1");
    it.review({ rulings: [REFUSAL] });
    return it;
  }

  test("keeps the run from being ready, and from closing its issue", () => {
    const it = unmet();
    expect(statusOf(it.run)).toBe("waiting");
    expect(criteriaOf(it.story("A"))).toMatchObject([{ standing: "failed" }]);
    expect(pullBody(it.run, links)).not.toContain("Closes");
  });

  test("is built again on a person's word", () => {
    const it = unmet();
    it.say("answer fix");
    expect(it.story("FIX-2")).toMatchObject({ description: "It is a stub", criteria: ["A works"] });
  });

  test("is named in the pull request when a person accepts it", () => {
    const it = unmet();
    it.say("answer accept");
    expect(statusOf(it.run)).toBe("done");
    expect(pullBody(it.run, links)).toMatch(/maintainer accepted the work in spite of.*It is a stub/s);
  });
});

test("skipping the fix for an unmet criterion does not finish the run", () => {
  const it = reviewed();
  it.land("A");
  it.review({ rulings: [REFUSAL] });
  it.say("skip FIX-1");
  expect(it.asked()).toEqual(["objections"]);
});

test("a program that gives no verdict leaves the change unreviewed, and the pull request says so", () => {
  const it = reviewed();
  it.land("A");
  it.review({ as: "unreviewed" });
  expect(statusOf(it.run)).toBe("done");
  expect(pullBody(it.run, links)).toContain("The change was not reviewed.");
});

test("the pull request lists changed checks first, with their before and after", () => {
  const it = reviewed();
  const files = [
    { path: "test/xml.test.js", why: "It covered only <the exporter>", diff: "@@ -1 +0,0 @@\n-test('xml')" },
  ];
  it.end(it.start("A"));
  const verdict = { commit: it.stack("A"), results: [gate("test", true)] };
  it.tell({
    type: "checkEnded",
    worker: "w",
    verdict,
    found: [{ story: "A", changedChecks: { files, effect: "Gone: xml" } }],
  });
  it.review({ rulings: [{ story: "A", ok: true, why: "XML is removed" }] });
  const [first] = pullBody(it.run, links).split(/^#+ /m).slice(1);
  expect(first).toMatch(/^Changed checks.*test\/xml\.test\.js.*XML is removed.*-test\('xml'\)/s);
  expect(first).not.toContain("<the exporter>");
});
