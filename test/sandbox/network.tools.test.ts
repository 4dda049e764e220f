// Every other machine here is a server of the test's own, behind a web proxy of its own that knows it by any name.
import { once } from "node:events";
import { chmodSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { asRoot } from "../../src/sandbox/confine.ts";
import { openIsolatedSandbox } from "../../src/sandbox/isolated.ts";
import { execute } from "../../src/sandbox/trusted.ts";
import { startInternet } from "../support/internet.ts";
import { env, scratch, sh, sleeper, startHarness } from "./scene.ts";

vi.mock("node:dns/promises", async (original) => {
  const dns = await original();
  return { ...dns, lookup: (host, how) => dns.lookup(host.endsWith(".loopback.test") ? "127.0.0.1" : host, how) };
});

const PATIENTLY = { timeout: 60_000, interval: 100 };
const canBeRoot = (await execute(...asRoot("true"), { env }).catch(() => undefined))?.code === 0;
const GET = `fetch(process.argv[1]).then((it) => it.text(), (it) => it.cause.code).then((it) => process.stdout.write(it))`;

async function filtered({ hosts = [], seatEnv = {} } = {}) {
  const internet = await startInternet();
  const own = { PATH: `${join(process.execPath, "..")}:/usr/bin:/bin`, ...seatEnv };
  const network = { hosts, env: internet.env };
  const options = { root: scratch(), env: own, gateEnv: own, readable: [], hidden: [], network };
  const sandbox = await openIsolatedSandbox(options);
  if ("error" in sandbox) throw new Error(sandbox.error);
  onTestFinished(() => sandbox.close());
  return { internet, sandbox, seat: await sandbox.seat("agent", 0) };
}

async function get(seat, url, launch = {}) {
  return (await seat.run({ command: "node", args: ["-e", GET, url], ...launch })).tail;
}

describe.runIf(canBeRoot)("a filtered seat", () => {
  test("cannot find a host that nothing allows, which is reported", async () => {
    const { seat, internet } = await filtered();
    const seen = new Set();
    expect(await get(seat, "http://stranger.test/", { onHost: (...news) => seen.add(news.join()) })).toBe("ENOTFOUND");
    expect([...seen]).toEqual(["stranger.test,refused"]);
    expect(internet.tunnels).not.toContain("stranger.test:80");
  });

  test("reaches a listed host through the job's proxy, with a program that knows of no proxy", async () => {
    const { seat } = await filtered({ hosts: ["*.docs.test"] });
    expect(await get(seat, "http://www.docs.test/")).toBe("www.docs.test answers");
  });

  test("reaches a listed host only on its port", async () => {
    const { seat } = await filtered({ hosts: ["db.test:5432"] });
    expect([await get(seat, "http://db.test:5432/"), await get(seat, "http://db.test/")]).toEqual([
      "db.test:5432 answers",
      "ECONNREFUSED",
    ]);
  });

  test("reaches a service that a variable names by its address, and no other address", async () => {
    const { seat } = await filtered({ seatEnv: { SEARCH_URL: "http://192.0.2.7:9200" } });
    expect([await get(seat, "http://192.0.2.7:9200/"), await get(seat, "http://192.0.2.8:9200/")]).toEqual([
      "192.0.2.7:9200 answers",
      "ENETUNREACH",
    ]);
  });

  test("reaches on loopback only what is named, and never the job's proxy", async () => {
    const { seat, internet } = await filtered();
    const [site, hosts] = [
      `localhost:${internet.sitePort}`,
      [internet.sitePort, internet.proxyPort].map((it) => `localhost:${it}`),
    ];
    expect(await get(seat, `http://${site}/`)).toBe("ECONNREFUSED");
    expect(await get(seat, `http://${site}/`, { hosts })).toBe(`${site} answers`);
    expect(await get(seat, `http://127.0.0.1:${internet.proxyPort}/`, { hosts })).toBe("ECONNREFUSED");
  });

  test("reaches a service that listens only on IPv6 loopback", async ({ skip }) => {
    const service = createServer((socket) => socket.resume().end("HTTP/1.0 200 OK\r\n\r\nsix"));
    await once(service.listen(0, "::1"), "listening").catch(() => skip("This machine has no IPv6."));
    onTestFinished(() => void service.close());
    const { seat } = await filtered({ hosts: [`localhost:${service.address().port}`] });
    expect(await get(seat, `http://localhost:${service.address().port}/`)).toBe("six");
  });

  test("reaches its own server by an allowed name that leads to loopback", async () => {
    const { seat } = await filtered({ hosts: ["*.loopback.test"] });
    const serve = `require("http").createServer((_, it) => it.end("own")).listen(3000, () => ${GET}).unref()`;
    const { tail } = await seat.run({ command: "node", args: ["-e", serve, "http://shop.loopback.test:3000/"] });
    expect(tail).toBe("own");
  });

  test("does not report a reverse lookup as a host", async () => {
    const { seat } = await filtered();
    const seen = [];
    const { code } = await sh(seat, "getent hosts 192.0.2.9", { onHost: (host) => seen.push(host) });
    expect({ code, seen }).toEqual({ code: 2, seen: [] });
  });

  test("leaves no process in its network when the harness is killed", async () => {
    const root = scratch();
    const { command, count } = sleeper();
    const kill = await startHarness("filtered", root, command);
    await vi.waitFor(async () => expect(await count()).toBe(1), PATIENTLY);
    const inside = `own=$(readlink /proc/$(pgrep -xf "$1")/ns/net)
      for each in /proc/[0-9]*; do [ "$(readlink $each/ns/net)" != "$own" ] || echo $each; done`;
    const processes = `${(await execute(...asRoot(inside, command), { env })).stdout}`.trim().split("\n");
    expect(processes.map(commandOf).join()).toContain("dgram");
    await kill();
    await vi.waitFor(() => expect(processes.map(commandOf).join("")).toBe(""), PATIENTLY);
  });

  test("loses a host with the launch that brought it", async () => {
    const { seat } = await filtered();
    expect(await get(seat, "http://model.test/", { hosts: ["model.test"] })).toBe("model.test answers");
    expect(await get(seat, "http://198.18.1.2/")).toBe("ECONNREFUSED");
  });

  test("shares no port with another seat", async () => {
    const { seat, sandbox } = await filtered();
    const stop = new AbortController();
    const listen = (then) => ["-e", `require("net").createServer().listen(3000, () => { console.log("up"); ${then} })`];
    const up = Promise.withResolvers();
    const first = seat.run({ command: "node", args: listen(""), signal: stop.signal, onLine: up.resolve });
    await up.promise;
    const second = await (await sandbox.seat("gate", 1)).run({ command: "node", args: listen("process.exit()") });
    stop.abort();
    await first;
    expect(second).toMatchObject({ code: 0, tail: "up\n" });
  });

  test("may reach what an observed launch in another seat has contacted", async () => {
    const { seat, sandbox } = await filtered();
    await get(await sandbox.seat("gate", 1), "http://browsers.test/", { isObserved: true });
    expect(await get(seat, "http://browsers.test/")).toBe("browsers.test answers");
  });

  test("is not observed again once anything else has run in it", async () => {
    const { seat } = await filtered();
    await sh(seat, "true");
    expect(await get(seat, "http://stranger.test/", { isObserved: true })).toBe("ENOTFOUND");
  });

  test("reaches the registry that a package manager reports", async () => {
    const { seat } = await filtered({ seatEnv: { PATH: programs() } });
    expect(await get(seat, "http://gems.test/")).toBe("gems.test answers");
  });

  test("passes on an answer that comes after it has finished sending", async () => {
    const echo = createServer({ allowHalfOpen: true }, (socket) => {
      let size = 0;
      socket.on("data", (chunk) => (size += chunk.length)).on("end", () => socket.end(String(size)));
    });
    await once(echo.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void echo.close());
    const { seat } = await filtered({ hosts: [`localhost:${echo.address().port}`] });
    const send = `require("net").connect(${echo.address().port}).end(Buffer.alloc(2e7)).pipe(process.stdout)`;
    expect((await seat.run({ command: "node", args: ["-e", send] })).tail).toBe("20000000");
  });
});

test.runIf(canBeRoot)("a range that is closed to some users is closed to them alone", async () => {
  // In an empty network of the test's own, with a range that is reserved for examples.
  const program = `
    import { execFileSync } from "node:child_process";
    import { prohibit } from "./src/sandbox/network/link-local.ts";
    const ranges = [["192.0.2.0", 25], ["2001:db8::", 32]];
    for (const _ of ["once", "again"]) await prohibit({ first: 60600, last: 60601 }, ranges);
    const ask = "socket(S, 2, 1, 0); connect(S, pack_sockaddr_in(80, inet_aton(shift))); print $!";
    for (const [uid, to] of [[60601, "192.0.2.1"], [60602, "192.0.2.1"], [60601, "192.0.2.200"]])
      console.log(String(execFileSync("perl", ["-MSocket", "-e", ask, to], { uid })));`;
  const script = 'exec unshare --net "$1" --input-type=module -e "$2"';
  const { stdout, stderr } = await execute(...asRoot(script, process.execPath, program), { env });
  expect(`${stdout}`, stderr).toBe("Permission denied\nNetwork is unreachable\nNetwork is unreachable\n");
});

/** Empty once the process has ended. */
function commandOf(folder) {
  try {
    return readFileSync(join(folder, "cmdline"), "utf8");
  } catch {
    return "";
  }
}

/** A PATH with a `gem` that names its source. */
function programs() {
  const folder = join(scratch(), "tools/bin");
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "gem"), "#!/bin/sh\nprintf '*** CURRENT SOURCES ***\\n\\nhttp://gems.test/\\n'\n");
  for (const path of [join(folder, "gem"), folder, join(folder, "..")]) chmodSync(path, 0o755);
  return `${folder}:${join(process.execPath, "..")}:/usr/bin:/bin`;
}
