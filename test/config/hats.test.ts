import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseConfig, parseOverrides } from "../../src/config/parse.ts";
import { listPresets } from "../../src/config/presets.ts";
import { route } from "../../src/config/workflow.ts";
import { advance } from "../../src/run/advance.ts";
import { hatFor } from "../../src/run/agent-choice.ts";
import { statusOf } from "../../src/run/status.ts";
import { commit, runOf, START, story } from "../report/runs.ts";

const parse = (text, overrides) => parseConfig(text, "ralph.yml", overrides);
const hatsOf = (text, overrides) =>
  Object.fromEntries(parse(text, overrides).config.workflow.hats.map((hat) => [hat.id, hat]));

describe("hats in the config", () => {
  test("of one's own replace the builder, and keep the closing review", () => {
    const hats = hatsOf("start: go\nhats: {solo: {triggers: go, publishes: story.done}}");
    expect(Object.keys(hats)).toEqual(["closing-review", "solo"]);
    expect(hats.solo.default).toBe("story.done");
  });

  test("change a built-in or a preset's hat key by key", () => {
    expect(hatsOf("hats: {closing-review: {instructions: Be brief}}")).toMatchObject({
      builder: { triggers: ["story.start"] },
      "closing-review": { triggers: ["run.built"], instructions: "Be brief" },
    });
    const { reviewer } = hatsOf("agent: {path: /c}\npreset: feature\nhats: {reviewer: {agent: {model: opus}}}");
    expect(reviewer).toMatchObject({ readOnly: true, agent: { name: "claude", path: "/c", model: "opus" } });
  });

  test("may take over the closing review", () => {
    expect(Object.keys(hatsOf("hats: {audit: {triggers: run.built}}"))).toEqual(["builder", "audit"]);
  });

  test("hand over to the simplifier instead of ending the story", () => {
    const { reviewer, simplifier } = hatsOf("preset: feature\nsimplify: true");
    expect(reviewer.publishes).toEqual([simplifier.triggers[0], "review.rejected"]);
    expect(reviewer.instructions).not.toContain("story.done");
    expect(hatsOf("preset: research\nsimplify: true").simplifier).toBeUndefined();
  });

  test("give way to the preset of one run", () => {
    const text = "preset: feature\nhats: {reviewer: {max: 2}, closing-review: {instructions: Be brief}}";
    expect(hatsOf(text, { preset: "feature" }).reviewer.max).toBe(2);
    const hats = hatsOf(text, { preset: "debug" });
    expect(Object.keys(hats)).toEqual(["investigator", "fixer", "closing-review"]);
    expect(hats["closing-review"].instructions).toBe("Be brief");
    expect(parse(text, { preset: "reserch" }).error).toMatch(/"preset" must be one of .*research/);
    expect(parseOverrides({ preset: "Debug" })).toEqual({ overrides: { preset: "debug" } });
  });

  test("wake by the most specific trigger", () => {
    const hats = ["*", "*.*", "a.*", "a.b"].map((id) => ({ id, triggers: [id], publishes: [] }));
    expect(["a.b", "a.c", "b.c", "a.b.c"].map((topic) => route(hats, topic).id)).toEqual(["a.b", "a.*", "*.*", "*"]);
  });

  const first = "hats:\n  a: {triggers: story.start, publishes: [x.y, story.done]}\n";
  test.each([
    [
      `${first}  b: {triggers: x.*, publishes: story.done}\n  c: {triggers: "*.y", publishes: story.done}`,
      /:4: "hats.c.triggers" matches x.y .* hat b/,
    ],
    [first, /:2: "hats.a.publishes" has x.y, which wakes no hat/],
    [
      `${first}  b: {triggers: x.y, publishes: story.done}\n  c: {triggers: x.*, publishes: story.done}`,
      /:4: "hats.c.triggers" never wakes/,
    ],
    [`${first}  b: {triggers: x.y, publishes: x.y}`, /:3: "hats.b.publishes" never leads to story.done/],
    [`${first}  b:\n    triggers: x.y\n    publishes: story.done\n    default: z`, /:6: "hats.b.default" is z/],
    [`${first}  b: {triggers: x.y, publishes: story.done, expect: red}`, /:3: "hats.b.expect" is red/],
    ["hats:\n  builder: {}\n  b: {triggers: story.done, publishes: story.done}", /:3: .*goes to the harness/],
    ["preset: feature\nstart: go", /:2: "start" has no hat/],
    ["preset: feature\nhats:\n  reveiwer: {max: 2}", /:3: "hats.reveiwer.triggers" is missing/],
    ["preset: debug\nreport: true", /cannot be met/],
    ["hats:\n  a: {triggers: [build*]}", /:2: .*whole part/],
    ["hats:\n  a:\n    triggers: [*]", /:3: .*in quotes/],
    ["hats: {constructor: {}}", /cannot name a hat/],
  ])("%j is refused", (text, message) => expect(parse(text).error).toMatch(message));
});

