import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { prd, project } from "../support/project.ts";
import { tool } from "./services.ts";

test("in a terminal, submodules and LFS objects come from the person's clone, and new objects go to it", async () => {
  const library = project({ files: { rate: "20\n" } });
  const p = project({
    agent: "cat library/rate old.bin >new.bin",
    config: { gates: { test: "grep -q picture old.bin && test -f library/rate" } },
  });
  p.env.PATH += `:${tool("services/bin")}`;
  p.git("lfs", "install", "--skip-repo");
  p.git("-c", "protocol.file.allow=always", "submodule", "add", library.folder, "library");
  p.commit({ ".gitattributes": "*.bin filter=lfs -text\n", "old.bin": "picture\n" });

  const { code, json } = await p.run();
  expect(code).toBe(0);
  expect(p.git("show", `${json.branch}:new.bin`)).toContain(createHash("sha256").update("20\npicture\n").digest("hex"));
  p.git("switch", json.branch);
  expect(readFileSync(join(p.folder, "new.bin"), "utf8")).toBe("20\npicture\n");
});

test("a progress record and a revert get messages that commitlint accepts", async () => {
  const commitlint = `#!/bin/sh
head -n 1 | grep -Eq '^(feat|fix): .{1,24}$' || { echo "found 1 problems"; exit 1; }`;
  const p = project({
    config: { setup: "mkdir -p node_modules/.bin && install lint.sh node_modules/.bin/commitlint" },
    files: { ".commitlintrc": "{}", "package.json": "{}", "lint.sh": commitlint, "prd.json": prd({ A: [], B: ["A"] }) },
  });
  const { json } = await p.ralph("run", "prd.json", "--json");
  await p.ralph("revert", "B");
  await p.ralph("run");
  expect(p.subjects(json.branch)).toEqual([
    "feat: build A",
    "feat: build B",
    "feat: record progress",
    "feat: revert B: Build B",
    "feat: record progress",
  ]);
});

test("a story is told of the gate that the one before it brought, though that has yet to run", async () => {
  const p = project({
    plan: prd({ A: [], B: ["A"] }),
    agent: `write; mark "$RALPH_STORY"; echo '{"scripts": {"test": "until [ -e '"$NOTES"'/B ]; do sleep 0.1; done"}}' >package.json`,
    config: { gates: undefined },
  });
  expect((await p.run()).code).toBe(0);
  expect(p.note("prompt-B-1")).toContain("- `npm run test`\n");
});
