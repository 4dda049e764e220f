import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../sandbox/scene.ts";
import { storeLfs } from "../support/github/git/lfs.ts";
import { openSample } from "./sample.ts";
import { run, tool } from "./services.ts";

test("a Python service in a subfolder, with a private submodule and Git LFS", async () => {
  const folder = scratch();
  mkdirSync(join(folder, "Python/3.12.0"), { recursive: true });
  symlinkSync(tool("services"), join(folder, "Python/3.12.0", process.arch));
  const { github, repo, maintainer, build, savedRun } = await openSample("service", "A Python service", {
    machine: { env: { RUNNER_TOOL_CACHE: folder } },
  });
  const rates = github.createRepo("acme/rates", { files: { fr: "20\n" } });
  repo.secrets.SUBMODULE_TOKEN = github.createUser("reader", "read").token;
  maintainer.push(repo, {
    files: {
      ".gitmodules": '[submodule "rates"]\npath = services/billing/vendor/rates\nurl = ../rates.git\n',
      "services/billing/vendor/rates": { link: rates.sha() },
      ".gitattributes": "*.ttf filter=lfs -text\n",
      "services/billing/fonts/plain.ttf": storeLfs(repo, "glyphs\n"),
    },
  });

  await build();
  const { branch, stories } = savedRun();
  expect(stories[0].attempts.map(({ detail }) => detail)).toEqual([
    expect.stringContaining("is a submodule"),
    undefined,
  ]);
  expect(stories[0].progress.landing.gates).toEqual(["services/billing: test"]);
  expect(repo.file("services/billing/python.txt", branch)).toMatch(/^Python 3\.12/);
  expect(repo.file("services/billing/fonts/bold.ttf", branch)).toMatch(/^version https:\/\/git-lfs/);

  const env = { PATH: `${process.env.PATH}:${tool("services/bin")}`, HOME: folder };
  await run("git", ["lfs", "install", "--skip-repo"], { cwd: folder, env });
  await run("git", ["clone", "--branch", branch, repo.cloneUrl(maintainer.token), "clone"], { cwd: folder, env });
  expect(readFileSync(join(folder, "clone/services/billing/fonts/bold.ttf"), "utf8")).toBe("glyphs, bold\n");
});
