import { expect, test } from "vitest";
import { defaultConfig } from "../../src/config/config.ts";
import { reportReply } from "../../src/report/replies.ts";
import { statusComment } from "../../src/report/status-comment.ts";
import { advance } from "../../src/run/advance.ts";
import { agentsFor } from "../../src/run/agent-choice.ts";
import { allowance, isCutOff, isWorthRecording } from "../../src/run/budget.ts";
import { isHeld } from "../../src/run/holds.ts";
import { attempt, commit, gate, land, links, runOf, START, story } from "../report/runs.ts";

const MINUTE = 60_000;
const failed = (reason) => ({ as: "failed", reason });

/** A run with one worker, moved by events alone. */
function scene({ limits = {}, stories = [story("A"), story("B")], ...changes } = {}) {
  const config = { ...defaultConfig, ...changes, limits: { ...defaultConfig.limits, attempts: 9, ...limits } };
  const it = {
    run: runOf(stories, { ...changes, limits: config.limits }),
    at: START,
    tell(event) {
      const { run, refusal } = advance(it.run, { at: ++it.at, ...event });
      // As after a restart: nothing but the saved text is left.
      it.run = JSON.parse(JSON.stringify(run));
      return refusal;
    },
    join: () => it.tell({ type: "workerJoined", lease: { id: "w", job: "1", slots: 2 } }),
    start(id) {
      const ids = { worker: "w", story: id, attempt: `a${it.at}` };
      expect(it.tell({ type: "attemptStarted", ...ids, kind: "implement", slot: 0, start: commit(0) })).toBeUndefined();
      return ids;
    },
    attempt: (id, outcome, spend = {}) => it.tell({ type: "attemptEnded", ...it.start(id), outcome, spend }),
    budget: (usd) => it.tell({ type: "commanded", by: "maintainer", command: { name: "budget", usd } }),
    agent: (kind = "implement") => agentsFor(it.run, config, { kind, change: it.run.stories[0] })[0].name,
  };
  it.run.train.verdict = { commit: it.run.head, results: [gate("test", true)] };
  it.join();
  return it;
}

test("the run's cap counts attempts in flight and killed, and only a higher budget lifts it", () => {
  const it = scene({ limits: { usd: 5 } });
  it.tell({ type: "attemptSpent", ...it.start("A"), spend: { usd: 3 } });
  it.tell({ type: "jobLost", job: "1" });
  expect(it.run.holds).toEqual({});
  it.join();
  it.tell({ type: "attemptSpent", ...it.start("B"), spend: { usd: 2 } });
  expect(it.run.holds.budget.reason).toContain("$5.00 of its $5");
  it.tell({ type: "commanded", by: "maintainer", command: { name: "resume" } });
  it.tell({ type: "continued", by: "maintainer" });
  expect([it.budget(4), Object.keys(it.run.holds)]).toEqual([expect.stringContaining("above that"), ["budget"]]);
  expect([it.budget(10), it.run.holds]).toEqual([undefined, {}]);
});

test("a run that is held at its cap names what the ended sessions spent too", () => {
  const it = scene({ limits: { usd: 5 } });
  const attempt = it.start("A");
  it.tell({ type: "attemptSpent", ...attempt, spend: { usd: 5 } });
  it.tell({ type: "attemptSpent", ...attempt, spend: { usd: 6 } });
  expect(it.run.holds.budget.reason).toContain("$6.00 of its $5");
  expect(it.run.notices.filter(({ kind }) => kind === "BLOCKED")).toHaveLength(1);
});

test.each([
  ["a pause", {}, (it) => it.tell({ type: "commanded", by: "maintainer", command: { name: "pause" } })],
  ["a rate limit", {}, (it) => it.attempt("B", { as: "limited", reason: "429" })],
  ["the cap on attempts", { sessions: 1 }, () => {}],
])("a session that goes on during %s ends at the cap on dollars", (_, limits, hold) => {
  const it = scene({ limits: { usd: 5, ...limits } });
  const ids = it.start("A");
  hold(it);
  const cutOff = [4, 5].map((usd) => {
    it.tell({ type: "attemptSpent", ...ids, spend: { usd } });
    return isCutOff(it.run, it.run.stories[0].attempts[0], it.at);
  });
  expect([isHeld(it.run), cutOff]).toEqual([true, [false, true]]);
});

