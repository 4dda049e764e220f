import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { chooseAgent } from "../../src/agents/choose.ts";
import { openPlain } from "../sandbox/scene.ts";
import { BILLED } from "../support/model/dialect.ts";
import { inTurn } from "../support/model/script.ts";
import { startModel } from "../support/model/server.ts";
import { pinned, session } from "./session.ts";

test("Claude Code resumes in another seat", async () => {
  const model = await startModel(inTurn({ text: "Which rules apply?" }, { shell: "pwd > where" }));
  onTestFinished(() => model.close());
  const sandbox = await openPlain();
  const [one, other] = [await sandbox.seat("agent", 0), await sandbox.seat("agent", 1)];
  for (const seat of [one, other]) execFileSync("git", ["init", "-q"], { cwd: seat.checkout });
  const agent = chooseAgent({ name: "claude", path: pinned("claude"), model: "claude-sonnet-4-5" }, model.env);
  const first = await agent.run(one, session());
  expect(first.lastWords).toBe("Which rules apply?");
  const second = await agent.run(other, session({ resume: first.conversation, prompt: "The new ones." }));
  expect(second.ending).toEqual({ as: "finished" });
  expect(second.usage.tokens.output).toBe(2 * BILLED.output);
  expect(readFileSync(join(other.checkout, "where"), "utf8")).toBe(`${other.checkout}\n`);
  await agent.run(other, session({ resume: second.conversation, prompt: "Once more." }));
  expect(model.requests.at(-1).said).toMatch(/Write the greeting.*The new ones.*Once more/s);
});
