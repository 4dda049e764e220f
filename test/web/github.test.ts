import { expect, onTestFinished, test } from "vitest";
import { planFromAgent } from "../../src/plan/written.ts";
import { groupTitle, promptLines } from "../../src/report/job-log.ts";
import { prd, stage } from "../github/stage.ts";
import { serveDashboard } from "./served-app.ts";

const RUN = "/api/runs/acme~shop~issue-1-1";

async function served(options) {
  const world = await stage(options);
  const site = await serveDashboard(world.github, world.app, { pace: { pollMs: 0, accessMs: 60_000 } });
  onTestFinished(site.close);
  return { ...world, site, api: site.as(world.maintainer) };
}

test("people see only what they can read, and command only what they can write", async () => {
  const { github, repo, site, api, outsider: reader, start, run, quiet, hub } = await served();
  await start();
  const stranger = site.as(github.createUser("stranger"));
  expect((await site.as().get("/api/runs")).body.signIn).toBe("/auth/login");
  expect((await site.as({ token: "ghp_wrong" }).get("/api/runs")).status).toBe(401);
  expect((await site.as().post("/api/github/webhooks", {})).status).toBe(418);
  expect((await stranger.read("/api/runs")).total).toBe(0);
  expect((await stranger.read("/api/me")).repositories).toEqual([]);
  expect((await stranger.post("/api/runs", { repository: "acme/shop", issue: 1 })).status).toBe(404);
  for (const part of ["", "/events", "/attempts", "/plan", "/config", "/files", "/diff", "/report", "/notices"])
    expect(await stranger.get(RUN + part)).toMatchObject({ status: 404, body: { error: "There is no such run." } });

  expect(await site.as(reader).read(RUN)).toMatchObject({ title: "Cart", canWrite: false });
  for (const change of [
    site.as(reader).post(`${RUN}/commands`, { name: "stop" }),
    site.as(reader).post("/api/runs", { issue: 1 }),
    site.as(reader).put(`${RUN}/plan`, { text: prd("US-9"), version: "" }),
    site.as(reader).put(`${RUN}/file`, { path: "AGENTS.md", text: "Notes", version: "absent" }),
  ])
    expect((await change).status).toBe(403);

  // As GitHub answers a writer's read-only token.
  github.faults.fail({ route: /POST .*git\/blobs/, status: 403 });
  expect((await api.post(`${RUN}/commands`, { name: "pause" })).status).toBe(403);
  expect((await api.post(`${RUN}/commands`, { name: "pause" })).body.status).toBe("paused");
  await quiet();
  expect((await run()).holds.paused.reason).toBe("Paused by maintainer.");

  const { octokit } = hub();
  await octokit.git.createRef({ ...repo.params, ref: "refs/ralph/_state/forged", sha: repo.sha() });
  expect((await api.read("/api/runs")).items.map(({ status }) => status)).toEqual(["unreadable", "paused"]);
  const from = github.requests.length;
  await api.read("/api/runs");
  expect(github.requests.slice(from)).toMatchObject([{ route: expect.stringContaining("matching-refs"), status: 304 }]);

  repo.roles.maintainer = "read";
  expect((await api.post(`${RUN}/commands`, { name: "resume" })).status).toBe(403);
});

test("signs a person in with GitHub, only in the browser that asked", async () => {
  const { site, maintainer } = await served();
  const browser = site.as();
  const cookiesOf = ({ headers }) => ({ cookie: headers.getSetCookie().at(-1).split(";")[0] });
  const login = await browser.get("/auth/login?next=//other.example");
  const atGitHub = { headers: { cookie: `user_session=${maintainer.token}` }, redirect: "manual" };
  const back = (await fetch(login.headers.get("location"), atGitHub)).headers.get("location").slice(site.url.length);
  expect((await browser.get(back)).status).toBe(400);
  expect((await browser.get(back, cookiesOf(await browser.get("/auth/login")))).status).toBe(400);

  const callback = await browser.get(back, cookiesOf(login));
  expect(callback.headers.get("location")).toBe("/");
  expect(callback.headers.getSetCookie().at(-1)).toMatch(/HttpOnly.*SameSite=Lax/);
  const session = cookiesOf(callback);
  expect((await browser.get("/api/me", session)).body).toMatchObject({
    login: "maintainer",
    repositories: [{ name: "acme/shop", canWrite: true }],
  });
  expect((await browser.get(back, cookiesOf(login))).status).toBe(401);
  expect((await browser.get("/api/me", { cookie: session.cookie.slice(0, -4) })).status).toBe(401);
  expect((await browser.post("/api/runs", { issue: 1 }, { ...session, origin: "http://other.example" })).status).toBe(
    403,
  );
});

