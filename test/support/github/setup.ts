import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { fireSchedule } from "./actions/triggers.ts";
import { issueToken, keyPair } from "./auth/tokens.ts";
import { ancestry } from "./git/history.ts";
import { readCommit } from "./git/objects.ts";
import { commitFiles, type Files } from "./git/pushes.ts";
import { createBareRepository, listRefs, resolveCommit, swapRefs } from "./git/refs.ts";
import { entryType, readFile, walkTree } from "./git/trees.ts";
import { webhookPayload } from "./openapi/schemas.ts";
import { presentAccount, presentInstallation, presentRepo } from "./present/accounts.ts";
import { found } from "./refusal.ts";
import {
  type Account,
  type App,
  type Installation,
  type Permissions,
  type Repo,
  type State,
  timestamp,
} from "./state.ts";
import { deliver } from "./webhooks.ts";

/** Unique in the process, since Octokit shares a pending token between all Apps by this id alone. */
let lastInstallationId = 5_000_000;

export function accountNamed(state: Pick<State, "accounts" | "nextId">, login: string, type: Account["type"]) {
  const account = state.accounts.get(login.toLowerCase()) ?? { id: state.nextId(), login, type };
  state.accounts.set(login.toLowerCase(), account);
  return account;
}

type Setting =
  | "private"
  | "defaultBranch"
  | "roles"
  | "secrets"
  | "variables"
  | "protectedBranches"
  | "refusedRefs"
  | "isEnterprise"
  | "maxFileBytes";
export type RepoOptions = Partial<
  Pick<Repo, Setting | "actionsCanCreatePullRequests" | "rulesets" | "signingKeys" | "signsCommits" | "allowedActions">
> & {
  files?: Files;
};

/** `files: {}` makes an empty repository. */
export function createRepo(state: State, fullName: string, options: RepoOptions = {}) {
  const { files = { "README.md": `# ${fullName}\n` }, ...settings } = options;
  const [login = "", name = ""] = fullName.split("/");
  if (!name || state.repos.has(fullName.toLowerCase())) throw new Error(`${fullName} is not a free owner/name`);
  const owner = accountNamed(state, login, "Organization");
  const repo: Repo = {
    id: state.nextId(),
    owner,
    name,
    fullName,
    gitDir: join(state.root, login, `${name}.git`),
    createdAt: timestamp(state),
    private: true,
    defaultBranch: "main",
    roles: {},
    secrets: {},
    variables: {},
    actionsCanCreatePullRequests: false,
    protectedBranches: [],
    refusedRefs: [],
    allowedActions: "all",
    maxFileBytes: 100 * 2 ** 20,
    labels: [],
    issues: [],
    pulls: [],
    checkRuns: [],
    statuses: [],
    runs: [],
    disabledWorkflows: {},
    ...settings,
  };
  const { gitDir, defaultBranch: branch } = repo;
  const scene = { state, repo, actor: owner, credential: { kind: "user", account: owner } } as const;
  createBareRepository(gitDir, branch);
  if (Object.keys(files).length) swapRefs(gitDir, [commitFiles(scene, { branch, files, message: "Initial commit" })]);
  state.repos.set(fullName.toLowerCase(), repo);
  const commitAt = (ref?: string) => found(resolveCommit(repo, ref), `${fullName} has no ${ref ?? branch}`);
  return Object.assign(repo, {
    /** To spread into an Octokit call. */
    params: { owner: login, repo: name },
    cloneUrl: (token?: string) =>
      `${state.url.replace("//", token ? `//x-access-token:${token}@` : "//")}/${fullName}.git`,
    sha: (ref?: string) => resolveCommit(repo, ref),
    refs: (prefix?: string) => listRefs(gitDir, prefix).map(({ ref }) => ref),
    file(path: string, ref?: string) {
      const sha = resolveCommit(repo, ref);
      return sha && readFile(gitDir, sha, path)?.toString();
    },
    paths: (ref?: string) =>
      walkTree(gitDir, readCommit(gitDir, commitAt(ref)).tree)
        .filter((entry) => entryType(entry) === "blob")
        .map(({ path }) => path),
    /** Newest first. */
    commits: (ref?: string) =>
      [...ancestry(gitDir, [commitAt(ref)])].reverse().map((sha) => ({ sha, ...readCommit(gitDir, sha) })),
    fireSchedule: () => fireSchedule(scene),
  });
}

export type AppOptions = {
  /** The contents of an `app.yml`. */
  manifest: { name?: string; default_permissions?: Permissions; default_events?: string[] };
  webhookUrl?: string;
  webhookSecret?: string;
};

export function createApp(state: State, options: AppOptions) {
  const { manifest, webhookUrl, webhookSecret = randomBytes(20).toString("hex") } = options;
  const slug = (manifest.name ?? "ralph").toLowerCase().replace(/[^a-z0-9]+/g, "-");
  const { publicKey, privateKey } = keyPair(`app ${state.apps.length}`);
  const app: App = {
    id: state.nextId(),
    slug,
    bot: accountNamed(state, `${slug}[bot]`, "Bot"),
    permissions: { metadata: "read", ...manifest.default_permissions },
    events: manifest.default_events ?? [],
    publicKey,
    webhookUrl,
  };
  state.apps.push(app);
  return Object.assign(app, {
    webhookSecret,
    privateKey: privateKey.export({ type: "pkcs1", format: "pem" }).toString(),
    install: (...repos: [Repo, ...Repo[]]) => install(state, app, repos),
  });
}

function install(state: State, app: App, repos: [Repo, ...Repo[]]) {
  const installation: Installation = { id: ++lastInstallationId, app, account: repos[0].owner, repos: new Set(repos) };
  function tell(event: string, details: object) {
    if (!app.webhookUrl) return;
    const payload = {
      ...details,
      installation: presentInstallation(state, installation),
      sender: presentAccount(state, installation.account),
    };
    deliver(state, app, event, webhookPayload(state, event, payload));
  }
  const announce = (action: string) =>
    tell("installation", { action, repositories: repos.map((repo) => presentRepo(state, repo)) });
  state.installations.push(installation);
  announce("created");
  return Object.assign(installation, {
    /** An hour's token, without the trouble of a JWT. */
    token(permissions = app.permissions) {
      const grant = { account: app.bot, app, installation, repos: installation.repos, permissions };
      return issueToken(state, { kind: "installation", ...grant, expiresAt: state.now() + 3_600_000 });
    },
    add(repo: Repo) {
      installation.repos.add(repo);
      const change = { repositories_added: [presentRepo(state, repo)], repositories_removed: [] };
      tell("installation_repositories", { action: "added", repository_selection: "selected", ...change });
    },
    uninstall() {
      state.installations.splice(state.installations.indexOf(installation), 1);
      for (const [token, grant] of state.tokens) {
        if ("installation" in grant && grant.installation === installation) state.tokens.delete(token);
      }
      announce("deleted");
    },
  });
}
