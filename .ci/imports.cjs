// What each folder of src/ may import, for dependency-cruiser. The folders that wire things up may import anything.
const WIRING = ["app", "action", "cli"];
const PURE = {
  plan: [],
  config: [],
  run: ["plan", "config"],
  proof: ["plan", "config", "run"],
  prompts: ["plan", "config", "run", "proof"],
  report: ["plan", "config", "run", "proof"],
};
const pure = Object.keys(PURE);
const ALLOWED = {
  ...PURE,
  secrets: [],
  merge: [],
  sandbox: [],
  git: ["sandbox"],
  store: ["run", "git"],
  commands: [...pure, "store"],
  agents: ["config", "sandbox", "secrets"],
  worker: [...pure, "secrets", "merge", "sandbox", "git", "store", "agents"],
  github: [...pure, "store", "commands"],
  setup: [...pure, "sandbox", "store", "agents", "github"],
  web: [...pure, "store", "setup"],
};

const inFolders = (folders) => `^src/(${folders.join("|")})/`;
const forbid = (name, from, to) => ({ name, severity: "error", from, to });

module.exports = {
  forbidden: [
    ...Object.entries(ALLOWED).map(([folder, allowed]) =>
      forbid(
        `layer-${folder}`,
        { path: inFolders([folder]) },
        { path: "^src/", pathNot: inFolders([folder, ...allowed]) },
      ),
    ),
    forbid("unlisted-folder", { pathNot: inFolders([...WIRING, ...Object.keys(ALLOWED)]), path: "^src/" }, {}),
    forbid(
      "pure-does-no-io",
      { path: inFolders(pure) },
      { dependencyTypes: ["core"], pathNot: "^(crypto|path|path/posix|util)$" },
    ),
    // A bare store does not see the runs that format 1 left on branches. A job moves its run before it opens one.
    forbid(
      "stores-come-from-open",
      { pathNot: "^src/(store/|action/serve)" },
      { path: "^src/store/(git|rest-store)[.]" },
    ),
    forbid("cli-does-not-import-action", { path: inFolders(["cli"]) }, { path: inFolders(["action"]) }),
    forbid("probot-only-in-app", { pathNot: inFolders(["app"]) }, { path: "node_modules/probot/" }),
    forbid(
      "octokit-only-near-github",
      { pathNot: inFolders([...WIRING, "github", "store"]) },
      { path: "node_modules/@octokit/" },
    ),
    forbid("toolkit-only-in-action", { pathNot: inFolders(["action"]) }, { path: "node_modules/@actions/" }),
    forbid("processes-start-in-sandbox", { pathNot: inFolders(["sandbox"]) }, { path: "^child_process$" }),
    forbid("no-tests-in-src", {}, { path: "^test/" }),
    forbid("no-cycles", {}, { circular: true }),
    forbid("resolvable", {}, { couldNotResolve: true }),
  ],
  options: {
    doNotFollow: { path: "node_modules" },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: {
      mainFields: ["main", "types"],
      exportsFields: ["exports"],
      conditionNames: ["import", "node", "default", "types"],
    },
  },
};
