import { setImmediate as tick } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { createLanes } from "../../src/app/events.ts";
import { stage, statusOf, WORKFLOW } from "../github/stage.ts";

const COMMIT = "a".repeat(40);

test("a repository without the workflow gets one set-up issue, whose workflow starts runs", async () => {
  const env = { RALPH_ACTION: `acme/ralph@${COMMIT}` };
  const { github, app, repo: ready, server, maintainer, quiet } = await stage({ env });
  const [bare, empty] = [github.createRepo("acme/bare"), github.createRepo("acme/empty", { files: {} })];
  github.webhooks.duplicate("installation");
  const installation = app.install(bare, ready);
  installation.add(empty);
  await github.settled();
  maintainer.close(bare.issues[0]);
  installation.add(bare);
  app.install(...Array.from({ length: 11 }, (_, index) => github.createRepo(`many/repo-${index}`, { files: {} })));
  await quiet();
  expect([bare, empty, ready].map(({ issues }) => issues.length)).toEqual([1, 1, 0]);
  expect(github.requests.filter(({ path }) => path.includes("/many/"))).toEqual([]);

  const text = /```yaml\n(.*?)```/s.exec(bare.issues[0].body)[1];
  const { on, jobs } = parse(text);
  expect([Object.keys(on), Object.keys(jobs)]).toEqual([["workflow_dispatch"], ["work"]]);
  expect(jobs.work.steps[0]).toMatchObject({ uses: `acme/ralph/action@${COMMIT}`, with: { "app-url": server.url } });
  maintainer.push(bare, { files: { [WORKFLOW]: text } });
  maintainer.label(maintainer.openIssue(bare, { title: "Cart", body: "- [ ] Add a cart" }), "ralph");
  await quiet();
  expect(bare.runs.map(({ event }) => event)).toEqual(["workflow_dispatch"]);
});

test("metrics count deliveries and requests, name no repository, and may need a token", async () => {
  const { server, start, maintainer, repo } = await stage({ env: { RALPH_METRICS_TOKEN: "scraper" } });
  maintainer.push(repo, { branch: "topic", files: { "topic.txt": "" } });
  await start();
  expect((await fetch(`${server.url}/metrics`)).status).toBe(401);
  const text = await (await fetch(`${server.url}/metrics`, { headers: { authorization: "Bearer scraper" } })).text();
  expect(text).toContain('ralph_webhooks_total{event="issues",outcome="handled"} 1');
  expect(text).toMatch(/event="push",outcome="ignored".*method="POST",status="201"/s);
  expect(text).not.toMatch(/acme|shop|maintainer/);
});

test("a stop finishes the delivery that is being handled", async () => {
  const { github, repo, server, maintainer } = await stage();
  const issue = maintainer.openIssue(repo, { title: "Cart", body: "- [ ] Add a cart" });
  maintainer.label(issue, "ralph");
  await github.until(() => github.requests.some(({ route }) => route.endsWith("/permission")));
  await server.stop();
  expect(statusOf(issue)).toBeDefined();
  await github.until(() => github.deliveries.find(({ name }) => name === "issues.labeled").status === 200);
});

test("a lane's tasks never overlap, and each caller is served by a task that began after it called", async () => {
  const call = fc.record({ lane: fc.constantFrom("a", "b"), kind: fc.constantFrom(undefined, "push") });
  const calls = fc.array(fc.tuple(call, fc.boolean(), fc.boolean()));
  const property = fc.asyncProperty(calls, async (all) => {
    const [inTurn, busy, began, served] = [createLanes(), new Set(), { a: 0, b: 0 }, []];
    let overlaps = 0;
    for (const [{ lane, kind }, fails, waits] of all) {
      const before = began[lane];
      async function task() {
        if (busy.has(lane)) overlaps++;
        busy.add(lane);
        began[lane]++;
        await tick();
        busy.delete(lane);
        if (fails) throw new Error("Failed");
      }
      served.push(Promise.allSettled([inTurn(lane, task, kind)]).then(() => began[lane] > before));
      if (waits) await tick();
    }
    expect([await Promise.all(served), overlaps]).toEqual([all.map(() => true), 0]);
  });
  await fc.assert(property, { seed: 1, numRuns: 30 });
});
