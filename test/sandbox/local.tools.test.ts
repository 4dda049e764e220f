import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { belongingsOf } from "../../src/agents/belongings.ts";
import { canLayer } from "../../src/sandbox/local/caches.ts";
import { openLocalSandbox } from "../../src/sandbox/local/sandbox.ts";
import { patiently, testSeats } from "./contract.ts";
import { scratch, sh } from "./scene.ts";

const PATH = `${dirname(process.execPath)}:/usr/bin:/bin`;
const GET = `fetch(process.argv[1]).then((it) => it.text(), (it) => it.cause.code).then((it) => process.stdout.write(it))`;
const LOGIN = ".claude/.credentials.json";

async function open({ env = {}, ...options } = {}) {
  const places = { root: scratch(), project: scratch(), caches: scratch() };
  const own = { PATH, HOME: scratch(), ...env };
  const sandbox = await openLocalSandbox({ ...places, env: own, listed: {}, readable: [], network: [], ...options });
  if ("error" in sandbox) throw new Error(sandbox.error);
  onTestFinished(() => sandbox.close());
  return sandbox;
}

function homeWith(files) {
  const home = scratch();
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    writeFileSync(join(home, path), text, { mode: 0o700 });
  }
  return home;
}

async function seatAt(HOME, { env, ...options } = {}) {
  return (await open({ env: { HOME, ...env }, ...options })).seat("agent", 0);
}

async function get(seat, url, launch = {}) {
  return (await seat.run({ command: "node", args: ["-e", GET, url], ...launch })).tail;
}

/** A server of the user's, at work in `cwd`. Gives its address. */
async function serve(cwd) {
  const script = `require("http").createServer((_, reply) => reply.end("mine")).listen(0, "127.0.0.1", function () {
    console.log(String(this.address().port)); })`;
  const server = spawn(process.execPath, ["-e", script], { cwd });
  onTestFinished(() => void server.kill());
  return `http://localhost:${Number(await once(server.stdout, "data"))}/`;
}

describe("as any seat", () => {
  testSeats(({ env = {} } = {}) => open({ network: "open", listed: env }), { gateWord: "agent" });
});

describe("the user's home", () => {
  test("is not changed by what a seat deletes or writes there", async () => {
    const HOME = homeWith({ "notes/a": "" });
    expect((await sh(await seatAt(HOME), "rm -rf ~/notes && touch ~/.bashrc")).code).toBe(0);
    expect(readdirSync(HOME, { recursive: true })).toEqual(["notes", "notes/a"]);
  });

  test("shows its toolchains, read-only, without the logins beside them", async () => {
    const HOME = homeWith({
      ".cargo/bin/cargo": '#!/bin/sh\ncat "$RUSTUP_HOME/version"',
      ".rustup/version": "stable\n",
      ".cargo/credentials.toml": "",
      ".ssh/id_ed25519": "",
    });
    const seat = await seatAt(HOME, { env: { PATH: `${HOME}/.cargo/bin:${PATH}` } });
    const script = "cargo; ls ~/.cargo/credentials.toml ~/.ssh 2>/dev/null; test -w ~/.cargo/bin/cargo || echo fixed";
    expect((await sh(seat, script)).tail).toBe("stable\nfixed\n");
  });

  test("shows the programs in a folder of the user's own, and a tool's whole distribution", async () => {
    const data = ["bin/backup.env", "bin/keys/a", "dotfiles/token", ".local/share/keyrings/a"];
    const shown = ["dotfiles/lib/a", "maven/LICENSE", "maven/bin/m2.conf", "maven/boot/a"];
    const programs = ["bin/a", "bin/more/a", "dotfiles/bin/b", ".local/bin/c"];
    const HOME = homeWith(Object.fromEntries([...data, ...shown, ...programs].map((path) => [path, "text"])));
    for (const path of [...data, ...shown]) chmodSync(join(HOME, path), 0o600);
    const folders = ["bin", "bin/more", "dotfiles/bin", ".local/bin", "maven/bin"].map((path) => join(HOME, path));
    const seat = await seatAt(HOME, { env: { PATH: [...folders, PATH].join(":") } });
    const { tail } = await sh(seat, "cd; grep -rls text");
    expect(tail.trim().split("\n").sort()).toEqual([...shown, ...programs].sort());
  });

  test("names a withheld login when the base commit's setup fails", async () => {
    const HOME = homeWith({ ".yarnrc.yml": "npmAuthToken: mine" });
    const { tail } = await sh(await seatAt(HOME), "! cat ~/.yarnrc.yml", { isObserved: true });
    expect(tail).toMatch(/^\{\}\n.*withholds those in .*\/\.yarnrc\.yml.*"env"/);
  });

  test("hands over a file with a login when a listed variable holds its path", async () => {
    const HOME = homeWith({ ".yarnrc.yml": "npmAuthToken: mine" });
    const seat = await seatAt(HOME, { listed: { YARN: join(HOME, ".yarnrc.yml") } });
    expect((await sh(seat, "! cat ~/.yarnrc.yml", { isObserved: true })).tail).toBe("npmAuthToken: mine");
  });

  test("is not written through a link that a seat left in its own", async () => {
    const [HOME, elsewhere] = [homeWith({ ".config/pip/pip.conf": "[global]" }), scratch()];
    const seat = await seatAt(HOME);
    await sh(seat, 'rm -rf ~/.config; ln -s "$ELSEWHERE" ~/.config', { env: { ELSEWHERE: elsewhere } });
    expect((await sh(seat, "cat ~/.config/pip/pip.conf")).tail).toBe("[global]");
    expect(readdirSync(elsewhere)).toEqual([]);
  });
});

