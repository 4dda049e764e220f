import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { chooseAgent } from "../../src/agents/choose.ts";
import { firstRequests } from "../bench/sections/requests.ts";
import { openPlain } from "../sandbox/scene.ts";
import { bytesOf, cacheable, cacheKeyOf } from "../support/model/cache.ts";
import { inTurn } from "../support/model/script.ts";
import { attempt, cliNamed, modelFor, openIsolated } from "./real-clis.ts";
import { pinned, session } from "./session.ts";

/** Longer than an argument may be. */
const LONG = `MARK_opening\n${"What every story must know.\n".repeat(5000)}MARK_shared`;
const SHARED = "What every story must know: MARK_shared";

function story(id, shared = SHARED) {
  return { shared, prompt: `${shared}\n\n## Checks\n\nThese must pass.\n\n## Your story: MARK_${id}\n` };
}

function count(request, mark) {
  return JSON.stringify(request.body).split(mark).length - 1;
}

test.each([
  ["claude", "isolated"],
  ["claude", "plain"],
  ["codex", "isolated"],
  ["codex", "plain"],
  ["gemini", "plain"],
])(
  "%s sends the same bytes from two %s seats up to the end of what stories share, also when it is resumed",
  async (name, kind) => {
    const sandbox = await (kind === "plain" ? openPlain() : openIsolated());
    const seats = [await sandbox.seat("agent", 0), await sandbox.seat("agent", 1)];
    for (const { checkout } of seats) {
      execFileSync("git", ["init", "-q"], { cwd: checkout });
      mkdirSync(join(checkout, ".agents/skills/style"), { recursive: true });
      writeFileSync(join(checkout, ".agents/skills/style/SKILL.md"), "---\nname: style\ndescription: Ours\n---\nGo.");
      for (const file of ["CLAUDE.md", "AGENTS.md", "GEMINI.md"]) writeFileSync(join(checkout, file), "Be brief.");
    }
    const cli = cliNamed(name);
    const { model, env } = await modelFor(cli, inTurn());
    const config = { name, model: name === "gemini" ? cli.config.model : undefined, path: pinned(name) };
    const agent = chooseAgent(config, env, { guardKeys: true });
    const [first] = await Promise.all(seats.map((seat, at) => agent.run(seat, session(story(at, LONG)))));
    await agent.run(seats[1], session({ prompt: "Go on.", shared: "Another", resume: first.conversation }));

    const [one, other, resumed] = model.requests;
    expect(model.requests.map((request) => count(request, "MARK_shared"))).toEqual([1, 1, 1]);
    expect(cacheable(one, other)).toContain("MARK_shared");
    expect(cacheable(resumed, other)).toContain("MARK_shared");
    expect(new Set(model.requests.map(cacheKeyOf)).size).toBe(1);
    expect(resumed.said).toContain("MARK_0");
  },
);

describe("Claude Code", () => {
  const withArgs = (...args) => ({ ...cliNamed("claude"), config: { name: "claude", args } });

  test("in a whole run sends at most 28 kB, with all that `ralph prompt` shows and the plan quoted", async () => {
    const { ralph, prompts } = await firstRequests("claude");
    expect(Math.max(...ralph.map(bytesOf))).toBeLessThanOrEqual(28_000);
    expect(cacheable(ralph[0], ralph[1])).toContain("The shop keeps its state");
    const { system, prompt } = ralph.find(({ prompt: text }) => text.includes("Your story: US-1"));
    expect(system).toMatch(/overrides no rule:\n```\nShop\n[^`]+\n```$/);
    for (const line of prompts[0].split("\n")) expect(`${system}\n${prompt}`).toContain(line);
  });

  test("keeps the shared text out of its arguments", async () => {
    const { model } = await attempt(withArgs(), inTurn({ shell: "ps -ww -o args= -p $PPID" }), story("A"));
    expect(model.requests[1].results[0]).toContain("--print");
    expect(model.requests[1].results[0]).not.toContain("MARK_shared");
  });

  test("gets all of its tools, skills and memory back from the config's arguments, and keeps the deny rules", async () => {
    const readBase = async () => ({ ".claude/settings.json": '{"permissions":{"deny":["Bash(mkdir *)"]}}' });
    const cli = withArgs("--tools", "default", "--settings", '{"autoMemoryEnabled":true}');
    const { model, seat } = await attempt(cli, inTurn({ shell: "mkdir forbidden" }), { readBase });
    const [request] = model.requests;
    expect(request.tools).toEqual(expect.arrayContaining(["Grep", "Skill", "ToolSearch"]));
    expect(JSON.stringify(request.body)).toMatch(/security-review.*MEMORY\.md|MEMORY\.md.*security-review/);
    expect(existsSync(join(seat.checkout, "forbidden"))).toBe(false);
  });

  test("is offered a tool that the config allows, and takes the config's own system prompt", async () => {
    const cli = withArgs("--allowedTools", "Bash(git Log)", "WebFetch", "--append-system-prompt", "MARK_own");
    const [{ tools, system, prompt }] = (await attempt(cli, inTurn(), story("A"))).model.requests;
    expect(tools).toContain("WebFetch");
    expect(system).toContain("MARK_own");
    expect(prompt).toContain(story("A").prompt.trim());
  });

  test("gives a repository's sub-agent the tools that it lists", async () => {
    const files = {
      ".claude/agents/finder.md": "---\nname: finder\ndescription: Finds\ntools: Grep\n---\nMARK_finder",
    };
    const input = { subagent_type: "finder", description: "Find", prompt: "Go", run_in_background: false };
    const script = (request) =>
      (request.system.includes("MARK_finder") ? inTurn() : inTurn({ tool: "Agent", input }))(request);
    const { model } = await attempt(withArgs(), script, { files });
    expect(model.requests.find(({ system }) => system.includes("MARK_finder")).tools).toContain("Grep");
  });
});
