import { join } from "node:path";
import { type Adapter, flag, isFlag, mcpServers } from "../adapter.ts";
import { historyOf, withoutEntries } from "../conversation.ts";
import { anthropic, bedrock, RETRIES, through, vertex } from "../providers.ts";
import { excluded, localMemory, outputStyle, STYLES, subAgents } from "./claude-conventions.ts";
import { followClaude, hasSubscription } from "./claude-events.ts";
import { hookShell, localHooks, RULES, refused } from "./claude-guards.ts";
import { toolArgs } from "./claude-tools.ts";

const KEYS = ["ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_AUTH_TOKEN"];
const SETTINGS = ["ANTHROPIC_MODEL", "ANTHROPIC_DEFAULT_HAIKU_MODEL", "ANTHROPIC_CUSTOM_HEADERS", RETRIES];
const CLOUDS = [
  { on: "CLAUDE_CODE_USE_BEDROCK", ...bedrock, more: ["ANTHROPIC_BEDROCK_BASE_URL"] },
  { on: "CLAUDE_CODE_USE_VERTEX", ...vertex, more: ["ANTHROPIC_VERTEX_PROJECT_ID", "CLOUD_ML_REGION"] },
];

/** From a file, since an argument is limited in length and shows in `ps`. */
const APPEND = "--append-system-prompt-file";
const SHARED = "shared-prompt.md";

const PROJECT = "claude-project";

/** A new session goes to the user's history, whose folder also holds their login. A resumed one stays where it is. */
const TAKE = `
own=\${CLAUDE_CONFIG_DIR:-$HOME/.claude}
for file in "$own"/projects/*/"$2.jsonl"; do
  [ ! -f "$file" ] || mv "$file" "$1"
  rm -rf "\${file%.jsonl}"
  rmdir "\${file%/*}/memory" "\${file%/*}" 2>/dev/null || :
done
rm -rf "$own/session-env/$2" "$own/file-history/$2"`;

export const claude: Adapter = {
  program: "claude",
  npm: { name: "@anthropic-ai/claude-code", version: "2.1.358" },
  login: "claude /login",
  access(_, env) {
    const cloud = CLOUDS.find(({ on }) => /^(1|true)$/i.test(env[on] ?? ""));
    if (!cloud) return through({ ...anthropic, keys: KEYS }, ...SETTINGS);
    return { credentials: cloud.credentials, settings: [cloud.on, ...cloud.settings, ...cloud.more, ...SETTINGS] };
  },
  accessFiles: (env) => [
    `${env.CLAUDE_CONFIG_DIR ?? `${env.HOME}/.claude`}/settings.json`,
    "/etc/claude-code/managed-settings.json",
    "/Library/Application Support/ClaudeCode/managed-settings.json",
  ],
  rules: [RULES, STYLES],
  projectSettings: localHooks,
  history: {
    // From its totals it would count on, and report the earlier turns' cost again.
    revise: (bytes) => withoutEntries(bytes, "cost-state"),
    take: TAKE,
  },
  launch(setup) {
    const { config, seat, env, id, earlier, prompt, budgetUsd } = setup;
    // It would also stop at the dollars of a subscription, or at its guess for a model that the config prices.
    const budget = hasSubscription(env) || config.price ? undefined : budgetUsd;
    // It takes only one addition to its system prompt.
    const mayAdd = !config.args?.some(isFlag("--append-system-prompt", APPEND));
    const shared = mayAdd ? setup.shared : undefined;
    const agents = subAgents(seat.checkout);
    const own = setup.home ? subAgents(setup.home) : [];
    const shell = hookShell(setup);
    const style = outputStyle(setup);
    const added = mayAdd ? [shared, localMemory(setup)].filter(Boolean).join("\n\n") : "";
    const settings = {
      permissions: { deny: refused(setup, "deny"), ask: refused(setup, "ask") },
      claudeMdExcludes: excluded(setup),
      outputStyle: style.name,
      // Its memory belongs to one seat, whose path it would put in the system prompt. Ralph makes the commits.
      autoMemoryEnabled: false,
      includeGitInstructions: false,
    };
    return {
      args: [
        ...["--print", "--output-format", "stream-json", "--verbose", "--include-partial-messages"],
        ...toolArgs(
          setup,
          [...agents, ...own].map(({ tools }) => tools),
        ),
        "--exclude-dynamic-system-prompt-sections",
        ...flag(APPEND, added && join(seat.exchange, SHARED)),
        // An earlier story may have written the checkout's settings, which run programs (`hooks`, `env`,
        // `apiKeyHelper`). So those come from a folder of Ralph's, and only CLAUDE.md and rules from the checkout.
        ...["--setting-sources", "user,project", "--project-config-root", join(seat.exchange, PROJECT)],
        // On the command line, the agent cannot edit the deny rules.
        ...["--settings", JSON.stringify(settings)],
        ...["--add-dir", seat.exchange],
        ...["--mcp-config", join(seat.exchange, "mcp.json"), "--strict-mcp-config"],
        ...(earlier ? ["--resume", join(historyOf(seat), `${id}.jsonl`)] : ["--session-id", id]),
        ...flag("--model", config.model),
        ...flag("--effort", config.effort),
        ...flag("--max-budget-usd", budget?.toString()),
        ...(config.args ?? []),
      ],
      stdin: shared && !earlier ? prompt.slice(shared.length).trimStart() : prompt,
      files: {
        ...(added && { [SHARED]: added }),
        "mcp.json": JSON.stringify({ mcpServers: mcpServers(setup) }),
        // `--settings` in the config's arguments takes the place of Ralph's.
        [`${PROJECT}/${RULES}`]: JSON.stringify({ ...settings, ...localHooks(setup.project) }),
        ...shell.files,
        ...Object.fromEntries([...agents, ...style.files].map(({ path, text }) => [`${PROJECT}/${path}`, text])),
      },
      before: shell.before,
      env: {
        ...shell.env,
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
        ...(env[RETRIES] && { CLAUDE_CODE_MAX_RETRIES: env[RETRIES] }),
      },
      // On SIGINT, unlike SIGTERM, it reports what the session cost.
      stopSignal: "SIGINT",
    };
  },
  follow: followClaude,
};
