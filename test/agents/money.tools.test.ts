import { existsSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test, vi } from "vitest";
import { openPlain, scratch } from "../sandbox/scene.ts";
import { startInternet } from "../support/internet.ts";
import { inTurn } from "../support/model/script.ts";
import { project } from "../support/project.ts";
import { attempt, cliNamed, DIRECT, modelFor, REAL_CLIS } from "./real-clis.ts";
import { pinned } from "./session.ts";

const claude = cliNamed("claude");
/** One answer of the scripted model, at the rates of Claude Code's default model. */
const ANSWER_USD = (300 * 4 + 100 * 5 + 600 * 0.2 + 50 * 20) / 1e6;
/** Gemini CLI first asks a small model which one to use. */
const ROUTING = { text: '{"complexity_reasoning": "Hard.", "complexity_score": 99}' };

function withModel(cli, model) {
  return { ...cli, config: { name: cli.config.name, model } };
}

async function projectWith(cli, script, limits) {
  const { model, env } = await modelFor(cli, script);
  const it = project({ config: { agent: { ...cli.config, path: pinned(cli.config.name) }, limits } });
  Object.assign(it.env, env);
  return { ...it, model };
}

// With a provider of one's own, Copilot has no default model.
test.each(REAL_CLIS.filter(({ config }) => config.name !== "copilot"))(
  "the default model of $config.name has a list price while it runs, so that caps hold",
  async (cli) => {
    let [latest, midway] = [];
    const { ending, seat } = await attempt(
      withModel(cli),
      async ({ tools, turn }, model) => {
        if (tools.length === 0) return ROUTING;
        if (turn === 0) return { shell: "touch made" };
        await vi.waitUntil(() => latest?.tokens.output === model.tokens.output, 30_000);
        midway = latest;
        return { text: "Done." };
      },
      { onUsage: (usage) => (latest = usage) },
    );
    expect(ending).toEqual({ as: "finished" });
    expect(existsSync(join(seat.checkout, "made"))).toBe(true);
    expect(midway.usd).toBeGreaterThan(0);
    expect(midway.estimated, "Add its rates to `NOT_YET_LISTED`").toBeUndefined();
  },
);

test("Claude Code stops itself at the session's budget, which ends as a cap", async () => {
  const options = { budgetUsd: 1.5 * ANSWER_USD };
  const { ending, usage, model } = await attempt(
    withModel(claude),
    inTurn(...Array(5).fill({ shell: "true" })),
    options,
  );
  expect(ending).toEqual({ as: "capped" });
  expect(model.requests).toHaveLength(2);
  expect(usage.usd).toBeCloseTo(2 * ANSWER_USD, 8);
});

test("a cap holds across a session's turns, and costs no attempt", async () => {
  // The first turn writes no result, so the session is resumed, and then never ends.
  const script = ({ turn }) => (turn === 1 ? { text: "Finished." } : { shell: "echo A > A.txt" });
  const it = await projectWith(withModel(claude), script, { usd: 0.01, attempts: 1 });
  const { json, statuses } = await it.run();
  expect(json.status).toBe("paused");
  expect(statuses).toEqual({ A: "runnable" });
  expect(it.model.requests).toHaveLength(Math.ceil(0.01 / ANSWER_USD));
  expect(json.cost.usd).toBeCloseTo(4 * ANSWER_USD, 8);
});

test("an unknown model's spend outlives `kill -9`, as an estimate at its vendor's highest rate", async () => {
  const script = inTurn({ shell: "true" }, { hang: true });
  const it = await projectWith(withModel(claude, "claude-unheard-of"), script, { usd: 1 });
  const { child, ended } = it.start("run", it.planPath);
  const cost = async () => (await it.ralph("status", "--json")).json?.cost;
  await vi.waitUntil(async () => (await cost())?.usd > 0, { timeout: 60_000, interval: 500 });
  child.kill("SIGKILL");
  await ended;
  const { usd, estimatedUsd } = await cost();
  expect(usd).toBeGreaterThanOrEqual((400 * 15 + 600 * 1.5) / 1e6);
  expect(estimatedUsd).toBe(usd);
  expect((await it.ralph("status")).stdout).toContain("all of it estimated");
});

