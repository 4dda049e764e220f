import { execFileSync, spawnSync } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { prdOf, scene } from "../action/scene.ts";
import { answer } from "../support/claims.ts";
import { project } from "../support/project.ts";

const TOKEN = `ghp_${"a1B2".repeat(9)}`;
const PRINT_TOKEN = `echo ghp_$(printf 'a1B2%.0s' 1 2 3 4 5 6 7 8 9)`;

describe("locally", () => {
  test.each([
    ["PGPASSWORD", "k3ep-me-out"],
    ["SECRET_KEY_BASE", "0f1e2d3c4b5a69788796a5b4"],
    ["DB_PASSWORD", "hunter2hunt2"],
    ["DATABASE_URL", "postgres://shop:k3ep-me-out@localhost/shop"],
  ])("the value of %s is masked, and the rest of its file is kept", async (name, value) => {
    const p = project({ agent: `[ $N = 2 ] || printf 'first\\n%s\\nlast\\n' "$${name}" > settings` });
    p.env[name] = value;
    const { json } = await p.run();
    expect(p.git("show", `${json.branch}:settings`)).toMatch(/^first\n(postgres:..shop:)?\*\*\*(@.*)?\nlast$/);
    expect(p.note("prompt-A-2")).toContain("settings holds one of the job's secrets in line 2");
  });

  test("a password that the repository holds already is no secret", async () => {
    const p = project({
      agent: "echo 'Start storefront first' > notes",
      files: { "compose.yml": "image: storefront" },
    });
    p.env.PGPASSWORD = "storefront";
    expect((await p.run()).json.stories).toMatchObject([{ status: "done", attempts: 1 }]);
  });

  test("no log or recording holds a token or a private key that the agent prints", async () => {
    const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
    const key = privateKey.export({ type: "pkcs8", format: "pem" });
    const p = project({ agent: `write; ${PRINT_TOKEN}; cat "$HOME/key.pem"; echo printed` });
    p.write({ "key.pem": key }, p.env.HOME);
    const folder = join(p.env.HOME, "recording");
    const { stderr } = await p.run("--verbose", "--record", folder);
    for (const text of [stderr, readFileSync(join(folder, "A-implement-1.json"), "utf8")]) {
      expect(text).toContain("printed");
      expect(text).not.toContain(TOKEN);
      expect(text).not.toContain(key.split("\n")[1]);
    }
  });

  test("a private key is masked in a gate's output even where that is cut", async () => {
    const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
    const key = privateKey.export({ type: "pkcs8", format: "pem" });
    const gate = '[ ! -e broken ] || { seq 3000; cat "$HOME/key.pem"; printf "%7000s\\n" end; false; }';
    const p = project({ agent: "write; touch broken", config: { gates: { test: gate } } });
    p.write({ "key.pem": key }, p.env.HOME);
    await p.run();
    expect(p.note("prompt-A-2")).toMatch(/3000\n\*\*\*\n +end\n/);
  });

  test("a test's key and a URL that the repository holds can be moved and copied", async () => {
    const key = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ type: "pkcs8", format: "pem" });
    const files = { "key.pem": key, "urls.txt": "postgres://shop:s3cret@db.example.com/shop\n" };
    const p = project({ agent: "mkdir -p test; mv key.pem test; cp urls.txt test", files });
    const { json } = await p.run();
    expect(json.stories).toMatchObject([{ status: "done", attempts: 1 }]);
    expect(p.git("show", `${json.branch}:test/key.pem`)).toBe(key.trim());
  });

  test("a secret in an agent's summary reaches no commit, state or log", async () => {
    const said = `printf '{"status":"done","summary":"Used %s","learnings":["Use %s"]}' $DB_PASSWORD $DB_PASSWORD`;
    const p = project({ agent: `write; echo $DB_PASSWORD; ${said} > "$RALPH_RESULT"` });
    p.env.DB_PASSWORD = "k3ep-me-out";
    const { json, stdout, stderr } = await p.run("--verbose");
    expect(p.git("log", "--format=%B", json.branch)).toContain("Used ***");
    expect(stdout + stderr).not.toContain(p.env.DB_PASSWORD);
    expect(spawnSync("grep", ["-rl", p.env.DB_PASSWORD, p.folder], { encoding: "utf8" }).stdout).toBe("");
  });

  test("a new .env, and what the user's own git ignores, stay out of the commit", async () => {
    const p = project({ agent: "write; mkdir api; touch .env api/.env.local .env.example notes.private scratch" });
    p.write({ ".config/git/ignore": "*.private\r\n" }, p.env.HOME);
    p.write({ ".git/info/exclude": "/scratch\n" });
    expect(p.files((await p.run()).json.branch)).toEqual([".env.example", "A.txt"]);
  });

  test.each([
    ["is known to encrypt", "git-crypt", "true"],
    ["the user's git requires", "scramble", "true"],
    ["the agent takes off the file", "git-crypt", "rm .gitattributes"],
  ])("a file under a filter that %s is refused by name", async (_, filter, more) => {
    const p = project({
      agent: `write; [ $N = 2 ] || { echo plain > keys.txt; ${more}; }`,
      files: { ".gitattributes": `keys.txt filter=${filter}\n` },
    });
    p.git("config", "filter.scramble.required", "true");
    expect(p.files((await p.run()).json.branch)).not.toContain("keys.txt");
    expect(p.note("prompt-A-2")).toContain(`keys.txt needs the git filter "${filter}"`);
  });

  test("a file under a filter that is only a convenience is committed", async () => {
    const p = project({ files: { ".gitattributes": "*.txt filter=nbstripout\n" } });
    expect(p.files((await p.run()).json.branch)).toEqual(["A.txt"]);
  });

  test("a throwaway key that the agent insists on is a question, and lands once it is allowed", async () => {
    const p = project({ agent: `{ seq 300; ${PRINT_TOKEN}; } > fixture.txt` });
    expect((await p.run()).json.questions).toMatchObject([{ text: expect.stringContaining("fixture.txt") }]);
    await p.ralph("answer", "Q1", "allow");
    const { json } = await p.run();
    expect(p.git("show", `${json.branch}:fixture.txt`)).toMatch(new RegExp(`300\n${TOKEN}$`));
    expect(p.note("prompt-A-3")).toContain("A person has allowed it");
  });
});

test("on a runner, neither a URL's password nor a token that the agent prints reaches GitHub", async () => {
  const password = "pa55-of-the-db";
  const agent = `${PRINT_TOKEN}; echo "$DATABASE_URL" | tee url.txt; echo more >> broken
    result() { echo "$1" > "$RALPH_RESULT"; }; ${answer({ summary: "Tried" })}`;
  const world = await scene(agent, {
    config: { env: ["DATABASE_URL"], gates: { test: '[ ! -e broken ] || ! echo "$DATABASE_URL"' } },
    machine: { env: { DATABASE_URL: `postgres://shop:${password}@db/shop` } },
  });
  const issue = world.labelled("Shop", prdOf("Cart"));
  await world.commentOn(issue, /BLOCKED/);
  await world.github.settled();
  const { repo } = world;
  const published = [
    execFileSync("git", ["--git-dir", repo.gitDir, "cat-file", "--batch", "--batch-all-objects"]).toString("latin1"),
    ...issue.comments.map(({ body }) => body),
    JSON.stringify(repo.checkRuns.map(({ output }) => output)),
    ...world.workers()[0].log,
  ].join("\n");
  expect(published).toContain("postgres://shop:***@db/shop");
  expect(published).not.toMatch(new RegExp(`${password}|${TOKEN}`));
});
