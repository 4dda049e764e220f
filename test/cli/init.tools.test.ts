import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { RELEASED_WORKFLOW, SHIPPED_WORKFLOWS } from "../support/world.ts";
import { checkout, RALPH, standInGh, WORKFLOW } from "./setup-scene.ts";

const KEY = "sk-ant-dummy-key";
const INIT = ["init", "--action", "forks/ralph@main"];

/** A clone of a repository with these files, a key in the environment, and `gh` signed in. */
async function clone(files = { "README.md": "# Shop\n" }, settings = {}) {
  const here = await checkout({}, { files, ...settings });
  const { git, repo, admin, env } = here;
  git("remote", "set-url", "origin", repo.cloneUrl(admin.token));
  if (repo.sha()) {
    // By path: this process is the server, and waits for git.
    git("fetch", repo.gitDir, "trunk:refs/remotes/origin/trunk");
    git("switch", "trunk");
  } else git("switch", "--orphan", "first");
  env.ANTHROPIC_API_KEY = KEY;
  return { ...here, calls: await standInGh(here, here) };
}

test("--yes sets up an empty repository on the local branch, and shows the key to nobody", async () => {
  const { ralph, repo, calls } = await clone({});
  const { code, stdout, stderr } = await ralph(...INIT, "--yes");
  expect(stdout).toContain("No problems.");
  expect(code).toBe(0);
  expect(repo).toMatchObject({
    defaultBranch: "first",
    secrets: { ANTHROPIC_API_KEY: KEY },
    actionsCanCreatePullRequests: true,
  });
  expect(parse(repo.file(".github/workflows/ralph-watch.yml")).on.push.branches).toEqual(["first"]);
  expect(stdout + stderr + calls).not.toContain(KEY);
});

test("with the App, --yes pushes one workflow and leaves the pull request setting", async () => {
  const { ralph, repo, github } = await clone();
  await ralph(...INIT, "--yes", "--app", `${github.url}/app`);
  expect(github.violations.splice(0)).toEqual([expect.stringContaining("/app/ping")]);
  expect(repo.paths().filter((path) => path.includes("workflows"))).toEqual([WORKFLOW]);
  expect(repo).toMatchObject({ secrets: { ANTHROPIC_API_KEY: KEY }, actionsCanCreatePullRequests: false });
});

test("a script that does not say --yes gets the files and nothing more", async () => {
  const { ralph, repo, calls, git } = await clone();
  const before = repo.sha();
  expect((await ralph(...INIT)).code).toBe(0);
  expect(calls).toEqual([]);
  expect(String(git("rev-parse", "HEAD")).trim()).toBe(before);
  expect(repo.actionsCanCreatePullRequests).toBe(false);
});

test("what is staged stays out of the commit, and a secret that is set is kept", async () => {
  const { ralph, repo, git, write } = await clone(undefined, { secrets: { ANTHROPIC_API_KEY: "earlier" } });
  write({ "draft.txt": "", ".github/CODEOWNERS": "" });
  git("add", "draft.txt");
  expect((await ralph(...INIT, "--yes")).code).toBe(0);
  expect(repo.paths()).toContain(WORKFLOW);
  expect(String(git("status", "--porcelain"))).toBe("A  draft.txt\n?? .github/CODEOWNERS\n");
  expect(repo.secrets.ANTHROPIC_API_KEY).toBe("earlier");
});

test.each([
  ["a commit that is not pushed", ({ git }) => git("commit", "--allow-empty", "-m", "Mine"), "differs from the one"],
  ["another branch", ({ git }) => git("switch", "-c", "mine"), "trunk is not checked out"],
  [
    "a hook that adds a file",
    ({ write, top }) => {
      write({ "mine.txt": "", ".git/hooks/pre-commit": "#!/bin/sh\ngit add mine.txt\n" });
      chmodSync(join(top, ".git/hooks/pre-commit"), 0o755);
    },
    "A hook added mine.txt",
  ],
])("with %s, nothing is pushed", async (_, prepare, reason) => {
  const here = await clone();
  prepare(here);
  const { code, stdout } = await here.ralph(...INIT, "--yes");
  expect(stdout).toContain(reason);
  expect(code).toBe(1);
  expect(here.github.pushes).toEqual([]);
});

test("a terminal is asked for each step", async () => {
  const { top, env, repo } = await clone();
  const options = { cwd: top, env: { ...env, ANTHROPIC_API_KEY: undefined } };
  const child = spawn("/usr/bin/script", ["-qec", [process.execPath, RALPH, ...INIT].join(" "), "/dev/null"], options);
  const answers = ["", "y", "n", "n"];
  let [screen, answered] = ["", 0];
  child.stdout.on("data", (chunk) => {
    screen += chunk;
    if (screen.split("[Y/n]").length - 1 > answered) child.stdin.write(`${answers[answered++]}\r`);
  });
  await once(child, "close");
  expect(repo.paths()).toContain(WORKFLOW);
  expect(repo).toMatchObject({ secrets: { ANTHROPIC_API_KEY: "pasted" }, actionsCanCreatePullRequests: false });
  expect(screen).toMatch(/1\. Turn on "Allow GitHub Actions/);
});

test("the released workflow is upgraded only when asked, and keeps its edits", async () => {
  const edited = RELEASED_WORKFLOW.replace("    steps:\n", "    steps:\n      - run: make tools # ours\n");
  const { ralph, repo, read, fork } = await clone({ [WORKFLOW]: edited });
  expect((await ralph("doctor")).stdout).toMatch(/every hour.*\n.*ralph init/);
  expect((await ralph(...INIT)).stdout).toContain("To upgrade it");
  expect(read(WORKFLOW)).toBe(edited);

  expect((await ralph(...INIT, "--yes")).code).toBe(0);
  const { on, jobs } = parse(repo.file(WORKFLOW));
  expect(on).not.toHaveProperty("schedule");
  expect(jobs.work.steps).toMatchObject([{ run: "make tools" }, { uses: `forks/ralph/action@${fork.sha()}` }]);
  expect(repo.paths()).toEqual(expect.arrayContaining([...Object.keys(SHIPPED_WORKFLOWS), ".github/ralph.yml"]));
});

test("on Enterprise Server, the doctor names what it refuses, and init leaves that out", async () => {
  const { ralph, repo, admin } = await clone({ [WORKFLOW]: RELEASED_WORKFLOW }, { isEnterprise: true });
  expect((await ralph("doctor")).stdout).toMatch(/refuses cache-mode.*only 10 inputs/s);
  expect((await ralph(...INIT, "--yes", "--force")).code).toBe(0);
  admin.dispatch(repo, "ralph.yml", { issue: "1" });
  expect(repo.runs.at(-1).event).toBe("workflow_dispatch");
});