test("a running attempt is recorded in steps of the smallest cap, or of its tokens when it has no price", () => {
  const { run } = scene({ limits: { usd: 1000, dailyUsd: 2 } });
  const used = (output) => ({ tokens: { input: 0, cached: 0, output } });
  expect([0.005, 0.01].map((usd) => isWorthRecording(run, {}, { usd }))).toEqual([false, true]);
  expect([150, 250].map((output) => isWorthRecording(run, used(100), used(output)))).toEqual([false, true]);
});

test("a story's cap pauses the run, and starts again from the budget command", () => {
  const it = scene({ limits: { storyUsd: 2 } });
  it.attempt("A", failed("one"), { usd: 2 });
  expect(it.run.holds.budget.reason).toContain("A has spent the $2");
  it.budget(50);
  it.attempt("A", failed("two"), { usd: 1 });
  expect(it.run.holds).toEqual({});
  it.attempt("A", failed("three"), { usd: 1 });
  expect(it.run.holds).toHaveProperty("budget");
});

test("the daily cap counts other runs, and raising the run's budget earlier does not lift it", () => {
  const it = scene({ limits: { usd: 1, dailyUsd: 10 } });
  it.tell({ type: "spendingSeen", worker: "w", usd: 7 });
  it.attempt("A", failed("one"), { usd: 1 });
  it.budget(50);
  it.attempt("A", failed("two"), { usd: 2 });
  expect(it.run.holds.budget.reason).toContain("today's $10");
  it.budget(50);
  it.attempt("A", failed("three"), { usd: 2 });
  expect(it.run.holds).toEqual({});
});

test.each([
  [{ usd: 10 }, 7],
  [{ usd: 10, storyUsd: 5 }, 4],
  [{ usd: 10, dailyUsd: 6 }, 2],
])("under %j a session may spend what is left of the nearest cap", (limits, left) => {
  const it = scene({ limits });
  it.tell({ type: "spendingSeen", worker: "w", usd: 1 });
  it.attempt("A", failed("one"), { usd: 1 });
  it.tell({ type: "attemptSpent", ...it.start("B"), spend: { usd: 2 } });
  expect(allowance(it.run, "A", it.at)).toBe(left);
});

test("an estimate counts against the cap, which then says how to replace it", () => {
  const it = scene({ limits: { usd: 5 } });
  it.attempt("A", failed("one"), { usd: 5, estimated: true });
  expect(it.run.holds.budget.reason).toMatch(/estimate.*agent\.price/);
});

test("the CLI's closing figure takes the place of an estimate", () => {
  const it = scene();
  const ids = it.start("A");
  it.tell({ type: "attemptSpent", ...ids, spend: { usd: 3, estimated: true } });
  it.tell({ type: "attemptEnded", ...ids, outcome: failed("one"), spend: { usd: 1 } });
  expect(it.run.stories[0].attempts[0]).not.toHaveProperty("estimated");
});

test("notional dollars pause nothing, and the cap on attempts holds whatever the cost", () => {
  const it = scene({ limits: { usd: 1, storyUsd: 1, dailyUsd: 1, sessions: 2 } });
  it.attempt("A", failed("one"), { usd: 100, notional: true });
  expect(it.run.holds).toEqual({});
  it.attempt("A", failed("two"));
  expect(it.run.holds.budget.reason).toContain("2 attempts");
});

