import { describe, expect, test } from "vitest";
import { createOctokit } from "../../../src/github/client.ts";
import { sweep } from "../../../src/github/sweep.ts";
import { scene } from "../../action/scene.ts";
import { ENDINGS, GITHUB_STAGES, printedFor, restoreOnGitHub } from "./fixtures.ts";

/** The repository keeps the workflow and the config that it had under the release. */
async function upgraded(stage) {
  const world = await scene("unused");
  await restoreOnGitHub(world, stage);
  const { github, repo, app } = world;
  const token = async () => app.installation.token();
  const hub = { ...repo.params, self: app.login, url: `${github.url}/${repo.fullName}`, now: Date.now };
  return {
    ...world,
    async sweep() {
      await sweep({ ...hub, octokit: createOctokit({ baseUrl: github.apiUrl, token }) });
      await github.settled();
    },
  };
}

describe.each(GITHUB_STAGES)("a run that the release left on GitHub at the stage %s", (stage) => {
  const { branch, id } = printedFor(`github-${stage}`);

  if (ENDINGS[stage])
    test("is carried on to its end, in the same pull request and with the same log", async () => {
      const { commands = [], files } = ENDINGS[stage];
      const { github, repo, maintainer, sweep } = await upgraded(stage);
      const log = repo.file("events.jsonl", `ralph-state/${id}`);
      const pulls = repo.pulls.filter(({ head }) => head === branch).map(({ number }) => number);
      await sweep();
      for (const command of commands) {
        maintainer.comment(repo.issues[0], `/ralph ${command}`);
        await github.settled();
      }

      const open = repo.pulls.filter(({ state }) => state === "open");
      expect(open).toMatchObject([{ head: branch, draft: false, number: pulls.at(-1) ?? expect.any(Number) }]);
      const changed = repo.paths(branch).filter((path) => repo.file(path, branch) !== repo.file(path));
      expect(changed).toEqual(files);
      expect(repo.issues[0].labels).toEqual(["ralph", "ralph:done"]);
      expect(repo.file("events.jsonl", `refs/ralph/_state/${id}`).startsWith(log)).toBe(true);
      expect(repo.refs("refs/heads/ralph-")).toEqual([]);
    });
  else
    test("is moved by a sweep, which starts no job and posts nothing", async () => {
      const { repo, sweep, workers } = await upgraded(stage);
      const comments = () => [...repo.issues, ...repo.pulls].flatMap((thread) => thread.comments).length;
      const before = { comments: comments(), head: repo.sha(branch) };
      await sweep();
      expect(repo.refs("refs/heads/ralph-")).toEqual([]);
      expect({ comments: comments(), head: repo.sha(branch) }).toEqual(before);
      expect(workers()).toEqual([]);
    });
});

test("a worker that comes before any sweep moves the run itself", async () => {
  const { repo, maintainer, readyPull } = await upgraded("question-answered");
  maintainer.dispatch(repo, "ralph.yml", { run: "issue-1-1" });
  expect(repo.paths((await readyPull()).head)).toContain("half.txt");
});
