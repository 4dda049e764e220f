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
