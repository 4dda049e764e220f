import { expect, test } from "vitest";
import { put } from "../support/claims.ts";
import { prd, project } from "../support/project.ts";

const checkOf = (story) => `test -e ${story}.txt\n`;
const START = "set -e\n";

/** Two stories each add a line to one test file. The first is reverted, and an agent leaves that file as `resolved`. */
async function reverted(resolved) {
  const add = 'write; echo "test -e $RALPH_STORY.txt" >> test/all.sh';
  const it = project({
    agent: `if [ $RALPH_KIND = implement ]; then ${add}; else ${put("test/all.sh", resolved)}; fi`,
    plan: prd({ A: [], B: [] }),
    files: { "test/all.sh": START },
    config: { parallel: 1, gates: { test: "sh test/all.sh" } },
  });
  await it.run();
  await it.ralph("revert", "A");
  return it.run();
}

test("a conflicted test that keeps what both sides changed needs no word", async () => {
  const { statuses, json } = await reverted(START + checkOf("B"));
  expect(json.questions).toEqual([]);
  expect(statuses).toMatchObject({ A: "reverted", B: "done" });
});

test("a conflicted test that loses another story's check waits for a DECISION", async () => {
  const { statuses, json } = await reverted(START);
  expect(JSON.stringify(json.questions)).toContain("test/all.sh");
  expect(statuses.A).toBe("reverting");
});
