import { readFileSync } from "node:fs";
import { expect, onTestFinished } from "vitest";
import { parse, stringify } from "yaml";
import { startApp } from "../../src/app/server.ts";
import { createOctokit } from "../../src/github/client.ts";
import { runEventJob } from "../../src/github/event-job.ts";
import { sweep } from "../../src/github/sweep.ts";
import { gitHubStore } from "../../src/store/open.ts";
import { startGitHub } from "../support/github/index.ts";
import { SHIPPED_WORKFLOWS } from "../support/world.ts";
import { standIn } from "./stand-in.ts";

export const MODES = ["with the App", "with event jobs"];
export const WORKFLOW = ".github/workflows/ralph.yml";
export const MINUTE = 60_000;

function shipped(path) {
  return readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");
}

/** Independent stories, one for each id. */
export function prd(...ids) {
  const stories = ids.map(
    (id) => `### ${id}: Build ${id}\n\n**Depends on:** none\n\n**Acceptance Criteria:**\n- [ ] ${id} works\n`,
  );
  return `# Cart\n\n## User Stories\n\n${stories.join("\n")}`;
}

export function appEnv(github, app) {
  return {
    APP_ID: String(app.id),
    PRIVATE_KEY: app.privateKey,
    WEBHOOK_SECRET: app.webhookSecret,
    PORT: "0",
    GITHUB_API_URL: github.apiUrl,
    RALPH_OIDC_ISSUER: github.oidcIssuer,
    LOG_LEVEL: "error",
  };
}

/**
 * A repository on the local GitHub with the shipped workflow, served by the real App, by event jobs, or by "both".
 * A worker's job waits until the test plays it with `worker()`.
 */
export async function stage({ mode = MODES[0], config = {}, files = {}, env = {}, ...settings } = {}) {
  const parked = [];
  const github = await startGitHub({ runner });
  let server;
  onTestFinished(async () => {
    await server?.stop();
    await github.close();
  });
  const allFiles = {
    ...SHIPPED_WORKFLOWS,
    ".github/ralph.yml": stringify({ gates: { test: "npm test" }, review: false, ...config }),
    ...files,
  };
  const repo = github.createRepo("acme/shop", {
    files: Object.fromEntries(Object.entries(allFiles).filter(([, text]) => text !== undefined)),
    actionsCanCreatePullRequests: true,
    ...settings,
  });
  const app = github.createApp({ manifest: parse(shipped("app.yml")) });
  const installation = app.install(repo);
  if (mode !== MODES[1]) {
    server = await startApp({ ...appEnv(github, app), ...env });
    app.webhookUrl = `${server.url}/api/github/webhooks`;
    if (mode === MODES[0]) repo.variables.RALPH_APP_URL = server.url;
  }

  /** As the App, or as a job that has no App. */
  function hub(job) {
    const isApp = !job || mode === MODES[0];
    const token = async () => (isApp ? installation.token() : job.env.GITHUB_TOKEN);
    return {
      ...repo.params,
      octokit: createOctokit({ baseUrl: github.apiUrl, token }),
      self: isApp ? app.bot.login : "github-actions[bot]",
      url: `${github.url}/${repo.fullName}`,
      now: github.clock.now,
      webhook: env.RALPH_WEBHOOK_URL,
    };
  }

  async function runner(job) {
    if (!(job.workflowPath in SHIPPED_WORKFLOWS)) return world.ci(job);
    if (job.key === "event") {
      await runEventJob(hub(job), String(job.runId), job.event).catch((error) => {
        if (!job.signal.aborted) github.violations.push(error.stack);
      });
      return "success";
    }
    return new Promise((finish) => {
      job.signal.addEventListener("abort", () => finish("cancelled"));
      parked.push({ ...job, finish });
    });
  }

  /** Waits until every event has been handled. */
  async function quiet() {
    const isOver = (run) =>
      run.status === "completed" || (run.event === "workflow_dispatch" && !run.jobs[0]?.conclusion);
    await github.until(() => github.deliveries.every(({ status }) => status) && repo.runs.every(isOver));
    const failed = github.deliveries.filter(({ status }) => ![200, 202, "dropped"].includes(status));
    expect(failed.map(({ name, status }) => `${name}: ${status}`)).toEqual([]);
  }

  const maintainer = github.createUser("maintainer", "write");
  const world = {
    github,
    repo,
    app,
    server,
    maintainer,
    outsider: github.createUser("outsider", "read"),
    hub,
    quiet,
    ci: async (_job) => "success",
    jobs: () => repo.runs.filter(({ event }) => event === "workflow_dispatch"),
    run: async (id = "issue-1-1") => (await gitHubStore(hub()).load(id))?.run,
    async start(body = prd("US-1", "US-2"), labels = []) {
      const issue = maintainer.openIssue(repo, { title: "Cart", body });
      maintainer.label(issue, ...labels, "ralph");
      await quiet();
      return issue;
    },
    /** Comments, and gives Ralph's replies. */
    async say(thread, body, who = maintainer) {
      const { id } = who.comment(thread, body);
      await quiet();
      return thread.comments.filter((comment) => comment.id > id).map((comment) => comment.body);
    },
    async relabel(issue) {
      maintainer.unlabel(issue, "ralph");
      await quiet();
      maintainer.label(issue, "ralph");
      await quiet();
    },
    async sweep() {
      if (mode === MODES[1]) repo.fireSchedule();
      else await sweep(hub());
      await quiet();
    },
    /** What GITHUB_TOKEN pushes starts no CI until a writer allows it. */
    async approveCi() {
      const waiting = repo.runs.findLast(({ conclusion }) => conclusion === "action_required");
      if (waiting) maintainer.rerun(waiting);
      await quiet();
    },
    async takeJob() {
      return github.until(() => parked.shift());
    },
    async worker() {
      const job = await world.takeJob();
      return standIn(hub(job), job, world);
    },
    /** A run whose stories have all landed. */
    async finished(...ids) {
      const issue = await world.start(prd(...ids));
      const worker = await world.worker();
      for (const id of ids) await worker.land(id);
      await worker.leave();
      return { issue, pull: repo.pulls[0] };
    },
    /** Requests that change something that people see, from the `from`th request on. */
    writes: (from = 0) =>
      github.requests.slice(from).filter(({ route }) => !/^GET|graphql|access_tokens|disable$/.test(route)),
  };
  return world;
}

export function statusOf(thread) {
  return thread.comments.find(({ body }) => body.startsWith("<!-- ralph:status"))?.body;
}

export function commentsWith(thread, text) {
  return thread.comments.filter(({ body, user }) => user.type === "Bot" && body.includes(text));
}

export function decisions(thread) {
  return thread.comments.filter(({ body, user }) => user.type === "Bot" && /^## .* DECISION Q/m.test(body));
}

/** The stories that the plan did not hold. */
export function added(run) {
  return run.stories.filter(({ origin }) => origin !== "plan");
}
