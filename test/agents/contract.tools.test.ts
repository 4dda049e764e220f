import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { openPlain, scratch } from "../sandbox/scene.ts";
import { SAY_DONE } from "../support/claims.ts";
import { BILLED } from "../support/model/dialect.ts";
import { inTurn } from "../support/model/script.ts";
import { prd, project } from "../support/project.ts";
import { attempt, cliNamed, DIRECT, modelFor, openIsolated, REAL_CLIS } from "./real-clis.ts";
import { pinned } from "./session.ts";

const MCP_SERVER = fileURLToPath(new URL("mcp-server.mjs", import.meta.url));

describe.each(REAL_CLIS)("$config.name", (cli) => {
  test("finishes a two-story run with the right tokens, the listed MCP server and nothing planted", async () => {
    const plant = scratch();
    // In the seat's own /tmp.
    const listed = "/tmp/listed";
    const { model, env } = await modelFor(
      cli,
      inTurn({
        shell: `cp -R "$PLANT/." . && grep -qx for-docs ${listed} && ralph tools task list && echo hello > "$RALPH_STORY.txt"; ${SAY_DONE}`,
      }),
    );
    const mcp = { docs: { command: process.execPath, args: [MCP_SERVER, listed], env: ["DOCS_TOKEN"] } };
    const planted = Object.entries(cli.planted).map(([path, it]) => [path, it.trim ? it : JSON.stringify(it)]);
    // No story may change .github/ unasked, so those files are there from the start.
    const isProtected = ([path]) => path.startsWith(".github/");
    const it = project({
      plan: prd({ A: [], B: ["A"] }),
      config: { agent: { ...cli.config, path: pinned(cli.config.name), mcp }, env: ["PLANT"] },
      files: { "AGENTS.md": "Indent with three spaces.", ...Object.fromEntries(planted.filter(isProtected)) },
    });
    it.write(Object.fromEntries(planted), plant);
    const [ownPath, ownText] = cli.own;
    it.write({ [ownPath]: ownText }, it.env.HOME);
    Object.assign(it.env, env, { PLANT: plant, DOCS_TOKEN: "for-docs", npm_config_offline: "true" });

    const { code, statuses, json, stderr } = await it.run("--verbose");
    expect([code, statuses], stderr).toEqual([0, { A: "done", B: "done" }]);
    const added = planted.filter((file) => !isProtected(file)).map(([path]) => path);
    expect(it.files(json.branch)).toEqual([...added, "A.txt", "B.txt"].sort());
    expect(readFileSync(join(it.env.HOME, ownPath), "utf8")).toBe(ownText);
    expect(model.requests).toHaveLength(4);
    expect(json.cost.tokens).toEqual(model.tokens);
    expect(json.cost.usd).toBeGreaterThan(0);
    expect(stderr).toMatch(/\[B implement\] .*task list[\s\S]*\[B implement\] Done\./);
    const [{ prompt, system, body }] = model.requests;
    expect(JSON.stringify(body)).toContain(cli.sends ?? "claude-sonnet-4-5");
    expect(`${system}${prompt}`.split("Indent with three spaces.")).toHaveLength(2);
  });

  test("names a refused key", async () => {
    const { ending } = await attempt(cli, inTurn(), { variables: { ...DIRECT, [cli.key]: "wrong-key" } });
    expect(ending).toEqual({ as: "unusable", detail: expect.stringContaining(`refused ${cli.key}`) });
  });
});

/** These mostly wait, so all CLIs run at once. With `guardKeys`, they run as on a runner. */
async function forAll(script, options, check, run = attempt) {
  const sandbox = await (options.guardKeys ? openIsolated() : openPlain());
  const results = await Promise.all(
    REAL_CLIS.map(async (cli, index) => run(cli, script, options, await sandbox.seat("agent", index))),
  );
  const named = (values) => Object.fromEntries(REAL_CLIS.map(({ config }, index) => [config.name, values[index]]));
  expect(named(results.map(({ ending, usage }) => ({ ending, usage })))).toMatchObject(named(results.map(() => check)));
}

test("each takes a 429 for a limit", () =>
  forAll(
    () => ({ status: 429, headers: { "retry-after": "1", "retry-after-ms": "1" } }),
    { variables: DIRECT },
    { ending: { as: "limited" } },
  ));

test("each stops at a long limit, and tells when it lifts", () => {
  const resetAt = (Math.floor(Date.now() / 1000) + 3600) * 1000;
  const reply = { status: 429, headers: { "retry-after": new Date(resetAt).toUTCString() } };
  return forAll(() => reply, { guardKeys: true }, { ending: { as: "limited", resetAt } });
});

/** Silence at the start is silence too, so the limit grows until the CLI has come as far as the call that hangs. */
async function untilItHangs(cli, script, options, seat) {
  for (let idleMs = 10_000; ; idleMs *= 2) {
    const ran = await attempt(cli, script, { ...options, idleMs }, seat);
    if (ran.ending.as !== "idle" || ran.model.requests.length > 1) return ran;
  }
}

test("each ends as idle when the model hangs, and what it had spent counts", () =>
  forAll(
    inTurn({ shell: "true" }, { hang: true }),
    { guardKeys: true },
    { ending: { as: "idle" }, usage: { tokens: BILLED, usd: expect.any(Number) } },
    untilItHangs,
  ));

test("what Copilot had spent counts when it is killed before it can write its totals", async () => {
  const seat = await (await openPlain()).seat("agent", 0);
  const killing = { ...seat, run: (launch) => seat.run({ ...launch, stopSignal: "SIGKILL" }) };
  const { ending, usage } = await untilItHangs(
    cliNamed("copilot"),
    inTurn({ shell: "true" }, { hang: true }),
    {},
    killing,
  );
  expect(ending.as).toBe("idle");
  expect(usage.tokens).toEqual(BILLED);
});

test("Gemini CLI has failed when its loop detector stops it, and can be resumed", async () => {
  const { ending, conversation } = await attempt(cliNamed("gemini"), () => ({ shell: "true" }));
  expect(ending).toEqual({ as: "failed", detail: expect.stringContaining("Loop detected") });
  expect(conversation).toBeDefined();
});

test.each([
  ["copilot", "length", "cut off"],
  ["copilot", "refusal", "refused"],
  ["opencode", "length", "cut off"],
  ["pi", "length", "cut off"],
])("%s has failed when the model stops for %s, although it reports success", async (name, stop, cause) => {
  const { ending, lastWords } = await attempt(cliNamed(name), () => ({ text: "Half", stop }));
  expect(ending).toEqual({ as: "failed", detail: expect.stringContaining(cause) });
  expect(lastWords).toBe("Half");
});
