import { describe, expect, test } from "vitest";
import { prd, project } from "../support/project.ts";

const KEEP_BOTH = "grep -v '^[<=>]\\{7\\}' shared.txt > both; mv both shared.txt";
const APPEND = 'mark $RALPH_STORY; await A; await B; echo "$RALPH_STORY" >> shared.txt';
const rivals = { plan: prd({ A: [], B: [] }), files: { "shared.txt": "start\n" } };

describe("the train", () => {
  test("starts a dependant before the gates have passed", async () => {
    const test = '[ ! -e A.txt ] || until [ -e "$NOTES/b" ]; do sleep 0.02; done';
    const p = project({
      plan: prd({ A: [], B: ["A"] }),
      agent: "write; [ $RALPH_STORY = A ] || mark b",
      config: { gates: { test } },
    });
    expect(await p.run()).toMatchObject({ code: 0, statuses: { A: "done", B: "done" } });
  });

  test("gives a conflict to a resolve attempt that sees the hunks and both stories", async () => {
    const p = project({
      ...rivals,
      agent: `if [ $RALPH_KIND = resolve ]; then git status --short > "$NOTES/status"; ${KEEP_BOTH}; else ${APPEND}; fi`,
    });
    const { code, json } = await p.run();
    expect(code).toBe(0);
    expect(p.git("show", `${json.branch}:shared.txt`).split("\n").toSorted()).toEqual(["A", "B", "start"]);
    expect(p.subjects(json.branch)).toHaveLength(2);
    expect(p.note("status")).toBe("UU shared.txt\n");
    expect(p.note("prompt-A-2") ?? p.note("prompt-B-2")).toMatch(/(?=.*The whole of A)(?=.*The whole of B).*<<<<<<< /s);
  });

  test("never lands markers, and redoes the story only when resolving has failed", async () => {
    const p = project({
      ...rivals,
      config: { limits: { resolves: 2 } },
      agent: `if [ $RALPH_KIND = resolve ]; then sed -i.bak '/^[<>]/d' shared.txt; else ${APPEND}; fi`,
    });
    const { code, json } = await p.run();
    expect(code).toBe(0);
    expect(p.sessions().map((line) => line.split(" ")[0])).toEqual([
      "implement",
      "implement",
      "resolve",
      "resolve",
      "implement",
    ]);
    expect(p.git("show", `${json.branch}:shared.txt`).split("\n").toSorted()).toEqual(["A", "B", "start"]);
  });

  test("regenerates a conflicted lockfile without an agent", async () => {
    const manifest = (name, more = {}) => JSON.stringify({ name, version: "1.0.0", ...more });
    const p = project({
      plan: rivals.plan,
      config: { setup: "" },
      files: { "package.json": manifest("root", { workspaces: ["parts/*"] }), "package-lock.json": "{}\n" },
      agent: `mark $RALPH_STORY; await A; await B; mkdir -p parts/$RALPH_STORY
        echo '${manifest("NAME")}' | sed "s/NAME/part-$RALPH_STORY/" > parts/$RALPH_STORY/package.json
        echo "{\\"by\\": \\"$RALPH_STORY\\"}" > package-lock.json`,
    });
    const { code, json } = await p.run();
    expect(code).toBe(0);
    expect(p.sessions()).toHaveLength(2);
    expect(Object.keys(JSON.parse(p.git("show", `${json.branch}:package-lock.json`)).packages)).toEqual(
      expect.arrayContaining(["parts/A", "parts/B"]),
    );
  });

  test("finds the guilty story in a long train, and redoes no other", async () => {
    const ids = ["A", "B", "C", "D", "E", "F"];
    const p = project({
      plan: prd(Object.fromEntries(ids.map((id, index) => [id, ids.slice(Math.max(0, index - 1), index)]))),
      config: { gates: { test: '[ ! -e A.txt ] || until [ -e "$NOTES/F" ]; do sleep 0.02; done; [ ! -e broken ]' } },
      agent: "mark $RALPH_STORY; write; case $RALPH_STORY$N in C1) touch broken;; C2) rm broken;; esac",
    });
    const { code, json } = await p.run();
    expect(code).toBe(0);
    expect(p.sessions()).toEqual([...ids.map((id) => `implement ${id}`), "repair C"]);
    expect(p.subjects(json.branch)).toEqual(ids.map((id) => `${id}: Build ${id}`));
  });

  test("repairs the later of two stories that pass alone and fail together", async () => {
    const p = project({
      plan: rivals.plan,
      config: { gates: { test: "[ ! -e A.txt ] || [ ! -e B.txt ] || [ -e peace ]" } },
      agent:
        "if [ $RALPH_KIND = repair ]; then cat A.txt B.txt > peace; else mark $RALPH_STORY; await A; await B; write; fi",
    });
    expect((await p.run()).code).toBe(0);
    expect(p.sessions()).toHaveLength(3);
  });

  test("undoes a story and its dependants with new commits", async () => {
    const p = project({
      plan: prd({ A: [], B: ["A"], C: [] }),
      agent: "write; [ $RALPH_STORY != B ] || echo B >> A.txt",
    });
    const before = p.git("rev-parse", (await p.run()).json.branch);
    await p.ralph("revert", "A");
    const { json, statuses } = await p.run();
    expect(statuses).toEqual({ A: "reverted", B: "reverted", C: "done" });
    expect(p.files(json.branch)).toEqual(["C.txt"]);
    expect(p.git("rev-parse", `${json.branch}~2`)).toBe(before);
  });
});

