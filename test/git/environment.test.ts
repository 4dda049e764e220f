import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { openPrivatePackages } from "../../src/action/private-packages.ts";
import { dockerSocket, jobServices, platformFault } from "../../src/action/runner.ts";
import { withRuntimes } from "../../src/action/runtimes.ts";
import { findRegistries, npmSettings } from "../../src/sandbox/registries/logins.ts";
import { scratch } from "../sandbox/scene.ts";

const baseOf = (files) => ({
  paths: (name) => (name in files ? [name] : []),
  texts: async (name) => (name in files ? [files[name]] : []),
});

async function serve(answer) {
  const seen = [];
  const server = createServer((request, response) => {
    seen.push([request.url, request.headers.authorization]);
    answer(request, response, origin);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const origin = `http://127.0.0.1:${server.address().port}`;
  return { origin, seen };
}

describe("registry credentials", () => {
  const found = (npmrc, value = "secret") => {
    const registries = findRegistries(["TOKEN"], { TOKEN: value }, npmSettings([npmrc]));
    return (
      registries.error ?? registries.map(({ url, authorization, addressIn }) => [url.href, authorization, ...addressIn])
    );
  };

  test("are paired with the addresses that the base gives them", () => {
    expect(
      found(
        '@a:registry = "https://a.example.com/npm/"\r\n@b:registry=https://b.example.com\r\n//a.example.com/:_authToken=${TOKEN}',
      ),
    ).toEqual([["https://a.example.com/npm/", "Bearer secret"]]);
    expect(found("//a.example.com/:_authToken=${TOKEN}")).toEqual([
      ["https://a.example.com/", "Bearer secret", "npm_config_registry"],
    ]);
    expect(
      found(
        "registry=https://a.example.com\n//a.example.com/:username=u\n//a.example.com/:_password=${TOKEN}",
        btoa("p"),
      ),
    ).toEqual([["https://a.example.com/", `Basic ${btoa("u:p")}`]]);
    expect(found("", "https://u:p%40@a.example.com/simple")).toEqual([
      ["https://a.example.com/simple", `Basic ${btoa("u:p@")}`, "TOKEN"],
    ]);
    expect(found("# //a.example.com/:_authToken=${TOKEN}")).toMatch(/cannot tell which registry `TOKEN` is for/);
    expect(found("", " ")).toMatch(/empty in this job/);
  });

  test("go with downloads from that registry, and with nothing else", async () => {
    const storage = await serve((_, response) => response.end("bytes"));
    const registry = await serve(({ url, headers }, response, origin) => {
      if (url.endsWith("a.tgz")) return response.writeHead(302, { location: `${storage.origin}/blob` }).end();
      response.setHeader("content-type", "application/json").end(`${origin}/npm/a/-/a.tgz ${headers.authorization}`);
    });
    const folder = scratch();
    writeFileSync(
      join(folder, "job"),
      `@a:registry=${registry.origin}/npm/\n${registry.origin.slice(5)}/:_authToken=\${TOKEN}`,
    );
    const { env, detours, close } = await openPrivatePackages(
      ["TOKEN"],
      { TOKEN: "secret", NPM_CONFIG_USERCONFIG: join(folder, "job") },
      baseOf({}),
      folder,
    );
    onTestFinished(close);
    const { local } = detours.origins[0];
    const get = async (path) => (await fetch(local + path)).text();
    expect(env.TOKEN).not.toBe("secret");
    expect(readFileSync(env.NPM_CONFIG_USERCONFIG, "utf8")).toBe(`@a:registry=${local}/npm/\n`);
    expect(await get("/npm/@a%2fb")).toBe(`${local}/npm/a/-/a.tgz Bearer ***`);
    expect(await get("/npm/a/-/a.tgz")).toBe("bytes");
    expect(storage.seen).toEqual([["/blob", undefined]]);
    for (const path of ["/npm/-/npm/v1/tokens", "/npm/%2d/whoami", "/api/key", "/npm/..%2fapi/key", "/api/key;.tgz"])
      expect(await get(path), path).toMatch(/ undefined$/);
    expect((await fetch(`${local}/npm/a`, { method: "PUT", body: "{}" })).status).toBe(405);
  });
});

test.each([
  ['{"db": {"id": "c0ffee", "ports": {"5432": "49153"}}, "cache": {}}', ["db:5432", "localhost:49153"]],
  ["null", []],
])("the job's services %s are reached at %j", (RALPH_JOB_SERVICES, rules) => {
  expect(jobServices({ RALPH_JOB_SERVICES })).toEqual(rules);
});

describe("the base's version of Node", () => {
  async function choose(nvmrc) {
    const cache = scratch();
    for (const version of ["16.9.0", "16.10.0"])
      mkdirSync(join(cache, "node", version, process.arch, "bin"), { recursive: true });
    const chosen = await withRuntimes(
      { PATH: "/nowhere", RUNNER_TOOL_CACHE: cache },
      baseOf({ ".nvmrc": nvmrc }),
      cache,
      () => {},
    );
    return chosen.error ?? /16\.\d+\.0|^\/nowhere$/.exec(chosen.env.PATH)[0];
  }

  test.each([
    ["v16.9.0\r\n", "16.9.0"],
    ["# pinned\n16", "16.10.0"],
    ["16.1.2", "16.10.0"],
    ["lts/gallium", "16.10.0"],
    ["lts/*", "/nowhere"],
  ])("%j is %s", async (nvmrc, version) => expect(await choose(nvmrc)).toBe(version));

  test("is refused with the fix when the runner lacks it", async () => {
    expect(await choose("1")).toContain('`actions/setup-node` with `node-version: "1"`');
  });
});

test("a runner that cannot do the job is refused with the fix", () => {
  expect(platformFault("win32", false)).toContain("RALPH_RUNS_ON");
  expect(platformFault("darwin", true)).toContain("isolation: false");
  expect([platformFault("darwin", false), platformFault("linux", true)]).toEqual([undefined, undefined]);
  expect(dockerSocket({ DOCKER_HOST: `unix://${scratch()}/absent` }).error).toContain("no Docker socket");
});
