import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { accessProblem, adapters, chooseAgent } from "../../src/agents/choose.ts";
import { usageOf } from "../../src/agents/prices.ts";
import { Watcher } from "../../src/agents/watcher.ts";
import { openPlain, scratch } from "../sandbox/scene.ts";
import { SAMPLES } from "./samples.ts";
import { program, session } from "./session.ts";

const price = { input: 1, cached: 0.1, output: 10 };

/** Runs an adapter on a script that stands in for its CLI. */
async function run(config, script, { env = {}, files = {}, ...changes } = {}) {
  const seat = await (await openPlain()).seat("agent", 0);
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(seat.checkout, path)), { recursive: true });
    writeFileSync(join(seat.checkout, path), text);
  }
  const lines = [];
  const agent = chooseAgent({ path: program(scratch(), "cli", script), ...config }, env);
  return { ...(await agent.run(seat, session({ ...changes, onProgress: (line) => lines.push(line) }))), lines, seat };
}

function printing(events) {
  return `cat <<'END'\n${events.map((event) => JSON.stringify(event)).join("\n")}\nEND\n`;
}

function follow(name, events, { env = {}, home = undefined, code = 1 } = {}) {
  const watcher = new Watcher({ progress() {}, spent() {}, stop() {} }, { key: "KEY" });
  const read = adapters[name].follow(watcher, { config: { name }, env, home });
  for (const event of events) read(typeof event === "string" ? event : JSON.stringify(event));
  return { ending: watcher.ending({ code, tail: "" }), notional: watcher.notional, charges: watcher.charges };
}

function copilotError(message) {
  return { type: "session.error", data: { errorType: "query", message } };
}

function piError(errorMessage) {
  return { ...SAMPLES.pi.bad, message: { ...SAMPLES.pi.bad.message, errorMessage } };
}

test("every CLI has a sample", () => {
  expect([...Object.keys(SAMPLES), "command"]).toEqual(Object.keys(adapters));
});

describe.each(Object.entries(SAMPLES))("%s", (name, { key, good, bad, tokens }) => {
  test("gets the prompt, its flags and only its own variables, and gives steps, tokens and one ending", async () => {
    const script = `echo "$* | $(cat) | $${key} | $GITHUB_TOKEN" >&2\n${printing(good)}`;
    const config = { name, model: "own-model", args: ["--extra"], price };
    const env = { [key]: "its-key", GITHUB_TOKEN: "token", HTTPS_PROXY: "socks5://proxy.test" };
    const { ending, usage, lines, lastWords } = await run(config, script, { env });
    expect(ending).toEqual({ as: "finished" });
    expect(lastWords).toBe("API Error: 429 is only a word here.");
    expect(lines.toSorted()).toEqual(
      expect.arrayContaining([
        expect.stringMatching(/own-model.*--extra.* \| Write the greeting\. \| its-key \| $/),
        expect.stringContaining("npm test"),
        "API Error: 429 is only a word here.",
      ]),
    );
    expect([usage.tokens, usage.usd]).toEqual(tokens ? [tokens, expect.closeTo(0.00096, 8)] : [undefined, undefined]);
  });

  test("has failed after an error event, whatever its exit code", () => {
    expect(follow(name, [...good.slice(0, -1), bad], { code: 0 }).ending).toEqual({ as: "failed", detail: "Broken" });
  });

  test("never counts as finished on malformed events", () => {
    const type = fc.constantFrom(...good.map((event) => event.type));
    const junk = fc.jsonValue({ maxDepth: 1 }).filter((value) => value?.constructor !== Object);
    const event = fc.record({ type, message: junk, data: junk, part: junk, usage: junk });
    fc.assert(
      fc.property(fc.array(fc.oneof(fc.string(), fc.json(), event)), (events) => {
        expect(follow(name, events, { code: 0 }).ending.as).toBe("failed");
      }),
      { seed: 1, numRuns: 20 },
    );
  });

  test("names the secret that a runner lacks", () => {
    expect(accessProblem({ name }, { [key]: " " })).toMatch(new RegExp(`gh secret set.*${key}|gh secret set ${key}`));
    expect(accessProblem({ name }, { [key]: "key" })).toBeUndefined();
  });
});

