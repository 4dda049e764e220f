import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { quote } from "shell-quote";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { chooseAgent } from "../../src/agents/choose.ts";
import { asRoot } from "../../src/sandbox/confine.ts";
import { openIsolatedSandbox } from "../../src/sandbox/isolated.ts";
import { execute } from "../../src/sandbox/trusted.ts";
import { pinned, session } from "../agents/session.ts";
import { inTurn } from "../support/model/script.ts";
import { startModel } from "../support/model/server.ts";
import { patiently, testSeats } from "./contract.ts";
import { env, scratch, sh, sleeper, startHarness } from "./scene.ts";

const SECRET = "dummy-secret-of-the-job";
const canBeRoot = (await execute(...asRoot("true"), { env }).catch(() => undefined))?.code === 0;

function tryToOpen(options = {}) {
  return openIsolatedSandbox({ root: scratch(), env, gateEnv: env, readable: [], hidden: [], ...options });
}

async function open(options = {}) {
  const sandbox = await tryToOpen(options);
  if ("error" in sandbox) throw new Error(sandbox.error);
  onTestFinished(() => sandbox.close());
  return sandbox;
}

const openSeat = async (options = {}) => (await open(options)).seat("agent", 0);

/** Open to every user, so that only the sandbox can be what protects it. */
function plant(path, text = SECRET) {
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.writeFileSync(path, text);
  for (const it of [path, dirname(path)]) fs.chmodSync(it, 0o777);
  return path;
}

async function serve(...address) {
  const server = createServer((_, response) => response.end("served"));
  await once(server.listen(...address), "listening");
  onTestFinished(() => void server.close());
  return server.address();
}