test("a story that a person drops from the branch is no longer done, and can be built again", async () => {
  const p = project({ plan: prd({ A: [], B: ["A"] }) });
  const { branch } = (await p.run()).json;
  p.git("branch", "--force", branch, `${branch}~1`);
  expect((await p.run()).statuses).toEqual({ A: "done", B: "removed" });
  await p.ralph("answer", "build");
  expect((await p.run()).statuses).toEqual({ A: "done", B: "done" });
  expect(p.files(branch)).toEqual(["A.txt", "B.txt"]);
});

describe("a slot", () => {
  test("keeps what setup installed until a lockfile changes, and nothing else", async () => {
    const p = project({
      plan: prd({ A: [], B: ["A"], C: ["B"], D: ["C"] }),
      files: { ".gitignore": "deps/\n*.log\n", "package-lock.json": "{}" },
      config: { parallel: 1, gates: {}, setup: 'mkdir deps; echo clean > deps/lib; echo >> "$NOTES/setups"' },
      agent: `{ cat deps/*; ls *.log "$TMPDIR"; git config alias.x; wc -l < "$NOTES/setups"; } 2>/dev/null | grep -v : | xargs > $RALPH_STORY.txt
        touch left.log "$TMPDIR/left"; git config alias.x y; echo extra > deps/extra
        case $RALPH_STORY in B) echo tampered > deps/lib;; C) echo '{ }' > package-lock.json;; esac`,
    });
    const { json } = await p.run();
    const seen = ["A", "B", "C", "D"].map((id) => p.git("show", `${json.branch}:${id}.txt`));
    expect(seen).toEqual(["clean 1", "clean 1", "clean 1", "clean 2"]);
  });

  test("takes the files of a nested repository, and survives a ruined .git", async () => {
    const p = project({
      agent:
        "git init -q app; touch app/a; git init -q lib; touch lib/b; git -C lib add b; git -C lib commit -qm b; rm -rf .git",
    });
    expect(p.files((await p.run()).json.branch)).toEqual(["app/a", "lib/b"]);
  });

  test("keeps the job's secrets out of commits and state", async () => {
    const p = project({ agent: 'echo "$SOME_API_KEY" | tee leak.txt; write', config: { limits: { attempts: 1 } } });
    p.env.SOME_API_KEY = "dummy-value-0123456789";
    const { json } = await p.run();
    expect(json.stories[0].reason).toContain("leak.txt holds one of the job's secrets");
    expect(p.git("--git-dir=.git/ralph/repository.git", "log", "--all", "-p")).not.toContain(p.env.SOME_API_KEY);
  });
});
