import type { AgentConfig } from "../config/agent.ts";

/** A folder in which a CLI keeps the user's own things. A name may end in `*`. */
export interface OwnFolder {
  /** Below the home folder. */
  usual: string;
  /** Names another place for `usual`. */
  variable?: string;
  /** Copied. They may name scripts, and the model's address. */
  settings?: string[];
  /** Copied, and their refreshed tokens are taken back. */
  logins?: string[];
  /** Read-only. */
  shown?: string[];
}

interface Home {
  folders: OwnFolder[];
  /** What a login talks to. */
  hosts: string[];
  /** Keys of its JSON files that concern other programs, or other projects. */
  withheld?: string[];
}

const CONFIG = { usual: ".config", variable: "XDG_CONFIG_HOME" };
const DATA = { usual: ".local/share", variable: "XDG_DATA_HOME" };
const SKILLS = { usual: ".agents", shown: ["skills"] };

const ANTHROPIC = ["api.anthropic.com", "console.anthropic.com", "platform.claude.com", "claude.ai"];
const OPENAI = ["api.openai.com", "auth.openai.com", "chatgpt.com"];
const GOOGLE = ["cloudcode-pa", "generativelanguage", "oauth2", "www"].map((name) => `${name}.googleapis.com`);
const COPILOT = ["api.github.com", "*.githubcopilot.com"];
const ANY = [...ANTHROPIC, ...OPENAI, ...GOOGLE, ...COPILOT, "openrouter.ai"];

/** What a confined CLI gets of the user's home. Their history of other sessions is not among it. */
export const HOMES: Record<AgentConfig["name"], Home> = {
  claude: {
    folders: [
      {
        usual: ".claude",
        variable: "CLAUDE_CONFIG_DIR",
        settings: ["settings.json", ".claude.json"],
        logins: [".credentials.json"],
        shown: ["CLAUDE.md", "rules", "hooks", "agents", "skills", "commands", "plugins", "output-styles", "local"],
      },
      { usual: "", settings: [".claude.json"] },
    ],
    hosts: ANTHROPIC,
    withheld: ["mcpServers", "mcpOAuth", "projects"],
  },
  codex: {
    folders: [
      {
        usual: ".codex",
        variable: "CODEX_HOME",
        settings: ["config.toml", "hooks.json", ".env"],
        logins: ["auth.json"],
        shown: ["AGENTS.md", "AGENTS.override.md", "rules/*", "hooks", "agents", "skills/*", "packages"],
      },
      SKILLS,
    ],
    hosts: OPENAI,
  },
  opencode: {
    folders: [
      {
        ...CONFIG,
        settings: ["opencode.json", "opencode.jsonc", "config.json"].map((name) => `opencode/${name}`),
        shown: ["AGENTS.md", "agent*", "command*", "plugin*", "skill*", "tool*", "node_modules"].map(
          (name) => `opencode/${name}`,
        ),
      },
      { ...DATA, logins: ["opencode/auth.json"] },
    ],
    hosts: [...ANY, "opencode.ai", "models.dev"],
  },
  gemini: {
    folders: [
      {
        usual: "",
        variable: "GEMINI_CLI_HOME",
        settings: [".gemini/settings.json", ".gemini/.env", ".gemini/google_accounts.json"],
        logins: [".gemini/oauth_creds.json", ".gemini/gemini-credentials.json"],
        shown: ["GEMINI.md", "AGENTS.md", "policies", "hooks", "extensions", "skills", "agents"].map(
          (name) => `.gemini/${name}`,
        ),
      },
      SKILLS,
    ],
    hosts: GOOGLE,
  },
  copilot: {
    folders: [
      {
        usual: ".copilot",
        variable: "COPILOT_HOME",
        settings: ["config.json", "settings.json", "mcp-config.json", "hooks/*"],
        shown: ["copilot-instructions.md", "agents", "skills"],
      },
    ],
    hosts: COPILOT,
  },
  pi: {
    folders: [
      {
        usual: ".pi/agent",
        variable: "PI_CODING_AGENT_DIR",
        settings: ["settings.json", "models.json"],
        logins: ["auth.json"],
        shown: ["AGENTS.md", "SYSTEM.md", "APPEND_SYSTEM.md", "extensions", "skills", "npm", "git", "bin"],
      },
    ],
    hosts: ANY,
  },
  amp: {
    folders: [
      { ...DATA, logins: ["amp/secrets.json"] },
      { ...CONFIG, settings: ["amp/settings.json", "amp/settings.jsonc"], shown: ["amp/plugins"] },
    ],
    hosts: ["ampcode.com", "*.ampcode.com"],
  },
  cursor: {
    folders: [
      { usual: ".cursor", settings: ["cli-config.json", "hooks.json"], shown: ["hooks", "rules"] },
      { ...CONFIG, logins: ["cursor/auth.json"] },
      { ...DATA, shown: ["cursor-agent"] },
    ],
    hosts: ["*.cursor.sh", "*.cursor.com"],
  },
  kiro: { folders: [{ usual: ".kiro", shown: ["agents", "steering", "settings"] }], hosts: [] },
  command: { folders: [], hosts: [] },
};