test("a seat gets only the variables that tools need and the config lists", async () => {
  const seat = await seatAt(scratch(), { env: { GH_TOKEN: "mine", LANG: "C" }, listed: { WORD: "listed" } });
  expect((await sh(seat, "echo $GH_TOKEN $LANG $WORD")).tail).toBe("C listed\n");
});

describe("a cache", () => {
  beforeEach(async ({ skip }) => skip(!(await canLayer(scratch(), scratch())), "This machine has no overlays."));
  const read = async (seat) => (await sh(seat, 'cd "$XDG_CACHE_HOME"; cat *')).tail;
  async function afterStory() {
    const caches = scratch();
    const sandbox = await open({ caches });
    const seat = await sandbox.seat("gate", 0);
    await sh(seat, 'echo base >"$XDG_CACHE_HOME/package"', { isObserved: true });
    await sh(seat, 'cd "$XDG_CACHE_HOME"; echo changed >>package; echo added >second');
    return { caches, sandbox, seat };
  }

  test("gives other seats and later runs what the base commit downloaded, and nothing of a story's", async () => {
    const { caches, sandbox } = await afterStory();
    expect(await read(await sandbox.seat("gate", 1))).toBe("base\n");
    expect(await read(await seatAt(scratch(), { caches }))).toBe("base\n");
  });

  test("keeps a story's downloads in its seat until setup starts afresh", async () => {
    const { seat } = await afterStory();
    expect(await read(seat)).toBe("base\nchanged\nadded\n");
    await seat.forgetDownloads();
    expect(await read(seat)).toBe("base\n");
  });

  test("is not written through a link that a seat left in its layer's place", async () => {
    const [{ seat }, ELSEWHERE] = [await afterStory(), scratch()];
    await sh(seat, 'cd ../cache; mv downloads gone; ln -s "$ELSEWHERE" downloads', { env: { ELSEWHERE } });
    expect((await sh(seat, 'touch "$XDG_CACHE_HOME/more"')).code).toBe(0);
    expect(readdirSync(ELSEWHERE)).toEqual([]);
  });
});

test("a seat reads the Markdown that the user's instructions import, and nothing else beside it", async () => {
  const HOME = homeWith({
    ".claude/CLAUDE.md": "@FLAGS.md, @absent.md and @~/notes/keys.txt",
    ".claude/FLAGS.md": "@CLAUDE.md @~/notes/style.md\n",
    "notes/style.md": "Be brief.\n",
    "notes/diary.md": "Private.\n",
    "notes/keys.txt": "Private.\n",
  });
  const belongings = belongingsOf({ name: "claude" }, {}, HOME);
  const { tail } = await sh(await seatAt(HOME), "cat ~/.claude/FLAGS.md ~/notes/*", { belongings });
  expect(tail).toBe("@CLAUDE.md @~/notes/style.md\nBe brief.\n");
});

