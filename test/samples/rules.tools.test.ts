import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { prdOf, scene, WRITE_FILE } from "../action/scene.ts";
import { scratch } from "../sandbox/scene.ts";
import { signedByGitHub } from "../support/github/git/rulesets.ts";
import { run } from "./services.ts";

const patience = { timeout: 120_000 };

test("a ruleset that blocks Ralph's branches is named before any job starts, unless the App may bypass it", async () => {
  const ruleset = { name: "Lock down", include: ["**"], rules: ["update"], bypass: [] };
  const world = await scene(WRITE_FILE, { rulesets: [ruleset] });
  const { body } = await world.commentOn(world.labelled("Shop", prdOf("Cart")), /Lock down/);
  expect(body).toMatch(/ralph\/1-shop.*Restrict updates.*exclude/s);
  expect(world.workers()).toEqual([]);

  ruleset.bypass.push(world.app.login);
  world.labelled("Shop", prdOf("Cart"));
  expect((await world.readyPull(patience)).head).toBe("ralph/2-shop");
});

test("where GitHub does not sign, required signatures hold the run until there is a key, which then signs the very commits that were checked", async () => {
  const key = join(scratch(), "key");
  await run("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]);
  const env = {};
  const world = await scene(`env >"$RALPH_STORY.txt"`, {
    rulesets: [{ name: "Signed", include: ["**"], rules: ["required_signatures"] }],
    signsCommits: false,
    signingKeys: { "signer@example.com": readFileSync(`${key}.pub`, "utf8") },
    machine: { env },
  });
  const issue = world.labelled("Shop", prdOf("Cart", "Tax"));
  await world.commentOn(issue, /requires signed commits.*RALPH_SIGNING_KEY/s);
  await world.github.settled();
  expect(world.savedRun().stories.flatMap(({ attempts }) => attempts)).toEqual([]);

  Object.assign(env, {
    RALPH_SIGNING_KEY: readFileSync(key, "utf8").trim(),
    RALPH_SIGNING_IDENTITY: "Signer <signer@example.com>",
  });
  world.maintainer.comment(issue, "/ralph resume");
  const { head } = await world.readyPull(patience);
  expect(world.repo.commits(head)[0]).toMatchObject({
    sha: world.savedRun().train.verdict.commit,
    committer: { name: "Signer" },
  });
  expect(world.repo.file("US-001.txt", head)).not.toContain("SIGNING");
});

test.each(["**", "main"])(
  "without a key, signatures required on %s come from GitHub, before the gates",
  async (glob) => {
    const world = await scene(WRITE_FILE, {
      rulesets: [{ name: "Signed", include: [glob], rules: ["required_signatures"] }],
    });
    world.labelled("Shop", prdOf("Cart", "Tax"));
    const { head } = await world.readyPull(patience);
    const commits = world.repo.commits(head).slice(0, 2);
    expect(commits.map(({ sha }) => signedByGitHub.has(sha))).toEqual([true, true]);
    expect(commits[0].sha).toBe(world.savedRun().train.verdict.commit);
    expect(world.repo.paths(head)).toEqual(expect.arrayContaining(["US-001.txt", "US-002.txt"]));
  },
);

test("`base`, `branch` and `landEvery` are honoured", async () => {
  const config = { base: "develop", branch: "bot/{issue}-{slug}", landEvery: "1h", parallel: 1 };
  const world = await scene(WRITE_FILE, { config });
  world.maintainer.push(world.repo, { branch: "develop", files: { "develop.txt": "" } });
  world.labelled("Shop", prdOf("Cart", "Tax", "Receipt", "Refund"));
  expect(await world.readyPull(patience)).toMatchObject({ base: "develop", head: "bot/1-shop" });
  expect(world.repo.paths("bot/1-shop")).toEqual(expect.arrayContaining(["develop.txt", "US-004.txt"]));
  expect(world.github.pushes.filter(({ ref }) => ref === "refs/heads/bot/1-shop").length).toBeLessThanOrEqual(2);
});