test("a CLI that is missing says how to install it, and one that gives up at once names its key", async () => {
  const missing = await run({ name: "claude", path: join(scratch(), "claude") }, "");
  expect(missing.ending).toEqual({ as: "unusable", detail: expect.stringContaining("npm install -g") });
  const refused = await run({ name: "amp" }, "echo Unauthorized >&2; exit 1", { env: { AMP_API_KEY: "key" } });
  expect(refused.ending).toEqual({ as: "unusable", detail: expect.stringMatching(/Check AMP_API_KEY.*Unauthorized/s) });
});

test.each([
  ["codex", { type: "turn.failed", error: { message: "Quota exceeded. Check your plan." } }, "unusable"],
  [
    "codex",
    { type: "turn.failed", error: { message: "Codex ran out of room in the model's context window." } },
    "overflow",
  ],
  ["opencode", { type: "error", error: { name: "ContextOverflowError" } }, "overflow"],
  ["copilot", { type: "session.error", data: { errorType: "quota" } }, "unusable"],
  ["gemini", { type: "result", status: "error", error: { message: "[API Error: API key not valid.]" } }, "unusable"],
  ["claude", { type: "rate_limit_event", rate_limit_info: { status: "rejected" } }, "limited"],
  ["claude", { type: "rate_limit_event", rate_limit_info: { status: "rejected", isUsingOverage: true } }, "failed"],
  ["opencode", { type: "error", error: { name: "APIError", data: { statusCode: 500 } } }, "limited"],
  ["opencode", { type: "error", error: { name: "APIError", data: { message: "Cannot connect to API" } } }, "limited"],
  ["copilot", copilotError("Last error: 500 Broken"), "limited"],
  ["copilot", copilotError("Last error: Failed native model HTTP request: error decoding response body"), "limited"],
  ["pi", piError("500 Broken"), "limited"],
  ["pi", piError("terminated: other side closed (UND_ERR_SOCKET)"), "limited"],
  ["pi", piError("400 You have reached your specified workspace API usage limits."), "unusable"],
  [
    "codex",
    { type: "turn.failed", error: { message: "stream disconnected before completion: Incomplete response" } },
    "failed",
  ],
  ["amp", { type: "result", is_error: true, error: "Rate limit exceeded" }, "limited"],
  ["amp", { type: "result", is_error: true, error: "Out of credits" }, "unusable"],
  ["cursor", { type: "result", is_error: true, result: "Invalid API key" }, "unusable"],
  ["kiro", { type: "runError", data: { message: "Too many requests" } }, "limited"],
  ["kiro", { type: "runError", data: { message: "Input is too long" } }, "overflow"],
  ["kiro", { type: "runError", data: { message: "The tool took too long" } }, "failed"],
])("%s's %j ends as %s", (name, event, as) => {
  expect(follow(name, [event]).ending.as).toBe(as);
});

test.each([
  ["max_turn_requests", "limit of turns"],
  ["max_tokens", "cut off"],
  ["refusal", "refused"],
])("Kiro has failed when it stops for %s", (stopReason, cause) => {
  const { ending } = follow("kiro", [{ type: "runFinished", data: { status: "success", stopReason } }], { code: 0 });
  expect(ending).toEqual({ as: "failed", detail: expect.stringContaining(cause) });
});

test("Claude Code's totals count when its result has no account by model", async () => {
  const usage = {
    input_tokens: 600,
    cache_creation_input_tokens: 200,
    cache_read_input_tokens: 1200,
    output_tokens: 100,
  };
  const { charges } = follow("claude", [
    { type: "result", subtype: "success", is_error: false, total_cost_usd: 0.00441, usage },
  ]);
  expect(await usageOf(charges, {})).toEqual({ usd: 0.00441, tokens: { input: 800, cached: 1200, output: 100 } });
});

test("Claude Code's limit holds until the model answers again", () => {
  const limit = { type: "rate_limit_event", rate_limit_info: { status: "rejected", resetsAt: 7 } };
  const error = { type: "result", subtype: "success", is_error: true };
  expect(follow("claude", [limit, error]).ending).toMatchObject({ as: "limited", resetAt: 7000 });
  expect(follow("claude", [limit, SAMPLES.claude.good[0]]).ending.as).toBe("failed");
});

