import { expect, test } from "vitest";
import { checkWorkflow, parseWorkflow } from "../../src/cli/doctor/workflow.ts";
import { defaultConfig } from "../../src/config/config.ts";
import { workflowFiles, workflowText } from "../../src/setup/workflow.ts";
import { checkout, folder } from "./setup-scene.ts";

const PINNED = `forks/ralph/action@${"a".repeat(40)}`;

function fixes({ json }, wanted = "problem") {
  return json.findings.flatMap(({ status, fix }) => (status === wanted ? fix : []));
}

test("the doctor names what a repository lacks, and is content once that is mended", async () => {
  const rulesets = [{ name: "Frozen", include: ["ralph/**"], rules: ["update"] }];
  const here = await checkout({}, { allowedActions: "local_only", rulesets });
  const { ralph, repo, admin, github, env } = here;
  const files = workflowFiles({ uses: `forks/ralph/action@${here.fork.sha()}`, defaultBranch: "trunk" });
  here.write(files);
  const first = await ralph("doctor", "--json");
  const wanted = [/gh label create ralph/, /to trunk/, /gh secret set ANTHROPIC_API_KEY/, /can_approve/, /allow forks/];
  expect([first.code, fixes(first)]).toEqual([1, wanted.map((pattern) => expect.stringMatching(pattern))]);
  expect(fixes(first, "warning").join()).toMatch(/npm install -g.*gates:.*exclude ralph\/\*\*/);

  admin.push(repo, { files });
  admin.label(admin.openIssue(repo, { title: "Cart" }), "ralph");
  Object.assign(repo, { allowedActions: "all", actionsCanCreatePullRequests: true });
  repo.secrets.CLAUDE_CODE_OAUTH_TOKEN = "dummy";
  const second = await ralph("doctor", "--json");
  expect([second.code, fixes(second), fixes(second, "skipped")]).toEqual([0, [], []]);

  env.GH_ENTERPRISE_TOKEN = github.createUser("maintainer", "write").token;
  const { code, stdout } = await ralph("doctor");
  expect([code, stdout]).toEqual([0, expect.stringMatching(/secrets could not be checked.*admins.*in what could be/s)]);
});

test("offline, the doctor runs the gates on what is committed", async () => {
  const gates = "gates: {good: test -e kept, bad: echo lost; test -e uncommitted, typo: npm run tset}";
  const { ralph, git, write } = folder({ ".github/ralph.yml": `agent: {command: ./agent}\n${gates}`, kept: "" });
  git("init");
  git("add", ".");
  git("commit", "-m", "Start");
  write({ uncommitted: "" });
  const { code, stdout } = await ralph("doctor", "--gates");
  expect(code).toBe(1);
  expect(stdout).toMatch(/PROBLEM +agent.*\.\/agent.*no script "tset".*good passes.*bad fails.*lost.*skipped +github/s);
});

test.each([
  [/^run-name.*/m, "", /run-name: \$\{\{/],
  [/ {6}dispatch:\n.*\n/, "", /inputs: dispatch: \{\}/],
  [/ +run: \$.*\n/, "", /with: run: \$\{\{ inputs.run/],
  ["contents: write", "contents: read", /contents: write/],
  [/ +(ANTHROPIC_API_KEY|CLAUDE_CODE_OAUTH_TOKEN).*\n/g, "", /ANTHROPIC_API_KEY: \$\{\{ secrets/],
  [PINNED, "ralph-pr/ralph/action@v0", /OWNER\/REPO/],
  [PINNED, "_OWNER_/ralph/action@COMMIT", /OWNER\/REPO/],
  ["jobs:", "jobs: [", /ralph init/],
  [PINNED, "*lost", /ralph init/],
])("a workflow without %s gets one fix", (part, replacement, fix) => {
  const text = workflowText({ uses: PINNED, defaultBranch: "main" }).replace(part, replacement);
  expect(checkWorkflow({}, parseWorkflow(text), defaultConfig)).toMatchObject([
    { status: "problem", fix: expect.stringMatching(fix) },
  ]);
});

test("the App's workflow is in order, and needs its identity", () => {
  const text = workflowText({ uses: PINNED, defaultBranch: "main", appUrl: "https://ralph.example.com" });
  const check = (each) => checkWorkflow({}, parseWorkflow(each), defaultConfig)[0];
  expect(check(`\uFEFF${text.replaceAll("\n", "\r\n")}`).status).toBe("ok");
  expect(check(text.replace(/ +id-token.*\n/, "")).fix).toContain("id-token: write");
});