/** Takes one story through `advance`. `choose` picks each hat's event. */
function play(text, choose, { changes = true } = {}) {
  const { config } = parse(`${text}\nreview: false\ngates: {test: x}`);
  let run = runOf([story("A")], config);
  function send(event) {
    const advanced = advance(run, { ...event, at: START });
    expect(advanced.refusal).toBeUndefined();
    run = advanced.run;
  }
  const work = (type, fields) => send({ type, worker: "w", ...fields });
  function check(sha) {
    work("checkStarted", { commit: sha });
    work("checkEnded", {
      verdict: { commit: sha, results: [{ kind: "gate", name: "test", ok: true, ms: 1, output: "" }] },
      found: [],
    });
  }
  send({ type: "workerJoined", lease: { id: "w", job: "1", slots: 1 } });
  if (!config.workflow.report) check(commit(0));
  const worn = [];
  while (run.stories[0].progress.state === "pending") {
    const hat = hatFor(config, { kind: "implement", change: run.stories[0] });
    const ids = { story: "A", attempt: `a${worn.push(hat.id)}` };
    const topic = choose(hat, worn.length);
    const ending = config.workflow.report ? { as: "reported", report: "Found" } : { as: "changed" };
    const writes = changes && !hat.readOnly && !config.workflow.report;
    work("attemptStarted", { ...ids, kind: "implement", slot: 0, start: commit(0), hat: hat.id });
    work("attemptEnded", {
      ...ids,
      spend: {},
      summary: `By ${hat.id}.`,
      work: writes ? { start: commit(0), commit: commit(1), files: ["a"] } : undefined,
      outcome: topic === "story.done" ? ending : { as: "handed", signal: { topic, payload: "A note" } },
    });
  }
  if (run.stories[0].progress.state === "finished") {
    work("stacked", { story: "A", parent: commit(0), commit: commit(1) });
    check(commit(1));
  }
  return { status: statusOf(run), worn, ...run.stories[0].progress, result: run.stories[0].result };
}

const forward = ({ publishes }) => (publishes.includes("story.done") ? "story.done" : publishes[0]);

describe("presets", () => {
  const presets = listPresets();

  test("that only investigate end in a report", () => {
    expect(presets).toHaveLength(23);
    expect(presets.filter(({ report }) => report).map(({ name }) => name)).toEqual(
      "adversarial-review code-archaeology gap-analysis pr-review research review scientific-method socratic-learning".split(
        " ",
      ),
    );
  });

  test.each(presets)("$name runs to its end in at most three sessions", ({ name, report }) => {
    const { status, state, worn } = play(`preset: ${name}`, forward);
    expect([status, state]).toEqual(["done", report ? "reported" : "done"]);
    expect(worn.length).toBeLessThanOrEqual(3);
  });

  test("end whatever their hats choose", () => {
    const choices = fc.array(fc.nat(5), { minLength: 20, maxLength: 20 });
    const property = fc.property(fc.constantFrom(...presets), fc.boolean(), choices, ({ name }, simplify, picks) => {
      const choose = ({ publishes }, turn) => publishes[picks[turn - 1] % publishes.length];
      const { status, worn } = play(`preset: ${name}\nsimplify: ${simplify}`, choose);
      expect(["done", "blocked"]).toContain(status);
      expect(worn.length).toBeLessThanOrEqual(20);
    });
    fc.assert(property, { seed: 1, numRuns: 100 });
  });
});

describe("a story's turns", () => {
  test("are summed up by the hats that changed files", () => {
    expect(play("preset: mob-programming", forward).result.summary).toBe("By driver.");
    expect(play("preset: tdd-red-green", forward).result.summary).toBe("By tester.\n\nBy implementer.");
  });

  test("end at a hat's cap, with the note that it did not get", () => {
    const { worn, reason } = play("preset: feature", ({ publishes }) => publishes.at(-1));
    expect(worn).toHaveLength(6);
    expect(reason).toBe("The hat builder has had its 3 turns. The last note: A note");
  });

  test("end at limits.activations, even past the usual cap on sessions", () => {
    const { worn, reason } = play("preset: loop\nlimits: {activations: 80}", (hat) => hat.default);
    expect(worn).toHaveLength(80);
    expect(reason).toMatch(/limits.activations/);
  });

  test("end when a loop changes nothing", () => {
    const { worn, reason } = play("preset: loop", (hat) => hat.default, { changes: false });
    expect(worn).toHaveLength(3);
    expect(reason).toMatch(/without changing a file/);
  });
});
