import fc from "fast-check";
import { expect, test } from "vitest";
import { parseCommands, parseReply } from "../../src/commands/parse.ts";
import { COMMANDS, commandFromWords } from "../../src/run/commands.ts";

test.each([
  ["/ralph approve", { name: "approve" }],
  ["Looks good.\r\n  /Ralph \u00A0 APPROVE!\r\nThanks", { name: "approve" }],
  ["/ralph stop please", { name: "stop" }],
  ["/ralph pause<!-- why -->", { name: "pause" }],
  ["> earlier\n\n/ralph resume\n---", { name: "resume" }],
  ["/ralph", { name: "help" }],
  ["/ralph answer 2", { name: "answer", text: "2" }],
  ["/ralph answer q2 1", { name: "answer", question: "Q2", text: "1" }],
  ["/ralph answer Q2: use `a_b`", { name: "answer", question: "Q2", text: "use `a_b`" }],
  ["/ralph answer Q4's figures", { name: "answer", text: "Q4's figures" }],
  ["/ralph answer 1\n\nOn 2 Jan, Ralph wrote:\n> Which?", { name: "answer", text: "1" }],
  ["/ralph steer\nUse *this*:\n```\n/ralph stop\n```", { name: "steer", text: "Use *this*:\n```\n/ralph stop\n```" }],
  ["/ralph add a<!-- hidden --> page", { name: "add", text: "a page" }],
  ["/ralph retry\nIt was flaky.", { name: "retry" }],
  ["/ralph skip `US-001`.", { name: "skip", story: "US-001" }],
  ["/ralph budget $1,000", { name: "budget", usd: 1000 }],
])("%j is a command", (comment, command) => expect(parseCommands(comment)).toEqual([{ command }]));

test.each([
  "Try /ralph stop",
  "> /ralph stop",
  "> He typed\n/ralph stop",
  "`/ralph stop`",
  "`a\n/ralph stop\nb`",
  "```\n/ralph stop",
  "- a\n  ~~~\n  /ralph stop\n  ~~~",
  "    /ralph stop",
  "<!--\n/ralph stop\n-->",
  "a <!--\n/ralph stop\n-->",
  "<blockquote>\n\n/ralph stop\n\n</blockquote>",
  "<pre>\n/ralph stop\n</pre>",
  "/ralph.yml is wrong",
  "/ralphie stop",
])("%j issues nothing", (comment) => expect(parseCommands(comment)).toEqual([]));

test.each([
  ["/ralph aprove", "`/ralph approve`"],
  ["/ralph sotp", "`/ralph stop`"],
  ["/ralph skip", "Usage: skip <story>"],
  ["/ralph answer Q1", "needs an option's number"],
  ["/ralph budget -5", "dollars"],
  ["/ralph approve once CI is green", "takes nothing after it"],
  ["/ralph stop\n".repeat(51), "50 commands"],
])("refusal %# says why", (comment, reason) => {
  expect(parseCommands(comment)).toEqual([{ error: expect.stringContaining(reason) }]);
});

test("text ends at the next command", () => {
  expect(parseCommands("/ralph steer one\ntwo\n/ralph retry 3")).toEqual([
    { command: { name: "steer", text: "one\ntwo" } },
    { command: { name: "retry", story: "3" } },
  ]);
});

test("a command is found after deeply nested markup", () => {
  for (const piece of [">", "- ", "*a ", "[", "![a]("]) {
    expect(parseCommands(`${piece.repeat(10_000)}\n\n/ralph stop`)).toEqual([{ command: { name: "stop" } }]);
  }
});

test("a comment and a terminal read the same words alike", () => {
  const words = fc.stringMatching(/^[\w $*.]{0,12}$/);
  const property = fc.property(fc.constantFrom(...COMMANDS), words, ({ name }, rest) => {
    expect(parseCommands(`/ralph ${name} ${rest}`)).toEqual([commandFromWords(name, rest)]);
  });
  fc.assert(property, { seed: 1 });
});

test.each([
  ["> **Q1** Which?\r\n> 1. A\r\n\r\nThe first", { quoted: "**Q1** Which?\n1. A", text: "The first" }],
  ["> Which?\n2", { quoted: "Which?", text: "2" }],
  ["2\n\nOn 2 Jan, Ralph wrote:\n> Which?", { quoted: "Which?", text: "2" }],
  ["```\n> prompt\n```", { quoted: "", text: "```\n> prompt\n```" }],
])("the reply %j is split", (comment, parts) => expect(parseReply(comment)).toEqual(parts));