describe("a CLI's login", () => {
  const login = (accessToken, more = {}) => JSON.stringify({ claudeAiOauth: { accessToken }, ...more });
  async function signedIn() {
    const HOME = homeWith({ [LOGIN]: login("first"), ".claude/settings.json": "{}" });
    const seat = await seatAt(HOME);
    const belongings = belongingsOf({ name: "claude" }, {}, HOME);
    const run = (script, env = {}) => sh(seat, `cd ~; ${script}`, { belongings, env });
    return { HOME, seat, run, own: (path) => readFileSync(join(HOME, path), "utf8") };
  }

  test("comes back refreshed, without anything else that the seat wrote", async () => {
    const { run, own } = await signedIn();
    const NEXT = login("second", { helper: "planted" });
    await run(`echo "$NEXT" >next; mv next ${LOGIN}; echo planted >.claude/settings.json`, { NEXT });
    expect(own(LOGIN)).toBe(login("second"));
    expect(own(".claude/settings.json")).toBe("{}");
  });

  test.each([
    ["is not replaced while it has hours left", 3, "first"],
    ["is replaced once it has expired", -1, "second"],
  ])("%s", async (_, hours, kept) => {
    const { HOME, run, own } = await signedIn();
    const claudeAiOauth = { accessToken: "first", expiresAt: Date.now() + hours * 3_600_000 };
    writeFileSync(join(HOME, LOGIN), JSON.stringify({ claudeAiOauth }));
    await run(`sed -i s/first/second/ ${LOGIN}`);
    expect(JSON.parse(own(LOGIN)).claudeAiOauth.accessToken).toBe(kept);
  });

  test("does not come back as a command", async () => {
    const { run, own } = await signedIn();
    await run(`echo "$NEXT" >${LOGIN}`, { NEXT: login("!planted") });
    expect(own(LOGIN)).toBe(login("first"));
  });

  test("reaches a running seat when it is refreshed elsewhere", async () => {
    const { HOME, seat, run } = await signedIn();
    const running = run(`touch "$OLDPWD/started"; until grep -q second ${LOGIN}; do sleep 0.05; done`);
    await vi.waitUntil(() => existsSync(join(seat.checkout, "started")), patiently);
    writeFileSync(join(HOME, LOGIN), login("second"));
    expect((await running).code).toBe(0);
  });

  test("is gone when setup or a gate runs", async () => {
    const { seat, run } = await signedIn();
    await run("true");
    expect((await sh(seat, `test -e ~/${LOGIN}`)).code).toBe(1);
  });
});

describe("a server on the user's machine", () => {
  test("is reached only when a listed variable names it", async () => {
    const [named, other] = [await serve("/"), await serve("/")];
    const seat = await seatAt(scratch(), { listed: { DATABASE_URL: named } });
    expect(await get(seat, named)).toBe("mine");
    expect(await get(seat, other)).toBe("ECONNREFUSED");
  });

  test("is reached once the base commit's checks have contacted it", async () => {
    const [url, sandbox] = [await serve("/"), await open()];
    await get(await sandbox.seat("gate", 1), url, { isObserved: true });
    expect(await get(await sandbox.seat("agent", 0), url)).toBe("mine");
  });

  test("is then reached by a session that had begun before", async () => {
    const [url, sandbox] = [await serve("/"), await open()];
    const [seat, begun] = [await sandbox.seat("agent", 0), Promise.withResolvers()];
    const script = 'echo begun; until [ "$(node -e "$GET" "$URL")" = mine ]; do sleep 0.1; done';
    const session = sh(seat, script, { env: { GET, URL: url }, onLine: begun.resolve });
    await begun.promise;
    await get(await sandbox.seat("gate", 1), url, { isObserved: true });
    expect((await session).code).toBe(0);
  });

  test("is not found by those checks when it runs in the user's checkout", async () => {
    const project = scratch();
    const url = await serve(project);
    expect(await get(await seatAt(scratch(), { project }), url, { isObserved: true })).toBe("ECONNREFUSED");
  });
});
