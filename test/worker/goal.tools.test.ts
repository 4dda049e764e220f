import { describe, expect, test } from "vitest";
import { prd, project } from "../support/project.ts";

const GOAL = "Greet people kindly";

function result(fields) {
  return `result '${JSON.stringify(fields)}'`;
}

const PLAN = result({
  plan: {
    title: "Greeter",
    overview: "Greets in one line.",
    stories: ["A", "B"].map((id) => ({
      id,
      title: `Build ${id}`,
      description: `All of ${id}`,
      criteria: [`${id} works`],
      dependsOn: [],
    })),
  },
});
const BUILD = `echo hello > greeting; ${result({
  title: "Add a greeting",
  criteria: ["It says hello"],
  evidence: [{ criterion: 1, command: "grep -q hello greeting" }],
})}`;

/** `planner` is what the `plan` sessions do. */
function goal(planner, { agent = "write", ...options } = {}) {
  const script = `case $RALPH_KIND in plan) ${planner};; review) result '{"findings":[]}';; *) ${agent};; esac`;
  const p = project({ ...options, agent: script });
  return { ...p, run: (...args) => p.ralph("run", GOAL, "--json", ...args) };
}

describe("a small goal", () => {
  test("is built and verified in its first session, and then reviewed against the goal", async () => {
    const p = goal(BUILD, { config: { review: true } });
    const { code, json } = await p.run();
    expect(code).toBe(0);
    expect(p.sessions()).toEqual(["plan", "review"]);
    expect(json.stories).toMatchObject([
      {
        title: "Add a greeting",
        status: "done",
        attempts: 1,
        criteria: [{ text: "It says hello", standing: "proven" }],
      },
    ]);
    expect(p.files(json.branch)).toEqual(["greeting"]);
    expect(p.note("prompt-review-1")).toMatch(/Greet people kindly.*1\. It says hello.*wrote those criteria itself/s);
  });

  test("that fails the gates is repaired like any story", async () => {
    const p = goal(`touch broken; ${BUILD}`, { agent: "rm broken" });
    expect(await p.run()).toMatchObject({ code: 0, statuses: { GOAL: "done" } });
    expect(p.sessions()).toEqual(["plan", "repair GOAL"]);
    expect(p.note("prompt-GOAL-1")).toContain(GOAL);
  });

  test("is not done by a session that neither builds nor plans", async () => {
    const p = goal("true", { config: { limits: { attempts: 1 } } });
    expect((await p.run()).json).toMatchObject({
      status: "failed",
      reason: expect.stringContaining("changed nothing"),
    });
  });

  test("keeps its work across questions, of which it may ask several at once", async () => {
    const questions = [{ question: "Whom?", options: ["All", "Guests"] }, { question: "Which file?" }];
    const p = goal(`if [ $N = 1 ]; then touch half; ${result({ status: "decision", questions })}; else ${BUILD}; fi`);
    expect((await p.run()).json.questions).toMatchObject([{ text: "Whom?" }, { text: "Which file?" }]);
    await p.ralph("answer", "Q1", "2");
    await p.ralph("answer", "Q2", "greeting");
    expect(p.files((await p.run()).json.branch)).toEqual(["greeting", "half"]);
    expect(p.note("prompt-plan-2")).toMatch(/Answer: Guests.*Answer: greeting.*Work so far/s);
  });

  test("cannot give itself leave to delete a test by the criteria that it states", async () => {
    const files = { "a.test.js": 'require("node:test")("adds", () => {});\n' };
    const stated = result({ title: "Remove the a tests", criteria: ["Delete the old tests"] });
    const p = goal(`rm a.test.js; ${stated}`, {
      files,
      config: { gates: { test: "node --test" }, limits: { attempts: 1 } },
    });
    expect((await p.run()).json.questions).toMatchObject([{ context: expect.stringContaining("a.test.js") }]);
  });

  test.each([
    ["approval: always", { approval: "always" }],
    ["a preset's hats", { preset: "tdd-red-green" }],
    ["another agent for building", { agents: { implement: { command: "true" } } }],
  ])("is only planned under %s", async (_, config) => {
    const p = goal(`touch stray; ${PLAN}`, { config });
    expect(await p.run()).toMatchObject({ code: 3, statuses: { A: "proposed", B: "proposed" } });
    expect(p.note("prompt-plan-1")).not.toContain("If you build it");
  });
});

