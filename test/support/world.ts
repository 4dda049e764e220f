import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { parse, stringify } from "yaml";
import { startApp } from "../../src/app/server.ts";
import { WORKFLOW_FILES, WORKFLOW_PATH, workflowPath } from "../../src/github/workflow.ts";
import { decodeRun, RUN_FILE } from "../../src/store/format.ts";
import { stateRef } from "../../src/store/refs.ts";
import { startGitHub } from "./github/index.ts";
import type { RunnerOptions } from "./github/runners/machine.ts";
import { processRunner } from "./github/runners/process.ts";
import type { RepoOptions } from "./github/setup.ts";
import type { Issue } from "./github/state.ts";

export function projectPath(path: string) {
  return fileURLToPath(new URL(`../../${path}`, import.meta.url));
}

/** By their paths in a user's repository. */
export const SHIPPED_WORKFLOWS = Object.fromEntries(
  WORKFLOW_FILES.map((file) => [workflowPath(file), readFileSync(projectPath(`templates/${file}`), "utf8")]),
);
/** The workflow as people copied it from the release. */
export const RELEASED_WORKFLOW = readFileSync(projectPath("test/fixtures/workflows/0.1.0.yml"), "utf8");
const actions = Object.fromEntries(
  [SHIPPED_WORKFLOWS[WORKFLOW_PATH], RELEASED_WORKFLOW].map((text) => [
    parse(text).jobs.work.steps.at(-1).uses.split("@")[0],
    projectPath("build/action"),
  ]),
);

export type WorldOptions = RepoOptions & {
  /** Without the App, the workflow's event jobs do its work. */
  app?: boolean;
  /** `.github/ralph.yml`. Isolation is off unless asked for, as it needs root. */
  config?: object;
  createRunner?: typeof processRunner;
  machine?: RunnerOptions;
};

/** A repository on the local GitHub with the shipped workflow, the action as last built and, by default, the real App. */
export async function startWorld(options: WorldOptions = {}) {
  const { app: withApp = true, config, createRunner = processRunner, machine, files, ...settings } = options;
  const runner = createRunner({ ...machine, actions });
  const github = await startGitHub({ runner });
  const maintainer = github.createUser("maintainer", "write");
  const repo = github.createRepo("acme/shop", {
    actionsCanCreatePullRequests: !withApp,
    ...settings,
    files: {
      ...SHIPPED_WORKFLOWS,
      ".github/ralph.yml": stringify({ sync: "500ms", isolation: false, ...config }),
      ...files,
    },
  });
  const app = withApp ? await installApp(github, repo) : undefined;

  return {
    github,
    repo,
    maintainer,
    runner,
    app,
    /** Opens an issue and labels it `ralph`. */
    labelled(title: string, body: string) {
      const issue = maintainer.openIssue(repo, { title, body });
      maintainer.label(issue, "ralph");
      return issue;
    },
    commentOn: (issue: Issue, pattern: RegExp) =>
      github.until(() => issue.comments.find(({ body, user }) => user.type === "Bot" && pattern.test(body))),
    readyPull: (patience?: { timeout: number }) => github.until(() => repo.pulls.find(({ draft }) => !draft), patience),
    /** The saved state of a run; by default, the repository's first. */
    savedRun(id = "") {
      const [ref] = repo.refs(stateRef(id));
      const text = ref && repo.file(RUN_FILE, ref);
      return text ? decodeRun(text) : undefined;
    },
    /** The jobs that were dispatched as workers. */
    workers: () =>
      repo.runs.flatMap((run) => run.jobs).filter((job) => job.key === "work" && job.conclusion !== "skipped"),
    /** Throws if anything broke GitHub's rules. */
    close: () => github.close().finally(() => app?.stop()),
  };
}

async function installApp(github, repo) {
  const registered = github.createApp({ manifest: parse(readFileSync(projectPath("app.yml"), "utf8")) });
  const installation = registered.install(repo);
  const server = await startInstance(github, registered);
  registered.webhookUrl = `${server.url}/api/github/webhooks`;
  repo.variables.RALPH_APP_URL = server.url;
  return { ...server, registered, installation, login: registered.bot.login };
}

export function startInstance(github, registered) {
  return startApp({
    APP_ID: String(registered.id),
    PRIVATE_KEY: registered.privateKey,
    WEBHOOK_SECRET: registered.webhookSecret,
    GITHUB_API_URL: github.apiUrl,
    RALPH_OIDC_ISSUER: github.oidcIssuer,
    RALPH_SWEEP_SECONDS: "0",
    LOG_LEVEL: "error",
    PORT: "0",
  });
}
