import { expect, test } from "vitest";
import { failureOutputs } from "../../src/prompts/failures.ts";
import { prd, project } from "../support/project.ts";

const REPAIRS = `if [ $RALPH_KIND = repair ]; then rm broken; result '{"summary":"As repaired."}'; exit; fi`;
const BREAKS = `write; touch broken; result '{"summary":"As first built."}'`;

test("a repair's summary becomes the commit's body", async () => {
  const p = project({ agent: `${REPAIRS}; ${BREAKS}` });
  const { json } = await p.run();
  expect(p.note("prompt-A-2")).toMatch(/describe the whole story.*As first built/s);
  expect(p.git("log", "-1", "--format=%b", json.branch)).toMatch(/^As repaired/);
});

test("a repair is told of other stories only if some came before its own", async () => {
  const p = project({
    plan: prd({ A: [], B: [] }),
    agent: `${REPAIRS}; [ $RALPH_STORY = A ] || await landed; ${BREAKS}`,
  });
  const { child, ended } = p.start("run", p.planPath);
  child.stdout.on("data", (chunk) => String(chunk).includes("A done") && p.mark("landed"));
  await ended;
  expect(p.note("prompt-A-2")).not.toContain("landed meanwhile");
  expect(p.note("prompt-B-2")).toContain("landed meanwhile");
});

test("failing checks are quoted without their passing tests, and a shared failure once", () => {
  const lint = Array.from({ length: 10 }, (_, line) => `a.js:${line} is untidy`).join("\n");
  const outputs = { lint, test: `ok 1 - adds\nnot ok 2 - divides\n${lint}` };
  const [, quoted] = failureOutputs(
    Object.entries(outputs).map(([name, output]) => ({ name, output, ok: false, ms: 0 })),
  );
  expect(quoted).toBe("Output of test:\n```\nnot ok 2 - divides\n[It ends as the output of lint does.]\n```");
});
