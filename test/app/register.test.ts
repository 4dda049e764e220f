import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { issuerOf, siteOf } from "../../src/app/addresses.ts";
import { startRegistration } from "../../src/app/register.ts";
import { startGitHub } from "../support/github/index.ts";
import { projectPath } from "../support/world.ts";
import { confirmOnGitHub } from "./browser.ts";

async function scene() {
  const github = await startGitHub();
  const home = mkdtempSync(join(tmpdir(), "ralph-serve-"));
  onTestFinished(() => github.close().finally(() => rmSync(home, { recursive: true })));
  const env = { HOME: home, PORT: "0", GITHUB_API_URL: github.apiUrl };
  return { github, env, path: join(home, ".config/ralph/app.json") };
}

test("the first start registers a private App and serves it on the same port, until a signal", async () => {
  const { github, env, path } = await scene();
  const child = spawn(process.execPath, [projectPath("dist/ralph.js"), "serve"], { env });
  onTestFinished(() => void child.kill("SIGKILL"));
  const output = { stdout: "", stderr: "" };
  for (const name of Object.keys(output)) child[name].on("data", (chunk) => (output[name] += chunk));
  const printed = (name, pattern) => vi.waitUntil(() => pattern.exec(output[name])?.[0], { timeout: 40_000 });
  const link = await printed("stderr", /http:\S+/);
  const { origin } = new URL(link);

  const { action, manifest, back } = await confirmOnGitHub(link, { url: `${origin}/`, organization: "acme" });
  expect(action).toContain(`${github.url}/organizations/acme/settings/apps/new`);
  expect(manifest).toMatchObject({ public: false, callback_urls: [`${origin}/auth/callback`] });
  const done = await fetch(back, { redirect: "manual" });
  const [app] = github.apps;
  expect(done.headers.get("location")).toBe(`${github.url}/apps/${app.slug}/installations/new`);
  expect(statSync(path).mode & 0o777).toBe(0o600);

  expect(JSON.parse(await printed("stdout", /.*listening.*/))).toMatchObject({ level: "info", publicUrl: origin });
  const repo = github.createRepo("acme/shop");
  app.install(repo);
  await github.until(() => repo.issues.length, { timeout: 30_000 });
  const saved = JSON.parse(readFileSync(path, "utf8"));
  const signIn = await fetch(`${origin}/auth/login`, { redirect: "manual" });
  expect(signIn.headers.get("location")).toContain(`client_id=${saved.GITHUB_CLIENT_ID}`);
  expect((await fetch(link)).status).toBe(404);

  child.kill("SIGTERM");
  expect(await once(child, "close")).toEqual([0, null]);
  expect(output.stdout + output.stderr).not.toMatch(new RegExp(`PRIVATE KEY|${saved.WEBHOOK_SECRET}`));
});

test("only the holder of the printed link can register, and mistakes can be mended", async () => {
  const { github, env, path } = await scene();
  const { link, stop } = await startRegistration(env, path);
  onTestFinished(stop);
  const { back } = await confirmOnGitHub(link, { url: "https://ralph.example.com" });
  for (const address of [link, back, link.replace("setup", "setup/confirm")]) {
    for (const state of ["", "guess"]) {
      expect((await fetch(address.replace(/state=[\w-]+/, `state=${state}`))).status).toBe(403);
    }
  }
  const typo = await fetch(`${link.replace("setup", "setup/confirm")}&url=<b>ralph`);
  expect([typo.status, await typo.text()]).toEqual([400, expect.stringMatching(/must start with.*&lt;b&gt;ralph/s)]);
  github.clock.advance(2 * 3_600_000);
  expect(await (await fetch(back)).text()).toContain("Open the link again");
  expect([github.apps, existsSync(path)]).toEqual([[], false]);
});

test("nothing is registered when the key could not be saved", async () => {
  const path = projectPath("app.yml/app.json");
  await expect(startRegistration({ PORT: "0" }, path)).rejects.toThrow(/Cannot save.*RALPH_CREDENTIALS/);
});

test.each([
  ["https://api.github.com", "https://github.com", "https://token.actions.githubusercontent.com"],
  ["https://api.acme.ghe.com", "https://acme.ghe.com", "https://token.actions.acme.ghe.com"],
  ["https://git.example.com/api/v3", "https://git.example.com", "https://git.example.com/_services/token"],
])("the other addresses follow from %s", (api, site, issuer) => {
  expect([siteOf(api), issuerOf(api)]).toEqual([site, issuer]);
});