test("run time is capped across workers", () => {
  const it = scene({ limits: { time: 8 * MINUTE } });
  it.at += 5 * MINUTE;
  it.tell({ type: "workerLeft", worker: "w", forced: true });
  it.at += 600 * MINUTE;
  it.join();
  expect(it.run.holds).toEqual({});
  it.at += 3 * MINUTE;
  it.tell({ type: "leaseRenewed", worker: "w" });
  expect(it.run.holds.budget.reason).toContain("8 minutes");
});

test("a rate limit costs no attempt, and lifts at its reset time", () => {
  const it = scene({ limits: { attempts: 1, sessions: 2 } });
  it.attempt("A", { as: "limited", reason: "429", resetAt: START + 5 * MINUTE });
  expect([it.run.holds.limited.until, it.run.stories[0].tries.failures]).toEqual([START + 5 * MINUTE, 0]);
  it.at += 5 * MINUTE;
  it.tell({ type: "timePassed" });
  expect([it.run.holds, it.run.stories[0].progress.state]).toEqual([{}, "pending"]);
  it.start("A");
  expect(it.run.holds).toEqual({});
});

test("a fallback takes over, and when it too is limited the run waits for whichever is back first", () => {
  const it = scene({ fallback: [{ name: "codex" }] });
  it.attempt("A", { as: "limited", reason: "429", resetAt: START + 60 * MINUTE, relieved: "claude" });
  expect([it.run.holds, it.agent()]).toEqual([{}, "codex"]);
  it.attempt("A", { as: "limited", reason: "429", resetAt: START + 900 * MINUTE });
  expect(it.run.holds.limited.until).toBe(START + 60 * MINUTE);
  it.at += 60 * MINUTE;
  it.tell({ type: "timePassed" });
  expect([it.run.holds, it.agent()]).toEqual([{}, "claude"]);
});

test("each kind has its agent, until the story escalates", () => {
  const it = scene({ agents: { resolve: { name: "pi" } }, escalate: { agent: { name: "codex" }, after: 2 } });
  it.attempt("A", failed("one"));
  expect([it.agent(), it.agent("resolve")]).toEqual(["claude", "pi"]);
  it.attempt("A", failed("two"));
  expect(it.agent()).toBe("codex");
});

test("overflow halves the story until one line is left, and then counts as a failure", () => {
  const it = scene({ stories: [story("A", { criteria: ["one", "two", "three"] })] });
  const overflow = () => it.attempt("A", { as: "overflow", reason: "too long" });
  overflow();
  overflow();
  expect(it.run.stories[0]).toMatchObject({
    tries: { failures: 0 },
    slices: [{ text: "- one" }, { text: "- two" }, { text: "- three" }],
  });
  overflow();
  expect(it.run.stories[0].tries.failures).toBe(1);
});

test("the status comment and the report show tokens, dollars, runner minutes and the outlook", () => {
  const tokens = { input: 4000, cached: 6000, output: 500 };
  const run = land(runOf([story("A"), story("B")]), 0, { attempts: [attempt({ usd: 2, tokens, agent: "claude" })] });
  const running = { startedAt: START + 3 * MINUTE, endedAt: undefined, outcome: undefined };
  Object.assign(run.stories[1], {
    progress: { state: "running" },
    attempts: [attempt({ ...running, usd: 0.5, notional: true })],
  });
  run.ledger.updatedAt = START + 4 * MINUTE;
  run.usage.runner = { ms: 0, minutes: 4 };
  run.leases.workers = [{ id: "w", since: START, deadline: START + 15 * MINUTE }];
  const comment = statusComment(run, links);
  expect(comment).toContain("**Cost:** $2.50, $0.50 of it notional (limit $50.00)");
  expect(comment).toContain(
    "**Tokens:** 4,000 input, 6,000 cached, 500 output · **Runner:** 8 min · **At this pace:** $4.00 in all, done by 2026-01-05 09:08 UTC",
  );
  expect(comment).toContain("| **A** Title of A | 1 | 3 min | 4,000 | 6,000 | 500 | $2.00 | 6.0 |");
  expect(reportReply(run, links)).toContain("| **A** · implement · claude · changed | 1 | 3 min | 4,000 |");
});
