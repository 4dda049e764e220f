import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { chooseAgent } from "../../src/agents/choose.ts";
import { openPlain, scratch, sh } from "../sandbox/scene.ts";
import { BILLED } from "../support/model/dialect.ts";
import { inTurn } from "../support/model/script.ts";
import { modelFor, openIsolated, REAL_CLIS } from "./real-clis.ts";
import { pinned, session } from "./session.ts";

const TWO_ANSWERS = { input: 2 * BILLED.input, cached: 2 * BILLED.cached, output: 2 * BILLED.output };

async function seatIn(sandbox, index) {
  const seat = await sandbox.seat("agent", index);
  execFileSync("git", ["init", "-q"], { cwd: seat.checkout });
  return seat;
}

/** The agent as a person runs it: in their own home, and signed in there where a test can be. */
async function signedIn(cli, script) {
  const { model, env } = await modelFor(cli, script);
  const HOME = scratch();
  for (const [path, it] of Object.entries(cli.login?.(model) ?? {})) {
    mkdirSync(dirname(join(HOME, path)), { recursive: true });
    writeFileSync(join(HOME, path), it.trim ? it : JSON.stringify(it));
  }
  const sandbox = await openPlain({
    env: { PATH: process.env.PATH, HOME, npm_config_offline: "true" },
    freshHome: false,
  });
  const config = { ...cli.config, effort: undefined, path: pinned(cli.config.name) };
  const agent = chooseAgent(config, { ...env, ...(cli.login && { [cli.key]: "" }), HOME });
  return { model, agent, HOME, seat: await seatIn(sandbox, 0) };
}

describe.each(REAL_CLIS)("$config.name", (cli) => {
  test("on a runner, writes its result, fails on an empty answer, and is resumed in another seat", async () => {
    const sandbox = await openIsolated({ keepsPaths: true });
    const [one, other] = [await seatIn(sandbox, 0), await seatIn(sandbox, 1)];
    const result = join(one.exchange, "result.json");
    const { model, env } = await modelFor(cli, ({ said, turn, body }) => {
      if (JSON.stringify(body).includes("touch repaired")) return { text: "Repaired." };
      if (said.includes("Go on.")) return { shell: "touch repaired" };
      return turn === 0 ? { text: "Writing it.", write: result, content: "{}" } : { text: "" };
    });
    const agent = chooseAgent({ ...cli.config, path: pinned(cli.config.name) }, env, { guardKeys: true });

    const first = await agent.run(one, session());
    expect(readFileSync(result, "utf8").trim()).toBe("{}");
    expect(first).toMatchObject({
      ending: { as: "failed", detail: expect.stringContaining("empty") },
      lastWords: "Writing it.",
    });

    await one.refresh();
    const second = await agent.run(other, session({ prompt: "Go on.", resume: first.conversation }));
    expect(second).toMatchObject({
      ending: { as: "finished" },
      lastWords: "Repaired.",
      usage: { tokens: TWO_ANSWERS },
    });
    expect(readdirSync(other.checkout)).toContain("repaired");
    const { body, said } = model.requests.at(-1);
    expect(JSON.stringify(body)).toMatch(/Write the greeting\..*Writing it\..*Go on\./);
    expect(said).toContain(`moved to ${other.checkout}`);
  });

  test("locally, is resumed in the same seat at that turn's cost, and leaves no session in the user's home", async () => {
    const { model, agent, seat, HOME } = await signedIn(cli, inTurn({ text: "Which rules apply?" }));
    const first = await agent.run(seat, session());
    expect(first).toMatchObject({ ending: { as: "finished" }, lastWords: "Which rules apply?" });

    const second = await agent.run(seat, session({ prompt: "The new ones.", resume: first.conversation }));
    expect(second).toMatchObject({ ending: { as: "finished" }, usage: { tokens: BILLED, usd: first.usage.usd } });
    expect(JSON.stringify(model.requests[1].body)).toMatch(/Write the greeting\..*Which rules apply\?.*The new ones\./);
    expect(`${Buffer.concat([...second.conversation.files.values()])}`).toMatch(/Which rules apply\?.*The new ones\./s);
    // A database keeps the bytes of deleted rows, so OpenCode is asked.
    const listed = cli.config.name === "opencode" ? "opencode session list" : 'grep -rIl "Which rules apply" "$HOME"';
    expect((await sh(seat, listed, { env: { HOME } })).tail.trim()).toBe("");
  });

  test("cannot resume from spoiled files, and says so without calling the model", async () => {
    const { model, env } = await modelFor(cli, inTurn());
    const seat = await seatIn(await openPlain(), 0);
    const id = "0cb916db-26aa-40f2-86b5-1ba81b225fd2";
    const names = [
      `${id}.jsonl`,
      `rollout-2027-01-01T00-00-00-${id}.jsonl`,
      "session.jsonl",
      "session.json",
      "events.jsonl",
    ];
    const files = new Map(names.map((name) => [name, Buffer.from("spoiled\n")]));
    const resume = { program: cli.config.name, id, checkout: seat.checkout, files };
    const { ending } = await chooseAgent({ ...cli.config, path: pinned(cli.config.name) }, env).run(
      seat,
      session({ resume }),
    );
    expect(ending.as).toBe("unresumable");
    expect(model.requests).toEqual([]);
  });
});

test("a conversation can be resumed from any of its ends, more than once", async () => {
  const { model, agent, seat } = await signedIn(REAL_CLIS[0], inTurn());
  const say = async (prompt, resume?) => (await agent.run(seat, session({ prompt, resume }))).conversation;
  const first = await say("<one>");
  await say("<three>", await say("<two>", first));
  await say("<other>", first);
  const heard = model.requests.map(({ said }) => said.match(/<(one|two|three|other)>/g).join(""));
  expect(heard.slice(2)).toEqual(["<one><two><three>", "<one><other>"]);
});
