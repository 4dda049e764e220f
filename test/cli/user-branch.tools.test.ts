import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { prd, project } from "../support/project.ts";
import { serveLocally } from "../web/served.ts";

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

const CHECKLIST = "# Shop\n\n- [ ] Build the cart\n- [ ] Add the tax\n- [ ] Print the bill\n";

/** Runs a checklist, lets the user edit it on the branch, and reverts its last story. */
async function revertedAfter(edit: (text: string) => string) {
  const p = project({ config, files: { "plan.md": CHECKLIST } });
  const { branch, stories } = (await p.ralph("run", "plan.md", "--json")).json;
  p.git("checkout", branch);
  p.commit({ "plan.md": edit(readFileSync(join(p.folder, "plan.md"), "utf8")) });
  p.git("checkout", "main");
  await p.ralph("revert", stories.at(-1).id);
  await p.ralph("run");
  return { text: p.git("show", `${branch}:plan.md`), status: (await p.ralph("status")).stdout };
}

test("a mark is taken back though the user has edited the lines around it", async () => {
  const { text, status } = await revertedAfter((before) => `${before.replace("the tax", "VAT")}- [ ] Ship\n`);
  expect(text).toBe("# Shop\n\n- [x] Build the cart\n- [x] Add VAT\n- [ ] Print the bill\n- [ ] Ship");
  expect(status).not.toContain("take back");
});

test("a mark on a line that the user has rewritten stays, and the status says so", async () => {
  const { text, status } = await revertedAfter((before) => before.replace("the bill", "the bill twice"));
  expect(text).toContain("- [x] Print the bill twice");
  expect(status).toMatch(/Warning: Check that plan\.md does not show \S+ as done/);
});

test("a dry run sees a story that the user dropped", async () => {
  const p = project({ plan, config });
  await p.run();
  drop(p, "B");
  expect((await p.run("--dry-run")).statuses).toEqual({ A: "done", B: "removed", C: "done" });
});

test("the dashboard sees a story that the user dropped, and takes the answer", async () => {
  const p = project({ plan, config });
  await p.run();
  const { api } = await serveLocally(p);
  expect((await api.read("/api/runs/sample")).status).toBe("done");
  drop(p, "B");

  expect((await api.read("/api/runs/sample")).stories[1]).toMatchObject({ id: "B", status: "removed" });
  await api.post("/api/runs/sample/commands", { name: "answer", text: "rebuild" });
  await api.until("/api/runs/sample", "done");
  // The user's copy of the branch follows the save.
  await p.until(() => p.git("ls-tree", BRANCH, "B.txt") !== "");
  expect(p.git("show", `${BRANCH}:B.txt`)).toBe("B");
});

test("a run that is done does not point to resume for a changed config", async () => {
  const p = project({ plan, config });
  await p.run();
  p.write({ ".github/ralph.yml": "review: false\n" });

  const { stdout } = await p.ralph("run", p.planPath);
  expect(stdout).toContain("--fresh");
  expect(stdout).not.toContain("resume");
});

test("two plans that name one branch do not share it, though the first has landed nothing", async () => {
  const p = project({ plan, config: { approval: "always" }, files: { "other.json": plan } });
  expect((await p.run()).json.branch).toBe(BRANCH);
  expect((await p.ralph("run", "other.json", "--json")).json.branch).not.toBe(BRANCH);
});
