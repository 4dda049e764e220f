import { expect, test } from "vitest";
import { project } from "../support/project.ts";

test("a checkout shows the user's remotes, without their credentials", async () => {
  const p = project({ config: { gates: { test: 'git config --get-regexp "remote.*[.]url" > "$NOTES/remotes"' } } });
  p.git("remote", "add", "origin", "https://me:hunter2@example.invalid/a/b.git");
  p.git("remote", "add", "Team/fork", "git@example.invalid:c/d.git");
  p.git("remote", "add", "helper", "cache::https://hunter2@example.invalid/e.git");
  await p.run();
  expect(p.note("remotes")?.trim().split("\n").toSorted()).toEqual([
    "remote.Team/fork.url git@example.invalid:c/d.git",
    "remote.origin.url https://example.invalid/a/b.git",
  ]);
});

test("an agent can read a checkout's remote, and cannot push to it", async () => {
  const p = project({ agent: 'git push origin HEAD:refs/heads/pushed; git ls-remote origin > "$NOTES/refs"; write' });
  p.git("clone", "--quiet", "--bare", ".", "../origin.git");
  p.git("remote", "add", "origin", "../origin.git");
  await p.run();
  expect(p.note("refs")).toContain("refs/heads/main");
  expect(p.note("refs")).not.toContain("pushed");
});