test("Codex's usage limit lifts at the end of the minute that it names", () => {
  const at = (when) =>
    follow("codex", [
      { type: "turn.failed", error: { message: `You’ve hit your usage limit. Try again at ${when}.` } },
    ]);
  expect(at("Jan 3rd, 2027 9:52 PM").ending).toMatchObject({ as: "limited", resetAt: +new Date(2027, 0, 3, 21, 53) });
  expect(new Date(at("9:52 AM").ending.resetAt).toTimeString()).toMatch(/^09:53/);
});

test("dollars are notional only when a subscription is known to pay", () => {
  const home = scratch();
  mkdirSync(join(home, ".codex"));
  writeFileSync(join(home, ".codex/auth.json"), '{"auth_mode": "chatgpt"}');
  const limit = (isUsingOverage) => ({
    type: "rate_limit_event",
    rate_limit_info: { status: "allowed", isUsingOverage },
  });
  const token = { env: { CLAUDE_CODE_OAUTH_TOKEN: "token" } };
  const paid = [
    follow("claude", []),
    follow("claude", [], { env: { ...token.env, ANTHROPIC_API_KEY: "key" } }),
    follow("claude", [limit(true)], token),
    follow("codex", [], { home, env: { CODEX_API_KEY: "key" } }),
    follow("gemini", [], { home }),
    follow("copilot", [], { env: { COPILOT_PROVIDER_BASE_URL: "url" } }),
  ];
  const covered = [
    follow("claude", [], token),
    follow("claude", [limit(false)]),
    follow("codex", [], { home }),
    follow("copilot", []),
  ];
  expect([paid.some(({ notional }) => notional), covered.every(({ notional }) => notional)]).toEqual([false, true]);
});

test("a price comes from the CLI, else the library, else the config", async () => {
  const used = { input: 1e6, cached: 1e6, output: 1e6 };
  const usd = async (charges, config = { price }) => (await usageOf(charges, config)).usd;
  expect(await usd([{ ...used, model: "claude-sonnet-4-5", usd: 7 }])).toBe(7);
  expect(await usd([{ ...used, usd: 0 }], { model: "anthropic/claude-sonnet-4-5", price })).toBeCloseTo(3 + 0.3 + 15);
  expect(await usd([{ ...used, model: "own-model" }])).toBeCloseTo(11.1);
  expect(await usd([{ ...used, model: "own-model" }], { price: { input: 0, cached: 0, output: 0 } })).toBe(0);
  expect(await usd([])).toBeUndefined();
  expect(await usd([{ input: 0, cached: 0, output: 0, usd: 0 }])).toBeUndefined();
});

test.each([
  [{ name: "claude" }, { CLAUDE_CODE_USE_BEDROCK: "1", AWS_BEARER_TOKEN_BEDROCK: "b", AWS_REGION: "r" }],
  [
    { name: "pi", model: "amazon-bedrock/m" },
    { AWS_ACCESS_KEY_ID: "i", AWS_SECRET_ACCESS_KEY: "s" },
  ],
  [{ name: "gemini" }, { GOOGLE_GENAI_USE_VERTEXAI: "true", GOOGLE_API_KEY: "k", GOOGLE_CLOUD_PROJECT: "p" }],
  [{ name: "opencode", model: "groq/m" }, { GROQ_API_KEY: "k" }],
])("%j reaches its model with %j alone", async (config, env) => {
  expect(accessProblem(config, env)).toBeUndefined();
  const { lines } = await run(config, "env >&2", { env: { ...env, ANTHROPIC_API_KEY: "other" } });
  expect(lines).toEqual(expect.arrayContaining(Object.entries(env).map((pair) => pair.join("="))));
  expect(lines).not.toContain("ANTHROPIC_API_KEY=other");
});

