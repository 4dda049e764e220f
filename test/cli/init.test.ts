import { readdirSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { ISSUE_FORM } from "../../src/cli/init/issue-form.ts";
import { parseConfig } from "../../src/config/parse.ts";
import { readIssue } from "../../src/plan/issue/read.ts";
import { TEMPLATES } from "../../src/prompts/templates.ts";
import { addressOf } from "../../src/setup/origin.ts";
import { workflowText } from "../../src/setup/workflow.ts";
import { SHIPPED_WORKFLOWS } from "../support/world.ts";
import { checkout, folder, WORKFLOW } from "./setup-scene.ts";

const CONFIG = ".github/ralph.yml";

test("init detects the stack and the agent, pins the action and creates the labels", async () => {
  const files = { "package.json": '{"scripts": {"test": "node --test"}}', ".codex/config.toml": "" };
  const { ralph, read, repo, fork } = await checkout(files);
  const { code, json } = await ralph("init", "--action", "forks/ralph@main", "--prompts", "--json");
  expect([code, json.agent, json.gates, json.secrets[0]]).toEqual([0, "codex", ["npm run test"], "OPENAI_API_KEY"]);
  const [{ jobs }, sweep, watch] = Object.keys(SHIPPED_WORKFLOWS).map((path) => parse(read(path)));
  expect(watch.on.push.branches).toEqual(["trunk"]);
  for (const job of [jobs.work, jobs.event, sweep.jobs.event, watch.jobs.event])
    expect(job.steps[0].uses).toBe(`forks/ralph/action@${fork.sha()}`);
  expect(repo.labels.map(({ name }) => name)).toEqual(["ralph", "ralph:yolo"]);
  expect(JSON.parse(read(`.github/${/\$schema=(.*)/.exec(read(CONFIG))[1]}`)).properties).toHaveProperty("gates");
  expect(read(".github/ralph/prompts/story.md").trim()).toBe(TEMPLATES.story);
});

test("init writes nothing when the action does not resolve", async () => {
  const { ralph, top } = await checkout();
  const { code, stderr } = await ralph("init", "--action", "forks/ralph@v9");
  expect([code, stderr, readdirSync(top)]).toEqual([2, expect.stringContaining("forks/ralph at v9"), [".git"]]);
});

test("init works in a folder that is no repository, and overwrites only with --force", async () => {
  const { ralph, read, write } = folder({ "go.mod": "module shop\n", [CONFIG]: "agent: gemini\nenv: [DB_URL]\n" });
  const action = ["--action", `forks/ralph@${"a".repeat(40)}`];
  const { code, stdout } = await ralph("init", ...action);
  expect([code, read(CONFIG)]).toEqual([0, "agent: gemini\nenv: [DB_URL]\n"]);
  expect(stdout).toMatch(
    /go test.*Kept .github\/ralph.yml.*git init.*secret set GEMINI_API_KEY.*gh label create ralph/s,
  );
  expect(parse(read(WORKFLOW)).jobs.work.steps[0].env.DB_URL).toBe("${{ secrets.DB_URL }}");

  write({ "ralph.yml": "cli:\n  backend: codex\nevent_loop:\n  max_iterations: 7\ntui:\n  prefix_key: ctrl-a\n" });
  const forced = await ralph("init", ...action, "--force", "--preset", "tdd-red-green");
  expect(forced.stdout).toMatch(/Not carried over: .*tui/);
  expect(parse(read(CONFIG)).preset).toBe("tdd-red-green");
  expect(parseConfig(read(CONFIG), CONFIG).config.agent.name).toBe("codex");
});

test("the issue form's answers are read as stories, a checklist or a goal", async () => {
  const fields = parse(ISSUE_FORM).body.filter(({ type }) => type === "textarea");
  async function submit(answers) {
    const answer = ({ id, attributes }) => `### ${attributes.label}\n\n${answers[id] ?? attributes.placeholder}`;
    const files = { read: async () => undefined, list: async () => undefined };
    const issue = {
      title: "Cart",
      body: fields.map(answer).join("\n\n"),
      repository: "",
      subIssues: [],
      blockedBy: [],
    };
    return readIssue(issue, { files, templateFiles: files, linked: async () => undefined });
  }
  const { plan } = await submit({});
  expect(plan.stories).toMatchObject([
    { id: "US-001", criteria: ["Adding a product twice makes its quantity 2"], dependsOn: [] },
    { id: "US-002", criteria: ["An empty cart totals 0"], dependsOn: ["US-001"] },
  ]);
  expect(plan.overview).toMatch(/Shoppers.*Payment.*whole cents/s);
  const listed = await submit({ stories: "- [ ] Add a cart\n- [ ] Show the total" });
  expect(listed.plan.stories.map(({ title }) => title)).toEqual(["Add a cart", "Show the total"]);
  expect((await submit({ stories: "_No response_" })).kind).toBe("goal");
});

test.each([
  ["git@github.com:acme/shop.git", "https://github.com"],
  ["git@github.com-work:acme/shop", "https://github.com"],
  ["git+ssh://git@ssh.github.com:443/acme/shop.git", "https://github.com"],
  ["https://me:token@github.com/acme/shop/", "https://github.com"],
  ["ssh://git@git.example.com:2222/acme/shop.git", "https://git.example.com"],
  ["https://git.example.com:8443/acme/shop.git", "https://git.example.com:8443"],
  ["/acme/shop", undefined],
  ["file:///acme/shop", undefined],
])("the remote %s is on %s", (remote, server) => {
  expect(addressOf(remote)).toEqual(server && { server, owner: "acme", repo: "shop" });
});

test("any branch's name stays text in the workflow", () => {
  const property = fc.property(fc.string({ minLength: 1 }), (defaultBranch) => {
    const text = workflowText({ uses: "a/b/action@c", defaultBranch }, "ralph-watch.yml");
    expect(parse(text).on.push.branches).toEqual([defaultBranch]);
  });
  fc.assert(property, { seed: 1, numRuns: 15, examples: [["$&"], ["1.0"]] });
});