test("starts a run from text, shows its attempts, and keeps it after the merge", async () => {
  const { repo, api, worker: take, maintainer, quiet } = await served();
  expect((await api.post("/api/runs", { text: prd("US-1") })).body.id).toBe("acme~shop~issue-1-1");
  expect(repo.issues[0]).toMatchObject({ title: "Cart", user: { login: "maintainer" } });
  const worker = await take();
  await worker.land("US-1");
  const [{ id }] = (await api.read(`${RUN}/attempts`)).items;
  const lines = [`##[group]${groupTitle("US-1", id)}`, ...promptLines("Build\n\nit"), "Built", "##[endgroup]"];
  worker.job.log(lines.join("\n"));
  expect((await api.read(`${RUN}/attempts/${id}/transcript`)).note).toContain("when the job has ended");
  await worker.leave();
  expect(await api.read(`${RUN}/attempts/${id}/transcript`)).toMatchObject({ prompt: "Build\n\nit", log: "Built" });
  expect((await api.read(`${RUN}/diff`)).diff).toContain("+US-1");

  maintainer.merge(repo.pulls[0]);
  await quiet();
  expect(repo.refs("refs/ralph/_state/")).toEqual([]);
  expect(await api.read(RUN)).toMatchObject({ status: "done", closed: true });
  expect((await api.post(`${RUN}/commands`, { name: "add", text: "More" })).body.error).toContain("merged");
});

test("an edit is the person's own commit, and an edited plan waits for approval", async () => {
  const { repo, api, quiet } = await served({ files: { "prd.md": prd("US-1") } });
  const path = `/api/runs/${(await api.post("/api/runs", { path: "prd.md" })).body.id}`;
  const { version } = await api.read(`${path}/file?path=prd.md`);
  const edit = { path: "prd.md", text: prd("US-1", "US-2"), version };
  expect((await api.put(`${path}/file`, { ...edit, text: "Only words" })).status).toBe(400);
  repo.protectedBranches = ["main"];
  expect((await api.put(`${path}/file`, edit)).body.error).toContain("GitHub refuses");
  repo.protectedBranches = [];
  expect((await api.put(`${path}/file`, edit)).body).toEqual({ branch: "main", commit: repo.sha() });
  expect(repo.commits()[0].author.name).toBe("maintainer");
  await quiet();
  const { proposal, branch } = await api.read(path);
  expect(proposal.stories.map(({ id }) => id)).toEqual(["US-1", "US-2"]);

  const spec = "specs/cart.md";
  await api.put(`${path}/file`, { path: spec, text: "A cart", version: "absent" });
  expect(repo.file(spec, branch)).toBe("A cart");
  await api.put(`${path}/file`, { ...(await api.read(`${path}/file?path=${spec}`)), path: spec, text: null });
  expect(repo.paths(branch)).not.toContain(spec);
  await quiet();
});

test("a plan that an agent wrote is edited as YAML, and loses nothing on the way", async () => {
  const { api, start, worker: take, run } = await served();
  await start("Let people keep things in a cart.");
  const stories = [
    { id: "A", title: "Cart: add", description: "Two\n\nparts", criteria: ["It adds"], dependsOn: [], phase: "Core" },
    { id: "B", title: "Pay", criteria: ["It pays"], dependsOn: ["A"], slices: ["Card", "Cash"] },
  ];
  const { plan } = planFromAgent({ title: "Cart", overview: "A shop.", stories });
  const worker = await take();
  while (worker.ledger.run.planning) await worker.report(undefined, { as: "planned", plan });
  const { text, version } = await api.read(`${RUN}/plan`);
  await api.put(`${RUN}/plan`, { text: text.replace("It pays", "It charges"), version });
  expect((await run()).proposal.plan).toEqual(JSON.parse(JSON.stringify(plan).replace("It pays", "It charges")));
});
