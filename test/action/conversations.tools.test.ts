import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { withTick } from "../demo/shop.ts";
import { prdOf, scene, WRITE_FILE } from "./scene.ts";

const NOTICE = ".ralph/pending-notification.txt";

function result(value: object) {
  return `echo '${JSON.stringify(value)}' > "$RALPH_RESULT"`;
}

describe.each([
  { mode: "with the App", app: true },
  { mode: "without the App", app: false },
])("$mode", ({ app }) => {
  async function talk(agent: string, options = {}) {
    const world = await scene(agent, { app, ...options });
    const { github, maintainer, repo } = world;
    const settled = () => github.settled({ timeout: 120_000 });
    return {
      ...world,
      settled,
      async start(body: string, ...labels: string[]) {
        const issue = maintainer.openIssue(repo, { title: "Shop", body });
        maintainer.label(issue, ...labels, "ralph");
        await settled();
        return issue;
      },
      async say(thread, body: string) {
        maintainer.comment(thread, body);
        await settled();
      },
      last: (thread) => thread.comments.at(-1).body,
      built: (path: string) => repo.file(path, repo.pulls[0].head),
    };
  }

  test("an agent's notices: a question, an error that escalates, and a blocker", async () => {
    const agent = `
      prompt=$(cat); mkdir -p .ralph
      case $RALPH_STORY in
        US-001) if echo "$prompt" | grep -q Teal; then ${WRITE_FILE}; echo "PROGRESS: Painted it" > ${NOTICE}
          else echo kept > half; echo "DECISION: Which colour?" > ${NOTICE}; fi ;;
        US-002) if echo "$prompt" | grep -q "port 5433"; then echo "$prompt" | grep Teal > later
          else echo "ERROR: The database refuses connections" > ${NOTICE}; fi ;;
        US-003) echo "BLOCKED: Add the secret STRIPE_KEY" > ${NOTICE} ;;
      esac`;
    const { start, say, built, commentOn, repo, savedRun } = await talk(agent, { config: { limits: { attempts: 5 } } });
    const issue = await start(prdOf("Paint", "Store", "Pay"));
    expect((await commentOn(issue, /BLOCKED: US-002/)).body).toMatch(
      /@maintainer[\s\S]*refuses connections[\s\S]*Attempt 3 \(\[job log[\s\S]*same way 3 times[\s\S]*retry US-002[\s\S]*What was tried/,
    );
    expect((await commentOn(issue, /BLOCKED: US-003/)).body).toContain("Add the secret STRIPE_KEY");
    expect(savedRun().stories[2].attempts).toHaveLength(1);

    await say(issue, "> Which colour?\n\nTeal");
    expect(built("half")).toBe("kept\n");
    expect(issue.comments.filter(({ body }) => body.includes("Painted it"))).toEqual([issue.comments[0]]);
    await say(issue, "/ralph steer Use port 5433\n/ralph retry US-002\n/ralph skip US-003");
    expect(built("later")).toContain("Teal");
    expect(repo.pulls).toMatchObject([{ draft: false }]);
    expect(repo.paths(repo.pulls[0].head)).not.toContain(NOTICE);
  });

  test("a goal is planned, approved and reviewed, then its pull request is changed, merged and archived", async () => {
    const story = (id, dependsOn) => ({
      id,
      title: `Build ${id}`,
      description: "Do it",
      criteria: ["Works"],
      dependsOn,
    });
    const agent = `
      case $RALPH_KIND in
        plan) ${result({ title: "Shop", stories: [story("A", []), story("B", ["A"])] })} ;;
        review) [ -e FIX-1.txt ] || ${result({ findings: [{ title: "Handle an empty cart" }] })} ;;
        resolve) echo both > ADD-1.txt ;;
        *) ${WRITE_FILE} ;;
      esac`;
    const world = await talk(agent, { config: { review: true, refactor: true } });
    const { start, say, last, built, repo, maintainer, settled } = world;
    const issue = await start("Build a shop");
    expect(last(issue)).toMatch(/```mermaid[\s\S]*Estimate[\s\S]*\/ralph approve/);
    await say(issue, "/ralph approve");
    const [pull] = repo.pulls;
    expect(["A", "B", "FIX-1", "TIDY-1"].map((id) => built(`${id}.txt`))).toEqual(Array(4).fill("done\n"));

    maintainer.push(repo, { branch: pull.head, files: { "mine.txt": "mine\n" } });
    maintainer.review(pull, { comments: [{ path: "A.txt", line: 1, body: "Explain this" }] });
    await settled();
    expect(pull.reviewComments.at(-1).body).toContain(pull.headSha);
    maintainer.push(repo, { files: { "ADD-1.txt": "theirs\n" } });
    await settled();
    const notices = () => issue.comments.filter(({ body }) => body.includes("✅ DONE"));
    expect(notices()).toHaveLength(2);
    expect(last(issue)).toMatch(/ready again[\s\S]*ADD-1\*\* Explain this/);
    await say(pull, "/ralph revert A");
    expect(["mine", "ADD-1", "A", "B"].map((name) => built(`${name}.txt`))).toEqual([
      "mine\n",
      "both\n",
      undefined,
      undefined,
    ]);

    maintainer.merge(pull);
    await settled();
    expect(repo.refs("refs/heads/")).toEqual(["refs/heads/main"]);
    expect(repo.refs("refs/ralph/")).toEqual(["refs/ralph/_archive"]);
  });

  test("stop ends the running attempt and keeps its work", async () => {
    const folder = mkdtempSync(join(tmpdir(), "stop-"));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const begun = join(folder, "begun");
    const agent = `if [ -e half ]; then ${WRITE_FILE}; else echo kept > half; touch '${begun}'; sleep 600; fi`;
    const { labelled, say, built } = await talk(agent);
    const issue = labelled("Shop", prdOf("Cart"));
    await vi.waitUntil(() => existsSync(begun), { timeout: 90_000 });
    await say(issue, "/ralph stop");
    expect(issue.labels).toContain("ralph:stopped");
    await say(issue, "/ralph resume");
    expect(built("half")).toBe("kept\n");
  });

  test("protected files wait for a tick, a number or a word, and the pull request lists the decisions", async () => {
    const agent = `${WRITE_FILE}; mkdir -p infra; if grep -q "A person refused"; then rm infra/$RALPH_STORY; else echo x > infra/$RALPH_STORY; fi`;
    const world = await talk(agent, { config: { protect: ["infra"] } });
    const { start, say, commentOn, maintainer, settled, repo, savedRun } = world;
    const issue = await start(prdOf("One", "Two", "Three"));
    const first = await commentOn(issue, /DECISION[\s\S]*infra\/US-001/);
    expect(first.body).toContain(`/commit/${savedRun().stories[0].work.commit}`);
    maintainer.editComment(first, withTick(first.body, 1));
    await settled();
    await say(issue, "/ralph answer US-002 no");
    await say(issue, "3");
    expect(savedRun().stories.map(({ progress }) => progress.state)).toEqual(["done", "done", "skipped"]);
    const [pull] = repo.pulls;
    expect(repo.paths(pull.head).filter((path) => path.startsWith("infra"))).toEqual(["infra/US-001"]);
    for (const choice of ["Allow these changes", "without changing these files", "Skip the story"])
      expect(pull.body).toContain(choice);
  });

  test.each([
    ["agent", { agent: { command: "./no-such-agent" } }],
    ["gate", { gates: { test: "no-such-runner" } }],
  ])("a mistyped %s is mended in the config, and the label starts afresh", async (_, config) => {
    const { start, last, maintainer, repo, settled } = await talk(WRITE_FILE, { config });
    const issue = await start(prdOf("Cart"));
    expect(last(issue)).toContain("remove the `ralph` label and add it again");
    const mended = { agent: { command: WRITE_FILE }, gates: { test: "true" }, review: false, isolation: false };
    maintainer.push(repo, { files: { ".github/ralph.yml": JSON.stringify(mended) } });
    maintainer.unlabel(issue, "ralph");
    await settled();
    maintainer.label(issue, "ralph");
    await settled();
    expect(repo.pulls).toMatchObject([{ draft: false }]);
  });

  test("a labelled pull request is reviewed under its base's config, and nothing is pushed to it", async () => {
    const agent = `
      if [ $RALPH_HAT = correctness ]; then ralph emit correctness.reviewed "Read"
      else ralph emit story.done "## Verdict
      Saw $(cat cart.txt) in $(git status --short | cut -c4- | xargs)"; fi`;
    const { maintainer, repo, settled, last } = await talk(agent);
    const files = { "cart.txt": "totals\n", ".github/ralph.yml": "agent: {command: exit 1}\n" };
    const head = maintainer.push(repo, { branch: "cart", files });
    maintainer.push(repo, { files: { "later.txt": "x" } });
    const pull = maintainer.openPull(repo, { head: "cart", title: "Add a cart" });
    maintainer.label(pull, "ralph");
    await settled();
    expect(last(pull)).toMatch(/Add a cart[\s\S]*\*\*Verdict\*\*\s+Saw totals in .github\/ralph.yml cart.txt/);
    expect([pull.headSha, repo.pulls.length]).toEqual([head, 1]);

    maintainer.merge(pull);
    await settled();
    expect(repo.refs("refs/heads/")).toEqual(["refs/heads/cart", "refs/heads/main"]);
  });

  test("a preset from the workflow's form reports on a file's goal in an issue of its own", async () => {
    const files = { "question.md": "Why is the checkout slow?\n" };
    const { maintainer, repo, settled, last } = await talk(result({ summary: "It sorts twice." }), { files });
    maintainer.dispatch(repo, "ralph.yml", { prd: "question.md", preset: "review" });
    await settled();
    expect(last(repo.issues[0])).toContain("It sorts twice.");
    expect(repo.pulls).toEqual([]);
  });
});
