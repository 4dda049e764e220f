import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startApp } from "../../src/app/server.ts";
import { appEnv, MODES, stage, statusOf } from "../github/stage.ts";

test("the App refuses to start on a wrong environment, and names the variable", async () => {
  const { github, app, server } = await stage();
  const faults = [
    [{ WEBHOOK_SECRET: undefined }, /WEBHOOK_SECRET.*openssl/],
    [{ WEBHOOK_SECRET: " ".repeat(20) }, /WEBHOOK_SECRET/],
    [{ WEBHOOK_SECRET: "development" }, /WEBHOOK_SECRET/],
    [{ APP_ID: "ralph" }, /APP_ID must be the number/],
    [{ APP_ID: "7" }, /does not accept App 7/],
    [{ PRIVATE_KEY: "" }, /PRIVATE_KEY_PATH/],
    [{ PRIVATE_KEY: "key" }, /PRIVATE_KEY gives no private key/],
    [{ RALPH_APP_URL: "ralph.example" }, /RALPH_APP_URL must be an http/],
    [{ PORT: new URL(server.url).port }, /Cannot listen.*PORT/],
  ];
  for (const [change, message] of faults) {
    await expect(startApp({ ...appEnv(github, app), ...change })).rejects.toThrow(message);
  }
});

test("the private key may be a file, or one line", async () => {
  const { github, app } = await stage({ mode: MODES[1] });
  const folder = mkdtempSync(join(tmpdir(), "ralph-app-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "app.pem"), app.privateKey.replaceAll("\n", "\r\n"));
  for (const key of [
    { PRIVATE_KEY: "", PRIVATE_KEY_PATH: join(folder, "app.pem") },
    { PRIVATE_KEY: app.privateKey.replaceAll("\n", "\\n") },
  ]) {
    const server = await startApp({ ...appEnv(github, app), ...key });
    expect((await fetch(`${server.url}/ping`)).status).toBe(200);
    await server.stop();
  }
});

test("a delivery with a wrong signature is refused", async () => {
  const { github, server, start } = await stage({ env: { LOG_LEVEL: "fatal" } });
  github.webhooks.drop("issues.labeled");
  const issue = await start();
  const { payload } = github.deliveries.find(({ name }) => name === "issues.labeled");
  const headers = {
    "content-type": "application/json",
    "x-github-event": "issues",
    "x-github-delivery": "1",
    "x-hub-signature-256": `sha256=${"0".repeat(64)}`,
  };
  const reply = await fetch(`${server.url}/api/github/webhooks`, {
    method: "POST",
    headers,
    body: JSON.stringify(payload),
  });
  expect([reply.status, issue.comments]).toEqual([400, []]);
  expect((await fetch(`${server.url}/elsewhere`)).status).toBe(404);
});

test("the App's own routes and the dashboard's share a port, and each answers for itself", async () => {
  const { server } = await stage({ env: { LOG_LEVEL: "fatal" } });
  async function answer(path, method = "GET") {
    const { status, headers } = await fetch(server.url + path, { method });
    return `${status} ${headers.get("content-type").split(";")[0]} ${headers.get("cache-control")}`;
  }
  expect(await answer("/ping?from=monitor")).toBe("200 application/json no-store");
  expect(await answer("/api/token", "POST")).toBe("401 application/json no-store");
  expect(await answer("/api/token")).toBe("404 application/json no-store");
  expect(await answer("/api/runs")).toBe("401 application/json no-store");
  expect(await answer("/api/runs/any/commands", "POST")).toBe("401 application/json no-store");
  expect(await answer("/")).toBe("200 text/html no-cache");
  expect(await answer("/runs/any")).toBe("200 text/html no-cache");
});

test("deliveries at once, and later ones, share one installation token", async () => {
  const { github, repo, maintainer, quiet, start } = await stage();
  for (const title of ["Cart", "Till"])
    maintainer.label(maintainer.openIssue(repo, { title, body: "- [ ] Add it" }), "ralph");
  await quiet();
  await start();
  expect(repo.issues.filter(statusOf)).toHaveLength(3);
  expect(github.requests.filter(({ route }) => route.endsWith("/access_tokens"))).toHaveLength(1);
});

test("events that cannot concern a run cost no API call", async () => {
  const { github, repo, maintainer, quiet } = await stage();
  const before = github.requests.length;
  const issue = maintainer.openIssue(repo, { title: "Bug", body: "It breaks", labels: ["bug"] });
  maintainer.editComment(maintainer.comment(issue, "2"), "> quoted\n\nSee `/ralph help`");
  maintainer.edit(issue, { body: "It still breaks" });
  maintainer.close(issue);
  maintainer.push(repo, { branch: "fix", files: { "fix.txt": "x" } });
  const pull = maintainer.openPull(repo, { head: "fix" });
  maintainer.review(pull, { body: "Rename it" });
  maintainer.close(pull);
  await quiet();
  expect(github.deliveries.length).toBeGreaterThan(9);
  expect(github.requests.slice(before)).toEqual([]);
});
