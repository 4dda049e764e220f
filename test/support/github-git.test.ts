import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { GIT_ENV } from "./github/git/history.ts";
import { startWithApp } from "./github/testing.ts";

async function start(options?) {
  const started = await startWithApp(onTestFinished, options);
  const cwd = mkdtempSync(join(tmpdir(), "clone-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const identity = ["-c", "user.name=maintainer", "-c", "user.email=maintainer@example.com"];
  const env = { ...GIT_ENV, GIT_TERMINAL_PROMPT: "0" };
  const git = async (...args) => (await promisify(execFile)("git", [...identity, ...args], { cwd, env })).stdout.trim();
  async function commit(path, content) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), content);
    await git("add", path);
    await git("commit", "-m", `Add ${path}`);
  }
  await git("clone", started.repo.cloneUrl(started.installation.token()), ".");
  return { ...started, git, commit };
}

test("a push is refused for the reasons, and in the words, that GitHub gives", async () => {
  const { github, repo, installation, maintainer, git, commit } = await start({
    protectedBranches: ["main"],
    maxFileBytes: 99,
  });
  await commit("a.txt", "a");
  const reader = repo.cloneUrl(installation.token({ contents: "read" }));
  await expect(git("push", reader, "HEAD:work")).rejects.toThrow("denied to helper[bot]");
  await expect(git("ls-remote", repo.cloneUrl())).rejects.toThrow("could not read Username");
  await expect(git("push", "--atomic", "origin", "HEAD:work", "HEAD:main")).rejects.toThrow(
    /GH006.*protected branch hook declined/s,
  );
  expect(github.pushes).toEqual([]);
  await git("push", "origin", "HEAD:work", "HEAD:refs/ralph/1/train");
  expect(github.pushes.map(({ ref }) => ref).sort()).toEqual(["refs/heads/work", "refs/ralph/1/train"]);
  expect(github.deliveries.filter(({ name }) => name === "push")).toHaveLength(1);

  await commit(".github/workflows/ci.yml", "on: push");
  await expect(git("push", "origin", "HEAD:work")).rejects.toThrow("without `workflows` permission");
  await git("push", repo.cloneUrl(maintainer.token), "HEAD:work");
  await commit("big.bin", "x".repeat(100));
  await commit("big.bin", "small again");
  await expect(git("push", "origin", "HEAD:work")).rejects.toThrow("GH001");
});

test("git reads what the Git Data API writes, which checks fast-forwards only on branches", async () => {
  const { repo, api, at, git } = await start();
  const { data: blob } = await api.git.createBlob({ ...at, content: "é" });
  const tree = [
    { path: "a/b.txt", mode: "100644", sha: blob.sha },
    { path: "a.txt", mode: "100644", content: "a" },
  ];
  const { data: written } = await api.git.createTree({ ...at, tree });
  const { data: orphan } = await api.git.createCommit({ ...at, tree: written.sha, message: "Orphan" });
  for (const ref of ["refs/heads/state/1", "refs/ralph/1"]) await api.git.createRef({ ...at, ref, sha: orphan.sha });
  await git("fetch");
  await git("fsck", "--strict");
  expect(await git("show", "origin/state/1:a/b.txt")).toBe("é");
  expect((await api.git.getTree({ ...at, tree_sha: "state/1", recursive: "1" })).data.tree).toHaveLength(3);
  expect((await api.git.getBlob({ ...at, file_sha: blob.sha })).data.content).toBe("w6k=\n");
  const contents = async (path, more = {}) =>
    (await api.repos.getContent({ ...at, path, ref: "state/1", ...more })).data;
  expect(await contents("a")).toMatchObject([{ path: "a/b.txt", type: "file" }]);
  expect(await contents("a/b.txt")).toMatchObject({ type: "file", content: "w6k=\n" });
  expect(await contents("a.txt", { mediaType: { format: "raw" } })).toBe("a");
  expect((await api.repos.getBranch({ ...at, branch: "state/1" })).data.commit.sha).toBe(orphan.sha);
  expect((await api.repos.getCommit({ ...at, ref: "main" })).data.files).toMatchObject([{ status: "added" }]);

  const sha = repo.sha();
  await expect(api.git.createRef({ ...at, ref: "refs/heads/state/1", sha })).rejects.toThrow("already exists");
  await expect(api.git.createRef({ ...at, ref: "refs/heads/state", sha })).rejects.toThrow("cannot be updated");
  await expect(api.git.updateRef({ ...at, ref: "heads/state/1", sha })).rejects.toThrow("not a fast forward");
  await api.git.updateRef({ ...at, ref: "ralph/1", sha });
  await api.git.deleteRef({ ...at, ref: "heads/state/1" });
  expect((await api.git.listMatchingRefs({ ...at, ref: "heads/state/" })).data).toEqual([]);
});

test("an empty repository has no Git Data until a first file is put", async () => {
  const { repo, api, at } = await startWithApp(onTestFinished, { files: {} });
  await expect(api.git.createBlob({ ...at, content: "a" })).rejects.toMatchObject({ status: 409 });
  await api.repos.createOrUpdateFileContents({ ...at, path: "a.txt", message: "Start", content: btoa("a") });
  expect(repo.file("a.txt")).toBe("a");
});

test("updateRefs changes all refs or none, and does not say which one was stale", async () => {
  const { repo, octokit, maintainer } = await startWithApp(onTestFinished);
  const [first, second] = [repo.sha(), maintainer.push(repo, { files: { "a.txt": "a" } })];
  const none = "0".repeat(40);
  const change = (name, beforeOid, afterOid) => ({ name: `refs/ralph/${name}`, beforeOid, afterOid });
  const update = (...refUpdates) =>
    octokit.graphql("mutation ($input: UpdateRefsInput!) { updateRefs(input: $input) { clientMutationId } }", {
      input: { repositoryId: `R_${repo.id}`, refUpdates },
    });

  await update(change("a", none, second));
  await expect(update(change("b", none, first), change("a", first, second))).rejects.toThrow("Something went wrong");
  await expect(update(change("a", undefined, second))).rejects.toThrow("Something went wrong");
  await expect(update(change("a", second, first))).rejects.toThrow("non-fast forward");
  expect(repo.refs("refs/ralph/")).toEqual(["refs/ralph/a"]);
  await update(change("b", none, first), change("a", second, none));
  expect(repo.refs("refs/ralph/")).toEqual(["refs/ralph/b"]);
});
