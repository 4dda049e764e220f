import { join } from "node:path";
import { type Adapter, flag, mcpServers } from "../adapter.ts";
import { historyOf, withoutEntries } from "../conversation.ts";
import { anthropic, bedrock, RETRIES, through, vertex } from "../providers.ts";
import { followClaude } from "./claude-events.ts";

/** Root is refused the flag that allows everything, and gets these. */
const TOOLS = [
  "Bash",
  "Read",
  "Edit",
  "Write",
  "NotebookEdit",
  "Glob",
  "Grep",
  "WebFetch",
  "WebSearch",
  "Task",
  "Skill",
];
const KEYS = ["ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_AUTH_TOKEN"];
const SETTINGS = ["ANTHROPIC_MODEL", "ANTHROPIC_DEFAULT_HAIKU_MODEL", "ANTHROPIC_CUSTOM_HEADERS", RETRIES];
const CLOUDS = [
  { on: "CLAUDE_CODE_USE_BEDROCK", ...bedrock, more: ["ANTHROPIC_BEDROCK_BASE_URL"] },
  { on: "CLAUDE_CODE_USE_VERTEX", ...vertex, more: ["ANTHROPIC_VERTEX_PROJECT_ID", "CLOUD_ML_REGION"] },
];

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
  history: {
    // From its totals it would count on, and report the earlier turns' cost again.
    revise: (bytes) => withoutEntries(bytes, "cost-state"),
    take: TAKE,
  },
  launch({ config, seat, env, id, earlier }) {
    const servers = mcpServers({ config, env });
    const tools = [...TOOLS, ...Object.keys(servers).map((name) => `mcp__${name}`)].join(",");
    return {
      args: [
        ...["--print", "--output-format", "stream-json", "--verbose", "--include-partial-messages"],
        ...(seat.asRoot
          ? ["--permission-mode", "dontAsk", "--allowedTools", tools]
          : ["--dangerously-skip-permissions"]),
        // An earlier story may have written the checkout's settings, which run programs even with hooks off
        // (`apiKeyHelper`, `env`). Leaving them out drops CLAUDE.md too, which comes back as that of an added folder.
        ...["--setting-sources", "user", "--settings", '{"disableAllHooks":true}'],
        ...["--add-dir", seat.checkout, seat.exchange],
        ...["--mcp-config", join(seat.exchange, "mcp.json"), "--strict-mcp-config"],
        ...(earlier ? ["--resume", join(historyOf(seat), `${id}.jsonl`)] : ["--session-id", id]),
        ...flag("--model", config.model),
        ...flag("--effort", config.effort),
        ...(config.args ?? []),
      ],
      files: { "mcp.json": JSON.stringify({ mcpServers: servers }) },
      env: {
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
        CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD: "1",
        ...(env[RETRIES] && { CLAUDE_CODE_MAX_RETRIES: env[RETRIES] }),
      },
      // On SIGINT, unlike SIGTERM, it reports what the session cost.
      stopSignal: "SIGINT",
    };
  },
  follow: followClaude,
};
