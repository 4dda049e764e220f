import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openPackageSettings } from "../../src/sandbox/local/package-settings.ts";
import { scratch } from "./scene.ts";

async function settingsWith(path, text, more = {}) {
  const home = scratch();
  mkdirSync(dirname(join(home, path)), { recursive: true });
  writeFileSync(join(home, path), text);
  const settings = await openPackageSettings({ env: {}, home, npmrcs: [], credentials: [], named: [], ...more });
  onTestFinished(settings.close);
  return { ...settings, source: join(home, path), copy: settings.copies[0]?.read() };
}

/** Answers with the login that it was sent, spelt so that the proxy does not mask it. */
async function registry() {
  const server = createServer(({ headers }, response) => response.end([...(headers.authorization ?? "")].join(" ")));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `127.0.0.1:${server.address().port}`;
}

async function loginSentTo(text) {
  const address = /http:[^\s,"]+/.exec(text)[0].replace(/\/$/, "");
  return (await (await fetch(`${address}/a`)).text()).replace(/(.) /g, "$1");
}

const BASIC = `Basic ${btoa("me:hush")}`;

test.each([
  [".npmrc", "@acme:registry=http://HOST/\n//HOST/:_authToken=hush", "Bearer hush"],
  [".npmrc", "registry=http://HOST/npm/\n_auth = hush\n;_auth=hush2", "Basic hush"],
  [".config/pip/pip.conf", "[global]\nindex-url = http://me:hush@HOST/simple", BASIC],
  [".config/go/env", "GOPROXY=http://me:hush@HOST,direct", BASIC],
])("the login in %s, %j, goes with downloads and not to seats", async (path, text, login) => {
  const { copy, withheld } = await settingsWith(path, text.replaceAll("HOST", await registry()));
  expect(copy).not.toContain("hush");
  expect(await loginSentTo(copy)).toBe(login);
  expect(withheld).toEqual([]);
});

test("so does the login in a variable's address", async () => {
  const { env } = await settingsWith("a", "", { env: { PIP_INDEX_URL: `http://me:hush@${await registry()}/simple` } });
  expect(env.PIP_INDEX_URL).not.toContain("hush");
  expect(await loginSentTo(env.PIP_INDEX_URL)).toBe(BASIC);
});

test("so does a variable that the base commit's .npmrc uses", async () => {
  const host = await registry();
  const npmrcs = [`@acme:registry=http://${host}/\n//${host}/:_authToken=\${NPM_TOKEN}`];
  const { env, detours } = await settingsWith("a", "", { env: { NPM_TOKEN: "hush" }, npmrcs });
  expect(env).toEqual({ NPM_TOKEN: "held-by-ralph" });
  expect(await loginSentTo(detours.origins[0].local)).toBe("Bearer hush");
});

test.each([
  [".npmrc", "registry=https://mirror.test/\n//public.test/:_authToken=hush"],
  [".yarnrc.yml", "npmScopes:\n  acme: {npmRegistryServer: 'https://mirror.test/', npmAuthToken: hush}"],
  [".bunfig.toml", '[install.scopes]\nacme = { token = "hush", url = "https://mirror.test/" }'],
  [".cargo/config.toml", '[registries.acme]\nindex = "sparse+https://mirror.test/"\ntoken = "hush"'],
  [".bundle/config", 'BUNDLE_GEM__FURY__IO: "hush"\nBUNDLE_MIRROR__ALL: "https://mirror.test/"'],
  [".m2/settings.xml", "<servers>\n<password>hush</password></servers><url>https://mirror.test/</url>"],
])("a login in %s that no proxy can hold is withheld, and the rest is kept", async (path, text) => {
  const { copy, withheld, source, hosts } = await settingsWith(path, text);
  expect(copy).not.toContain("hush");
  expect(copy).toContain("https://mirror.test/");
  expect(hosts).toEqual(["mirror.test"]);
  expect(withheld).toEqual([source]);
});

test("seats get the keys that Corepack checks a mirror's packages with", async () => {
  const mirror = { COREPACK_NPM_REGISTRY: "https://npm.example.com", COREPACK_INTEGRITY_KEYS: '{"npm":[]}' };
  expect((await settingsWith("a", "", { env: mirror })).env).toMatchObject(mirror);
});
