import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { text as bodyOf } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { startGitHub } from "../support/github/index.ts";

export const RALPH = fileURLToPath(new URL("../../dist/ralph.js", import.meta.url));
export const WORKFLOW = ".github/workflows/ralph.yml";

/** A folder, and the built CLI to run in it. Its PATH holds only git, so no agent is installed. */
export function folder(files = {}) {
  const root = mkdtempSync(join(tmpdir(), "ralph-setup-"));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  const [top, bin] = [join(root, "project"), join(root, "bin")];
  for (const each of [top, bin]) mkdirSync(each);
  symlinkSync(execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim(), join(bin, "git"));
  const env = { PATH: bin, HOME: root, TMPDIR: root, GIT_CONFIG_NOSYSTEM: "1" };
  function write(contents) {
    for (const [path, text] of Object.entries(contents)) {
      mkdirSync(dirname(join(top, path)), { recursive: true });
      writeFileSync(join(top, path), text);
    }
  }
  write({ ...files, "../.gitconfig": "[user]\nname = Maintainer\nemail = maintainer@example.com\n" });
  return {
    top,
    env,
    write,
    read: (path) => readFileSync(join(top, path), "utf8"),
    git: (...args) => execFileSync("git", args, { cwd: top, env, stdio: "pipe" }),
    ralph: (...args) =>
      new Promise((resolve) => {
        execFile(process.execPath, [RALPH, ...args], { cwd: top, env }, (error, stdout, stderr) =>
          resolve({ code: error?.code ?? 0, stdout, stderr, json: args.includes("--json") && JSON.parse(stdout) }),
        );
      }),
  };
}

/** A checkout whose remote is on the local GitHub, beside a copy of Ralph, with an admin's token. */
export async function checkout(files = {}, settings = {}) {
  const github = await startGitHub();
  onTestFinished(github.close);
  const repo = github.createRepo("acme/shop", { defaultBranch: "trunk", ...settings });
  const fork = github.createRepo("forks/ralph", { files: { "action/action.yml": "name: Ralph\n" } });
  const admin = github.createUser("admin", "admin");
  const here = folder(files);
  here.git("init", "--initial-branch=topic");
  here.git("commit", "--allow-empty", "-m", "Start");
  here.git("remote", "add", "origin", repo.cloneUrl());
  Object.assign(here.env, { GH_HOST: new URL(github.url).host, GH_ENTERPRISE_TOKEN: admin.token });
  return { ...here, github, repo, fork, admin };
}

const GH = `#!${process.execPath}
const input = process.argv[2] === "secret" && !process.stdin.isTTY ? require("fs").readFileSync(0, "utf8") : "pasted";
const body = JSON.stringify({ args: process.argv.slice(2), input });
fetch(require("fs").readFileSync(__filename + ".url", "utf8"), { method: "POST", body }).then(async (reply) => {
  console.log(await reply.text());
  process.exitCode = reply.ok ? 0 : 1;
});
`;

/** Puts a `gh` on PATH that is signed in as `admin`, and takes the token out of the environment. Gives its calls. */
export async function standInGh({ env, top }, { github, repo, admin }) {
  const { host } = new URL(github.url);
  const calls = [];
  const server = createServer(async (request, response) => {
    const { args, input } = JSON.parse(await bodyOf(request));
    const line = args.join(" ");
    calls.push(line);
    if (line === `secret set ${args[2]} --repo ${host}/${repo.fullName}`) repo.secrets[args[2]] = input;
    else if (line === `auth token --hostname ${host}`) response.write(admin.token);
    else response.statusCode = 400;
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  writeFileSync(join(top, "../bin/gh"), GH, { mode: 0o755 });
  writeFileSync(join(top, "../bin/gh.url"), `http://127.0.0.1:${server.address().port}`);
  Object.assign(env, { GH_HOST: host, GH_ENTERPRISE_TOKEN: undefined });
  return calls;
}
