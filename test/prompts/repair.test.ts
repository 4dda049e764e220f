import { expect, test } from "vitest";
import { failureOutputs } from "../../src/prompts/failures.ts";
import { Log } from "../../src/worker/logs.ts";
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

test("a failure that two checks share is quoted once", () => {
  const lint = Array.from({ length: 10 }, (_, line) => `a.js:${line} is untidy`).join("\n");
  const outputs = { lint, test: `not ok 2 - divides\n${lint}` };
  const [, quoted] = failureOutputs(
    Object.entries(outputs).map(([name, output]) => ({ name, output, ok: false, ms: 0 })),
  );
  expect(quoted).toBe("Output of test:\n```\nnot ok 2 - divides\n[It ends as the output of lint does.]\n```");
});

test("a log that another machine has is not mentioned", () => {
  const [quoted] = failureOutputs([{ name: "test", output: "no", ok: false, ms: 0, log: "1.log" }], new Map());
  expect(quoted).toBe("Output of test:\n```\nno\n```");
});

test("a very long log keeps its start and its end", () => {
  const log = new Log();
  for (let line = 0; line < 200_000; line++) log.add(`${line} `.padEnd(100, "."));
  expect(log.text.length).toBeLessThan(4.1 * 2 ** 20);
  expect(log.text.replace(/ \.+/g, "")).toMatch(/^0\n[^[]*\[…\]\n\d{6}\n[^[]*199999\n$/);
});