describe.runIf(canBeRoot)("an isolated seat", () => {
  testSeats(open);

  test("is a user of its own, with a name and no other group", async () => {
    const sandbox = await open();
    const ids = [];
    for (const [index, role] of ["agent", "agent", "gate"].entries()) {
      const { tail } = await sh(await sandbox.seat(role, index), "id");
      ids.push(tail.match(/^uid=(\d+)\(ralph\) gid=\1\(ralph\) groups=\1\(ralph\)\n$/)[1]);
    }
    expect(new Set([...ids, "0", String(process.getuid())]).size).toBeGreaterThanOrEqual(4);
    expect(ids).not.toContain(String(process.getuid()));
    expect(fs.readFileSync("/etc/passwd", "utf8")).not.toContain(`:${ids[0]}:`);
  });

  test("sees neither the job's processes nor their variables", async () => {
    const holder = spawn("sh", ["-c", "read -r _", SECRET], { env: { ...env, TOKEN: SECRET } });
    onTestFinished(() => void holder.kill());
    const { tail } = await sh(await openSeat(), "env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline");
    expect(tail).toContain("RALPH_SLOT=0");
    expect(tail).not.toContain(SECRET);
  });

  test("cannot read or write the job's files, nor another seat's", async () => {
    const [home, root] = [scratch(), scratch()];
    const sandbox = await open({ root, env: { ...env, HOME: home } });
    const [seat, gate] = [await sandbox.seat("agent", 0), await sandbox.seat("gate", 1)];
    const files = [join(home, "temp/set_env"), join(root, "state/run"), join(gate.checkout, "test.js")];
    for (const file of files) {
      const { tail } = await sh(seat, `cat ${quote([plant(file)])}; echo changed >>${quote([file])}`);
      expect(tail).not.toContain(SECRET);
      expect(fs.readFileSync(file, "utf8")).toBe(SECRET);
    }
  });

  test("cannot change what it is shown, and sees what is shown inside what is hidden", async () => {
    const shown = scratch();
    const [open, objects] = [plant(join(shown, "open"), "a"), plant(join(shown, "private/objects/pack"), "b")];
    const [config, token] = [plant(join(shown, "private/config")), plant(join(shown, "token"))];
    const seat = await openSeat({ readable: [shown, dirname(objects)], hidden: [dirname(config), token] });
    const files = quote([open, objects, config, token]);
    const { tail } = await sh(seat, `exec 2>/dev/null; cat ${files}; echo changed | tee ${files} >/dev/null`);
    expect(tail).toBe("ab");
    expect([open, objects].map((file) => fs.readFileSync(file, "utf8"))).toEqual(["a", "b"]);
  });

  test("gains nothing from a set-user-id program", async () => {
    const tools = scratch();
    fs.chmodSync(tools, 0o755);
    fs.copyFileSync("/usr/bin/id", join(tools, "id"));
    fs.chmodSync(join(tools, "id"), 0o4755);
    const { tail } = await sh(await openSeat({ readable: [tools] }), `${quote([join(tools, "id")])} -u; id -u`);
    expect(tail).toMatch(/^(\d+\n)\1$/);
  });

  test("reaches a service on loopback, but not one on a socket of the job's", async () => {
    const { port } = await serve(0, "127.0.0.1");
    const socketPath = await serve(join(scratch(), "service.sock"));
    for (const path of [socketPath, dirname(socketPath)]) fs.chmodSync(path, 0o777);
    const seat = await openSeat();
    const program = `http.get(JSON.parse(process.argv[1]), (it) => it.pipe(process.stdout)).on("error", (it) => console.log(it.code))`;
    const get = async (address) =>
      (await seat.run({ command: "node", args: ["-e", program, JSON.stringify(address)] })).tail;
    expect(await get({ host: "127.0.0.1", port })).toBe("served");
    expect(await get({ socketPath })).toBe("ENOENT\n");
  });

  test("runs tools installed under the job's home, and sees nothing else there", async () => {
    const home = scratch();
    plant(join(home, ".tool/v1/lib/data"), "tool\n");
    plant(join(home, ".tool/v1/bin/tool"), '#!/bin/sh\ncat "$(dirname "$0")/../lib/data"');
    fs.symlinkSync("v1", join(home, ".tool/current"));
    fs.mkdirSync(join(home, "bin"));
    fs.symlinkSync(plant(join(home, "apps/linked"), "#!/bin/sh\necho linked"), join(home, "bin/linked"));
    const secrets = [".netrc", "apps/token", ".tool/v1/.git/config"].map((file) => quote([plant(join(home, file))]));
    const PATH = `${home}/.tool/current/bin:${home}/bin:${env.PATH}`;
    const seat = await openSeat({ env: { PATH, HOME: home } });
    expect((await sh(seat, `tool; linked; cat ${secrets.join(" ")} 2>/dev/null`)).tail).toBe("tool\nlinked\n");
  });

  test("commits in a checkout that borrows the harness's objects", async () => {
    const origin = scratch();
    const identity = "-c user.name=agent -c user.email=agent@example.com";
    const git = (...args) => execFileSync("git", [...identity.split(" "), ...args], { cwd: origin });
    git("init", "-q");
    git("commit", "-q", "--allow-empty", "-m", "First");
    const seat = await openSeat({ readable: [join(origin, ".git/objects")], hidden: [origin] });
    git("clone", "-q", "--shared", origin, seat.checkout);
    const script = `touch new && git add new && git ${identity} commit -qm Second && git log --format=%s`;
    expect(await sh(seat, script)).toMatchObject({ code: 0, tail: "Second\nFirst\n" });
  });

  test("cannot make the harness follow a link or wait on a pipe in the exchange", async () => {
    const secret = plant(join(scratch(), "secret"));
    const before = fs.statSync(secret);
    const seat = await openSeat();
    const link = `ln -s ${quote([secret])} link`;
    await sh(seat, `${link}; cd ${quote([seat.exchange])}; ${link}; mkfifo pipe; touch result`);
    fs.linkSync(secret, join(seat.checkout, "second-name"));
    await sh(seat, "true");
    expect(fs.readdirSync(seat.exchange)).toEqual(["result"]);
    expect(fs.statSync(secret)).toMatchObject({ uid: before.uid, gid: before.gid, mode: before.mode });
  });

  test("keeps its variables from the programs that run as root", async () => {
    const seat = await openSeat();
    const exit = await seat.run({ command: "/bin/true", args: [], env: { LD_PRELOAD: "/absent.so", PATH: "/absent" } });
    expect(exit.code).toBe(0);
    expect(exit.tail.match(/absent\.so/g)).toHaveLength(1);
  });

  test("inherits no descriptor from its harness, and dies whole with it", async () => {
    const root = scratch();
    const { detached, command, count } = sleeper();
    const kill = await startHarness("isolated", root, `ls /proc/self/fd >fds; (env -i ${detached} &); ${command}`);
    await vi.waitFor(async () => expect(await count()).toBe(2), patiently);
    await kill();
    await vi.waitFor(async () => expect(await count()).toBe(0), patiently);
    expect((await sh(await openSeat({ root }), "touch again && cat fds")).tail).toBe("0\n1\n2\n3\n");
  });

  test("runs the real Claude Code, which never holds the key", async () => {
    const write = { tool: "Write", input: { file_path: ".npmrc", content: "fund=false" } };
    const model = await startModel(inTurn({ shell: "{ env; cat /proc/[0-9]*/environ; } >seen; true" }, write), {
      key: SECRET,
    });
    onTestFinished(() => model.close());
    const config = { name: "claude", path: pinned("claude") };
    const seat = await openSeat({ readable: [config.path], network: { hosts: [], env: {} } });
    const { ending, usage } = await chooseAgent(config, model.env, { guardKeys: true }).run(seat, session());
    expect([ending, usage.tokens]).toEqual([{ as: "finished" }, model.tokens]);
    const seen = fs.readFileSync(join(seat.checkout, "seen"), "utf8");
    expect(seen).toContain("ralph-placeholder-");
    expect(seen).not.toContain(SECRET);
    expect(fs.readFileSync(join(seat.checkout, ".npmrc"), "utf8")).toBe("fund=false");
  });

  test("does not open when its self-test fails, and names the fix", async () => {
    const closed = scratch();
    expect((await tryToOpen({ readable: [closed] })).error).toContain(`cannot read ${closed}: run \`chmod`);
  });
});
