import { strict as assert } from "node:assert";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { parse } from "yaml";
import { RESERVATION_MS } from "../../src/run/github-record.ts";
import { holdsOf } from "../../src/run/holds.ts";
import { statusOf } from "../../src/run/status.ts";
import { createWorld } from "../simulation/world.ts";
import { projectPath, startWorld } from "../support/world.ts";

const STORIES = ["A", "B", "C"];
const PLAN = JSON.stringify({
  name: "Shop",
  userStories: STORIES.map((id) => ({ id, title: `Build ${id}`, passes: false, dependsOn: id === "C" ? ["A"] : [] })),
});
/** A and B collide, and B's first try breaks the gate. */
const AGENT = `
  case $RALPH_KIND in
    implement) echo $RALPH_STORY > $RALPH_STORY.txt; grep -q $RALPH_STORY shared || echo $RALPH_STORY >> shared; [ $RALPH_STORY != B ] || touch broken;;
    repair) rm -f broken;;
    resolve) grep -v '^[<=>]' shared > both; mv both shared;;
  esac`;
const KILLS_PER_RUN = 2;
const PATIENCE_MS = 240_000;

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** `ralph serve` as a process of its own, which a supervisor restarts. */
async function superviseApp({ github, repo }) {
  const registered = github.createApp({ manifest: parse(readFileSync(projectPath("app.yml"), "utf8")) });
  registered.install(repo);
  const port = await freePort();
  repo.variables.RALPH_APP_URL = `http://127.0.0.1:${port}`;
  registered.webhookUrl = `${repo.variables.RALPH_APP_URL}/api/github/webhooks`;
  const env = {
    APP_ID: String(registered.id),
    PRIVATE_KEY: registered.privateKey,
    WEBHOOK_SECRET: registered.webhookSecret,
    GITHUB_API_URL: github.apiUrl,
    RALPH_OIDC_ISSUER: github.oidcIssuer,
    RALPH_SWEEP_SECONDS: "15",
    PORT: String(port),
  };
  const start = () => spawn(process.execPath, [projectPath("dist/ralph.js"), "serve"], { env, stdio: "ignore" });
  let child = start();
  async function kill() {
    if (child.exitCode === null && child.kill("SIGKILL")) await once(child, "exit");
  }
  return {
    kill,
    async restart() {
      await kill();
      child = start();
    },
  };
}

/** Runs several issues at once while processes are killed and a tenth of API calls fail. Throws unless all end right. */
export async function runChaos({ seed, runs }) {
  const { random, pick } = createWorld(seed);
  const config = {
    agent: { command: AGENT },
    gates: { test: "[ ! -e broken ]" },
    review: false,
    parallel: 2,
    sync: "1s",
  };
  const world = await startWorld({ app: false, config, files: { shared: "start\n" } });
  const { github, repo, runner } = world;
  const app = await superviseApp(world);
  github.faults.failRandomly({ rate: 0.1, seed });
  const startedAt = Date.now();
  const issues = Array.from({ length: runs }, () => world.labelled("Shop", `\`\`\`json\n${PLAN}\n\`\`\``));
  const kills = { app: 0, workers: 0 };
  const killed = new Map();
  const runOf = (issue) => world.savedRun(`issue-${issue.number}-1`);
  const isOver = (issue) => issue.labels.includes("ralph:done") && isQuiet(runOf(issue));
  try {
    while (!issues.every(isOver)) {
      const saved = issues.filter((issue) => !issue.labels.includes("ralph:done")).map(runOf);
      const [hold] = saved.flatMap((run) => (run ? holdsOf(run) : []));
      assert(!hold, hold?.reason);
      assert(
        Date.now() - startedAt < PATIENCE_MS + 2 * RESERVATION_MS,
        `stuck: ${saved.map((run) => run && statusOf(run))}`,
      );
      await sleep(1000 + random() * 2000);
      // Mostly a job that is at work, since one that is still starting has nothing to lose.
      const working = saved.flatMap((run) => run?.leases.workers.map(({ job }) => Number(job)) ?? []);
      const isAny = random() < 0.15;
      const jobs = repo.runs.filter(({ id, status }) => status === "in_progress" && (isAny || working.includes(id)));
      const victim = pick(jobs.filter(({ inputs }) => inputs?.run && (killed.get(inputs.run) ?? 0) < KILLS_PER_RUN));
      if (victim) {
        killed.set(victim.inputs.run, (killed.get(victim.inputs.run) ?? 0) + 1);
        runner.kill(victim.id);
        kills.workers++;
      }
      if (kills.app < 2 && kills.workers > 0 && random() < 0.15) {
        await app.restart();
        kills.app++;
      }
    }
    for (const issue of issues) checkEnding(repo, issue, runOf(issue));
    return kills;
  } catch (error) {
    const endings = repo.runs.flatMap(({ inputs, jobs }) =>
      jobs
        .filter(({ log }) => log.length > 0)
        .map(({ conclusion, log }) => `${inputs?.run} ${conclusion}: ${log.slice(-3).join(" ").slice(0, 300)}`),
    );
    throw new Error([error.message, ...endings].join("\n"), { cause: error });
  } finally {
    await app.kill();
    await world.close();
  }
}

function isQuiet(run) {
  return run.leases.workers.length === 0 && run.notices.every(({ id }) => run.github.notices[id]?.state === "made");
}

function checkEnding(repo, issue, { id, branch, notices }) {
  const subjects = repo.commits(branch).map(({ message }) => message.split("\n")[0]);
  assert.deepEqual(subjects.sort(), [...STORIES.map((id) => `${id}: Build ${id}`), "Initial commit"]);
  assert.deepEqual(repo.file("shared", branch).trim().split("\n").sort(), [...STORIES, "start"]);
  assert(!repo.paths(branch).includes("broken"), "a broken story landed");
  const pulls = repo.pulls.filter(({ body }) => body.includes(`ralph:run ${id} `));
  assert.deepEqual(
    pulls.map(({ draft }) => draft),
    [false],
  );
  assert.match(pulls[0].body, new RegExp(`Closes #${issue.number}\\b`));
  const markers = issue.comments.map(({ body }) => body.split("\n")[0]);
  assert.equal(new Set(markers).size, markers.length, "a comment was posted twice");
  assert.equal(notices.filter(({ kind }) => kind === "DONE").length, 1);
}
