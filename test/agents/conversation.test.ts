import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { chooseAgent } from "../../src/agents/choose.ts";
import { recording, replaying } from "../../src/agents/recording.ts";
import { openPlain, scratch, sh } from "../sandbox/scene.ts";
import { SAMPLES } from "./samples.ts";
import { program, session } from "./session.ts";

const ANSWER = SAMPLES.claude.good.map((event) => `echo '${JSON.stringify(event)}'`).join("\n");
const HISTORY = '"$PWD/../exchange/conversation"';

/** Stands in for Claude Code. */
function claude(script) {
  return chooseAgent({ name: "claude", path: program(scratch(), "cli", script) }, {});
}

async function openSeat() {
  const seat = await (await openPlain()).seat("agent", 0);
  await sh(
    seat,
    "git init -q; git config user.name A; git config user.email a@example.com; git commit -qm base --allow-empty",
  );
  return seat;
}

test.each([
  ["a link", `ln -s "$0" ${HISTORY}/a`],
  ["a pipe", `mkfifo ${HISTORY}/a`],
  ["too large", `dd if=/dev/null of=${HISTORY}/a bs=1048576 seek=65`],
  ["too many", `cd ${HISTORY}; touch a b c d e f g h i j k`],
])("session files that are %s give no conversation", async (_, script) => {
  const { ending, conversation } = await claude(`${script}\n${ANSWER}`).run(await openSeat(), session());
  expect(ending).toEqual({ as: "finished" });
  expect(conversation).toBeUndefined();
});

test("last words lose the job's secrets before they are shortened", async () => {
  const agent = chooseAgent({ name: "command", command: "printf 'secret%03997d' 0; echo noise >&2" }, {});
  const { lastWords } = await agent.run(
    await openSeat(),
    session({ hide: (text) => text.replace("secret", "******") }),
  );
  expect(lastWords).toBe(`***${"0".repeat(3997)}`);
});

describe("resuming", () => {
  const fault = (status, result) =>
    `echo '${JSON.stringify({ type: "result", subtype: "success", is_error: true, api_error_status: status, result })}'`;

  test.each([
    ["refuses the earlier turns", fault(400, "Invalid signature"), "unresumable"],
    ["has no room for them", fault(400, "Prompt is too long"), "unresumable"],
    ["is at its limit", fault(429, "Slow down"), "limited"],
    ["fails after an answer", `${ANSWER}\n${fault(400, "Broken")}`, "failed"],
  ])("when the API %s", async (_, script, as) => {
    const seat = await openSeat();
    const { conversation } = await claude(`touch ${HISTORY}/a\n${ANSWER}`).run(seat, session());
    expect((await claude(script).run(seat, session({ resume: conversation }))).ending.as).toBe(as);
  });

  test("another CLI's conversation starts nothing", async () => {
    const seat = await openSeat();
    const { conversation } = await claude(`touch ${HISTORY}/a\n${ANSWER}`).run(seat, session());
    const other = chooseAgent({ name: "command", command: "true" }, {});
    expect((await other.run(seat, session({ resume: conversation }))).ending.as).toBe("unresumable");
  });
});

describe("a recording", () => {
  /** One attempt of two sessions, of which the first commits. */
  async function recorded() {
    const [folder, seat] = [scratch(), await openSeat()];
    const script = `word=$(cat); touch "$word" ${HISTORY}/a; git add -A; git commit -qm own\n${ANSWER}`;
    const agent = recording(claude(script), folder);
    const { conversation } = await agent.run(seat, session({ name: "first", prompt: "one" }));
    await agent.run(seat, session({ name: "second", prompt: "two", resume: conversation }));
    return folder;
  }

  function edit(folder, name, changes) {
    const path = join(folder, `${name}.json`);
    writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, "utf8")), ...changes }));
  }

  test("replays each session of an attempt, with its last words and all the work so far", async () => {
    const agent = replaying(await recorded())({ name: "claude" });
    const seat = await openSeat();
    const first = await agent.run(seat, session({ name: "first" }));
    await agent.run(seat, session({ name: "second", resume: first.conversation }));
    expect(agent.isModel).toBe(true);
    expect(first).toMatchObject({ lastWords: expect.stringContaining("only a word"), conversation: expect.anything() });
    expect((await sh(seat, "ls")).tail).toBe("one\ntwo\n");
  });

  test("that does not name the kind of its agent is replayed as a command's", async () => {
    const folder = await recorded();
    for (const name of ["first", "second"]) edit(folder, name, { isModel: undefined, isResumable: undefined });
    const agent = replaying(folder)({ name: "claude" });
    expect(agent.isModel).toBe(false);
    expect(await agent.run(await openSeat(), session({ name: "first" }))).toMatchObject({
      ending: { as: "finished" },
      conversation: undefined,
    });
  });

  test("of two attempts whose sessions overlapped in turn ends them in that order", async () => {
    const folder = scratch();
    const times = { A1: [0, 2], B1: [1, 4], A2: [3, 6] };
    for (const [name, [startedAt, endedAt]] of Object.entries(times)) {
      await recording(claude(ANSWER), folder).run(await openSeat(), session({ name }));
      edit(folder, name, { startedAt, endedAt });
    }
    const agent = replaying(folder)({ name: "claude" });
    const over = [];
    async function attempt(story, seat, names) {
      const isHandedIn = () => over.includes(story);
      for (const name of names) await agent.run(seat, session({ name, env: { RALPH_STORY: story }, isHandedIn }));
      over.push(story);
    }
    const [one, other] = [await openSeat(), await openSeat()];
    await Promise.all([attempt("A", one, ["A1", "A2"]), attempt("B", other, ["B1"])]);
    expect(over).toEqual(["B", "A"]);
  });
});
