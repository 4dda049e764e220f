import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { defaultConfig } from "../../src/config/config.ts";
import { Repository } from "../../src/git/repository.ts";
import { createOctokit } from "../../src/github/client.ts";
import { createRun } from "../../src/run/start.ts";
import { gitStore } from "../../src/store/git.ts";
import { Ledger } from "../../src/store/ledger.ts";
import { gitHubStore } from "../../src/store/open.ts";
import { restStore } from "../../src/store/rest-store.ts";
import { SaveRefused } from "../../src/store/store.ts";
import { spentElsewhere } from "../../src/worker/survey.ts";
import { startGitHub } from "../support/github/index.ts";

const PRD = "Make the café faster ☕";

async function remote() {
  const github = await startGitHub();
  const folder = mkdtempSync(join(tmpdir(), "ralph-store-"));
  onTestFinished(() => github.close().finally(() => rmSync(folder, { recursive: true, force: true })));
  const repo = github.createRepo("acme/shop");
  const maintainer = github.createUser("maintainer", "write");
  const { token } = maintainer;
  const api = () => ({ ...repo.params, octokit: createOctokit({ baseUrl: github.apiUrl, token: async () => token }) });
  const copy = () =>
    Repository.open({
      folder: mkdtempSync(join(folder, "copy-")),
      env: { PATH: process.env.PATH },
      remote: { url: repo.cloneUrl(token) },
      author: { name: "Ralph", email: "ralph@example.com" },
    });
  const open = { REST: async () => restStore(api()), git: async () => gitStore(await copy()) };
  const { run } = createRun({
    id: "one",
    now: 1,
    startedBy: "maintainer",
    title: "Speed",
    reading: { kind: "goal", text: PRD },
    prd: PRD,
    base: { branch: "main", commit: repo.sha() },
    config: defaultConfig,
  });
  return { github, repo, open, copy, run, api, maintainer };
}

function steer(text) {
  return { type: "commanded", by: "maintainer", command: { name: "steer", text } };
}

describe.each([
  ["REST", "git", "POST /graphql"],
  ["git", "REST", "git push"],
])("the %s store", (kind, otherKind, writing) => {
  test("creates a run once, which the other store reads whole", async () => {
    const { open, run, repo } = await remote();
    const [store, other] = [await open[kind](), await open[otherKind]()];
    expect([await store.list(), await store.load("one")]).toEqual([[], undefined]);
    const large = { ...run, learnings: ["é".repeat(600_000)] };
    expect(await Ledger.create(other, large, PRD)).toBeDefined();
    expect(await Ledger.create(store, run, PRD)).toBeUndefined();
    expect(await store.list()).toEqual(["one"]);
    expect(await store.load("one")).toMatchObject({
      run: JSON.parse(JSON.stringify(large)),
      revision: repo.sha("refs/ralph/_state/one"),
    });
  });

  test("refuses a stale save, and racing writers lose no event", async () => {
    const { open, run, repo } = await remote();
    const store = await open[kind]();
    const mine = await Ledger.create(store, run, PRD);
    const stale = await store.load("one");
    const theirs = await Ledger.open(await open[otherKind](), "one");
    await Promise.all([mine.record(steer("mine")), theirs.record(steer("theirs"))]);
    expect(await store.save({ run, events: [], parent: stale.revision })).toBeUndefined();

    expect((await store.load("one", stale)).run.guidance.steering.map(({ text }) => text).sort()).toEqual([
      "mine",
      "theirs",
    ]);
    const log = repo.file("events.jsonl", "refs/ralph/_state/one").trimEnd().split("\n");
    expect(log.map((line) => JSON.parse(line).type)).toEqual(["started", "commanded", "commanded"]);
    expect(repo.file(`prd-${run.source.prd}.md`, "refs/ralph/_state/one")).toBe(PRD);
    expect(repo.commits("refs/ralph/_state/one")).toHaveLength(3);
  });

  test("applies an event once when the reply to its save is lost", async () => {
    const { open, run, github } = await remote();
    const store = await open[kind]();
    const ledger = await Ledger.create(store, run, PRD);
    github.faults.fail({ route: writing, when: "after" });
    await ledger.record(steer("once")).catch(() => ledger.save());
    expect((await store.load("one")).run.guidance.steering).toHaveLength(1);
  });

  test("refuses a newer format, and gives up a save that the server will never take", async () => {
    const { open, run, repo } = await remote();
    await Ledger.create(await open[otherKind](), { ...run, version: 99 }, PRD);
    const store = await open[kind]();
    await expect(store.load("one")).rejects.toThrow(/format 99.*Upgrade/);
    const ledger = await Ledger.create(store, { ...run, id: "two" }, PRD);
    repo.refusedRefs = ["refs/ralph/**"];
    await expect(ledger.record(steer("never"))).rejects.toThrow(SaveRefused);
  });
});

test("a load that fails after it has seen a person's push does not get the next save refused", async () => {
  const { open, run, repo, maintainer } = await remote();
  const ledger = await Ledger.create(await open.git(), run, PRD);
  maintainer.push(repo, { branch: run.branch, files: { "first.txt": "1" } });
  await ledger.refresh();
  await ledger.save();
  const theirs = maintainer.push(repo, { branch: run.branch, files: { "second.txt": "2" } });
  const failing = vi.spyOn(Repository.prototype, "changedPaths").mockRejectedValueOnce(new Error("Out of memory"));
  onTestFinished(() => failing.mockRestore());
  await expect(ledger.refresh()).rejects.toThrow("Out of memory");

  await ledger.record(steer("kept"));
  await ledger.refresh();
  expect(ledger.run.head).toBe(theirs);
  expect(ledger.saved.guidance.steering).toHaveLength(1);
});

