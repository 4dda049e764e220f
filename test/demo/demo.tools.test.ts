import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { startModel } from "../support/model/server.ts";
import { projectPath } from "../support/world.ts";

function demo(args: string[], variables = {}) {
  const temp = mkdtempSync(join(tmpdir(), "demo-"));
  onTestFinished(() => rmSync(temp, { recursive: true }));
  const env = { PATH: `${projectPath(".tools/bin")}:${process.env.PATH}`, HOME: temp, TMPDIR: temp, ...variables };
  return promisify(execFile)(process.execPath, ["--import", "tsx", "test/demo/demo.ts", ...args], {
    cwd: projectPath("."),
    env,
  });
}

test("the demo says that its agent is scripted, answers a DECISION and ends with passing tests", async () => {
  const { stdout } = await demo([]);
  expect(stdout).toMatch(
    /agent is scripted[\s\S]*DECISION Q1[\s\S]*ticks option 1[\s\S]*4\/4[\s\S]*is ready[\s\S]*pass 6/,
  );
});

test("with --prd and --agent, Claude Code builds that PRD in an empty project", async () => {
  const fixture = projectPath("test/fixtures/demo");
  const shell = `[ $RALPH_KIND = review ] || cp -R '${fixture}/project/package.json' "${fixture}/$RALPH_STORY/." .
    echo '{"status": "done", "findings": []}' > "$RALPH_RESULT"`;
  const model = await startModel(({ turn }) => (turn === 0 ? { shell } : { text: "Done." }));
  onTestFinished(model.close);
  const { stdout } = await demo(["--prd", `${fixture}/prd.md`, "--agent", "claude"], model.env);
  expect(stdout).toMatch(/the real claude[\s\S]*is ready[\s\S]*pass 6/);
});

test("a real agent without a key is refused at once", async () => {
  await expect(demo(["--agent", "claude"])).rejects.toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Set ANTHROPIC_API_KEY"),
  });
});