test("a call from the agent's shell counts, beside the CLI's own", async () => {
  const body = JSON.stringify({ model: "claude-sonnet-4-5", messages: [{ role: "user", content: "Aside" }] });
  const shell = `curl -s -H "x-api-key: $ANTHROPIC_API_KEY" -d '${body}' "$ANTHROPIC_BASE_URL/v1/messages"`;
  const script = (request) => (request.prompt === "Aside" ? { text: "Yes." } : inTurn({ shell })(request));
  const { usage, model } = await attempt(withModel(claude), script);
  expect(model.requests).toHaveLength(3);
  expect(usage.tokens).toEqual(model.tokens);
  expect(usage.usd).toBeCloseTo(2 * ANSWER_USD + (300 * 3 + 100 * 3.75 + 600 * 0.3 + 50 * 15) / 1e6, 8);
});

test.each(["claude", "codex", "gemini"])(
  "behind a web proxy, %s and its shell still call through the key proxy",
  async (name) => {
    const cli = cliNamed(name);
    const { env: web, tunnels } = await startInternet();
    const variables = { HTTPS_PROXY: web.HTTPS_PROXY, http_proxy: web.HTTPS_PROXY };
    const seat = await (await openPlain({ env: { PATH: process.env.PATH, ...variables } })).seat("agent", 0);
    const [base] = Object.keys(cli.env(""));
    const { ending, model } = await attempt(cli, inTurn({ shell: `curl -s "$${base}/"` }), { variables }, seat);
    expect(ending).toEqual({ as: "finished" });
    expect(JSON.stringify(model.requests.at(-1).body)).toContain("lacks the session's placeholder key");
    expect(tunnels.filter((target) => target.startsWith("127."))).toEqual([]);
  },
);

test.each(
  [{ status: 500 }, { drop: "before" }, { drop: "during" }].flatMap((reply) => [
    ["claude", reply, DIRECT],
    ["codex", reply, DIRECT],
    ["codex", reply, {}],
    ["gemini", reply, DIRECT],
  ]),
)("%s is to wait out %j, with %j", async (name, reply, variables) => {
  const { ending } = await attempt(cliNamed(name), () => reply, { variables });
  expect(ending.as).toBe("limited");
});

test("the account's usage limit holds the run, at no cost in attempts", async () => {
  const message =
    "You have reached your specified API usage limits. You will regain access on 2027-02-01 at 00:00 UTC.";
  const it = await projectWith(claude, () => ({ status: 400, message }), { attempts: 1 });
  const { json, stderr } = await it.run();
  expect(json.stories).toMatchObject([{ status: "runnable", attempts: 0 }]);
  expect(stderr).toMatch(/Raise the usage limit of the account behind ANTHROPIC_API_KEY.*2027-02-01/);
});

test("Codex without the proxy is priced by its default model, also when it is stopped", async () => {
  const stop = new AbortController();
  const script = ({ turn }) => (turn === 0 ? { shell: "true" } : (stop.abort() ?? { hang: true }));
  const codex = cliNamed("codex");
  const { model, env } = await modelFor(codex, script);
  const home = scratch();
  for (const [path, it] of Object.entries(codex.login(model)))
    writeFileSync(join(home, basename(path)), it.trim ? it : JSON.stringify(it));
  const variables = { ...env, CODEX_API_KEY: "", CODEX_HOME: home };
  const { usage } = await attempt(withModel(codex), script, { variables, signal: stop.signal });
  expect(usage).toMatchObject({ tokens: model.tokens, usd: expect.closeTo((400 * 8 + 600 * 0.4 + 50 * 40) / 1e6, 8) });
});

test("`clean` keeps a finished run that counts in today's cap", async () => {
  const shell = `echo A > A.txt; echo '{"status":"done"}' > "$RALPH_RESULT"`;
  const it = await projectWith(claude, inTurn({ shell }), { dailyUsd: 5 });
  const { json } = await it.run();
  expect(json.status).toBe("done");
  expect((await it.ralph("clean", "--json")).json.removed).toEqual([]);
});
