import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { chooseAgent } from "../../src/agents/choose.ts";
import { openPlain, scratch } from "../sandbox/scene.ts";
import { inTurn } from "../support/model/script.ts";
import { attempt, cliNamed, DIRECT, REAL_CLIS } from "./real-clis.ts";
import { SAMPLES } from "./samples.ts";
import { program, session } from "./session.ts";

const SERVER = "sleep 1000";
/** How each CLI's model leaves a command running, where its shell tool has a way of its own. */
const IN_BACKGROUND = {
  claude: { tool: "Bash", input: { command: SERVER, run_in_background: true } },
  codex: { tool: "exec_command", input: { cmd: SERVER, yield_time_ms: 250 } },
  gemini: { tool: "run_shell_command", input: { command: SERVER, is_background: true } },
  copilot: { tool: "bash", input: { command: SERVER, description: "Serve", mode: "async" } },
};

test.each(Object.keys(IN_BACKGROUND))("%s has finished, although it left a server running", async (name) => {
  const { ending, conversation } = await attempt(cliNamed(name), inTurn(IN_BACKGROUND[name]), { idleMs: 45_000 });
  expect(ending).toEqual({ as: "finished" });
  expect(conversation).toBeDefined();
});

test("Claude Code is not ended while a sub-agent works in the background", async () => {
  const input = { description: "Help", prompt: "Take your time.", run_in_background: true };
  const [main, helper] = [inTurn({ tool: "Agent", input }), inTurn({ shell: "sleep 8; touch made" })];
  const script = (request) => (request.prompt.includes(input.prompt) ? helper : main)(request);
  const { ending, seat } = await attempt(cliNamed("claude"), script);
  expect(ending).toEqual({ as: "finished" });
  expect(existsSync(join(seat.checkout, "made"))).toBe(true);
});

/** A slow start is silence too, so the limit grows until the CLI has come as far as the command. */
async function withSilentCommand(cli) {
  for (let seconds = 8; ; seconds *= 2) {
    const shell = `touch begun; sleep ${seconds + 2}; touch ended`;
    // Codex's default model is the one that waits for a command in a single call.
    const config = cli.config.name === "codex" ? { name: "codex" } : cli.config;
    const ran = await attempt({ ...cli, config }, inTurn({ shell }), { variables: DIRECT, idleMs: seconds * 1000 });
    const has = (name) => existsSync(join(ran.seat.checkout, name));
    if (has("begun") || ran.ending.as !== "idle") return has("ended");
  }
}

test("no CLI is idle while its command runs", async () => {
  const outlasted = await Promise.all(REAL_CLIS.map(withSilentCommand));
  expect(REAL_CLIS.filter((_, index) => !outlasted[index]).map(({ config }) => config.name)).toEqual([]);
});

test("an idle ending leaves no timer to keep Ralph alive", () => {
  const script = `
    import { openSandbox } from ${JSON.stringify(import.meta.resolve("../../src/sandbox/open.ts"))};
    const sandbox = await openSandbox({ root: process.argv[1], env: process.env, freshHome: false });
    const seat = await sandbox.seat("agent", 0);
    const args = ["-c", "trap 'echo last words; exit' TERM; while :; do sleep 0.05; done 2>/dev/null"];
    const { ended } = await seat.run({ command: "sh", args, idleMs: 3000 });
    await sandbox.close();
    console.log(ended, process.getActiveResourcesInfo().includes("Timeout"));`;
  const output = execFileSync(process.execPath, ["--input-type=module", "-e", script, scratch()], { encoding: "utf8" });
  expect(output).toBe("idle false\n");
});

test("a CLI that prints nothing is not idle while the model's answer keeps coming", async () => {
  const api = createServer((_, response) => {
    const beat = setInterval(() => response.write(": ping\n\n"), 100);
    setTimeout(() => response.end(clearInterval(beat)), 6000);
  });
  await once(api.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => api.close());
  const env = { ANTHROPIC_BASE_URL: `http://127.0.0.1:${api.address().port}`, ANTHROPIC_API_KEY: "key" };
  const call = 'curl -s -H "x-api-key: $ANTHROPIC_API_KEY" -d {} "$ANTHROPIC_BASE_URL/v1/messages" >/dev/null';
  const events = SAMPLES.claude.good.map((event) => `echo '${JSON.stringify(event)}'`);
  const agent = chooseAgent({ name: "claude", path: program(scratch(), "cli", [call, ...events].join("\n")) }, env);
  const { ending } = await agent.run(await (await openPlain()).seat("agent", 0), session({ idleMs: 4000 }));
  expect(ending).toEqual({ as: "finished" });
});
