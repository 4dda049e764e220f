import { describe, expect, test } from "vitest";
import { prd, project } from "../support/project.ts";

describe("gates", () => {
  test("a red gate gives a repair that sees its output, and the story still lands as one commit", async () => {
    const p = project({
      agent: "if [ $RALPH_KIND = repair ]; then rm broken-widget; else write; touch broken-widget; fi",
    });
    const { code, json } = await p.run();
    expect(code).toBe(0);
    expect(p.sessions()).toEqual(["implement A", "repair A"]);
    expect(p.note("prompt-A-2")).toMatch(/Output of test:\n```\nbroken-widget/);
    expect(p.subjects(json.branch)).toEqual(["A: Build A"]);
    expect(p.files(json.branch)).toEqual(["A.txt"]);
  });

  test("a flaky gate is retried once and reported", async () => {
    const test = '[ ! -e A.txt ] || [ -e "$NOTES/failed" ] || { touch "$NOTES/failed"; exit 1; }';
    const p = project({ config: { gates: { test } } });
    const { code, json } = await p.run();
    expect({ code, gates: json.gates }).toEqual({ code: 0, gates: [{ name: "test", flaky: true, waived: false }] });
    expect(p.sessions()).toEqual(["implement A"]);
  });

  test("a gate cannot pass on what its own first run left, nor on a later line's success", async () => {
    const gates = {
      format: "[ ! -e A.txt ] || [ -e fixed ] || { touch fixed; exit 1; }",
      lines: "[ ! -e A.txt ]\ntrue",
    };
    const p = project({ config: { gates, limits: { attempts: 1 } } });
    expect((await p.run()).json.stories[0].reason).toBe("The gates failed: format, lines.");
  });

  test("an exclusive gate never runs twice at once", async () => {
    const run = 'mkdir "$NOTES/lock" || touch "$NOTES/overlap"; sleep 0.1; rmdir "$NOTES/lock"';
    const p = project({ plan: prd({ A: [], B: [], C: [] }), config: { gates: { test: { run, exclusive: true } } } });
    expect((await p.run()).code).toBe(0);
    expect(p.note("overlap")).toBeUndefined();
  });

  describe("that are red on the base", () => {
    async function asked() {
      const p = project({
        files: { "broken-base": "" },
        agent: "if [ $RALPH_STORY = BASE-1 ]; then rm broken-base; else write; fi",
      });
      const { code, json } = await p.run();
      expect(code).toBe(3);
      expect(json.questions).toMatchObject([{ text: expect.stringContaining("test already fails"), story: null }]);
      return p;
    }

    test("can be fixed first", async () => {
      const p = await asked();
      await p.ralph("answer", "1");
      const { code, json } = await p.run();
      expect(code).toBe(0);
      expect(p.subjects(json.branch)).toEqual(["BASE-1: Make test pass", "A: Build A"]);
      expect(p.sessions().toSorted()).toEqual(["implement A", "implement BASE-1"]);
    });

    test("can be waived, visibly", async () => {
      const p = await asked();
      await p.ralph("answer", "waive");
      const { code, stdout } = await p.ralph("run");
      expect(code).toBe(0);
      expect(stdout).toMatch(/test \(waived\)\n.*nothing was verified/);
    });

    test("can stop the run", async () => {
      const p = await asked();
      expect((await p.ralph("answer", "3", "--json")).json.status).toBe("stopped");
    });
  });

  test("in a new project they are found as stories add them, and never lost", async () => {
    const p = project({
      plan: prd({ A: [], B: ["A"] }),
      config: { gates: undefined, limits: { attempts: 1 } },
      agent: `if [ $RALPH_STORY = A ]; then echo '{"scripts":{"test":"node -e 0"}}' > package.json; else echo '{}' > package.json; fi`,
    });
    const { code, statuses, json } = await p.run();
    expect(code).toBe(1);
    expect(statuses.B).toBe("blocked");
    expect(json.gates.map(({ name }) => name)).toContain("test");
  });
});
