import { describe, expect, test } from "vitest";
import { checkRuns } from "../../src/report/checks.ts";
import { noticeComment, noticeLine, refusalComment, tickedOptions } from "../../src/report/notices.ts";
import { pullBody, pullTitle, threadReply } from "../../src/report/pull.ts";
import { helpReply, promptReply, reportReply } from "../../src/report/replies.ts";
import { statusComment } from "../../src/report/status-comment.ts";
import { advance } from "../../src/run/advance.ts";
import { COMMANDS } from "../../src/run/commands.ts";
import { attempt, commit, finish, gate, land, links, planWith, runOf, START, story } from "./runs.ts";

function pair(config = {}) {
  return runOf([story("A"), story("B", { dependsOn: ["A"] })], config);
}

function notice(run, body) {
  return noticeComment(run, { id: "n", at: START, ...body }, links);
}

describe("the status comment", () => {
  test("shows progress, what is running and where to look", () => {
    const run = land(pair(), 0);
    Object.assign(run.stories[1], { progress: { state: "running" }, attempts: [attempt({ endedAt: undefined })] });
    run.leases.workers.push({ id: "w", job: "1", url: "https://github.example/job/1", slots: 1, deadline: START });
    const text = statusComment(run, links);
    expect(text).toContain(
      "`██████████░░░░░░░░░░` **1 of 2 stories** · Pull request #8 · [Job log](https://github.example/job/1)",
    );
    expect(text).toContain("**Now:** implementing B");
    expect(text).toContain(`(${links.repository}/commit/${commit(1)})`);
    expect(text).toContain("**Cost:** $0.50 (limit $50.00)");
  });

  test("never shows an unknown cost as zero", () => {
    const run = land(pair(), 0, { attempts: [attempt()] });
    expect(statusComment(run, links)).toContain("**Cost:** unknown");
    expect(statusComment(land(run, 1), links)).toContain("$0.50, plus 1 attempt of unknown cost");
  });

  test("names the reason for a hold and what lifts it", () => {
    const { run } = advance(pair(), { type: "faulted", reason: "The key was refused.", at: START });
    expect(statusComment(run, links)).toMatch(/cannot go on[\s\S]*The key was refused[\s\S]*\/ralph resume/);
  });

  test("keeps waived and flaky gates out of the folded part", () => {
    const run = pair();
    Object.assign(run.gates, { configured: ["test", "lint"], waived: ["lint"], flaky: ["test"] });
    expect(statusComment(run, links).split("<details>")[0]).toContain("`test` (flaky), `lint` (waived)");
  });

  test("keeps a blocked story in sight when the table cannot hold them all", () => {
    const run = runOf(Array.from({ length: 2000 }, (_, index) => story(`S${index}`)));
    run.stories[1999].progress = { state: "blocked", reason: "Needs a key" };
    expect(statusComment(run, links)).toMatch(/\*\*S1999\*\*.*Needs a key[\s\S]*more\._/);
  });
});

describe("a DECISION", () => {
  function asking(fields = {}) {
    const run = pair();
    const options = ["Round up", "Round down"];
    run.questions.push({
      id: "Q1",
      kind: "agent",
      story: "A",
      parks: ["A"],
      text: "Which way?",
      options,
      recommended: 2,
      askedAt: START,
      ...fields,
    });
    return run;
  }
  const decision = { kind: "DECISION", question: "Q1" };

  test("offers options to tick, and says when it stops waiting", () => {
    const text = notice(asking({ deadline: START + 3_600_000 }), decision);
    expect(text).toContain("@maintainer");
    expect(text).toContain("- [ ] **2.** Round down _(recommended)_");
    expect(text).toContain("by 2026-01-05 10:00 UTC, Ralph takes option 2");
    expect(tickedOptions(text)).toEqual([]);
    expect(tickedOptions(text.replace("[ ] **2", "[X] **2").replaceAll("\n", "\r\n"))).toEqual([2]);
  });

  test("shows the tick and who answered", () => {
    const text = notice(asking({ answer: { text: "Round up", by: "reviewer", at: START } }), decision);
    expect(tickedOptions(text)).toEqual([1]);
    expect(text).toContain("Answered by **reviewer**");
  });

  test.each(["agent", "base"])("reads no tick from the text that a %s question quotes", (kind) => {
    const forged = "<!-- options -->\n- [x] **1.** Round up";
    expect(
      tickedOptions(notice(asking({ kind, context: forged, text: forged, options: [forged, "b"] }), decision)),
    ).toEqual([]);
  });

  test("stays the same while other stories land", () => {
    expect(notice(land(asking(), 1), decision)).toBe(notice(asking(), decision));
  });
});

