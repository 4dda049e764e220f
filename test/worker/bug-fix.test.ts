import { expect, test } from "vitest";
import { project } from "../support/project.ts";

function claim(command: string): string {
  const fields = { bug: true, criteria: ["It is 42"], evidence: [{ criterion: 1, command }] };
  return `result '${JSON.stringify(fields)}'`;
}

const SEARCH = `echo 42 > answer.txt; echo : >> test/answer.sh; ${claim("grep -q 42 answer.txt")}`;
const TEST = `echo 'grep -q 42 answer.txt' >> test/answer.sh; ${claim("sh test/answer.sh")}`;

test("where a repository has tests, a bug's fix is repaired until its failing evidence runs one", async () => {
  const p = project({
    files: { "answer.txt": "41\n", "test/answer.sh": "test -s answer.txt\n" },
    agent: `if [ $RALPH_KIND = plan ]; then ${SEARCH}; else ${TEST}; fi`,
  });
  expect((await p.ralph("run", "The answer is wrong")).code).toBe(0);
  expect(p.sessions()).toEqual(["plan", "repair GOAL"]);
  expect(p.note("prompt-GOAL-1")).toContain("`grep -q 42 answer.txt` fails on the old code, but runs no test");
});
