import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { parse } from "yaml";
import { renewing } from "../../src/action/access.ts";
import { seatEnv, secretValues } from "../../src/action/environment.ts";
import { jobLog } from "../../src/action/journal.ts";
import { gitFault } from "../../src/action/runner.ts";
import { defaultConfig } from "../../src/config/config.ts";
import { downloadAttachment, downloadPublicAttachment } from "../../src/github/attachments.ts";
import { projectPath } from "../support/world.ts";

const MINUTE = 60_000;

describe("the App's token", () => {
  function clocked(renew) {
    const clock = { now: 0 };
    return {
      clock,
      token: renewing(
        { token: "first", login: "ralph[bot]", expiresAt: new Date(60 * MINUTE) },
        renew,
        () => clock.now,
      ),
    };
  }

  test("is renewed once, before it expires, however many ask", async () => {
    const renew = vi.fn(async () => ({ token: "second", expiresAt: new Date(115 * MINUTE) }));
    const { clock, token } = clocked(renew);
    expect(await token()).toBe("first");
    clock.now = 55 * MINUTE;
    expect(await Promise.all([token(), token()])).toEqual(["second", "second"]);
    expect(renew).toHaveBeenCalledOnce();
  });

  test("outlasts an outage of the App for as long as it works", async () => {
    const { clock, token } = clocked(() => Promise.reject(new Error("down")));
    clock.now = 55 * MINUTE;
    expect(await token()).toBe("first");
    clock.now = 60 * MINUTE;
    await expect(token()).rejects.toThrow("down");
  });
});

test("only GitHub's own attachments are downloaded, up to a size", async () => {
  const asked = [];
  const server = createServer(({ url }, response) => {
    asked.push(url);
    response
      .writeHead(url.endsWith("gone") ? 404 : 200)
      .end(url.endsWith("huge") ? Buffer.alloc(11 * 2 ** 20) : "picture");
  }).listen(0, "127.0.0.1");
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, "listening");
  const origin = `http://127.0.0.1:${server.address().port}`;
  const download = (address) => downloadAttachment({ url: `${origin}/acme/shop` }, undefined, address);

  const others = ["/admin", "/user-attachments/../admin", "/user-attachments/..%2Fadmin", "/acme/other/assets/1"];
  const otherHost = `${origin.replace("127.0.0.1", "localhost")}/user-attachments/a`;
  for (const address of [...others.map((path) => origin + path), otherHost, "no address"])
    expect(await download(address)).toBeUndefined();
  expect(asked).toEqual([]);
  expect(String(await download(`${origin}/user-attachments/assets/1`))).toBe("picture");
  expect(await download(`${origin}/user-attachments/gone`)).toBeUndefined();
  expect(await download(`${origin}/user-attachments/huge`)).toBeUndefined();
});

test("the job's token reaches no seat under another name, and only secrets count as secrets", () => {
  const env = {
    INPUT_TOKEN: "ghs_dummy_token",
    NPM_AUTH: "Bearer ghs_dummy_token",
    PAY_KEY: "dummy-pay-key",
    NODE_ENV: "production",
  };
  const config = { ...defaultConfig, env: ["NPM_AUTH", "PAY_KEY", "NODE_ENV"] };
  expect(Object.keys(seatEnv(env, config))).toEqual(["PAY_KEY", "NODE_ENV"]);
  expect(secretValues({ ...env, ANTHROPIC_API_KEY: "sk-ant-dummy\n" }, config)).toEqual([
    "ghs_dummy_token",
    "dummy-pay-key",
    "sk-ant-dummy",
  ]);
});

test("a transcript is one group that keeps its first and last lines and gives the runner no command", () => {
  const stdout = vi.spyOn(process.stdout, "write").mockReturnValue(true);
  const transcript = jobLog.transcript("US-001", { id: "a1", prompt: "::error::in the prompt" });
  for (let line = 1; line <= 4500; line++)
    transcript.write(line % 2 ? `line ${line}` : "::endgroup::\r ::add-mask::a ##[error]b");
  transcript.end();
  const log = stdout.mock.calls.map(([text]) => text).join("");
  stdout.mockRestore();
  expect(log.match(/^\s*::.*|##\[/gm)).toEqual(["::group::US-001 (attempt a1)", "::endgroup::"]);
  expect(log).toMatch(/500 earlier lines are left out\)\nline 2501\n[\s\S]*line 4499\n/);
});

test("a git that is too old is named", async () => {
  const folder = mkdtempSync(join(tmpdir(), "git-"));
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(folder, { recursive: true });
  });
  writeFileSync(join(folder, "git"), "#!/bin/sh\necho git version $VERSION\n", { mode: 0o755 });
  vi.stubEnv("PATH", folder);
  expect(await gitFault({ VERSION: "2.9.5" })).toContain("has git 2.9, and Ralph needs 2.38");
  for (const VERSION of ["2.38.0", "2.100.1", "3.0.0"]) expect(await gitFault({ VERSION })).toBeUndefined();
});

describe("the shipped files", () => {
  const read = (path) => readFileSync(projectPath(path), "utf8");
  const action = parse(read("action/action.yml"));
  const workflow = parse(read("templates/ralph.yml"));

  test("the placeholder can be no account, whose names start with a letter or a digit", () => {
    expect(workflow.jobs.work.steps[0].uses).toMatch(/^_/);
  });

  test("a copy of this repository runs only its own checks and releases", () => {
    expect(readdirSync(projectPath(".github/workflows"))).toEqual(["ci.yml", "release.yml"]);
  });

  test("every input goes from the workflow's form to the action's environment", () => {
    const passed = Object.keys(action.inputs).map((name) => [
      `INPUT_${name.toUpperCase().replaceAll("-", "_")}`,
      `\${{ inputs.${name} }}`,
    ]);
    expect(action.runs.steps[0].env).toMatchObject(Object.fromEntries(passed));
    for (const name of Object.keys(workflow.on.workflow_dispatch.inputs)) {
      expect(workflow.jobs.work.steps[0].with[name]).toBe(`\${{ inputs.${name} }}`);
    }
  });

  test("event jobs get no model key and no OIDC identity, and wait in no group", () => {
    expect(JSON.stringify([workflow.jobs.event, workflow.env, workflow.concurrency])).not.toMatch(
      /ANTHROPIC|CLAUDE|id-token|concurrency|group/,
    );
  });

  test("every input and output is documented", () => {
    for (const name of Object.keys({ ...action.inputs, ...action.outputs }))
      expect(read("docs/action.md")).toMatch(new RegExp(`^\\| \`${name}\` +\\|`, "m"));
  });
});

test("without a repository, only github.com's attachments are downloaded", async () => {
  const fetched = vi.spyOn(globalThis, "fetch").mockImplementation(async () => new Response("picture"));
  onTestFinished(() => fetched.mockRestore());
  expect(await downloadPublicAttachment("https://example.com/user-attachments/assets/1")).toBeUndefined();
  expect(String(await downloadPublicAttachment("https://github.com/user-attachments/assets/1"))).toBe("picture");
  expect(fetched).toHaveBeenCalledOnce();
});
