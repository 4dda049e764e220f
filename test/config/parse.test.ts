import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { defaultConfig } from "../../src/config/config.ts";
import { parseConfig, parseOverrides } from "../../src/config/parse.ts";

const parse = (text, overrides) => parseConfig(text, "ralph.yml", overrides);

describe("a config file", () => {
  test.each([undefined, "", "\uFEFF", "# nothing yet\n", "---\n", "setup:\ngates:\nlimits:\n  usd: ~\n"])(
    "%j gives the defaults",
    (text) => expect(parse(text)).toEqual({ config: defaultConfig }),
  );

  test.each([
    ["agent: Claude", { agent: { name: "claude" } }],
    ["agent: {command: ./mine}", { agent: { name: "command", command: "./mine" } }],
    ["agent: {model: 4.10, args: [--turns, 5]}", { agent: { name: "claude", model: "4.10", args: ["--turns", "5"] } }],
    ["network: Open", { network: "open" }],
    ["network: Docs.Example.com", { network: ["docs.example.com"] }],
    ["setup: false", { setup: "" }],
    ['setup: ""', { setup: "" }],
    ["gates: {}", { gates: {} }],
    [
      "gates: {ok: true, bad: false}",
      { gates: { ok: { run: "true", exclusive: false }, bad: { run: "false", exclusive: false } } },
    ],
    ["gates: {db: {run: x, exclusive: yes}}", { gates: { db: { run: "x", exclusive: true } } }],
    ["\uFEFFreview: no\r\nrefactor: Yes\r\n", { review: false, refactor: true }],
    [
      "limits: {idle: 1.5s, session: 1h30m, gate: 2 min}",
      { limits: { ...defaultConfig.limits, idle: 1500, session: 5_400_000, gate: 120_000 } },
    ],
    ["limits:\n  usd: $1,000", { limits: { ...defaultConfig.limits, usd: 1000 } }],
    ["agent:\r\u00A0\u00A0model:\u00A0opus\r", { agent: { name: "claude", model: "opus" } }],
    ["sync: 50ms\ndeadline: 2d", { sync: 50, deadline: 172_800_000 }],
    ["env: DATABASE_URL\nreviewers:\n- linter[bot]", { env: ["DATABASE_URL"], reviewers: ["linter[bot]"] }],
    ["parallel: &n 3\nworkers: *n\nbase: 1.10", { parallel: 3, workers: 3, base: "1.10" }],
  ])("%j is read", (text, changes) => expect(parse(text)).toEqual({ config: { ...defaultConfig, ...changes } }));

  test.each([
    ["review: true\nparalel: 2", /^ralph.yml:2: "paralel" is not a known key. Did you mean "parallel"\?/],
    ["limits:\n  usd: 1\n  atempts:", /:3: "limits.atempts" .* mean "attempts"/],
    ["gates:\n  test:\n    run: x\n    exclusiv: true", /:4: "gates.test.exclusiv" .* mean "exclusive"/],
    ["network: false", /"network" must be "open", or a host .* not "false"/],
    ["network: [db.example.com:99999]", /must be "open", or a host .* not "db.example.com:99999"/],
    ["limits: {ci_repairs: 1}", /mean "ciRepairs"/],
    ["__proto__: {review: false}", /"__proto__" is not a known key/],
    ["limits: {session: 45}", /"limits.session" .*\(ms, s, m, h or d\).* not "45"/],
    ["deadline: 999h", /to 24d/],
    ["limits:\n  usd: 1,50", /dollars/],
    ["parallel: 0", /whole number from 1/],
    ["agent: clod", /one of claude, codex/],
    ["agent: command", /needs its command/],
    ["gates: [npm test]", /give each gate a name/],
    ["gates:\n  test:", /:2: "gates.test.run" is missing/],
    ["gates: {__proto__: x}", /cannot name a gate/],
    ["gates: {constructor: x}", /cannot name a gate/],
    ["env:\n  - A\n  - GITHUB_TOKEN", /:3: .*credentials/],
    ["credentials: [NPM_TOKEN, gh_token]", /"credentials" .*own credentials/],
    ["review: true\nfallback: [codex, command]", /:2: "fallback" needs its command/],
    ["agents: {lnik: codex}", /mean "link"/],
    ["agent: {mcp: {docs: {args: [x]}}}", /either a url, or a command/],
    ["branch: ralph/{isue}", /\{issue\}, \{slug\}/],
    ["limits:\n\tusd: 1", /:2: .*tab/],
    ["review: true\nreview: false", /:2: the key "review" appears twice/],
    ["gates:\n  t: echo a: b", /:2: .*in quotes/],
    ["gates:\n  t: ! grep x", /:2: .*in quotes/],
    ["a: 1\n---\nb: 2", /second YAML document/],
    ["```yaml\nreview: true\n```", /code fence/],
    ["hello", /The file must be keys and values/],
  ])("%j is refused", (text, message) => expect(parse(text).error).toMatch(message));

  test("is refused when it is huge, or would expand to be", () => {
    const levels = Array.from({ length: 12 }, (_, n) => `k${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]`);
    expect(parse(["k0: &a0 [x]", ...levels].join("\n")).error).toMatch(/alias/);
    expect(parse("#".repeat(70_000)).error).toMatch(/longer than/);
    expect(parse("[".repeat(3000)).error).toMatch(/^ralph.yml/);
  });

  test("gives a config or a located error, whatever it holds", () => {
    const piece = fc.constantFrom(
      ..."gates agent limits env run << &a *a ? - [ ] { } , ' 1 ~ !!set".split(" "),
      ": ",
      "\n",
      " ",
      "\t",
    );
    const property = fc.property(fc.array(piece, { maxLength: 14 }), (pieces) => {
      const result = parse(pieces.join(""));
      expect(result.config !== undefined || /^ralph.yml:\d+: /.test(result.error)).toBe(true);
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});

describe("overrides", () => {
  test("that are blank are absent", () => {
    expect(parseOverrides({ agent: "", model: " ", limits: "" })).toStrictEqual({ overrides: {} });
  });

  test.each([
    "attempts=2, session=20m",
    "attempts = 2 session=20m,",
    "{attempts: 2, session: 20m}",
    '{"attempts":2,"session":"20m"}',
  ])("take limits as %s", (limits) =>
    expect(parseOverrides({ limits })).toEqual({ overrides: { limits: { attempts: 2, session: 1_200_000 } } }),
  );

  test.each([
    [{ limits: "atempts=2" }, /mean "attempts"/],
    [{ limits: "usd=" }, /dollars/],
    [{ limits: "5" }, /keys and values/],
    [{ agent: "./evil" }, /one of claude/],
    [{ model: "--flag" }, /model's name/],
    [{ parallel: "many" }, /whole number/],
  ])("refuse %j", (raw, message) => expect(parseOverrides(raw).error).toMatch(message));

  test("change only what they name", () => {
    const text = "agent: {command: ./mine, model: a}\nlimits: {usd: 5}";
    const { config } = parse(text);
    const { overrides } = parseOverrides({ model: "b", parallel: "2", limits: "idle=1s" });
    expect(parse(text, overrides).config).toEqual({
      ...config,
      agent: { name: "command", command: "./mine", model: "b" },
      parallel: 2,
      limits: { ...config.limits, idle: 1000 },
    });
    expect(parse(text, { agent: "claude" }).config.agent).toEqual({ name: "claude" });
  });

  test("that were forged have no effect", () => {
    const forged = { agent: "sh -c x", model: "--flag", parallel: 1e6, limits: { usd: -1, attempts: "9" }, setup: "x" };
    expect(parse("", forged).config).toEqual(defaultConfig);
  });
});

describe("other agents", () => {
  const text = `
agent: {model: sonnet, path: /opt/claude, price: {input: 3, output: 15}}
agents: {link: {model: haiku}, plan: {effort: high}, review: {name: claude, model: opus}}
fallback: {name: codex, model: big}
escalate: {model: opus}`;
  const claude = { name: "claude", path: "/opt/claude" };

  test("inherit from the main one, unless they name another", () => {
    const { agents, fallback, escalate } = parse(text).config;
    expect(agents.link).toEqual({ ...claude, model: "haiku" });
    expect(agents.plan).toEqual({
      ...claude,
      model: "sonnet",
      effort: "high",
      price: { input: 3, cached: 3, output: 15 },
    });
    expect(fallback).toEqual([{ name: "codex", model: "big" }]);
    expect(escalate).toEqual({ agent: { ...claude, model: "opus" }, after: 2 });
  });

  test("follow an override of the model or the attempts", () => {
    const { agents, escalate } = parse(text, { model: "other", limits: { attempts: 2 } }).config;
    expect([agents.plan.model, agents.link.model, escalate.after]).toEqual(["other", "haiku", 1]);
  });

  test("never give one agent's model to the agent that overrides it", () => {
    const { agent, agents, escalate } = parse(text, { agent: "codex" }).config;
    expect(agent).toEqual({ name: "codex", model: "big" });
    expect(agents).toEqual({ review: { ...claude, model: "opus" } });
    expect(escalate).toBeUndefined();
  });

  test("supply the command that an override needs", () => {
    expect(parse(text, { agent: "command" }).error).toMatch(/the config has none/);
    expect(parse("fallback: {command: ./mine}", { agent: "command" }).config.agent.command).toBe("./mine");
  });
});
