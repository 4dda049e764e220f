import { expect, test } from "vitest";
import { prd, project } from "../support/project.ts";
import { serveLocally } from "./served.ts";

const RUN = "/api/runs/sample";

test("carries a run from start to report, and leaves the checkout alone", async () => {
  const agent = `echo "working on $RALPH_STORY"
    if [ $RALPH_STORY$N = B1 ]; then result '{"status":"decision","question":"Which?","options":["Red","Blue"]}'; exit; fi
    cat specs/colour.md > "$NOTES/spec" 2>/dev/null; write`;
  const shop = project({ agent, files: { "prd.json": prd({ A: [], B: ["A"] }) }, config: { approval: "always" } });
  const before = shop.git("rev-parse", "HEAD");
  const { api } = await serveLocally(shop);
  const command = (name, rest) => api.post(`${RUN}/commands`, { name, ...rest });

  expect(await api.post("/api/runs", { path: "prd.json" })).toMatchObject({ status: 201, body: { id: "sample" } });
  const { proposal, branch, needs } = await api.read(RUN);
  expect(needs).toBe("The plan waits for approval");
  expect((await command("approve")).status).toBe(400);
  const plan = await api.read(`${RUN}/file?path=prd.json`);
  await api.put(`${RUN}/file`, { ...plan, path: "prd.json", text: plan.text.replace("Build B", "Paint it") });
  expect((await command("approve", { hash: proposal.hash })).status).toBe(409);
  await command("approve", { hash: (await api.read(RUN)).proposal.hash });
  await api.until(RUN, "waiting");

  const file = (edit) => api.put(`${RUN}/file`, { version: "absent", text: "Blue\n", ...edit });
  expect(await file({ path: "specs/colour.md" })).toMatchObject({ status: 200, body: { branch } });
  expect((await file({ path: "specs/colour.md" })).status).toBe(409);
  for (const path of ["src/main.js", "specs/../README.md"]) expect((await file({ path })).status).toBe(400);
  const { version } = await api.read(`${RUN}/file?path=.github/ralph.yml`);
  expect((await file({ path: ".github/ralph.yml", version, text: "paralel: 2" })).body.error).toContain("parallel");
  expect((await api.read(`${RUN}/files`)).map(({ path }) => path)).toEqual([
    "prd.json",
    "specs/colour.md",
    "AGENTS.md",
    ".github/ralph.yml",
  ]);

  const replay = await api.read(`${RUN}/events?follow=false`);
  const last = replay.match(/^id: /gm).length;
  expect(replay).toMatch(/^data: {"type":"started"/);
  const live = await api.stream(`${RUN}/events`, { "last-event-id": String(last) });
  await command("steer", { text: "Keep it short" });
  let heard = "";
  for await (const chunk of live.body.pipeThrough(new TextDecoderStream())) {
    heard += chunk;
    if (heard.includes("Keep it short")) break;
  }
  expect(heard.match(/^id: (\d+)/m)[1]).toBe(String(last + 1));

  await command("answer", { text: "Q1 2" });
  await api.until(RUN, "done");
  expect(shop.git("show", `${branch}:prd.json`)).toContain("Paint it");
  expect(shop.note("spec")).toBe("Blue\n");
  const { items, total } = await api.read(`${RUN}/attempts?story=B&offset=1&limit=1`);
  expect([total, items[0].outcome]).toEqual([2, "changed"]);
  const attempt = `${RUN}/attempts/${items[0].id}`;
  expect(await api.read(`${attempt}/transcript`)).toEqual({
    prompt: expect.stringContaining("Keep it short"),
    log: expect.stringContaining("working on B"),
  });
  expect((await api.read(`${attempt}/diff`)).diff).toContain("+++ b/B.txt");
  expect((await api.read(`${RUN}/diff?story=A`)).diff).toContain("+A");
  expect((await api.read(`${RUN}/notices`)).items.map(({ kind }) => kind)).toEqual([
    "DONE",
    "DECISION",
    "PLAN",
    "PLAN",
  ]);
  expect(await api.read(`${RUN}/report`)).toContain("## Report: Sample");
  expect([shop.git("rev-parse", "HEAD"), shop.git("status", "--porcelain")]).toEqual([before, ""]);
  shop.git("switch", branch);
  expect((await file({ path: "specs/size.md" })).body.error).toContain("checked out");
});

test("stops a run, takes an edited plan, and resumes after the dashboard itself was ended", async () => {
  const shop = project({ agent: 'mark "began-$N"; await go; write' });
  const first = await serveLocally(shop);
  await first.api.post("/api/runs", { text: prd({ A: [] }) });
  await shop.until(() => shop.note("began-1") !== undefined);
  expect((await first.api.post(`${RUN}/commands`, { name: "stop" })).body.status).toBe("stopped");

  const { text, version } = await first.api.read(`${RUN}/plan`);
  expect((await first.api.put(`${RUN}/plan`, { text: "Only words", version })).status).toBe(400);
  expect((await first.api.put(`${RUN}/plan`, { text, version: "stale" })).status).toBe(409);
  await first.api.put(`${RUN}/plan`, { text: text.replace("Build A", "Build a cart"), version });
  await first.api.post(`${RUN}/commands`, { name: "approve", hash: (await first.api.read(RUN)).proposal.hash });
  await first.api.post(`${RUN}/commands`, { name: "resume" });
  await shop.until(() => shop.note("began-2") !== undefined);
  first.child.kill("SIGTERM");
  expect((await first.ended).code).toBe(0);

  const { api } = await serveLocally(shop);
  expect(await api.read(RUN)).toMatchObject({ stalled: true, stories: [{ title: "Build a cart" }] });
  shop.mark("go");
  await api.post(`${RUN}/commands`, { name: "resume" });
  await api.until(RUN, "done");
});
