import fc from "fast-check";
import remarkGfm from "remark-gfm";
import remarkParse from "remark-parse";
import { unified } from "unified";
import { expect, test } from "vitest";
import { checkRuns } from "../../src/report/checks.ts";
import { noticeComment, refusalComment } from "../../src/report/notices.ts";
import { pullBody, pullTitle } from "../../src/report/pull.ts";
import { promptReply, reportReply } from "../../src/report/replies.ts";
import { statusComment } from "../../src/report/status-comment.ts";
import { attempt, commit, finish, gate, land, links, planWith, runOf, START, story } from "./runs.ts";

const STATES = ["done", "blocked", "satisfied", "manual", "running", "pending"];

/** A finished run with `text` in every place that a user or an agent can fill. */
function runFilledWith(text, size) {
  const stories = Array.from({ length: size }, (_, index) => story(`S${index}`));
  const run = finish(land(runOf(stories), 0));
  const verdict = { commit: commit(9), results: [gate("test", false, { output: text })] };
  const { landing } = run.stories[0].progress;
  for (const [index, each] of run.stories.entries()) {
    Object.assign(each, {
      title: text,
      result: { summary: text, patch: text },
      progress: { state: STATES[index % STATES.length], reason: text, landing },
      attempts: [attempt({ detail: text })],
    });
    if (index < 3) each.tries.failure = { summary: text, verdict, repeats: 1 };
  }
  Object.assign(run.plan, { title: text, warnings: stories.map(() => text) });
  Object.assign(run.review, { rounds: 1, summary: text });
  const question = { kind: "agent", parks: [], text, context: text, options: [text, text], askedAt: START };
  run.questions = stories.map((_, index) => ({
    ...question,
    id: `Q${index}`,
    answer: index ? { text, at: START } : undefined,
  }));
  const plan = planWith(stories.map((each) => ({ ...each, title: text, description: text, criteria: [text] })));
  run.proposal = { plan: { ...plan, overview: text }, hash: "h", why: "written", prd: "" };
  run.holds.fault = { reason: text };
  return run;
}

function pagesOf(run, text) {
  const notices = [
    { kind: "DECISION", question: "Q0" },
    { kind: "DECISION", question: "Q1" },
    { kind: "PLAN", hash: "h" },
    { kind: "BLOCKED", story: "S1", text },
    { kind: "ERROR", text },
    { kind: "DONE" },
  ];
  return [
    pullBody(run, links),
    statusComment(run, links),
    reportReply(run, links),
    promptReply(text),
    refusalComment(text),
    ...notices.map((notice) => noticeComment(run, { id: "n", at: START, ...notice }, links)),
    ...checkRuns(run, links).flatMap(({ summary, text = "" }) => [summary, text]),
  ];
}

test("a run of any size fits GitHub's limits, and still closes its issue", () => {
  const unit = fc.constantFrom("word ", "😀", "<", "@a ", "|", "`", "\n", "語");
  const property = fc.property(
    fc.constantFrom(6, 500, 2000),
    unit,
    fc.constantFrom(20, 300, 30_000),
    (size, piece, times) => {
      const text = `x${piece.repeat(times)}`;
      const run = runFilledWith(text, size);
      const pages = pagesOf(run, text);
      for (const page of pages) expect(Buffer.byteLength(page)).toBeLessThan(65_000);
      expect(pages[0]).toContain("Closes #7");
      expect(pullTitle(run).length).toBeLessThanOrEqual(256);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 8, examples: [[2000, "word ", 20]] });
});

function* nodesOf(node) {
  yield node;
  for (const child of node.children ?? []) yield* nodesOf(child);
}

test("quoted text never becomes a mention, an image, markup, a command or a table cell", () => {
  const parser = unified().use(remarkParse).use(remarkGfm);
  const piece = fc.constantFrom(
    "@victim",
    "fixes #99",
    "\n/ralph stop\n",
    "<img src=x>",
    "![a](http://x.example)",
    "</details>",
    "`",
    "```",
    "\n",
    "|",
    "\\",
    " ",
  );
  const property = fc.property(fc.array(piece, { minLength: 1, maxLength: 6 }), (pieces) => {
    const text = pieces.join("");
    for (const node of pagesOf(runFilledWith(text, 3), text).flatMap((page) => [...nodesOf(parser.parse(page))])) {
      expect(node.type).not.toBe("image");
      if (node.type === "text") expect(node.value).not.toMatch(/(?<!\w)@victim|fixes #99|^\/ralph stop/m);
      if (node.type === "html") expect(node.value).not.toContain("<img");
      if (node.type === "table") expect(new Set(node.children.map((row) => row.children.length)).size).toBe(1);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 20 });
});