describe("a bug's fix", () => {
  const files = { "answer.txt": "41\n" };
  const fix = (check) =>
    `echo 42 > answer.txt; mkdir -p test; echo '${check}' > test/answer.sh; ` +
    result({ bug: true, criteria: ["It is 42"], evidence: [{ criterion: 1, command: "sh test/answer.sh" }] });

  test("lands when its test fails without it", async () => {
    const p = goal(fix("grep -q 42 answer.txt"), { files });
    expect(await p.run()).toMatchObject({ code: 0, statuses: { GOAL: "done" } });
    expect(p.sessions()).toEqual(["plan"]);
  });

  test("is repaired while its test passes without it too", async () => {
    const p = goal(fix("grep -q 4 answer.txt"), { files, agent: fix("grep -q 42 answer.txt") });
    expect((await p.run()).code).toBe(0);
    expect(p.note("prompt-GOAL-1")).toContain("`sh test/answer.sh` passes on the old code");
  });

  test("may be shown by a gate, where Ralph cannot run its test alone", async () => {
    const config = { gates: { test: "[ ! -e test/answer.check ] || sh test/answer.check" } };
    const evidence = [{ criterion: 1, test: "test/answer.check" }];
    const p = goal(
      `echo 42 > answer.txt; mkdir test; echo 'grep -q 42 answer.txt' > test/answer.check; ${result({ bug: true, criteria: ["42"], evidence })}`,
      { files, config },
    );
    expect(await p.run()).toMatchObject({ code: 0, statuses: { GOAL: "done" } });
  });
});

describe("a larger goal", () => {
  test("costs one planning session, whose changes to files are not kept", async () => {
    const p = goal(`touch stray; ${PLAN}`);
    const { json } = await p.run("--yolo");
    expect(p.sessions().toSorted()).toEqual(["implement A", "implement B", "plan"]);
    expect(p.files(json.branch)).toEqual(["A.txt", "B.txt"]);
  });

  test("is planned with the gates and the contribution guide in sight", async () => {
    const p = goal(PLAN, { files: { ".github/CONTRIBUTING.md": "Every change needs a changelog line." } });
    await p.run();
    expect(p.note("prompt-plan-1")).toMatch(/Criteria become evidence.*public name.*changelog line.*! ls broken/s);
  });

  test("is revised on request, and built once it is approved", async () => {
    const p = goal(PLAN);
    await p.run();
    await p.ralph("revise", "Be brief");
    expect((await p.run()).code).toBe(3);
    expect(p.note("prompt-plan-2")).toMatch(/The plan to revise.*Be brief/s);
    await p.ralph("approve");
    expect(await p.run()).toMatchObject({ code: 0, statuses: { A: "done", B: "done" } });
  });

  test("starts over with a revision that comes while its planner works", async () => {
    const p = goal(`[ $N = 2 ] || { mark started; sleep 600; }; ${PLAN}`);
    const first = p.start("run", GOAL, "--json");
    await p.until(() => p.note("started") !== undefined);
    await p.ralph("revise", "Be brief");
    expect((await first.ended).statuses).toEqual({ A: "proposed", B: "proposed" });
    expect(p.note("prompt-plan-2")).toContain("Be brief");
  });

  test("may turn out to ask for a plan that the repository holds, whose progress is then recorded", async () => {
    const p = goal(result({ planFile: "prd.json" }), { files: { "prd.json": prd({ A: [] }) } });
    const { json } = await p.run();
    expect(p.note("prompt-A-1")).toContain(GOAL);
    expect(JSON.parse(p.git("show", `${json.branch}:prd.json`)).userStories).toMatchObject([{ passes: true }]);
  });
});

describe("a proposed plan, in a terminal", () => {
  async function proposed(edit) {
    const p = goal(PLAN);
    p.env.EDITOR = `sed -i -e '${edit}'`;
    await p.run();
    return p;
  }

  test("is shown whole", async () => {
    const p = await proposed("");
    expect((await p.ralph("status")).stdout).toMatch(
      /Greets in one line\..*B {2}Build B\n {4}All of B\n {4}- B works/s,
    );
  });

  test("gives the prompt of each of its stories", async () => {
    const p = await proposed("");
    expect((await p.ralph("prompt", "B")).stdout).toMatch(/Your story: B Build B.*1\. B works/s);
  });

  test("is built as it was edited, and the goal then counts as done", async () => {
    const p = await proposed("s/B works/B flies/");
    expect((await p.ralph("edit")).stdout).toContain("- B flies");
    await p.ralph("approve");
    await p.run();
    expect(p.note("prompt-B-1")).toContain("1. B flies");
    expect((await p.run()).code).toBe(0);
  });

  test("keeps an edit that cannot be read, for the next try", async () => {
    const p = await proposed("s/B works/B flies/; s/dependsOn: ../dependsOn: [Z]/");
    expect(await p.ralph("edit")).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/yaml:\d+: .*unknown story Z/),
    });
    p.env.EDITOR = "sed -i -e s/Z//";
    expect((await p.ralph("edit")).stdout).toContain("- B flies");
  });

  test("is edited in its own file, if it has one", async () => {
    const p = project({ config: { approval: "always" } });
    p.env.EDITOR = "sed -i -e 's/A works/A flies/'";
    await p.run();
    await p.ralph("edit");
    expect((await p.run()).json.proposal.stories).toMatchObject([{ criteria: ["A flies"] }]);
  });
});

test("the first report of a run lists the stories that its plan marks as done", async () => {
  const p = project({ plan: "- [x] Old work\n- [ ] New work\n" });
  expect((await p.run()).stderr).toMatch(/marks them as done:\n {2}1 {2}Old work\n.*implement started/s);
});
