import { spawn } from "node:child_process";
import { createHmac, randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { Agent, request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { parse } from "yaml";
import { WORKFLOW_PATH } from "../../../src/github/workflow.ts";
import { workflowText } from "../../../src/setup/workflow.ts";
import { RUN_FILE } from "../../../src/store/format.ts";
import { stateRef } from "../../../src/store/refs.ts";
import { startGitHub } from "../../support/github/index.ts";
import { projectPath } from "../../support/world.ts";
import { percentile, sum, targets } from "../figures.ts";

const [INSTALLATIONS, RUNS_EACH] = [50, 10];
const [PER_SECOND, SECONDS] = [200, 10];
/** One in ten is relevant, and one in ten of those is a push to the default branch; the rest are commands. */
const RELEVANT = (PER_SECOND * SECONDS) / 10;
const PRD = ["Add a cart", "Show the total", "Apply a coupon", "Check out"].map((task) => `- [ ] ${task}\n`).join("");

/** The built App, in a process of its own, under a steady stream of signed deliveries. */
export async function webhooks(): Promise<string> {
  const github = await startGitHub();
  const app = github.createApp({ manifest: parse(readFileSync(projectPath("app.yml"), "utf8")) });
  const { child, url } = await serve(github, app);
  try {
    const { noise, relevant, commands } = await prepare(github, app, url);
    async function measure(deliveries) {
      const [before, from] = [await cpuMs(url), github.requests.length];
      const answers = await stream(deliveries, app);
      while ((await metric(url, "ralph_webhooks_pending")) > 0) await sleep(100);
      return { answers, cpu: (await cpuMs(url)) - before, calls: github.requests.length - from };
    }
    const irrelevant = (index) => noise[index % noise.length];
    const quiet = await measure(Array.from({ length: PER_SECOND * 2 }, (_, index) => irrelevant(index)));
    const mixed = await measure(
      Array.from({ length: PER_SECOND * SECONDS }, (_, index) =>
        index % 10 ? irrelevant(index) : relevant[index / 10],
      ),
    );
    const lost = commands.filter(({ repo, run, text }) => !repo.file(RUN_FILE, stateRef(run)).includes(text));
    const unanswered = mixed.answers.filter(({ status, ms }) => !(status < 300) || ms > 10_000);
    const waits = mixed.answers.filter((_, index) => index % 10 === 0).map(({ ms }) => ms);
    const shown = (unit, digits) => (value) => `${value.toFixed(digits)}${unit}`;
    const figures = targets([
      { name: "Commands missing from their run", value: lost.length, show: String, atMost: 0 },
      { name: "Deliveries not accepted within 10 s", value: unanswered.length, show: String, atMost: 0 },
      { name: "API calls for irrelevant deliveries", value: quiet.calls, show: String, atMost: 0 },
      { name: "API calls per relevant delivery", value: mixed.calls / RELEVANT, show: shown("", 1) },
      { name: "App's CPU per irrelevant delivery", value: quiet.cpu / quiet.answers.length, show: shown(" ms", 2) },
      { name: "App's CPU per second of load", value: mixed.cpu / SECONDS, show: shown(" ms", 0), atMost: 1000 },
      { name: "Answer to a relevant delivery, median", value: percentile(waits, 0.5), show: shown(" ms", 0) },
      { name: "Answer to a relevant delivery, 99th percentile", value: percentile(waits, 0.99), show: shown(" ms", 0) },
    ]);
    const kilobytes = (sum(noise.map(({ body }) => body.length)) / noise.length / 1000).toFixed(0);
    const load = `${PER_SECOND} deliveries a second for ${SECONDS} s, a tenth of them relevant`;
    const scale = `${INSTALLATIONS * RUNS_EACH} runs in ${INSTALLATIONS} installations`;
    return `${load}, over ${scale}. An irrelevant payload averages ${kilobytes} kB. The local GitHub shares the machine.\n\n${figures}`;
  } finally {
    child.kill("SIGKILL");
    await github.close();
  }
}

async function serve(github, app) {
  const env = {
    APP_ID: String(app.id),
    PRIVATE_KEY: app.privateKey,
    WEBHOOK_SECRET: app.webhookSecret,
    GITHUB_API_URL: github.apiUrl,
    RALPH_SWEEP_SECONDS: "0",
    PORT: "0",
  };
  const child = spawn(process.execPath, [projectPath("dist/ralph.js"), "serve"], {
    env,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const [first] = await Promise.race([once(child.stdout, "data"), once(child, "exit")]);
  if (!Buffer.isBuffer(first)) throw new Error("The App did not start.");
  child.stdout.resume();
  return { child, url: JSON.parse(first.toString().split("\n")[0]).url };
}

/** One run is started through the App, and the others are copies of it. The deliveries are recorded, not sent. */
async function prepare(github, app, appUrl) {
  const [maintainer, bot] = [github.createUser("maintainer", "write"), github.createUser(app.bot.login, "write")];
  const files = { [WORKFLOW_PATH]: workflowText({ uses: "acme/ralph/action@v0", defaultBranch: "main", appUrl }) };
  const [first, ...repos] = Array.from({ length: INSTALLATIONS + 1 }, (_, index) => {
    const repo = github.createRepo(`team-${index}/shop`, { files });
    app.install(repo);
    return repo;
  });
  app.webhookUrl = `${appUrl}/api/github/webhooks`;
  maintainer.label(maintainer.openIssue(first, { title: "Cart", body: PRD }), "ralph");
  await github.settled();
  const model = first.file(RUN_FILE, stateRef("issue-1-1"));
  app.webhookUrl = undefined;
  const runs = Array.from({ length: INSTALLATIONS * RUNS_EACH }, (_, index) => {
    const repo = repos[index % INSTALLATIONS];
    const issue = maintainer.openIssue(repo, { title: "Cart", body: PRD, labels: ["ralph", "ralph:running"] });
    const id = `issue-${issue.number}-1`;
    const run = JSON.parse(model.replaceAll("issue-1-1", id).replaceAll(first.sha(), repo.sha()));
    Object.assign(run, { issue: issue.number, branch: `ralph/${issue.number}-cart` });
    run.github.statuses[1].id = bot.comment(issue, "Status").id;
    bot.createRef(repo, stateRef(id), { [RUN_FILE]: JSON.stringify(run), [WORKFLOW_PATH]: null });
    return { repo, issue, run: id };
  });

  app.webhookUrl = `${appUrl}/api/github/webhooks`;
  github.webhooks.drop(undefined, { times: Infinity });
  function recorded(act) {
    const from = github.deliveries.length;
    act();
    return github.deliveries.slice(from).map(({ name, payload }) => signed(app, name, payload));
  }
  const noise = repos.flatMap((repo) =>
    recorded(() => {
      maintainer.comment(maintainer.openIssue(repo, { title: "Bug", body: "It breaks", labels: ["bug"] }), "Same here");
      maintainer.push(repo, { branch: "fix", files: { "fix.txt": "x" } });
      maintainer.review(maintainer.openPull(repo, { head: "fix" }), { body: "Rename it" });
    }),
  );
  const commands = [];
  const relevant = Array.from({ length: RELEVANT }, (_, index) => {
    // Every fifth command is for the run before it, so that handlers meet.
    const { repo, issue, run } = runs[((index % 5 === 1 ? index - 1 : index) * 7) % runs.length];
    if (index % 10 === 9) return recorded(() => maintainer.push(repo, { files: { "news.txt": `${index}` } }))[0];
    const text = `Follow rule ${index}.`;
    commands.push({ repo, run, text });
    return recorded(() => maintainer.comment(issue, `/ralph steer ${text}`))[0];
  });
  return { noise, relevant, commands };
}

function signed(app, name, payload) {
  const body = JSON.stringify(payload);
  const signature = `sha256=${createHmac("sha256", app.webhookSecret).update(body).digest("hex")}`;
  const headers = { "x-github-event": name.split(".")[0], "x-hub-signature-256": signature };
  return { body, headers: { ...headers, "content-type": "application/json" } };
}

/** Sends on schedule, whether or not earlier deliveries have been answered. */
async function stream(deliveries, app) {
  const [agent, start, answers] = [new Agent({ keepAlive: true }), performance.now(), []];
  for (const [index, { body, headers }] of deliveries.entries()) {
    const due = start + (index * 1000) / PER_SECOND;
    if (due > performance.now()) await sleep(due - performance.now());
    const options = { method: "POST", agent, headers: { ...headers, "x-github-delivery": randomUUID() } };
    const status = once(request(app.webhookUrl, options).end(body), "response").then(
      ([response]) => response.resume().statusCode,
      () => undefined,
    );
    answers.push(status.then((code) => ({ status: code, ms: performance.now() - due })));
  }
  return Promise.all(answers).finally(() => agent.destroy());
}

async function metric(url, name) {
  return Number(new RegExp(`^${name} (.*)$`, "m").exec(await (await fetch(`${url}/metrics`)).text())[1]);
}

async function cpuMs(url) {
  return (await metric(url, "process_cpu_seconds_total")) * 1000;
}
