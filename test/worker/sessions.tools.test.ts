import { describe, expect, test } from "vitest";
import { prd, project } from "../support/project.ts";

const undeclared = prd({ A: undefined, B: undefined, C: undefined });

describe("a plan that declares no order", () => {
  test("is a chain until the link session, beside the first story, gives a graph", async () => {
    const p = project({
      plan: undeclared,
      agent: `case $RALPH_KIND$RALPH_STORY in
        link) await A; touch stray; result '{"dependsOn":{"A":[],"B":[],"C":["A"]}}';;
        *A) mark A; await B; write;; *B) mark B; write;; *C) cp A.txt C.txt;; esac`,
    });
    const { code, json } = await p.run();
    expect(code).toBe(0);
    expect(p.files(json.branch)).toEqual(["A.txt", "B.txt", "C.txt"]);
  });

  test("starts the story that shares no file with one under way, by the link session's word", async () => {
    const dependsOn = { A: [], B: [], C: [] };
    const files = { A: ["./cart.ts"], B: [7, "cart.ts"], C: "tax.ts", Z: ["cart.ts"] };
    const p = project({
      plan: undeclared,
      config: { parallel: 2 },
      agent: `case $RALPH_KIND$RALPH_STORY in
        link) await A; result '${JSON.stringify({ dependsOn, files })}';;
        *A) mark A; await next; write;; *) mark next; write;; esac`,
    });
    expect((await p.run()).code).toBe(0);
    expect(p.sessions().slice(2)).toEqual(["implement C", "implement B"]);
  });

  test("stays a chain when the answer is invalid", async () => {
    const p = project({
      plan: undeclared,
      agent: `case $RALPH_KIND$RALPH_STORY in
        link) result '{"dependsOn":{"A":["B"],"B":["A"],"C":[]}}';; *A) write;; *B) cp A.txt B.txt;; *C) cp B.txt C.txt;; esac`,
    });
    expect((await p.run()).json.stories).toMatchObject(Array(3).fill({ status: "done", attempts: 1 }));
  });
});

test("slices get one attempt each, in order, and land as one commit", async () => {
  const slices = ["one", "two"].map((id) => ({ id, behavior: `Does ${id}`, red_hint: "a test", passes: false }));
  const plan = JSON.stringify({
    project_name: "Sliced",
    stories: [{ id: "A", title: "Build A", priority: 1, passes: false, slices }],
  });
  const p = project({ plan, agent: "[ $N = 2 ] || echo $N >> steps.txt" });
  const { json } = await p.run();
  expect(p.note("prompt-A-1")).toMatch(/This session: step one/);
  expect(p.note("prompt-A-3")).toMatch(/This session: step two/);
  expect(p.git("show", `${json.branch}:steps.txt`)).toBe("1\n3");
  expect(p.subjects(json.branch)).toHaveLength(1);
});

const FINDING = `result '{"findings":[{"title":"Handle the empty case","description":"In A.txt"}]}'`;

test("the closing review's findings become stories up to its limit, and are then a question", async () => {
  const p = project({
    config: { review: true },
    agent: `if [ $RALPH_KIND = review ]; then ${FINDING}; else write; fi`,
  });
  expect((await p.run()).json.questions).toMatchObject([{ context: expect.stringContaining("Handle the empty case") }]);
  expect(p.sessions()).toEqual(["implement A", "review", "implement FIX-1", "review", "implement FIX-2", "review"]);
  const first = p.git("log", "--format=%H", "--branches=ralph/*", "--grep=^Ralph-Story: A$");
  expect(p.note("prompt-review-2")).toContain(`Read what has changed since: \`git diff ${first} HEAD\``);
});

test("the tidying is reviewed too", async () => {
  const p = project({
    config: { review: true, refactor: true },
    agent: `if [ $RALPH_KIND = review ]; then result '{"findings":[]}'; else write; fi`,
  });
  expect((await p.run()).code).toBe(0);
  expect(p.sessions().slice(-2)).toEqual(["implement TIDY-1", "review"]);
});

test("a notice file from another Ralph loop's prompt raises a decision, and is not committed", async () => {
  const p = project({
    agent: `write; [ $N = 2 ] || { mkdir .ralph; echo '{"prefix":"DECISION","message":"Tabs?"}' > .ralph/pending-notification.txt; }`,
  });
  expect((await p.run()).json.questions).toMatchObject([{ text: "Tabs?" }]);
  await p.ralph("answer", "Yes");
  expect(p.files((await p.run()).json.branch)).toEqual(["A.txt"]);
});

test("stop ends a running attempt and keeps its work; steering reaches the next", async () => {
  const p = project({ agent: "if [ $N = 1 ]; then touch half; mark started; sleep 600; else write; fi" });
  const first = p.start("run", p.planPath, "--json");
  await p.until(() => p.note("started") !== undefined);
  await p.ralph("steer", "Use no libraries");
  await p.ralph("stop");
  expect(await first.ended).toMatchObject({ code: 3, json: { status: "stopped" } });
  expect(p.files((await p.run()).json.branch)).toEqual(["A.txt", "half"]);
  expect(p.note("prompt-A-2")).toContain("Use no libraries");
});
