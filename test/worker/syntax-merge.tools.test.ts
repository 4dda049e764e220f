import { describe, expect, test } from "vitest";
import { SAMPLES } from "../agents/samples.ts";
import { program } from "../agents/session.ts";
import { scratch } from "../sandbox/scene.ts";
import { prd, project } from "../support/project.ts";

const TOGETHER = "mark $RALPH_STORY; await A; await B";
const plan = prd({ A: [], B: [] });
const files = { "lib.mjs": "export const limit = 1;\n\nexport function zero() {\n  return 0;\n}\n" };
const ADD = `printf '\\nexport function %s() {\\n  return 1;\\n}\\n' $RALPH_STORY >> lib.mjs`;
const kinds = (sessions) => sessions.map((line) => line.split(" ")[0]);

describe("a conflict between two stories", () => {
  test("is merged by syntax without a session, when each adds a function", async () => {
    const p = project({ plan, files, agent: `${TOGETHER}; ${ADD}`, config: { gates: { test: "node lib.mjs" } } });
    const { code, json, stderr } = await p.run();
    expect(code).toBe(0);
    expect(stderr).toContain("with lib.mjs merged by syntax");
    expect(kinds(p.sessions())).toEqual(["implement", "implement"]);
    expect(
      p
        .git("show", `${json.branch}:lib.mjs`)
        .match(/function \w+/g)
        .toSorted(),
    ).toEqual(["function A", "function B", "function zero"]);
  });

  test("goes to a resolve attempt at no cost in attempts, when a gate fails on the merge", async () => {
    const test = 'if [ $(grep -c function lib.mjs) = 3 ] && [ ! -e mended ]; then echo "too many"; exit 1; fi';
    const p = project({
      plan,
      files,
      agent: `if [ $RALPH_KIND = resolve ]; then git show HEAD:lib.mjs > lib.mjs; touch mended; else ${TOGETHER}; fi; ${ADD}`,
      config: { gates: { test }, limits: { attempts: 1 } },
    });
    expect(await p.run()).toMatchObject({ code: 0, statuses: { A: "done", B: "done" } });
    expect(kinds(p.sessions())).toEqual(["implement", "implement", "resolve"]);
    expect(p.note("prompt-A-2") ?? p.note("prompt-B-2")).toMatch(/<<<<<<< .*too many/s);
  });

  test.each([
    ["is formatted without a session, when only its layout is red", "true", []],
    ["goes to a resolve attempt, when it is red also once formatted", "! grep -q '[AB],$' list.mjs", ["resolve"]],
  ])("%s", async (_, test, resolves) => {
    const p = project({
      plan,
      files: { "list.mjs": "import { z } from 'z';\n" },
      agent: `if [ $RALPH_KIND = resolve ]; then git checkout --ours list.mjs; touch resolved
        else ${TOGETHER}; sed "s/z }/z, $RALPH_STORY }/" list.mjs > new; mv new list.mjs; fi`,
      config: {
        format: `perl -pi -e 's/, /,\\n/g if length > 27' list.mjs`,
        gates: { test: `! grep -q '.\\{27\\}' list.mjs && ${test}` },
        limits: { attempts: 1 },
      },
    });
    expect(await p.run()).toMatchObject({ code: 0, statuses: { A: "done", B: "done" } });
    expect(kinds(p.sessions())).toEqual(["implement", "implement", ...resolves]);
  });

  test("goes to a resolve attempt when the other story's evidence fails on the merge", async () => {
    const evidence = `[{"criterion":1,"command":"grep -q 'function A' lib.mjs && { ! grep -q 'function B' lib.mjs || test -e mended; }"}]`;
    const p = project({
      plan,
      files: { ...files, "result.json": `{"status":"done","summary":"A","evidence":${evidence}}` },
      agent: `if [ $RALPH_KIND = resolve ]; then git show HEAD:lib.mjs > lib.mjs; touch mended
        elif [ $RALPH_STORY = A ]; then ${TOGETHER}; cp result.json "$RALPH_RESULT"
        else ${TOGETHER}; await checked; fi; ${ADD}`,
      config: { gates: { test: `! grep -q 'function A' lib.mjs || touch "$NOTES/checked"` }, limits: { attempts: 1 } },
    });
    expect(await p.run()).toMatchObject({ code: 0, statuses: { A: "done", B: "done" } });
    expect(p.note("prompt-B-2")).toContain("Criterion 1 of A is not proven");
  });

  test("is resolved in the story's own conversation, where the CLI can resume one", async () => {
    const script = `history="$PWD/../exchange/conversation/a"
      if [ $RALPH_KIND = resolve ]; then { cat "$history"; grep -c "conflicts with work"; } > shared.txt
      else echo $RALPH_STORY | tee shared.txt > "$history"; fi
      echo '{"status":"done","summary":"Done"}' > "$RALPH_RESULT"
      ${SAMPLES.claude.good.map((event) => `echo '${JSON.stringify(event)}'`).join("\n")}`;
    const agent = { name: "claude", path: program(scratch(), "claude", script) };
    const p = project({ plan, files: { "shared.txt": "start\n" }, config: { agent, parallel: 2, review: false } });
    const { json } = await p.run();
    const later = json.stories.find(({ attempts }) => attempts === 2);
    expect(p.git("show", `${json.branch}:shared.txt`)).toBe(`${later.id}\n1`);
  });

  test("shows a resolve attempt only the hunks that are left", async () => {
    const p = project({
      plan,
      files,
      agent: `if [ $RALPH_KIND = resolve ]; then git checkout --ours lib.mjs; touch resolved
        else ${TOGETHER}; echo "export const limit = '$RALPH_STORY';" > new; tail -n +2 lib.mjs >> new; mv new lib.mjs; ${ADD}; fi`,
    });
    const { code, json } = await p.run();
    expect(code).toBe(0);
    expect((p.note("prompt-A-2") ?? p.note("prompt-B-2")).match(/^<{7} .*\n.*/gm)).toEqual([
      expect.stringContaining("export const limit"),
    ]);
    expect(p.git("show", `${json.branch}:lib.mjs`).match(/function [AB]/g)).toHaveLength(2);
  });
});

test("a story is reverted without a session, though another has added a function next to its own", async () => {
  const p = project({ plan, files, agent: ADD, config: { parallel: 1 } });
  await p.run();
  await p.ralph("revert", "A");
  const { json, statuses } = await p.run();
  expect(statuses).toEqual({ A: "reverted", B: "done" });
  expect(kinds(p.sessions())).toEqual(["implement", "implement"]);
  expect(p.git("show", `${json.branch}:lib.mjs`).match(/function \w+/g)).toEqual(["function zero", "function B"]);
});
