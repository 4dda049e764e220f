import { describe, expect, test } from "vitest";
import { noticeComment } from "../../src/report/notices.ts";
import { pullBody } from "../../src/report/pull.ts";
import { startableTasks } from "../../src/run/schedule.ts";
import { openQuestions, statusOf } from "../../src/run/status.ts";
import { gate, links, runOf, story } from "../report/runs.ts";
import { scene } from "./scene.ts";

describe("a story that a push took off the branch", () => {
  function removed() {
    const it = scene();
    const [commit, was] = [it.land("A"), it.land("B")];
    it.tell({ type: "branchMoved", commit, moved: [{ story: "B", was }] });
    it.judge(gate("test", true));
    return it;
  }

  test("keeps the pull request from closing the issue, and a person is asked", () => {
    const { run } = removed();
    expect(pullBody(run, links)).not.toContain("Closes");
    expect([statusOf(run), openQuestions(run)]).toMatchObject(["waiting", [{ kind: "removed", parks: ["B"] }]]);
  });

  test.each([
    ["1", "pending"],
    ["2", "skipped"],
  ])("after the answer %s is %s", (answer, state) => {
    const it = removed();
    it.say(`answer ${answer}`);
    expect(it.states()).toEqual(["done", state]);
  });
});

describe("a merge", () => {
  test("that came before the last landing is told what it lacks", () => {
    const it = scene();
    const comparedWith = it.land("A");
    it.land("B");
    it.tell({ type: "pullClosed", merged: true, comparedWith, lacking: [] });
    expect([statusOf(it.run), it.states()]).toEqual(["partial", ["done", "unmerged"]]);
    expect(noticeComment(it.run, it.run.notices.at(-1), links)).toMatch(/\*\*B\*\*[\s\S]*compare/);
  });

  test.each([
    ["is still owed", () => {}],
    ["landed too late", (it) => it.land("REVERT-1")],
  ])("holds a story whose revert %s, and says so", (_, proceed) => {
    const it = scene();
    it.land("A");
    const comparedWith = it.land("B");
    it.say("revert B");
    proceed(it);
    it.tell({ type: "pullClosed", merged: true, comparedWith });
    expect(it.states()).toEqual(["done", "done"]);
    expect(noticeComment(it.run, it.run.notices.at(-1), links)).toMatch(/MERGED[\s\S]*Revert B/);
  });

  test("lacks the second commit of an edited story, though a revert of both is owed", () => {
    const it = scene();
    const comparedWith = it.land("A");
    it.edit(story("A", { description: "Now with coupons." }), story("B"));
    it.land("A");
    it.say("revert A");
    it.tell({ type: "pullClosed", merged: true, comparedWith });
    expect(it.states()[0]).toBe("unmerged");
  });

  test("that holds every story leaves them done", () => {
    const it = scene();
    it.land("A");
    it.tell({ type: "pullClosed", merged: true, comparedWith: it.land("B"), lacking: [] });
    expect([statusOf(it.run), it.run.notices.at(-1).kind]).toEqual(["done", "DONE"]);
  });
});

describe("a revert", () => {
  function reverting() {
    const it = scene();
    it.land("A");
    it.say("revert A");
    return it;
  }

  test("whose undoing is blocked has not happened", () => {
    const it = reverting();
    it.tell({ type: "conflicted", worker: "w", story: "REVERT-1", paths: ["a"] });
    it.end(it.start("REVERT-1", { kind: "resolve" }), { outcome: { as: "blocked", blocker: "No way" } });
    expect([it.states()[0], it.story("REVERT-1").progress.state]).toEqual(["reverting", "blocked"]);
  });

  test("whose undoing is skipped leaves the story done", () => {
    const it = reverting();
    it.say("skip REVERT-1");
    expect(it.states()[0]).toBe("done");
  });

  test("that a squash has overtaken is given up aloud", () => {
    const it = reverting();
    const [{ start: was, commit: start }, commit] = [it.run.chores[0].mechanical, it.newCommit()];
    it.tell({ type: "branchMoved", commit, moved: [{ story: "A", was, now: { start, commit, isShared: true } }] });
    expect(it.states()[0]).toBe("done");
    expect(it.run.notices).toMatchObject([{ kind: "BLOCKED", story: "A", text: expect.stringContaining("squashed") }]);
  });

  test("undoes the commits from before and after an edit, newest first", () => {
    const it = scene();
    const before = it.land("A");
    it.edit(story("A", { description: "Now with coupons." }), story("B"));
    const after = it.land("A");
    it.say("revert A");
    expect(it.run.chores.map(({ mechanical }) => mechanical.start)).toEqual([after, before]);
  });
});

test("work that was resolved against a story is put back when that story is ejected", () => {
  const it = scene(runOf([story("A"), story("B")]));
  const workOn = (start) => ({ start, commit: it.newCommit(), files: ["shared.txt"] });
  const own = workOn(it.run.head);
  it.end(it.start("A"), { work: workOn(it.run.head) });
  it.end(it.start("B"), { work: own });
  const rival = it.stack("A");
  it.tell({ type: "conflicted", worker: "w", story: "B", paths: ["shared.txt"] });
  it.end(it.start("B", { kind: "resolve", start: rival }), { work: workOn(rival) });
  it.stack("B");
  it.judge(gate("test", false), "w", rival);
  expect(it.story("B").work).toEqual({ start: own.start, commit: own.commit });
  expect(startableTasks(it.run)).toMatchObject([{ kind: "repair", change: { id: "A" } }]);
});