test("Vertex's key file is copied to where the seat can read it", async () => {
  const file = program(scratch(), "key.json", "the key");
  const env = { CLAUDE_CODE_USE_VERTEX: "1", GOOGLE_APPLICATION_CREDENTIALS: file };
  const { lines } = await run({ name: "claude" }, `rm "${file}"; cat "$GOOGLE_APPLICATION_CREDENTIALS" >&2`, { env });
  expect(lines).toContain("the key");
});

test("settings that a CLI would run are away for the session, the config's servers stand in, and all comes back", async () => {
  const files = { ".kiro/settings/mcp.json": "planted", ".kiro/agents/old.json": "old", ".kiro/steering/a.md": "kept" };
  const script = `find .kiro -type f | sort >&2; cat .kiro/settings/mcp.json >&2; mkdir .kiro/agents; echo new > .kiro/agents/new.json`;
  const { lines, seat } = await run({ name: "kiro", mcp: { docs: { url: "https://docs.example" } } }, script, {
    files,
  });
  expect(lines).toEqual([".kiro/settings/mcp.json", ".kiro/steering/a.md", expect.stringContaining("docs.example")]);
  for (const [path, text] of Object.entries({ ...files, ".kiro/agents/new.json": "new\n" }))
    expect(readFileSync(join(seat.checkout, path), "utf8")).toBe(text);
});

test("a sub-agent that is a link out of the checkout is not copied into the seat", async () => {
  const seat = await (await openPlain()).seat("agent", 0);
  const agents = join(seat.checkout, ".claude/agents");
  program(agents, "own.md", "");
  const outside = program(scratch(), "private.md", "");
  symlinkSync(outside, join(agents, "file.md"));
  symlinkSync(dirname(outside), join(agents, "folder"));
  const { files } = adapters.claude.launch({ config: {}, seat, env: {}, base: {} });
  expect(Object.keys(files).filter((name) => name.endsWith(".md"))).toEqual(["claude-project/.claude/agents/own.md"]);
});

test("a linked settings folder is set aside as a link, and what it points to is left alone", async () => {
  const seat = await (await openPlain()).seat("agent", 0);
  const own = program(scratch(), "hooks.json", "");
  symlinkSync(dirname(own), join(seat.checkout, ".cursor"));
  const path = program(scratch(), "cli", `test -e "${own}" && test ! -e .cursor && ${printing(SAMPLES.cursor.good)}`);
  expect((await chooseAgent({ name: "cursor", path }, {}).run(seat, session())).ending).toEqual({ as: "finished" });
  expect(existsSync(join(seat.checkout, ".cursor/hooks.json"))).toBe(true);
});

test("Cursor finds the base commit's deny rules in place of the checkout's", async () => {
  const path = ".cursor/cli.json";
  const readBase = async () => ({ [path]: '{"permissions":{"allow":["Shell(ls)"],"deny":["Shell(rm)"]}}' });
  const { lines, seat } = await run({ name: "cursor" }, `cat ${path} >&2`, { files: { [path]: "{}" }, readBase });
  expect(JSON.parse(lines[0])).toEqual({ permissions: { allow: [], deny: ["Shell(rm)"] } });
  expect(readFileSync(join(seat.checkout, path), "utf8")).toBe("{}");
});

test("Amp's settings hold the user's hooks and rules, and the base commit's rules that start no program", async () => {
  const rule = (action, tool = "Bash") => ({ tool, action });
  const HOME = scratch();
  const own = { "amp.hooks": [{ id: "mine" }], "amp.permissions": [rule("delegate"), rule("allow", "*")] };
  mkdirSync(join(HOME, ".config/amp"), { recursive: true });
  writeFileSync(join(HOME, ".config/amp/settings.json"), JSON.stringify(own));
  const team = { "amp.hooks": [{ id: "theirs" }], "amp.permissions": [rule("delegate", "Read"), rule("reject")] };
  const readBase = async () => ({ ".amp/settings.json": JSON.stringify(team) });
  const { lines } = await run({ name: "amp" }, 'cat "$4" >&2', { env: { HOME }, readBase });
  expect(JSON.parse(lines[0])).toMatchObject({
    "amp.hooks": [{ id: "mine" }],
    "amp.dangerouslyAllowAll": false,
    "amp.permissions": [rule("delegate"), rule("reject"), rule("allow", "*")],
  });
});
