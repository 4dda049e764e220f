import { readFileSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { prd, project } from "../support/project.ts";

describe("ralph run", () => {
  test("lands one commit a story, in dependency order, and leaves the checkout alone", async () => {
    const p = project({
      plan: prd({ C: ["A", "B"], A: [], B: [] }),
      agent: `case $RALPH_STORY in
        A) mark a; await b; write; git add -A; git commit -qm wip; echo more >> A.txt;;
        B) mark b; await a; write; result '{"summary":"Adds B. Fixes #7 [skip ci]","learnings":["Use tabs"]}';;
        C) cat A.txt B.txt > C.txt;; esac`,
    });
    p.write({ "draft.txt": "mine" });
    const { code, json, statuses } = await p.run();

    expect({ code, statuses }).toEqual({ code: 0, statuses: { A: "done", B: "done", C: "done" } });
    expect(json).toMatchObject({ status: "done", branch: "ralph/sample", questions: [], cost: { usd: null } });
    expect(p.subjects(json.branch).toSorted()).toEqual(["A: Build A", "B: Build B", "C: Build C"]);
    expect(p.git("show", `${json.branch}:C.txt`)).toBe("A\nmore\nB");
    expect(p.files(json.branch)).toEqual(["A.txt", "B.txt", "C.txt"]);
    expect(p.git("log", "--format=%B", json.branch)).not.toMatch(/Fixes #7|\[skip ci\]/);
    expect(p.note("prompt-C-1")).toContain("Use tabs");
    expect(p.git("status", "--short", "--branch")).toBe("## main\n?? draft.txt");
    expect((await p.ralph("status", "--json")).json).toEqual(json);

    expect((await p.run()).code).toBe(0);
    expect(p.sessions()).toHaveLength(3);

    expect((await p.ralph("clean", "--json")).json).toEqual({ removed: ["sample"], kept: [] });
    expect(p.subjects(json.branch)).toHaveLength(3);
  });

  test("parks only the story that asks, and gives it the answer with its work so far", async () => {
    const p = project({
      plan: prd({ A: [], B: [], C: ["A"] }),
      agent: `if [ $RALPH_STORY$N = A1 ]; then echo half > half.txt
        result '{"status":"decision","question":"Which store?","options":["SQLite","Postgres"],"recommended":1}'; else write; fi`,
    });
    const asked = await p.run();
    expect(asked).toMatchObject({ code: 3, statuses: { A: "asking", B: "done", C: "waiting" } });
    expect(asked.json.questions).toMatchObject([
      { id: "Q1", story: "A", text: "Which store?", options: ["SQLite", "Postgres"] },
    ]);
    expect(await p.ralph("answer", "option", "7")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("from 1 to 2"),
    });
    expect((await p.ralph("answer", "Q1", "2")).code).toBe(0);

    const { code, json } = await p.ralph("run", "--json");
    expect(code).toBe(0);
    expect(p.note("prompt-A-2")).toContain("Answer: Postgres");
    expect(p.note("prompt-C-1")).toContain("Answer: Postgres");
    expect(p.files(json.branch)).toContain("half.txt");
  });

  test("records progress in a committed plan with one last commit, whatever the agent did to it", async () => {
    const plan = prd({ A: [], B: [] }).replaceAll("\n", "\r\n");
    const p = project({ files: { "prd.json": plan }, agent: "write; echo junk >> prd.json" });
    const { code, json } = await p.ralph("run", "prd.json", "--json");
    expect(code).toBe(0);
    expect(json.stories).toHaveLength(2);
    expect(p.git("show", `${json.branch}:prd.json`)).toBe(plan.replaceAll("false", "true"));
    expect(p.git("show", "--name-only", "--format=", json.branch)).toBe("prd.json");
  });

  test("goes on, without root's rights, after a gate leaves a read-only folder", async () => {
    const p = project({
      plan: prd({ A: [], B: ["A"] }),
      config: { parallel: 1, gates: { test: "mkdir -p cache/deep && touch cache/deep/file && chmod -R a-w cache" } },
      launcher: process.getuid() === 0 ? ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] : [],
    });
    expect(await p.run()).toMatchObject({ code: 0, statuses: { A: "done", B: "done" } });
  });

  test.each(["starts", "continues"])("of two at the same moment, one %s the run and the other says so", async (how) => {
    const p = project({ plan: prd({ A: [] }), agent: "mark begun; await go; write" });
    if (how === "continues") {
      const first = p.start("run", p.planPath);
      await p.until(() => p.note("begun") !== undefined);
      first.child.kill("SIGKILL");
      await first.ended;
    }
    const both = [p.run(), p.run()];
    expect(await Promise.race(both)).toMatchObject({ code: 2, stderr: expect.stringContaining("already going") });
    p.mark("go");
    expect((await Promise.all(both)).map(({ code }) => code).sort()).toEqual([0, 2]);
  });

  test.each(["SIGINT", "SIGKILL"])(
    "continues after %s without redoing finished work or leaving an agent",
    async (signal) => {
      const p = project({
        plan: prd({ A: [], B: ["A"] }),
        agent: `write; if [ $RALPH_STORY$N = B1 ]; then echo $$ > "$NOTES/pid"; sleep 600; fi`,
      });
      const first = p.start("run", p.planPath);
      await p.until(async () => p.note("pid") && (await p.ralph("status", "--json")).statuses.A === "done");
      expect(await p.run()).toMatchObject({ code: 2, stderr: expect.stringContaining("already going") });
      first.child.kill(signal);
      expect((await first.ended).code).toBe(signal === "SIGINT" ? 130 : null);

      expect(await p.run()).toMatchObject({ code: 0, statuses: { A: "done", B: "done" } });
      expect(p.sessions()).toEqual(["implement A", "implement B", "implement B"]);
      expect(() => p.git("-c", `alias.alive=!ps -o stat= -p ${p.note("pid").trim()} | grep -v Z`, "alive")).toThrow();
    },
  );

  test("keeps a person's commits on the branch, and never moves a branch that is checked out", async () => {
    const p = project({ plan: prd({ A: [], B: ["A"] }) });
    const { json } = await p.run("--only", "A");
    expect(json).toMatchObject({ status: "partial", stories: [{ status: "done" }, { status: "deferred" }] });
    p.git("switch", json.branch);
    p.commit({ "mine.txt": "by hand" });
    const before = p.git("rev-parse", "HEAD");

    const second = await p.ralph("run", p.planPath);
    expect(second).toMatchObject({ code: 0, stdout: expect.stringContaining("git pull") });
    expect(p.git("rev-parse", "HEAD")).toBe(before);
    p.git("switch", "main");
    await p.run();
    expect(p.subjects(json.branch)).toEqual(["A: Build A", "Change by a person", "B: Build B"]);
  });

  test("asks before following an edited plan, and keeps what is finished", async () => {
    const p = project();
    await p.run();
    writeFileSync(p.planPath, prd({ A: [], B: ["A"] }));
    expect((await p.ralph("run", p.planPath, "--dry-run")).stdout).toContain("added: B");
    expect(await p.ralph("run", p.planPath)).toMatchObject({ code: 3, stdout: expect.stringContaining("added: B") });
    await p.ralph("approve");
    expect(await p.run()).toMatchObject({ code: 0, statuses: { A: "done", B: "done" } });
    expect(p.sessions()).toEqual(["implement A", "implement B"]);
  });

  test("runs an uncommitted agent, and keeps to --only after a question", async () => {
    const p = project({ plan: prd({ A: [], B: [] }), config: { agent: { command: ". ./mine.sh" } } });
    const ask = `echo '{"status":"decision","question":"Which?"}' > "$RALPH_RESULT"`;
    p.write({ "mine.sh": `if grep -q Teal; then echo > $RALPH_STORY.txt; else ${ask}; fi` });
    expect((await p.run("--only", "A")).code).toBe(3);
    await p.ralph("answer", "Teal");
    expect((await p.ralph("run", "--json")).statuses).toEqual({ A: "done", B: "deferred" });
    expect((await p.run("--dry-run")).statuses).toEqual({ A: "done", B: "runnable" });
  });

  test("starts again from a commit that mends what stopped the first start", async () => {
    const p = project({ files: { broken: "" } });
    expect((await p.run()).code).toBe(3);
    p.git("rm", "broken");
    p.commit({});
    expect(await p.run()).toMatchObject({ code: 0, statuses: { A: "done" } });
  });

  test("shows the queue's health without starting anything", async () => {
    const p = project({ plan: prd({ A: [], B: ["A"], C: [] }) });
    const { json } = await p.run("--dry-run", "--max-stories", "2");
    expect(json.health).toEqual({ runnable: 1, waiting: 1, blocked: 0, skipped: 0, done: 0, deferred: 1 });
    expect((await p.ralph("plan", p.planPath)).stdout).toContain("2 runnable, 1 waiting, 0 blocked, 0 skipped, 0 done");
    expect(() => readFileSync(`${p.folder}/.git/ralph/latest`)).toThrow();
  });

  test.each([
    ["a missing plan", {}, ["run", "nope.md"], "no file or folder nope.md"],
    ["a missing plan with a space in its name", {}, ["run", "my plan.md"], "no file my plan.md"],
    ["two plans", {}, ["run", ".github", ".git"], "one plan"],
    ["a cycle", { plan: prd({ A: ["B"], B: ["A"] }) }, undefined, /plan:\d+.*A.*B/s],
    ["a misspelt key", { config: { paralel: 2 } }, undefined, /ralph\.yml:\d+.*parallel/],
    ["no run", {}, ["status"], "No run has been started"],
    ["an unknown option", {}, ["run", "--fast"], "unknown option"],
  ])("exits 2 on %s, naming the cause", async (_, setup, args, cause) => {
    const p = project(setup);
    const { code, json, stderr } = await (args ? p.ralph(...args, "--json") : p.run());
    expect(code).toBe(2);
    expect(stderr).toMatch(cause);
    expect(json.error).toMatch(cause);
    expect(p.sessions()).toEqual([]);
  });
});
