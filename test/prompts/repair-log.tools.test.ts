import { expect, test } from "vitest";
import { project } from "../support/project.ts";

test("a repair begins with the failing test, and can read the whole log but for its credentials", async () => {
  const token = `ghp_${"a1B2c3".repeat(6)}`;
  const suite = `const test = require("node:test");
for (let n = 0; n < 1378; n++)
  test("case " + n, () => { if (n === 700 && require("fs").existsSync("broken")) throw new Error("It is broken"); });
console.log("ghp_" + "a1B2c3".repeat(6));`;
  const p = project({
    files: { "a.test.js": suite },
    config: { gates: { test: "node --test" } },
    agent: `cat "$(sed -n 's/^The whole log: //p' "$NOTES/prompt-A-$N")" > "$NOTES/log"; write; rm broken || touch broken`,
  });
  await p.run();
  expect(p.note("prompt-A-2")).toMatch(/Output of test:\n`+\nFAILED a.test.js::case 700\nError: It is broken/);
  expect(p.note("prompt-A-2")).not.toContain("case 350");
  expect(p.note("log")).toMatch(/case 0\b.*case 350\b.*case 1377\b/s);
  expect(p.note("log")).not.toContain(token);
});
