import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { program } from "../agents/session.ts";
import { scratch } from "../sandbox/scene.ts";
import { prd, project } from "../support/project.ts";

/** A script that speaks Claude Code's events. */
function claudeLike(script, ...events) {
  const lines = events.map((event) => `echo '${JSON.stringify(event)}'`).join("\n");
  return { name: "claude", path: program(scratch(), "claude", `${lines}\n${script}`) };
}

const writer = (text) => ({ command: `echo ${text} > "$RALPH_STORY.txt"` });

test("a long limit moves the work to the fallback, and costs no attempt", async () => {
  const agent = claudeLike(
    "exit 1",
    { type: "rate_limit_event", rate_limit_info: { status: "rejected", resetsAt: Date.now() / 1000 + 7200 } },
    { type: "result", subtype: "success", is_error: true, api_error_status: 429 },
  );
  const it = project({ config: { agent, fallback: [writer("fallback")], limits: { attempts: 1 } } });
  const { code, json } = await it.run();
  expect([code, json.stories[0].attempts, it.git("show", `${json.branch}:A.txt`)]).toEqual([0, 1, "fallback"]);
});

test("a story that keeps failing goes to the stronger agent", async () => {
  const it = project({ agent: "exit 1", config: { escalate: { ...writer("strong"), after: 2 } } });
  const { code, json } = await it.run();
  expect([code, it.sessions().length, it.git("show", `${json.branch}:A.txt`)]).toEqual([0, 2, "strong"]);
});

test("a session that spends past the cap is ended, its cost counts, and the run waits for a budget", async () => {
  const message = { model: "claude-sonnet-4-5", content: [], usage: { output_tokens: 100_000 } };
  const it = project({
    config: { agent: claudeLike("sleep 100", { type: "assistant", message }), limits: { usd: 1 } },
  });
  const { code, json } = await it.run();
  expect([code, json.cost.usd, json.reason]).toEqual([3, 1.5, expect.stringContaining("$1.50 of its $1")]);
  expect((await it.run()).json.stories[0].attempts).toBe(1);
});

test("`ralph prompt` shows exactly what is then sent", async () => {
  const it = project({
    plan: prd({ A: [], B: ["A"] }).replace("The whole of B", "A page"),
    config: { gates: undefined },
    agent: `write; result '{"summary": "Wrote it", "learnings": ["Use cents"]}'`,
    files: {
      "test.sh": "",
      "AGENTS.md": "Three spaces.\n\n## Testing\n\n```sh\nsh ./test.sh\n```\n",
      ".github/ralph/prompts/story.md": "Ours.",
      ".agents/skills/a/SKILL.md": "",
    },
  });
  for (const name of ["a", "b", "c"]) it.commit({ [name]: "" }, `feat: add ${name}`);
  await it.run("--only", "A");
  const { json } = await it.ralph("prompt", "B", "--json");
  expect((await it.ralph("prompt", "B")).stdout).toBe(json.prompt);
  await it.run("--only", "B");
  expect(json.prompt).toMatch(
    /^Ours\..*Three spaces.*SKILL.*must pass in a clean checkout:\n\n- [^\n]*test\.sh.*Use cents.*feat: add c.*Screenshots/s,
  );
  expect(it.note("prompt-B-1").split("\n## The result file")[0]).toBe(json.prompt);
});

test("a key that an agent or the setup prints reaches no log, prompt or recording", async () => {
  const folder = scratch();
  const it = project({
    agent: `write; echo "saw $OWN_API_KEY"; echo "$OWN_API_KEY" > key.txt; result "{\\"summary\\": \\"$OWN_API_KEY\\"}"`,
    config: { setup: 'echo "$OWN_API_KEY"; exit 1' },
  });
  Object.assign(it.env, { OWN_API_KEY: "a-key-of-some-length" });
  const asked = await it.run("--verbose");
  await it.ralph("answer", "Q1", "Waive");
  const { stdout, stderr } = await it.run("--record", folder, "--verbose");
  expect([stderr, it.note("prompt-A-1")]).toEqual([
    expect.stringContaining("saw ***"),
    expect.stringMatching(/Setup failed here.*\*\*\*/s),
  ]);
  const kept = readdirSync(folder).map((name) => readFileSync(join(folder, name), "utf8"));
  expect([asked.stdout, asked.stderr, stdout, stderr, ...kept].join()).not.toContain("a-key-of-some-length");
});

test("a recorded run, with a commit, a conflict and a repair, is replayed without its agent", async () => {
  const folder = scratch();
  const gates = { test: '[ ! -e a.bin ] || touch "$NOTES/a-checked"; ! ls broken* 2>/dev/null' };
  const setting = {
    plan: prd({ A: [], B: [], C: ["A", "B"] }),
    config: { gates },
    files: { "shared.txt": "base\n", "old.txt": "" },
  };
  const original = project({
    ...setting,
    agent: `
      echo "working on $RALPH_STORY"
      case "$RALPH_STORY $RALPH_KIND" in
      "A implement") await b; echo A > shared.txt; printf '\\0\\377' > a.bin; chmod +x a.bin; rm old.txt; git add -A; git commit -qm own ;;
      "B implement") mark b; await a-checked; echo B > shared.txt ;;
      "B resolve") echo both > shared.txt ;;
      "C implement") write; touch broken; result '{"summary": "Wrote C"}' ;;
      "C repair") rm broken ;;
      esac`,
  });
  const recorded = await original.run("--record", folder);
  expect(original.sessions().slice(2)).toEqual(["resolve B", "implement C", "repair C"]);
  expect(readFileSync(join(folder, "C-implement-1.prompt.md"), "utf8")).toBe(original.note("prompt-C-1"));

  const again = project({ ...setting, agent: "exit 1" });
  const { code, json, stderr } = await again.run("--replay", folder, "--verbose");
  const contents = (it, branch) => it.git("ls-tree", "-r", branch).replace(/.*ralph\.yml\n/, "");
  expect([code, again.sessions(), stderr]).toEqual([0, [], expect.stringContaining("[B resolve] working on B")]);
  expect(contents(again, json.branch)).toBe(contents(original, recorded.json.branch));
  expect(again.git("log", json.branch)).toContain("Wrote C");

  const other = project({ plan: prd({ Z: [] }) });
  expect((await other.run("--replay", folder)).json.reason).toContain("no session Z-implement-1");
  expect(await other.ralph("run", other.planPath, "--replay", join(folder, "absent"))).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("holds no recording"),
  });
});
