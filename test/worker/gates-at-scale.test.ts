import { expect, test } from "vitest";
import { prd, project } from "../support/project.ts";

/** A gate that notes which stories' files it saw. */
function noting(name, check = "true") {
  return `echo "[$(ls | grep -x '[A-Z].txt' | tr -d '.tx\\n')]" >> "$NOTES/${name}"; ${check}`;
}

const AFTER_LANDING = 'until [ -n "$(grep -s "\\[$1" "$NOTES/unit")" ]; do sleep 0.02; done';

test("a gate with paths runs when they change, and again after the change that failed it is repaired", async () => {
  const p = project({
    plan: prd({ A: [], B: ["A"] }),
    files: { "web/page": "good" },
    config: { gates: { web: { run: noting("web", "grep -q good web/page"), paths: ["web"] }, unit: noting("unit") } },
    agent: `write; set -- A; [ $RALPH_STORY = A ] && exit; ${AFTER_LANDING}
      if [ $N = 1 ]; then echo bad > web/page; elif [ $N = 2 ]; then echo > other; else echo good again > web/page; fi`,
  });
  expect((await p.run()).code).toBe(0);
  expect(p.sessions()).toEqual(["implement A", "implement B", "repair B", "repair B"]);
  expect(new Set(p.note("web").trim().split("\n"))).toEqual(new Set(["[]", "[AB]"]));
});

test("a final gate runs on the base and at the end, and nothing is done until it passes", async () => {
  const p = project({
    plan: prd({ A: [], B: ["A"] }),
    config: {
      gates: { unit: noting("unit"), slow: { run: noting("slow", "[ ! -e B.txt ] || [ -e mended ]"), final: true } },
    },
    agent: `write; set -- A; [ $RALPH_STORY = A ] && exit; ${AFTER_LANDING}; [ $N = 1 ] || touch mended`,
  });
  expect((await p.run()).code).toBe(0);
  expect(p.sessions()).toEqual(["implement A", "implement B", "repair B"]);
  expect(p.note("slow")).toMatch(/^\[\]\n(.*\n)*\[AB\]\n$/);
  expect(p.note("slow").split("\n").length).toBeLessThan(p.note("unit").split("\n").length);
});

test("a test that leaves the JUnit reports keeps a story from landing", async () => {
  const run = `mkdir -p out && sed 's|.*|<testcase name="&"/>|' cases > out/unit.xml`;
  const p = project({
    files: { cases: "one\ntwo\n" },
    config: { gates: { test: { run, junit: "out/*.xml" } } },
    agent: "write; if [ $N = 1 ]; then echo one > cases; else git checkout -q HEAD cases; fi",
  });
  const { code, json } = await p.run();
  expect(code).toBe(0);
  expect(p.note("prompt-A-2")).toContain("These tests ran before, and no longer do:\n- two");
  expect(p.files(json.branch)).toEqual(["A.txt"]);
});