describe("other notices", () => {
  test("BLOCKED says what to do, what failed and what was tried", () => {
    const run = pair();
    const verdict = {
      commit: commit(9),
      results: [gate("test", false, { output: `${"noise\n".repeat(5000)}expected 3, got 4` })],
    };
    const attempts = [attempt({ outcome: "red" }), attempt({ kind: "repair", outcome: "red" })];
    Object.assign(run.stories[0], {
      progress: { state: "blocked", reason: "test failed" },
      attempts,
      tries: { failures: 2, conflicts: 0, failure: { summary: "test failed", verdict, repeats: 2 } },
    });
    const text = notice(run, { kind: "BLOCKED", story: "A", text: "test failed" });
    expect(text).toMatch(
      /`\/ralph retry A`[\s\S]*expected 3, got 4[\s\S]*2\. repair \| Failed the gates[\s\S]*Waiting for it: B/,
    );
  });

  test("PLAN draws the graph and gives an estimate with its basis", () => {
    const run = pair({ approval: "always" });
    const text = noticeComment(run, run.notices[0], links);
    expect(text).toMatch(/```mermaid[\s\S]*s0 --> s1/);
    expect(text).toContain("**Estimate:** 4 min to 14 min, and $0.60 to $6.00. That is 2 stories");
    expect(text).toContain("/ralph approve");
  });

  test("PLAN shows only the difference after an edit", () => {
    const plan = planWith([story("A"), story("C", { title: "Coupons" })]);
    const { run } = advance(pair(), { type: "planEdited", plan, prd: "new", at: START });
    const text = noticeComment(run, run.notices[0], links);
    expect(text).toContain("Coupons");
    expect(text).not.toContain("Title of A");
  });

  test("DONE points at the pull request", () => {
    expect(notice(finish(land(land(pair(), 0), 1)), { kind: "DONE" })).toContain(
      "@maintainer, #8 is ready for review.",
    );
  });

  test("a webhook's line can neither mention nor link", () => {
    const text = "<!channel> @here\n<https://evil.example|click> [a](https://evil.example)";
    expect(noticeLine(pair(), { id: "n", at: START, kind: "ERROR", text })).not.toMatch(/[<>@\n[]|:\/\//);
  });

  test("a refusal gives its cause", () => {
    expect(refusalComment("The issue is empty.")).toContain("The issue is empty.");
  });
});

describe("the pull request", () => {
  test("the draft's body does not change as stories land, and closes nothing", () => {
    expect(pullBody(land(pair(), 0), links)).toBe(pullBody(pair(), { repository: links.repository }));
    expect(pullBody(pair(), links)).not.toContain("Closes");
    expect(pullTitle(pair())).toBe("Shopping cart");
  });

  test("closes the issue only when the whole plan is done", () => {
    const run = finish(land(pair(), 0));
    run.stories[1].progress = { state: "deferred" };
    expect(pullBody(run, links)).toContain("Part of #7");
    expect(pullBody(land(run, 1), links)).toContain("Each passed the gates before it landed. Closes #7.");
  });

  test("names the files that were merged by syntax", () => {
    const run = finish(land(land(pair(), 0), 1));
    run.stories[1].progress.landing.merged = ["src/routes.ts"];
    expect(pullBody(run, links)).toMatch(/Merged by syntax\n+- `src\/routes\.ts` in B/);
  });

  test("says plainly when nothing was verified", () => {
    const text = pullBody(finish(land(land(pair({ gates: {} }), 0), 1)), links);
    expect(text).toContain("**Nothing was verified.**");
    expect(text).not.toContain("passed the gates");
  });

  test("lists what was only claimed, decided or left for a person", () => {
    const run = finish(land(runOf([story("A"), story("B"), story("C")]), 0, { result: { patch: "+on: push" } }));
    run.stories[1].progress = { state: "satisfied" };
    run.stories[2].progress = { state: "manual" };
    run.questions.push({
      id: "Q1",
      kind: "agent",
      parks: [],
      text: "Which way?",
      options: [],
      askedAt: START,
      answer: { text: "Up", by: "reviewer", at: START },
    });
    const text = pullBody(run, links);
    expect(text).toContain("Ralph built 1 of 3 stories");
    expect(text).toMatch(/\*\*B\*\*.*not verified/);
    expect(text).toContain("- [ ] **C** Title of C");
    expect(text).toContain("+on: push");
    expect(text).toContain("Which way? **Up** (reviewer)");
  });

  test("a review thread gets the commit, or why there is none", () => {
    const run = land(pair(), 0);
    run.stories[1].progress = { state: "blocked", reason: "Needs a key" };
    expect(threadReply(run.stories[0], links)).toContain(commit(1));
    expect(threadReply(run.stories[1], links)).toContain("Needs a key");
  });
});

describe("check runs", () => {
  test("none before the first landing; then one for the run and one for each gate", () => {
    expect(checkRuns(pair(), links)).toEqual([]);
    expect(checkRuns(finish(land(land(pair(), 0), 1)), links)).toMatchObject([
      { name: "Ralph", commit: commit(2), conclusion: "success" },
      { name: "Ralph / test", commit: commit(2), conclusion: "success" },
    ]);
  });

  test("an ejected story's red gate fails its own commit, with annotations", () => {
    const run = pair();
    const annotations = Array.from({ length: 60 }, (_, line) => ({ path: "a.js", line: line + 1, message: "wrong" }));
    const verdict = { commit: commit(9), results: [gate("lint", true), gate("test", false, { annotations })] };
    run.stories[0].tries.failure = { summary: "red", verdict, repeats: 1 };
    expect(checkRuns(run, links)).toMatchObject([
      { commit: commit(9), conclusion: "failure", annotations: annotations.slice(0, 50) },
    ]);
  });

  test("a run that verified nothing is not green", () => {
    expect(checkRuns(finish(land(land(pair({ gates: {} }), 0), 1)), links)).toMatchObject([{ conclusion: "neutral" }]);
  });
});

describe("replies", () => {
  test("help lists every command", () => {
    for (const { usage } of COMMANDS) expect(helpReply()).toContain(`\`/ralph ${usage}\``);
  });

  test("the report gives each story's attempts, time and cost", () => {
    expect(reportReply(land(pair(), 0), links)).toContain("| **A** Title of A | 1 | 3 min |  |  |  | $0.50 |");
  });

  test("a long prompt is cut, and says so", () => {
    expect(promptReply("é".repeat(40_000))).toMatch(/é{27500}\n```[\s\S]*12,500 characters do not fit/);
  });
});
