import { chmodSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { prdOf, scene } from "../action/scene.ts";
import { prd, project } from "../support/project.ts";
import { workersOn } from "./workers.ts";

const PATIENCE = { timeout: 120_000, interval: 50 };
const SECRET = "hunter2-hunter2-hunter2";

describe("after `kill -9` of `ralph run`", () => {
  /** Kills it once each session has left its mark, and the saved state knows of it. */
  async function killDuring(p, source: string, marks: string[]) {
    const { child, ended } = p.start("run", source);
    await p.until(() => marks.every((mark) => p.note(mark) !== undefined));
    const log = () =>
      p.git("--git-dir=.git/ralph/repository.git", "log", "-p", "--glob=refs/ralph/_state", "--", "events.jsonl");
    await p.until(() => log().match(/^\+.*"attemptStarted"/gm)?.length === marks.length);
    child.kill("SIGKILL");
    await ended;
  }

  /** The first session does `first` and is killed. Later ones do `then`. */
  async function killed(first: string, then: string, { goal, ...options } = {}) {
    const agent = `if [ ! -e "$NOTES/begun" ]; then ${first}; mark begun; sleep 600; fi; ${then}`;
    const p = project({ agent, ...options, config: { limits: { attempts: 1 }, ...options.config } });
    p.env.SHOP_TOKEN = SECRET;
    await killDuring(p, goal ?? p.planPath, ["begun"]);
    return p;
  }

  test("the next session carries on from the checkout that was left, at no cost in attempts", async () => {
    const p = await killed(
      "echo half > new.txt; echo more >> edited; rm gone; git init -q app; echo x > app/main; echo y > kept.log; git add -f kept.log; git commit -qm mine; echo z > other.log",
      "echo whole >> new.txt",
      {
        files: { edited: "old\n", gone: "old\n", ".gitignore": "*.log\n" },
        config: { setup: "echo installed > from-setup" },
      },
    );
    const { json, statuses } = await p.run();
    expect(statuses).toEqual({ A: "done" });
    expect(p.files(json.branch)).toEqual(["app/main", "edited", "gone", "kept.log", "new.txt"]);
    expect(p.git("show", `${json.branch}:new.txt`)).toBe("half\nwhole");
    expect(p.note("prompt-A-2")).toContain("was cut off");
  });

  test("files that a result calls done still need a session to finish them", async () => {
    const p = await killed(`write; result '{"status":"done"}'`, `result '{"status":"blocked","summary":"No."}'`);
    expect((await p.run()).statuses).toEqual({ A: "blocked" });
  });

  test("a secret in the checkout is masked, and the next session is told", async () => {
    const p = await killed('echo "token $SHOP_TOKEN" > settings', 'cp settings "$NOTES/found"');
    await p.run();
    expect(p.note("found")).toMatch(/^token /);
    expect(p.note("found")).not.toContain(SECRET);
    expect(p.note("prompt-A-2")).toMatch(/masked:\s+- settings/);
  });

  test("each slot's files go to its own story", async () => {
    const p = project({
      plan: prd({ A: [], B: [] }),
      agent: `if [ $N = 1 ]; then write; mark $name; sleep 600; fi; ls > "$NOTES/found-$name"`,
    });
    await killDuring(p, p.planPath, ["A", "B"]);
    expect((await p.run()).statuses).toEqual({ A: "done", B: "done" });
    expect(p.note("found-A")).toContain("A.txt");
    expect(p.note("found-B")).toContain("B.txt");
  });

  test("a file that git would only convert is not taken for the session's", async () => {
    const p = project({ files: { "old.bat": "line\r\n" }, agent: "write; [ $N != 1 ] || { mark A; sleep 600; }" });
    p.write({ ".gitattributes": "*.bat text\n" });
    p.git("add", ".gitattributes");
    p.git("commit", "-m", "Normalise", ".gitattributes");
    await killDuring(p, p.planPath, ["A"]);
    expect(p.files((await p.run()).json.branch)).toEqual(["A.txt"]);
    expect(p.note("prompt-A-2")).toContain("was cut off");
  });

  test("a goal's first session is carried on too", async () => {
    const then = `echo whole >> new.txt; result '{"status":"done","criteria":["It greets"]}'`;
    const p = await killed("echo half > new.txt", then, { goal: "Add a greeting" });
    const { json } = await p.ralph("run", "--json");
    expect(p.git("show", `${json.branch}:new.txt`)).toBe("half\nwhole");
  });
});

test.for([false, true])(
  "a lost runner's successor carries on from its files, with isolation: %s",
  async (isolation) => {
    const agent = "if [ -e cart.txt ]; then echo whole >> cart.txt; else echo half > cart.txt; sleep 600; fi";
    const world = await scene(agent, { config: { isolation, limits: { attempts: 1 } } });
    world.labelled("Shop", prdOf("Cart"));
    await vi.waitUntil(() => world.savedRun()?.stories[0]?.attempts[0]?.checkpoint, PATIENCE);
    world.runner.kill(Number(world.savedRun().leases.workers[0].job));

    const { head } = await world.readyPull({ timeout: PATIENCE.timeout });
    const { id, stories } = world.savedRun();
    expect(world.repo.file("cart.txt", head)).toBe("half\nwhole\n");
    expect(stories[0].attempts.map(({ outcome }) => outcome)).toEqual(["interrupted", "changed"]);
    expect(world.repo.refs(`refs/ralph/${id}/checkpoint/`)).toEqual([]);
  },
);

test("a CLI that is missing is still named as such", async () => {
  const s = await workersOn({ config: { agent: { name: "cursor", path: "/no/such/cli" } } });
  await s.work();
  expect(s.saved().holds.fault.reason).toContain("The agent could not start (/no/such/cli: not found)");
});

describe("a running session's files", () => {
  /** Counts the descriptions that the harness has taken. A touch brings one about, and changes no file. */
  const ROUNDS = `rounds() { for _ in $(seq $1); do taken=$(dirname "$RALPH_RESULT")/checkpoint.json.taken; rm -f "$taken"; until [ -e "$taken" ]; do touch .; sleep 0.1; done; done; }`;

  async function running({ agent, wiring, prepare, ...options }) {
    const s = await workersOn({ ...options, agent: `${ROUNDS}\n${agent}` });
    await prepare?.(s);
    const notes = [];
    const journal = { note: (line) => notes.push(line), transcript: () => ({ write() {}, end() {} }) };
    const working = s.work({ pace: { saveMs: 100, pollMs: 200, checkpointMs: 1000 }, journal, ...wiring });
    const checkpoint = () => s.saved().stories[0].attempts[0]?.checkpoint;
    return {
      ...s,
      notes,
      checkpoint,
      reached: (mark) => s.until(() => s.note(mark) !== undefined),
      changed: ({ start, commit }) => s.remote("diff", "--name-only", start, commit).split("\n"),
      finish() {
        s.mark("go");
        return working;
      },
    };
  }

  test("are saved again when they change, and cause no push while they do not", async () => {
    const s = await running({ agent: "write; await idle; rounds 3; mark idled; await edit; touch more; await go" });
    await vi.waitUntil(() => s.checkpoint() && s.saved().train.verdict, PATIENCE);
    const revision = () => s.remote("rev-parse", "refs/ralph/_state/one");
    const before = revision();
    s.mark("idle");
    await s.reached("idled");
    expect(revision()).toBe(before);
    s.mark("edit");
    await vi.waitUntil(() => s.checkpoint().files.includes("more"), PATIENCE);
    await s.finish();
  });

  test("are forgotten when the agent takes them back", async () => {
    const s = await running({ agent: "touch wrong; await undo; rm wrong; await go; write" });
    await vi.waitUntil(s.checkpoint, PATIENCE);
    s.mark("undo");
    await vi.waitUntil(() => !s.checkpoint(), PATIENCE);
    await s.finish();
  });

  test("pass the rules of any commit before they are pushed", async () => {
    const s = await running({
      files: { ".gitattributes": "*.psd filter=lfs\n*.vault filter=git-crypt\n" },
      agent: `mkdir -p .github/workflows; echo x > .github/workflows/ci.yml; echo x > art.psd; echo x > a.vault
        head -c 11000000 /dev/zero > large; echo x > .env; echo "token ${SECRET}" > settings; ln -s ${SECRET} link
        write; await go; git clean -fdxq; write`,
      wiring: { unpushable: [".github/workflows/"], secrets: () => [SECRET] },
    });
    await vi.waitUntil(() => s.checkpoint()?.files.includes("A.txt"), PATIENCE);
    const saved = s.checkpoint();
    expect(s.changed(saved)).toEqual(["A.txt", "settings"]);
    expect(saved.missing.sort()).toEqual([
      ".github/workflows/ci.yml",
      "a.vault",
      "art.psd",
      "large",
      "link",
      "settings",
    ]);
    expect(s.remote("cat-file", "--batch-all-objects", "--batch")).not.toContain(SECRET);
    await s.finish();
  });

  test("leave out what the CLI's adapter has set aside or put in", async () => {
    const cli = {};
    const s = await running({
      files: { ".cursor/hooks.json": "{}" },
      config: { agent: Object.assign(cli, { name: "cursor", mcp: { docs: { command: "docs", args: [], env: [] } } }) },
      agent: 'ls .cursor > "$NOTES/found"; write; await go',
      prepare({ folder }) {
        cli.path = join(dirname(folder), "cursor");
        writeFileSync(cli.path, `#!/bin/sh\nexec sh ${dirname(folder)}/agent.sh`);
        chmodSync(cli.path, 0o755);
      },
    });
    await vi.waitUntil(s.checkpoint, PATIENCE);
    expect(s.note("found")).toBe("mcp.json\n");
    expect(s.changed(s.checkpoint())).toEqual(["A.txt"]);
    await s.finish();
  });

  test("do not hold the run when the remote refuses them", async () => {
    const s = await running({
      agent: "touch refused; await go; rm refused; write",
      prepare: ({ onPush }) => onPush("! grep -q /checkpoint/"),
    });
    await vi.waitUntil(() => s.notes.some((line) => line.includes("not saved until")), PATIENCE);
    await s.finish();
    expect(s.saved().stories[0]).toMatchObject({ progress: { state: "done" }, attempts: [{ outcome: "changed" }] });
  });
});
