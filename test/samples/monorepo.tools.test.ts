import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { scratch } from "../sandbox/scene.ts";
import { openSample, PATIENCE_MS } from "./sample.ts";
import { startPostgres, startRegistry, tool } from "./services.ts";

test("a pnpm monorepo with PostgreSQL, Playwright, a private registry, commitlint and a template", {
  timeout: PATIENCE_MS,
}, async () => {
  const folder = scratch();
  const [postgres, registry] = await Promise.all([startPostgres(join(folder, "data")), startRegistry(folder)]);
  onTestFinished(() => Promise.all([postgres.stop(), registry.stop()]));
  expect((await fetch(`${registry.url}@acme%2fmoney`)).status).toBe(401);
  const { repo, build, workers, savedRun } = await openSample("monorepo", "A pnpm monorepo", {
    files: { ".npmrc": registry.npmrc, "pnpm-lock.yaml": readFileSync(tool("registry/pnpm-lock.yaml"), "utf8") },
    secrets: { NPM_TOKEN: registry.token },
    ports: { 5432: postgres.port },
    machine: { env: { npm_config_registry: registry.url } },
  });

  const pull = await build();
  const { branch, stories } = savedRun();
  expect(stories.map(({ attempts, progress }) => [attempts.length, progress.landing.gates])).toEqual([
    [1, ["format", "test"]],
    [1, ["format", "test"]],
  ]);
  expect(repo.commits(branch).map(({ message }) => message.split("\n")[0])).toEqual([
    "feat(web): let people pay",
    "feat(orders): total the orders",
    "Initial commit",
  ]);
  expect(pull.title).toBe("feat(orders): checkout");
  expect(pull.body).toMatch(
    /## What changed\n\n.*Orders have a total.*## How it was tested\n\n\|.*## Screenshots.*- \[ \] I have told/s,
  );
  const [, commit] = /\/blob\/(\w+)\/pay\.png/.exec(pull.body);
  expect(repo.file("pay.png", commit)).toContain("PNG");
  expect(stories[0].attempts[0]).toMatchObject({ cpuMs: expect.any(Number), peakBytes: expect.any(Number) });

  expect(repo.file("pnpm-lock.yaml", branch)).toContain("@acme/money");
  expect(repo.file(".npmrc", branch)).toBe(registry.npmrc);
  expect(repo.file("seen.txt", branch)).toBe("NPM_TOKEN=held-by-ralph\n".repeat(2));
  expect(JSON.stringify([workers().map(({ log }) => log), savedRun()])).not.toContain(registry.token);
});
