import { produce } from "immer";
import { describe, expect, test } from "vitest";
import { answerIn, chosenOptions } from "../../src/github/follow/answers.ts";
import { isCourtesy } from "../../src/github/follow/remarks.ts";
import { noticeComment } from "../../src/report/notices.ts";
import { advance } from "../../src/run/advance.ts";
import { askAboutIntegrity, askAboutProtected, askAboutPush } from "../../src/run/harness-questions.ts";
import { withTick } from "../demo/shop.ts";
import { commit, gate, links, runOf, START, story } from "../report/runs.ts";

const weakened = {
  commit: commit(1),
  results: [gate("integrity", false, { kind: "integrity", output: "cart.test.js: a test is skipped" })],
};
const ASK = {
  protect: (run) =>
    askAboutProtected(run, run.stories[0], { paths: [..."abcdef"].map((name) => `infra/${name}`), key: "k" }, START),
  integrity: (run) => askAboutIntegrity(run, run.stories[0], { summary: "Weakened", verdict: weakened }, START),
  push: (run) => askAboutPush(Object.assign(run, { repository: { riskyWorkflows: ["deploy.yml"] } }), START),
};

describe.each([
  ["protect", /infra\/e[\s\S]*- `infra\/f`[\s\S]*\/commit\/1111/, 1, 2],
  ["integrity", /a test is skipped[\s\S]*\/commit\/1111/, 2, 1],
  ["push", /- deploy\.yml[\s\S]*`ci: allow`/, 1, 2],
])("the question about %s", (kind, context, yes, no) => {
  const fresh = runOf([story("US-1")]);
  fresh.stories[0].work = { start: commit(0), commit: commit(1) };
  const run = produce(fresh, ASK[kind]);
  const [question] = run.questions;
  const comment = noticeComment(run, run.notices[0], links);

  function chosen(text) {
    const [{ command }] = answerIn(text, [question]);
    const { answer } = advance(run, { type: "commanded", by: "maintainer", command, at: START }).run.questions[0];
    return question.options.indexOf(answer?.text) + 1;
  }

  test("shows what is at stake", () => {
    expect(comment).toMatch(context);
  });

  test("takes a tick, a number, or yes or no under a quote", () => {
    expect(chosenOptions(comment, withTick(comment, 2))).toEqual([2]);
    expect(chosen("2")).toBe(2);
    expect(["Yes.", "No"].map((word) => chosen(`> ${question.text}\n\n${word}`))).toEqual([yes, no]);
  });

  test.each(["I wouldn't allow it", "Yes, if the tests pass", "Do not allow"])("does not take %j for a yes", (text) => {
    expect(chosen(`> ${question.text}\n\n${text}`)).toBe(0);
  });
});

test("thanks and praise are told from requests", () => {
  expect(["LGTM!", "👍", ":+1: Thank you", "That’s much better, thanks"].filter(isCourtesy)).toHaveLength(4);
  expect(["Thanks, but add a test", "Is it fixed?", "Fixed?", "这里要改", "no"].filter(isCourtesy)).toEqual([]);
});

test.each([1, 500])("the reports of %i stories fit one comment, in any script", (count) => {
  const run = runOf(Array.from({ length: count }, (_, index) => story(`US-${index}`)));
  for (const each of run.stories) each.progress = { state: "reported", report: "結論 ".repeat(6000) };
  const comment = noticeComment(run, { kind: "DONE", id: "N1", at: START }, links);
  expect(comment).toContain("結論");
  expect(Buffer.byteLength(comment)).toBeLessThan(65_000);
});
