import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { adapters, chooseAgent } from "../../src/agents/choose.ts";
import { installAgent, nodeProblem } from "../../src/agents/install.ts";
import { openPlain, scratch } from "../sandbox/scene.ts";
import { program, session } from "./session.ts";

async function run(config, changes = {}, env = {}) {
  const lines = [];
  const seat = await (await openPlain()).seat("agent", 0);
  const result = await chooseAgent(config, env).run(seat, session({ onProgress: (it) => lines.push(it), ...changes }));
  return { ...result, lines };
}

describe("a command", () => {
  test("gets the prompt, the session's variables and its arguments; its cost is unknown", async () => {
    const config = { name: "command", command: 'cat; echo; printf "%s\\n" $RALPH_KIND\n', args: ["a $b"] };
    expect(await run(config, { env: { RALPH_KIND: "repair" } })).toEqual({
      ending: { as: "finished" },
      lastWords: "Write the greeting.\nrepair\na $b",
      usage: {},
      lines: ["Write the greeting.", "repair", "a $b"],
    });
  });

  test.each([
    ["echo broke; exit 1", {}, "failed", /code 1.\nbroke/],
    ["kill -9 $$", {}, "failed", /killed/],
    ["./absent", {}, "unusable", /agent\.command/],
    ["sleep 100", { timeoutMs: 50 }, "timeout", /limits\.session/],
    ["sleep 100", { idleMs: 50 }, "idle", /limits\.idle/],
  ])("`%s` with %o ends as %s", async (command, limits, as, detail) => {
    const { ending } = await run({ name: "command", command }, limits);
    expect(ending).toEqual({ as, detail: expect.stringMatching(detail) });
  });

  test("can take the prompt as its last argument, up to what an argument holds", async () => {
    const config = { name: "command", command: 'cat; printf "<%s>\\n"', args: ["-p"], prompt: "argument" };
    expect((await run(config, { prompt: "it's $(id)" })).lines).toEqual(["<-p>", "<it's $(id)>"]);
    expect((await run(config, { prompt: "é".repeat(70_000) })).ending.detail).toContain("prompt: stdin");
  });

  test("can be aborted", async () => {
    const { ending } = await run({ name: "command", command: "sleep 100" }, { signal: AbortSignal.timeout(20) });
    expect(ending).toEqual({ as: "aborted" });
  });
});

describe("installing", () => {
  const { claude } = adapters;
  function installed(folder, version) {
    const home = join(folder, "node_modules", claude.npm.name);
    const binary = program(home, "binary", "");
    writeFileSync(join(home, "package.json"), JSON.stringify({ version }));
    mkdirSync(join(folder, "node_modules/.bin"));
    symlinkSync(binary, join(folder, "node_modules/.bin/claude"));
    return join(folder, "node_modules/.bin");
  }
  const install = (PATH, folder = scratch(), adapter = claude) => installAgent(adapter, { folder, env: { PATH } });

  test("is skipped for a command, and the pinned version in the folder or on PATH", async () => {
    const folder = scratch();
    const bin = installed(folder, claude.npm.version);
    expect(await install("", scratch(), adapters.command)).toEqual({});
    expect(await install("", folder)).toEqual({ path: join(bin, "claude") });
    expect(await install(bin)).toEqual({ path: join(bin, "claude") });
  });

  test("passes over another version, and reports why npm failed", async () => {
    const bin = installed(scratch(), "1.0.0");
    program(bin, "npm", "echo no network >&2; exit 1");
    expect((await install(bin)).error).toMatch(
      /Could not install @anthropic-ai\/claude-code@.*agent\.path.*no network/s,
    );
  });

  test.each(["cursor", "kiro"])("unpacks the archive of %s only when it has the config's checksum", async (name) => {
    const [bin, contents, folder, adapter] = [scratch(), scratch(), scratch(), adapters[name]];
    program(join(contents, adapter.archive.program, ".."), adapter.archive.program.split("/").at(-1), "");
    execFileSync("tar", ["-czf", join(bin, "served"), "-C", contents, "."]);
    program(bin, "curl", `cp "${bin}/served" agent.tgz`);
    const checked = (sha256) => installAgent(adapter, { folder, env: { PATH: `${bin}:${process.env.PATH}` }, sha256 });
    expect((await checked(undefined)).error).toMatch(/no checksum for https:.*agent\.sha256.*agent\.path/);
    expect((await checked("0".repeat(64))).error).toContain("was not unpacked");
    expect(readdirSync(folder)).toEqual([]);
    const sha256 = createHash("sha256")
      .update(readFileSync(join(bin, "served")))
      .digest("hex");
    expect(existsSync((await checked(sha256.toUpperCase())).path)).toBe(true);
  });
});

test.each([
  ["v20.20.2", /`pi` needs Node 22\.19 or newer, and PATH has Node 20\.20\.2/],
  ["v22.9.0", /Node 22\.9\.0/],
  ["not found", /PATH has none/],
  ["v22.19.0", /^$/],
  ["v100.0.0", /^$/],
])("pi on %s", async (version, problem) => {
  expect((await nodeProblem({ name: "pi" }, adapters.pi, async () => version)) ?? "").toMatch(problem);
});
