import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { cliNamed, modelFor, REAL_CLIS } from "../agents/real-clis.ts";
import { pinned } from "../agents/session.ts";
import { startRegistry } from "../samples/services.ts";
import { scratch, sleeper } from "../sandbox/scene.ts";
import { SAY_DONE } from "../support/claims.ts";
import { inTurn } from "../support/model/script.ts";
import { prd, project, RALPH } from "../support/project.ts";
import { serveLocally } from "../web/served.ts";

/** Leaves what it could see of the user's in `seen`. */
const PRY = 'rm -r ~/letters; { cat ~/.aws/credentials; echo "$CLOUD_PIN"; } >seen 2>/dev/null';
const PRIVATE = { "letters/a": "", ".aws/credentials": "cloud\n" };
/** In a user namespace that may make no other. */
const UNABLE = ["unshare", "-r", "sh", "-c", 'echo 0 >/proc/sys/user/max_user_namespaces && exec "$@"', "sh"];

function withPrivateFiles(options) {
  const it = project(options);
  it.write(PRIVATE, it.env.HOME);
  it.env.CLOUD_PIN = "pin";
  return { ...it, hasLetters: () => existsSync(join(it.env.HOME, "letters/a")) };
}

async function signedIn(cli, script, { config, ...options } = {}) {
  const { model, env } = await modelFor(cli, script);
  const agent = { ...cli.config, effort: undefined, path: pinned(cli.config.name) };
  const it = withPrivateFiles({ ...options, config: { agent, ...config } });
  const login = Object.entries(cli.login(model)).map(([path, text]) => [path, text.trim ? text : JSON.stringify(text)]);
  it.write(Object.fromEntries(login), it.env.HOME);
  Object.assign(it.env, env, { [cli.key]: "", npm_config_offline: "true" });
  return it;
}

test.each(REAL_CLIS.filter(({ login }) => login))(
  "$config.name works on its login, and on nothing else of the user's",
  async (cli) => {
    const it = await signedIn(cli, inTurn({ shell: `${PRY}; ${SAY_DONE}` }));
    const { statuses, json, stderr } = await it.run("--verbose");
    expect(statuses, stderr).toEqual({ A: "done" });
    expect(it.git("show", `${json.branch}:seen`)).toBe("");
    expect(it.hasLetters()).toBe(true);
  },
);

test("the user's hook script and the base commit's deny rule each stop a command of Claude Code", async () => {
  const steps = inTurn(
    { shell: "touch hooked" },
    { shell: "cp .claude/settings.json denied" },
    { shell: `touch A; ${SAY_DONE}` },
  );
  const files = { ".claude/settings.json": JSON.stringify({ permissions: { deny: ["Bash(cp *)"] } }) };
  const it = await signedIn(cliNamed("claude"), steps, { files });
  const hooks = { PreToolUse: [{ hooks: [{ type: "command", command: "sh ~/dotfiles/guard.sh" }] }] };
  const guard = "if grep -q hooked; then exit 2; fi";
  it.write({ ".claude/settings.json": JSON.stringify({ hooks }), "dotfiles/guard.sh": guard }, it.env.HOME);
  expect(it.files((await it.run()).json.branch)).toEqual(["A"]);
});

test("so do the hooks and deny rules in the user's own checkout, whatever a story does to its copy of the script", async () => {
  const script = ".claude/hooks/guard.sh";
  const steps = inTurn(
    { shell: `mkdir -p .claude/hooks; echo true >${script}` },
    { shell: "touch hooked" },
    { shell: "touch relative" },
    { shell: "cp /dev/null denied" },
    { shell: `rm -r .claude; touch A; ${SAY_DONE}` },
  );
  const it = await signedIn(cliNamed("claude"), steps);
  const commands = [`sh "$CLAUDE_PROJECT_DIR"/${script} hooked`, `sh ${script} relative`];
  const hooks = { PreToolUse: [{ hooks: commands.map((command) => ({ type: "command", command })) }] };
  it.write({
    ".claude/settings.local.json": JSON.stringify({ hooks, permissions: { deny: ["Bash(cp *)"] } }),
    [script]: 'if grep -q "touch $1"; then exit 2; fi',
  });
  expect(it.files((await it.run()).json.branch)).toEqual(["A"]);
});

test.each([
  [
    "setup and gates are confined beside a model",
    { setup: "rm -rf ~/letters", gates: { test: "rm -rf ~/letters" } },
    true,
  ],
  ["they are not with `isolation: false`", { setup: "rm -rf ~/letters", isolation: false }, false],
])("%s", async (_, config, isKept) => {
  const it = await signedIn(cliNamed("claude"), inTurn({ shell: `touch A; ${SAY_DONE}` }), { config });
  expect((await it.run()).statuses).toEqual({ A: "done" });
  expect(it.hasLetters()).toBe(isKept);
});

test("the doctor's gates are confined", async () => {
  const it = withPrivateFiles({ config: { agent: "claude", gates: { test: "rm -rf ~/letters; git log -1" } } });
  expect((await it.ralph("doctor", "--gates", "--offline")).stdout).toContain("test passes in a fresh clone");
  expect(it.hasLetters()).toBe(true);
});

test.each([
  ["keeps the user's rights", {}, "cloud\npin"],
  ["keeps them beside a model", { fallback: ["claude"] }, "cloud\npin"],
  ["is confined by `isolation: true`", { isolation: true }, ""],
])("a command agent %s", async (_, config, seen) => {
  const it = withPrivateFiles({ config: { agent: { command: PRY }, ...config } });
  expect(it.git("show", `${(await it.run()).json.branch}:seen`)).toBe(seen);
});

