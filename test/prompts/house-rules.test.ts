import { expect, test } from "vitest";
import { project } from "../support/project.ts";

test("people's commits come before bots' as examples of a subject", async () => {
  const p = project();
  p.commit({ a: "" }, "fix: round totals");
  for (const version of [1, 2, 3, 4, 5])
    p.git("commit", "--allow-empty", "--author=dependabot[bot] <a@example.com>", "-m", `chore: bump to ${version}`);
  await p.run();
  expect(p.note("prompt-A-1")).toContain("style:\n\n- fix: round totals");
});

test("a story without criteria is not asked for evidence", async () => {
  const p = project({ plan: "- [ ] Tidy the docs\n- [ ] Tidy the code\n" });
  await p.ralph("run", p.planPath, "--max-stories", "1");
  expect(p.note("prompt-1-1")).toContain('leave "evidence" out');
});
