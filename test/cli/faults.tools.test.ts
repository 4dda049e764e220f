import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { prd, project } from "../support/project.ts";
import { serveLocally } from "../web/served.ts";

const CONFIG = ".github/ralph.yml";

test("an exception in an attempt holds the run, names its cause and costs the story no try", async () => {
  const p = project({
    plan: prd({ A: [], B: ["A"] }),
    agent: "await broken; write",
    config: { limits: { attempts: 1 } },
  });
  const logs = join(p.folder, ".git/ralph/runs/sample/logs");
  const { ended } = p.start("run", p.planPath);
  await p.until(() => p.sessions().length === 1);
  // The next attempt cannot write its prompt.
  rmSync(logs, { recursive: true });
  p.mark("broken");

  expect(await ended).toMatchObject({ code: 1, stdout: expect.stringMatching(/could not carry out.*ENOENT/) });
  expect((await p.ralph("status", "--json")).json.status).toBe("failed");
  await p.ralph("resume");
  expect((await p.ralph("run", "--json")).statuses).toEqual({ A: "done", B: "done" });
});

test("resume from the dashboard takes a mended config", async () => {
  const p = project({ config: { gates: { test: "treu" } } });
  await p.run();
  p.write({ [CONFIG]: readFileSync(join(p.folder, CONFIG), "utf8").replace("treu", "exit 0") });
  const { api } = await serveLocally(p);

  expect((await api.post("/api/runs/sample/commands", { name: "resume" })).status).toBe(200);
  await api.until("/api/runs/sample", "done");
});

test.each([
  [[], { A: "done", B: "skipped" }],
  [["--fresh"], { A: "done", B: "done" }],
])("a skip from before a false start, after a run with %j, ends in %j", async (flags, statuses) => {
  const p = project({ plan: prd({ A: [], B: [] }), config: { gates: { test: "treu" } } });
  await p.run();
  await p.ralph("skip", "B");
  p.write({ [CONFIG]: readFileSync(join(p.folder, CONFIG), "utf8").replace("treu", "exit 0") });

  expect((await p.run(...flags)).statuses).toEqual(statuses);
});
