import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { prd, project } from "../support/project.ts";

const BRANCH = "ralph/p";
const plan = prd({ A: [], B: [], C: [] }, { branchName: BRANCH });
const config = { parallel: 1 };
type Project = ReturnType<typeof project>;

/** A, B and C are on the user's copy, which is checked out. A fourth story is only on Ralph's. */
async function behind(agent = "write"): Promise<Project> {
  const p = project({ plan, config, agent });
  await p.run();
  p.git("checkout", BRANCH);
  await p.ralph("add", "Four");
  await p.ralph("run");
  return p;
}

function drop(p: Project, story: string): void {
  const commit = p.git("log", "-1", "--format=%H", `--grep=^Ralph-Story: ${story}$`, BRANCH);
  p.git("rebase", "--onto", `${commit}^`, commit, BRANCH);
  p.git("checkout", "main");
}

function marks(p: Project): boolean[] {
  return JSON.parse(p.git("show", `${BRANCH}:prd.json`)).userStories.map(({ passes }: { passes: boolean }) => passes);
}

test("a rewrite wins over Ralph's copy, whose newer commits are replayed", async () => {
  const p = await behind();
  const [a, , c] = p.subjects(BRANCH);
  drop(p, "B");

  const { statuses } = await p.ralph("run", "--json");
  expect(Object.values(statuses)).toEqual(["done", "removed", "done", "done"]);
  expect(p.subjects(BRANCH)).toEqual([a, c, expect.stringContaining("Four")]);
});

test("a newer commit that conflicts with a rewrite is asked about", async () => {
  const p = await behind("case $RALPH_STORY in A|B|C) write;; *) echo more >> C.txt;; esac");
  p.git("reset", "--hard", "HEAD~1");
  p.git("checkout", "main");

  const { statuses } = await p.ralph("run", "--json");
  expect(Object.values(statuses)).toEqual(["done", "done", "removed", "removed"]);
  expect(p.files(BRANCH)).toEqual(["A.txt", "B.txt"]);
});

test("status advises a pull, and sees a reset of what was pulled", async () => {
  const p = await behind();
  const [, pull = ""] = /git (pull .*)/.exec((await p.ralph("status")).stdout) ?? [];
  p.git(...pull.split(" "));
  expect((await p.ralph("status")).stdout).not.toContain("git pull");

  p.git("reset", "--hard", "HEAD~1");
  expect(Object.values((await p.ralph("status", "--json")).statuses)).toEqual(["done", "done", "done", "removed"]);
});

test("a story that the user reverted can be retried at once", async () => {
  const p = project({ plan, config });
  await p.run();
  p.git("checkout", BRANCH);
  p.git("revert", "--no-edit", "HEAD~1");
  p.git("checkout", "main");

  expect((await p.ralph("retry", "B")).code).toBe(0);
  expect((await p.ralph("run")).code).toBe(0);
  expect(p.files(BRANCH)).toEqual(["A.txt", "B.txt", "C.txt"]);
});

test("the plan file loses the mark of a story that is dropped or reverted", async () => {
  const p = project({ config, files: { "prd.json": plan } });
  await p.ralph("run", "prd.json");
  drop(p, "B");
  await p.ralph("answer", "Q1", "Leave it out");
  await p.ralph("run");
  expect(marks(p)).toEqual([true, false, true]);

  await p.ralph("revert", "C");
  await p.ralph("revert", "A");
  await p.ralph("run");
  expect(p.git("diff", "main", BRANCH)).toBe("");

  await p.ralph("retry", "C");
  await p.ralph("run");
  expect(marks(p)).toEqual([false, false, true]);
});

test("resume takes a new config on a partial run", async () => {
  const p = project({ plan, config });
  await p.run("--max-stories", "1");
  const text = readFileSync(join(p.folder, ".github/ralph.yml"), "utf8");
  p.write({ ".github/ralph.yml": text.replace("broken*", "C.txt") });

  expect(await p.ralph("resume")).toMatchObject({ code: 0, stdout: expect.stringContaining("now uses the config") });
  expect((await p.run()).statuses).toEqual({ A: "done", B: "done", C: "blocked" });
});

test("a deleted branch is restored, unless the base holds it", async () => {
  const p = project({ plan, config });
  expect((await p.ralph("run", p.planPath)).stdout).not.toContain("restored");
  p.git("branch", "-D", BRANCH);
  expect((await p.ralph("run")).stdout).toContain("restored");

  p.git("merge", BRANCH);
  p.git("branch", "-d", BRANCH);
  const { code, stdout } = await p.ralph("run");
  expect(code).toBe(0);
  expect(stdout).not.toMatch(/restored|git pull/);
  expect(p.git("branch", "--list", BRANCH)).toBe("");
});