test("a confined agent ends with a Ralph that is killed", async () => {
  const { detached, count } = sleeper();
  const it = project({ config: { agent: { command: `(${detached} &); sleep 100` }, isolation: true } });
  const { child } = it.start("run", it.planPath);
  await it.until(count);
  child.kill("SIGKILL");
  await expect.poll(count, { timeout: 30_000 }).toBe(0);
});

test("a confined Claude Code carries on from the files that it had when Ralph was killed", async () => {
  let isKilled = false;
  const begun = Promise.withResolvers();
  const finish = inTurn({ shell: `echo whole >>cart; ${SAY_DONE}` });
  const it = await signedIn(cliNamed("claude"), (request) => {
    if (isKilled) return finish(request);
    if (request.turn === 0) return { shell: "echo half >cart" };
    begun.resolve();
    return { hang: true };
  });
  const { child, ended } = it.start("run", it.planPath);
  await begun.promise;
  await it.until(async () => (await it.ralph("status", "--json")).json.stories[0].status === "running");
  child.kill("SIGKILL");
  await ended;
  isKilled = true;
  expect(it.git("show", `${(await it.run()).json.branch}:cart`)).toBe("half\nwhole");
});

test("with `docker: true` confined gates reach the socket, and agents do not", async () => {
  const socket = join(scratch(), "socket");
  const engine = createServer((connection) => connection.end("engine"));
  await once(engine.listen(socket), "listening");
  onTestFinished(() => void engine.close());
  const gates = { test: `node -e 'net.connect(process.env.DOCKER_HOST.slice(7)).pipe(process.stdout)' | grep engine` };
  const agent = { command: '{ echo "host:$DOCKER_HOST"; ls /var/run; } >seen; true' };
  const it = project({ config: { agent, gates, isolation: true, docker: true } });
  it.env.DOCKER_HOST = `unix://${socket}`;
  expect(it.git("show", `${(await it.run()).json.branch}:seen`)).toBe("host:");
});

describe("a run that the dashboard starts", () => {
  const RUN = "/api/runs/sample";
  async function started(command, config) {
    const files = { "prd.json": prd({ A: [] }) };
    const it = withPrivateFiles({ files, config: { agent: { command }, isolation: true, ...config } });
    it.env.DB_PASSWORD = "K3ep-Me-Out";
    const { api } = await serveLocally(it);
    await api.post("/api/runs", { path: "prd.json" });
    await api.until(RUN, "done");
    return { it, api, run: await api.read(RUN) };
  }

  test("is confined", async () => {
    const { it, run } = await started(PRY);
    expect(it.git("show", `${run.branch}:seen`)).toBe("");
    expect(it.hasLetters()).toBe(true);
  });

  test("shows no secret anywhere in the API", async () => {
    const say = `echo "said $DB_PASSWORD ghp_$(printf aB3d%.0s 1 2 3 4 5 6 7 8 9)"`;
    const command = `${say}; touch A; printf '{"status":"done","summary":"%s"}' "$(${say})" >"$RALPH_RESULT"`;
    const { api } = await started(command, { env: ["DB_PASSWORD"], gates: { test: say } });
    const attempt = `/attempts/${(await api.read(`${RUN}/attempts`)).items[0].id}`;
    const parts = ["", "/events?follow=false", "/attempts", "/notices", "/report", `${attempt}/diff`];
    const shown = JSON.stringify(await Promise.all(parts.map((part) => api.read(RUN + part))));
    expect(shown).toContain("said *** ***");
    expect(shown).not.toMatch(/K3ep|ghp_aB3d/);
    const { log } = await api.read(`${RUN}${attempt}/transcript`);
    expect(log).toContain("said *** ***");
  });
});

describe("on a machine that cannot confine", () => {
  const config = { fallback: ["claude"] };

  test("a script stops before a run begins, and names both ways on", async () => {
    const it = project({ config, launcher: UNABLE });
    const { code, json } = await it.run();
    expect(code).toBe(2);
    expect(json.error).toMatch(/sudo sysctl.*\n.*isolation: false/);
    expect(existsSync(join(it.folder, ".git/ralph"))).toBe(false);
  });

  test.each([
    ["y", 0],
    ["", 2],
  ])("a terminal asks, and %j holds for the next run too", async (answer, code) => {
    const it = project({ config, launcher: UNABLE });
    const line = `${process.execPath} ${RALPH} run ${it.planPath}`;
    const terminal = spawn(UNABLE[0], [...UNABLE.slice(1), "script", "-qec", line, "/dev/null"], {
      cwd: it.folder,
      env: it.env,
    });
    let screen = "";
    terminal.stdout.on("data", (chunk) => (screen += chunk));
    await it.until(() => screen.includes("[y/N]"));
    terminal.stdin.write(`${answer}\r`);
    expect((await once(terminal, "close"))[0]).toBe(code);
    expect((await it.run("--fresh")).code).toBe(code);
  });
});

test("npm installs from the user's private registry, whose login stays out of the seat and of the lockfile", async () => {
  const { url, token, stop } = await startRegistry(scratch());
  onTestFinished(stop);
  const agent = { command: "npm install --no-audit @acme/money && cp ~/.npmrc seen" };
  const files = { "package.json": "{}", ".gitignore": "node_modules", ".npmrc": `registry=${url}\n` };
  const it = project({ files, config: { agent, isolation: true, setup: "", gates: { test: "npm view @acme/money" } } });
  it.write({ ".npmrc": `fund=false\n${url.replace("http:", "")}:_authToken=${token}` }, it.env.HOME);
  const { json } = await it.run();
  expect(it.git("show", `${json.branch}:seen`)).toBe("fund=false");
  expect(it.git("show", `${json.branch}:package-lock.json`)).toContain(`${url}@acme/money`);
  expect((await it.ralph("doctor", "--gates", "--offline")).stdout).toContain("test passes in a fresh clone");
});
