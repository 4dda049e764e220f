import { describe, expect, test } from "vitest";
import { prdOf, scene } from "../action/scene.ts";
import { prd, project } from "../support/project.ts";

const COUNT = 'echo >> "$NOTES/setups"';
const setups = (p) => p.note("setups").length;

describe("one setup serves every seat", () => {
  /** Like an editable install, it names the checkout. It also leaves things in the home and in the caches. */
  const setup = `mkdir deps; od -An -N8 -tx8 /dev/urandom > deps/id; echo clean > deps/lib
    echo "$PWD/src" > deps/editable; ln -s "$PWD/src" deps/link
    for place in ~/.browsers "\${XDG_CACHE_HOME:-$HOME}/modules"; do mkdir -p "$place"; cp deps/id "$place/$(tr -d ' ' < deps/id)"; done`;
  const isWhole = `id=$(tr -d ' ' < deps/id); grep -qx clean deps/lib && [ "$(cat deps/editable)" -ef src ] && [ deps/link -ef src ] &&
    [ -e ~/.browsers/$id ] && [ -e "\${XDG_CACHE_HOME:-$HOME}/modules/$id" ]`;
  // The first story of each slot spoils its copy, and the third leaves its copy for the fourth.
  const agent = `${isWhole} || id=spoilt; echo $id > $RALPH_STORY.txt; case $RALPH_STORY in *[12]) echo tampered > deps/lib;; esac`;
  const config = { agent: { command: agent }, setup, gates: { test: isWhole }, parallel: 2 };
  const files = { ".gitignore": "deps\n", "src/a.txt": "a\n" };
  const stories = ["US-001", "US-002", "US-003", "US-004"];
  function expectOneInstall(read) {
    const ids = stories.map((story) => read(`${story}.txt`).trim());
    expect(ids[0]).toMatch(/^[0-9a-f]{16}$/);
    expect(ids).toEqual(stories.map(() => ids[0]));
  }
  const plan = prd({ "US-001": [], "US-002": [], "US-003": ["US-001", "US-002"], "US-004": ["US-003"] });

  test.each([
    ["unconfined", false],
    ["confined", true],
  ])("that is %s, and none alters another's copy", async (_, isolation) => {
    const p = project({ plan, files, config: { ...config, isolation } });
    const { json, code, stderr } = await p.run();
    expect(code, stderr).toBe(0);
    expectOneInstall((path) => p.git("show", `${json.branch}:${path}`));
  });

  test("that is isolated, and none alters another's copy", async () => {
    const world = await scene(agent, { files, config: { ...config, isolation: true } });
    world.labelled("Shop", prdOf("A", "B", "C", "D"));
    const { head } = await world.readyPull({ timeout: 120_000 });
    expectOneInstall((path) => world.repo.file(path, head));
  });
});

test("setup runs once for the stories, and once more for the last check", async () => {
  const p = project({ plan: prd({ A: [], B: [], C: [], D: ["A"] }), config: { setup: `mkdir deps; ${COUNT}` } });
  expect((await p.run()).code).toBe(0);
  expect(setups(p)).toBe(2);
});

test.each([
  ["a binary file that names the checkout", `printf '%s\\0' "$PWD" > made`, `[ "$(tr -d '\\0' < made)" = "$PWD" ]`],
  ["a script that uses the seat's number", "sh database.sh", '[ -e "$NOTES/database-$RALPH_SLOT" ]'],
  ["work outside the checkout", 'touch "$NOTES/$(pwd | cksum)"', '[ -e "$NOTES/$(pwd | cksum)" ]'],
  [
    "an environment that is named after the checkout",
    'touch made; mkdir -p "$WORKON_HOME/$(pwd | cksum)"',
    '[ -e "$WORKON_HOME/$(pwd | cksum)" ]',
  ],
])("each unconfined checkout runs a setup with %s", async (_, setup, isOwn) => {
  const files = { "database.sh": 'touch made "$NOTES/database-$RALPH_SLOT"' };
  const p = project({ agent: `${isOwn} && write`, files, config: { setup, gates: { test: isOwn } } });
  const { statuses, stderr } = await p.run();
  expect(statuses).toEqual({ A: "done" });
  expect(p.sessions()).toEqual(["implement A"]);
  expect(stderr).toContain("Each checkout runs setup for itself");
});

describe("a setup that fails on the base", () => {
  const plan = prd({ A: [], B: [], C: [] });

  test("is tried once more, raises one question and starts no agent", async () => {
    const p = project({ plan, config: { setup: `${COUNT}; exit 1` } });
    const { json } = await p.run();
    expect(json.questions).toHaveLength(1);
    expect(p.sessions()).toEqual([]);
    expect(setups(p)).toBe(2);
  });

  test("only once is made good before any agent starts", async () => {
    const setup = `${COUNT}; [ $(wc -l < "$NOTES/setups") -gt 1 ] && mkdir deps`;
    const p = project({ plan, agent: "[ -d deps ] && write", config: { setup } });
    expect((await p.run()).statuses).toEqual({ A: "done", B: "done", C: "done" });
    expect(p.sessions()).toHaveLength(3);
  });
});

test("the install for a changed manifest starts from the shared one, and the last check's from nothing", async () => {
  const manifest = (more) => ({
    name: "shop",
    scripts: { postinstall: 'echo >> .runs; wc -l < .runs | xargs >> "$NOTES/runs"' },
    dependencies: { one: "file:one", ...more },
  });
  const library = (name) => JSON.stringify({ name, version: "1.0.0" });
  const p = project({
    plan: prd({ A: [], B: ["A"] }),
    agent: `[ $RALPH_STORY = A ] && cp "$NOTES/manifest" package.json || { [ -e node_modules/two ] && write; }`,
    files: {
      "package.json": JSON.stringify(manifest()),
      "one/package.json": library("one"),
      "two/package.json": library("two"),
    },
  });
  p.write({ manifest: JSON.stringify(manifest({ two: "file:two" })) }, p.env.NOTES);
  expect((await p.run()).statuses).toEqual({ A: "done", B: "done" });
  expect(p.note("runs")).toBe("1\n2\n1\n");
});

test("after a setup of its own, an agent's git sees an edit that keeps a file's size and second", async () => {
  const p = project({
    files: { "limit.txt": "1\n" },
    config: { setup: "true $RALPH_SLOT" },
    agent:
      'cp -p limit.txt "$NOTES/was"; echo 2 > limit.txt; touch -r "$NOTES/was" limit.txt; git status -s > "$NOTES/status"',
  });
  await p.run();
  expect(p.note("status")).toContain("limit.txt");
});