test("archived runs stay readable and cannot change", async () => {
  const { open, run, repo } = await remote();
  const store = await open.REST();
  const [ledger] = await Promise.all(["one", "two"].map((id) => Ledger.create(store, { ...run, id }, PRD)));
  await Promise.all([store.archive("one"), store.archive("two"), store.archive("two")]);
  expect([await store.list(), await store.listArchived()]).toEqual([[], ["one", "two"]]);
  expect((await store.load("two")).run.id).toBe("two");
  expect(repo.file(`one/prd-${run.source.prd}.md`, "refs/ralph/_archive")).toBe(PRD);
  await expect(ledger.record(steer("late"))).rejects.toThrow(SaveRefused);
});

test("the day's spend counts the runs that were merged and archived that day", async () => {
  const { open, copy, run } = await remote();
  const store = await open.REST();
  const [yesterday, today] = [Date.UTC(2027, 0, 3, 12), Date.UTC(2027, 0, 4, 12)];
  for (const [id, at, usd] of [
    ["old", yesterday, 1],
    ["merged", today, 2],
    ["open", today, 4],
  ]) {
    const attempt = { id, kind: "plan", worker: "w", slot: 0, start: run.head, startedAt: at, endedAt: at, usd };
    await Ledger.create(store, { ...run, id, attempts: [attempt], ledger: { ...run.ledger, updatedAt: at } }, PRD);
    if (id !== "open") await store.archive(id);
  }
  const place = { config: { limits: { dailyUsd: 10 } }, repository: await copy(), ledger: { run, now: () => today } };
  expect(await spentElsewhere(place)).toBe(6);
});

test("a save that comes while a run is being archived is archived with it", async () => {
  const { open, run, api } = await remote();
  const ledger = await Ledger.create(await open.REST(), run, PRD);
  const archiver = api();
  let saving;
  archiver.octokit.hook.before("request", ({ url }) => {
    if (url.endsWith("graphql")) saving ??= ledger.record(steer("late"));
    return saving;
  });
  await restStore(archiver).archive("one");
  expect((await restStore(api()).load("one")).run.guidance.steering).toMatchObject([{ text: "late" }]);
});

test("a save through the API waits out GraphQL's rate limit", async () => {
  const { open, run, github } = await remote();
  const store = await open.REST();
  const ledger = await Ledger.create(store, run, PRD);
  github.faults.rateLimit({ route: "POST /graphql", kind: "primary", seconds: 0 });
  const from = github.requests.length;
  await ledger.record(steer("patient"));
  const [limited, saved, ...others] = github.requests.slice(from).filter(({ route }) => route === "POST /graphql");
  expect(saved.at - limited.at).toBeGreaterThanOrEqual(900);
  expect(others).toEqual([]);
});

test("through the API a load costs two requests, a first save five, and a further save three", async () => {
  const { open, run, github, api, repo } = await remote();
  await Ledger.create(await open.REST(), run, PRD);
  async function costOf(act) {
    const from = github.requests.length;
    await act();
    return github.requests.length - from;
  }
  let ledger;
  const store = gitHubStore({ ...api(), nodeId: `R_${repo.id}`, now: Date.now });
  expect(await costOf(async () => (ledger = await Ledger.open(store, "one")))).toBe(2);
  expect(await costOf(() => ledger.record(steer("first")))).toBe(5);
  expect(await costOf(() => ledger.record(steer("further")))).toBe(3);
});

describe("a worker whose run's state is gone", () => {
  async function working() {
    const scene = await remote();
    const ledger = await Ledger.create(await scene.open.git(), scene.run, PRD);
    const onRestore = vi.fn();
    ledger.onRestore = onRestore;
    await ledger.record({ type: "workerJoined", lease: { id: "w", job: "1", slots: 1 } });
    return { ...scene, ledger, onRestore };
  }

  test("does not bring it back from the archive", async () => {
    const { ledger, open, repo, onRestore } = await working();
    await (await open.REST()).archive("one");
    await expect(ledger.refresh()).rejects.toThrow(SaveRefused);
    expect(repo.refs("refs/ralph/")).toEqual(["refs/ralph/_archive"]);
    expect(onRestore).not.toHaveBeenCalled();
  });

  test("does not bring it back after it has left", async () => {
    const { ledger, repo, maintainer } = await working();
    await ledger.record({ type: "workerLeft", worker: "w", forced: true });
    maintainer.deleteRef(repo, "refs/ralph/_state/one");
    await expect(ledger.refresh()).rejects.toThrow(SaveRefused);
    expect(repo.refs("refs/ralph/")).toEqual([]);
  });

  test("restores it with its history, and then makes the save that found it gone", async () => {
    const { ledger, repo, maintainer, onRestore } = await working();
    const last = repo.sha("refs/ralph/_state/one");
    maintainer.deleteRef(repo, "refs/ralph/_state/one");
    await ledger.record(steer("after"));
    expect(repo.commits("refs/ralph/_state/one")[0].parents).toEqual([last]);
    expect(onRestore).toHaveBeenCalledOnce();
  });
});
