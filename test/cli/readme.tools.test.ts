// Follows the README's own lines. `gh` and `claude` are stand-ins, and the issue is opened on the local GitHub.
import { execFile } from "node:child_process";
import { chmodSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { claude } from "../../src/agents/clis/claude.ts";
import { startGitHub } from "../support/github/index.ts";
import { processRunner } from "../support/github/runners/process.ts";
import { projectPath } from "../support/world.ts";
import { folder, standInGh } from "./setup-scene.ts";

const PACKAGE = `../node_modules/${claude.npm.name}`;
const STAND_IN = `#!/bin/sh
cat > /dev/null
echo '{"status": "done", "findings": []}' > "$RALPH_RESULT"
if [ "$RALPH_KIND" != review ]; then
  echo '{"scripts": {"test": "node --test"}}' > package.json
  echo 'console.log("hello");' > hello.js
  echo 'require("node:test")("greets", () => require("./hello.js"));' > hello.test.js
fi
echo '{"type": "assistant", "message": {"id": "1", "content": [{"type": "text", "text": "Done."}]}}'
echo '{"type": "result", "subtype": "success", "is_error": false}'
`;

function linesUnder(heading) {
  const section = readFileSync(projectPath("README.md"), "utf8").split(`## ${heading}\n`)[1];
  const lines = /```sh\n(.*?)\n```/s.exec(section)[1].split("\n");
  return lines.map((line) => line.replace(/ +# .*/, ""));
}

/** An empty folder, with Node, `ralph` and the stand-in on its PATH. */
function emptyFolder() {
  const here = folder({ [`${PACKAGE}/package.json`]: JSON.stringify(claude.npm), [`${PACKAGE}/cli`]: STAND_IN });
  const bin = here.env.PATH;
  chmodSync(join(here.top, PACKAGE, "cli"), 0o755);
  symlinkSync(join(here.top, PACKAGE, "cli"), join(bin, "claude"));
  symlinkSync(projectPath("dist/ralph.js"), join(bin, "ralph"));
  here.env.PATH = [bin, dirname(process.execPath), "/usr/bin", "/bin"].join(":");
  const sh = (line) => promisify(execFile)("sh", ["-c", line], { cwd: here.top, env: here.env });
  return { ...here, bin, sh };
}

test("the README's lines lead to a branch without GitHub", async () => {
  const { sh, ralph, git } = emptyFolder();
  for (const line of linesUnder("Without GitHub").filter((each) => each !== "ralph web")) await sh(line);
  expect((await ralph("status", "--json")).json).toMatchObject({ status: "done", branch: "ralph/plan" });
  expect(String(git("show", "ralph/plan:hello.js"))).toContain("hello");
});

test("the README's lines lead to a pull request, which the terminal follows by its issue's address", async () => {
  const { sh, ralph, git, env, bin, top, write } = emptyFolder();
  const runner = processRunner({ actions: { "you/ralph/action": projectPath("build/action") }, path: [bin] });
  const github = await startGitHub({ runner });
  onTestFinished(github.close);
  github.createRepo("you/ralph", { files: { "action/action.yml": "name: Ralph\n" } });
  const repo = github.createRepo("you/hello", { files: {} });
  const admin = github.createUser("admin", "admin");
  git("init", "--initial-branch=main");
  git("remote", "add", "origin", repo.cloneUrl(admin.token));

  await standInGh({ env, top }, { github, repo, admin });
  env.ANTHROPIC_API_KEY = "sk-ant-dummy";
  // Isolation needs root.
  write({ ".github/ralph.yml": "isolation: false\n" });

  const standIns = {
    "npm install -g --allow-git=all github:you/ralph": () => {},
    // This build names no origin on the local GitHub.
    "ralph init": () => sh("ralph init --yes --action you/ralph@main"),
  };
  for (const line of linesUnder("Your first pull request")) {
    const [, label, title, body] = /^gh issue create --label (\S+) --title "(.*)" --body "(.*)"$/.exec(line) ?? [];
    if (label) admin.openIssue(repo, { title, body, labels: [label] });
    else await (standIns[line] ?? sh)(line);
  }
  await github.settled({ timeout: 200_000 });
  expect(repo.pulls).toMatchObject([{ draft: false, body: expect.stringContaining("It passed the gates") }]);

  env.GH_ENTERPRISE_TOKEN = admin.token;
  const address = `${github.url}/you/hello/issues/1`;
  const [status, report, events, run] = await Promise.all(
    ["status", "report", "events", "run"].map(async (name) => (await ralph(name, address, "--json")).json),
  );
  expect(status.status).toBe("done");
  expect(report.report).toContain("Add a hello command");
  expect(events.map(({ type }) => type)).toContain("attemptEnded");
  expect(run.error).toContain('Label the issue "ralph"');
  await ralph("steer", address, "Keep it short");
  expect(repo.issues[0].comments.map(({ body }) => body)).toContain("/ralph steer Keep it short");
  await github.settled({ timeout: 60_000 });
});
