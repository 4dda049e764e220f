import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { project } from "../support/project.ts";

test("the status does not ask for gates to be named when they were waived", async () => {
  const p = project({ files: { broken: "" } });
  await p.run();
  await p.ralph("answer", "waive");
  const { stdout } = await p.ralph("status");
  expect(stdout).toContain("Every gate was waived");
  expect(stdout).not.toContain("Name your checks");
});

describe("a goal that needs no change", () => {
  const agent = `result '{"status":"satisfied","summary":"It rounds half to even."}'`;

  test("has its answer shown, to people and to scripts", async () => {
    const p = project({ agent });
    expect((await p.ralph("run", "How does it round?")).stdout).toMatch(/nothing to change.*rounds half to even/s);
    expect((await p.ralph("status", "--json")).json.stories).toMatchObject([{ summary: "It rounds half to even." }]);
  });

  test("names the base's failing gates, and asks nothing about them", async () => {
    const { code, stdout } = await project({ agent, files: { broken: "" } }).ralph("run", "How does it round?");
    expect(code).toBe(0);
    expect(stdout).toContain("test (failing)");
  });
});

test("a run says when its agent waits for setup", async () => {
  const { stderr } = await project({ config: { setup: "true" } }).run();
  expect(stderr).toContain("A: setup is running");
});

test("a run's checkouts, which its result does not wait for, are gone when it exits", async () => {
  const p = project({ agent: 'write; printf %s "$PWD" > "$NOTES/checkout"' });
  await p.run();
  expect(existsSync(p.note("checkout") ?? ".")).toBe(false);
});
