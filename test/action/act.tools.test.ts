import { existsSync, readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { shop } from "../demo/shop.ts";
import { actRunner } from "../support/github/runners/act.ts";
import { startModel } from "../support/model/server.ts";
import { projectPath } from "../support/world.ts";
import { prdOf, scene, WRITE_FILE } from "./scene.ts";

const PATIENCE = { timeout: 220_000 };

test.each([
  { mode: "with the App", app: true, jobs: ["work"] },
  { mode: "without the App", app: false, jobs: ["event", "work"] },
])("under act, the shipped workflow goes from a label to a ready pull request $mode", async ({ app, jobs }) => {
  const world = await scene(WRITE_FILE, { app, createRunner: actRunner });
  world.labelled("Shop", prdOf("Cart", "Total"));
  const pull = await world.readyPull(PATIENCE);
  await world.github.settled();
  expect(pull.body).toContain("Closes #1");
  expect(world.repo.paths(world.savedRun().branch)).toEqual(expect.arrayContaining(["US-001.txt", "US-002.txt"]));
  const ran = world.repo.runs.flatMap((run) => run.jobs).filter(({ conclusion }) => conclusion !== "skipped");
  expect(ran).toMatchObject(jobs.map((key) => ({ key, conclusion: "success" })));
});

/** In each session the model has Claude Code write the story's file, with what the session can see of the key. */
const SESSION = `
  case $RALPH_KIND in
    implement) echo "$ANTHROPIC_API_KEY" | cut -c1-17 > "$RALPH_STORY.txt" ;;
  esac
  echo '{"status": "done", "findings": [], "rulings": [{"story": "GOAL", "ok": true}]}' > "$RALPH_RESULT"`;

/** A world under act whose agent is the real Claude Code, isolated, with `respond` for its model. */
async function claudeScene(respond, { config = {}, files = {} }) {
  const model = await startModel(respond);
  onTestFinished(model.close);
  return scene("", {
    createRunner: actRunner,
    machine: { path: [projectPath(".tools/bin")] },
    secrets: { ANTHROPIC_API_KEY: model.env.ANTHROPIC_API_KEY },
    variables: { ANTHROPIC_BASE_URL: model.url },
    files,
    config: { agent: "claude", isolation: true, review: true, ...config },
  });
}

async function buildWithClaude(prd: string) {
  const respond = ({ turn }) => (turn === 0 ? { shell: SESSION } : { text: "Done." });
  const world = await claudeScene(respond, { config: { parallel: 2 } });
  const issue = world.maintainer.openIssue(world.repo, { title: "Build it", body: prd });
  // Without questions: a real PRD has open ones.
  world.maintainer.label(issue, "ralph:yolo", "ralph");
  await world.github.settled(PATIENCE);

  expect(world.repo.pulls, issue.comments.at(-1)?.body).toMatchObject([{ draft: false }]);
  expect(world.repo.pulls[0].body).toMatch(/Each passed the gates[\s\S]*Cost: \$\d/);
  const { branch, stories } = world.savedRun();
  for (const { id } of stories) expect(world.repo.file(`${id}.txt`, branch)).toBe("ralph-placeholder\n");
  return stories;
}

test("the real Claude Code builds the demo's PRD, isolated and without ever holding the key", async () => {
  expect(await buildWithClaude(shop.prd)).toHaveLength(4);
});

const BUG_FORM = `name: Bug
body:
  - { type: textarea, attributes: { label: What happens } }
  - type: checkboxes
    attributes:
      label: To do
      options: [{ label: Search the tracker }, { label: Try the latest version }, { label: Offer a fix }]
`;
const BUG_REPORT =
  "### What happens\n\ntotal(100) gives 144. It should give 110.\n\n### To do\n\n" +
  "- [x] Search the tracker\n- [x] Try the latest version\n- [ ] Offer a fix";
const REGRESSION_TEST = `require("node:test")("taxes once", () => require("node:assert").equal(require("../total.js")(100), 120));`;
const FIXED = {
  status: "done",
  title: "Add tax once",
  bug: true,
  criteria: ["total(100) is 120"],
  evidence: [{ criterion: 1, test: "test/total.test.js::taxes once" }],
};

test("the real Claude Code takes a bug form to a ready pull request in two sessions: the work and the review", async () => {
  const prompts = [];
  const fix = `mkdir test; echo '${REGRESSION_TEST}' > test/total.test.js; sed -i 's/ . 1.2;/;/' total.js; echo '${JSON.stringify(FIXED)}' > "$RALPH_RESULT"`;
  function respond({ turn, prompt }) {
    if (turn > 0) return { text: "Done." };
    return { shell: prompts.push(prompt) === 1 ? fix : SESSION };
  }
  const world = await claudeScene(respond, {
    files: { ".github/ISSUE_TEMPLATE/bug.yml": BUG_FORM, "total.js": "module.exports = (net) => net * 1.2 * 1.2;\n" },
    config: { gates: { test: "node --test" } },
  });
  const reporter = world.github.createUser("reporter", "read");
  const issue = reporter.openIssue(world.repo, { title: "Tax is added twice", body: BUG_REPORT });
  world.maintainer.comment(issue, "The rate is 20%, so the right total is 120.");
  reporter.comment(issue, "Any news?");
  world.maintainer.label(issue, "ralph");
  await world.github.settled(PATIENCE);

  expect(world.repo.pulls, issue.comments.at(-1)?.body).toMatchObject([{ draft: false }]);
  expect(world.repo.pulls[0].body).toMatch(/Closes #1[\s\S]*Proven[\s\S]*asked for no fixes/);
  expect(world.repo.file("total.js", world.savedRun().branch)).toBe("module.exports = (net) => net * 1.2;\n");
  expect(prompts).toEqual(Array(2).fill(expect.stringContaining("the right total is 120")));
  expect(prompts.join()).not.toContain("Any news?");
});

const REAL_PRD = projectPath("../shared/plans/prd-md/KaviiSuri__ralphctl__project-scoped.md");

test.skipIf(!existsSync(REAL_PRD))("the real Claude Code builds a PRD from a public repository", async () => {
  const prd = readFileSync(REAL_PRD, "utf8");
  expect(await buildWithClaude(prd)).toHaveLength(prd.match(/^### US-/gm).length);
});

test("an agent that cannot be installed is named on the issue", async () => {
  const machine = { env: { npm_config_offline: "true" } };
  const world = await scene("", {
    config: { agent: "claude" },
    secrets: { ANTHROPIC_API_KEY: "sk-ant-dummy-key" },
    machine,
  });
  const { body } = await world.commentOn(world.labelled("Shop", prdOf("Cart")), /ERROR/);
  expect(body).toMatch(/Could not install[\s\S]*agent\.path/);
});
