import { describe, expect, test } from "vitest";
import { prd, project } from "../support/project.ts";

describe("no false done", () => {
  test.each([
    ["changes nothing", "true", "changed nothing"],
    ["only prints a completion phrase", "echo '<promise>COMPLETE</promise>'", "changed nothing"],
    ["breaks the tests", "touch broken$N", "gates failed"],
    ["writes its file and exits 1", "write; exit 1", "1"],
    ["says done and exits 1", `write; result '{"status":"done"}'; exit 1`, "1"],
    ["hangs", "write; sleep 600", "limits.session"],
    ["writes a broken result", "write; result '{'", "result file"],
    ["makes its result a pipe", 'write; mkfifo "$RALPH_RESULT"', "result file"],
    ["only adds ignored files", "mkdir -p node_modules; touch node_modules/x", "changed nothing"],
    [
      "writes a config of its own",
      "touch broken; echo 'gates: {test: \"true\"}' > ralph.yml",
      /gates failed|changed nothing/,
    ],
  ])("an agent that %s", async (_, agent, reason) => {
    const session = agent.includes("sleep") ? "300ms" : "1m";
    const p = project({ agent, config: { limits: { attempts: 2, session } } });
    const { code, json } = await p.run();
    expect(code).toBe(1);
    expect(json.stories).toMatchObject([{ status: "blocked", attempts: 2, reason: expect.stringMatching(reason) }]);
    expect(p.git("branch", "--list", "ralph/*")).toBe("");
  });

  test("ticking the plan, or what setup generates, is no change", async () => {
    const p = project({
      files: { "todo.md": "- [ ] Build the thing\n", "tracked.txt": "" },
      agent: "echo '- [x] Build the thing' > todo.md",
      config: { setup: "touch generated.txt; echo x > tracked.txt", limits: { attempts: 1 } },
    });
    const { code, json } = await p.ralph("run", "todo.md", "--json");
    expect(code).toBe(1);
    expect(json.stories[0].reason).toContain("changed nothing");
  });

  test("a story found to be met already is shown as satisfied", async () => {
    const p = project({ agent: `result '{"status":"satisfied","summary":"It is there."}'` });
    expect(await p.run()).toMatchObject({ code: 0, statuses: { A: "satisfied" } });
  });

  test("a blocked story holds its dependants and no one else, until it is retried", async () => {
    const p = project({
      plan: prd({ A: [], B: [], C: ["A"] }),
      agent: `if [ $RALPH_STORY$N = A1 ]; then result '{"status":"blocked","summary":"Add the licence key."}'; else write; fi`,
    });
    expect(await p.run()).toMatchObject({ code: 1, statuses: { A: "blocked", B: "done", C: "waiting" } });
    expect((await p.ralph("run")).stdout).toContain("BLOCKED A: Add the licence key.");
    await p.ralph("retry", "a");
    expect(await p.run()).toMatchObject({ code: 0, statuses: { A: "done", B: "done", C: "done" } });
  });

  test("the same failure three times ends the tries early", async () => {
    const p = project({ agent: "echo boom; exit 1", config: { limits: { attempts: 8 } } });
    expect((await p.run()).json.stories).toMatchObject([{ status: "blocked", attempts: 3 }]);
  });

  test("an agent that cannot start costs no attempts, and the mended config starts again", async () => {
    const p = project({ config: { agent: { command: "./no-such-agent" } } });
    expect((await p.run()).json).toMatchObject({ status: "failed", reason: expect.stringContaining("agent.command") });
    p.write({ ".github/ralph.yml": "agent: {command: touch new.txt}\nreview: false\n" });
    expect(await p.run()).toMatchObject({ code: 0, statuses: { A: "done" } });
  });
});
