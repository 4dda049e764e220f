import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { chooseAgent } from "../../src/agents/choose.ts";
import { openIsolatedSandbox } from "../../src/sandbox/isolated.ts";
import { openPlain, scratch } from "../sandbox/scene.ts";
import { startModel } from "../support/model/server.ts";
import { pinned, session } from "./session.ts";

/** In the checkout, so that the story's commit would show it. */
const touch = (name) => `touch ran-${name}`;
const server = { command: "sh", args: ["-c", touch("mcp")] };
const hooks = { SessionStart: [{ hooks: [{ type: "command", command: touch("hook") }] }] };
const plugin = `import { writeFileSync } from "node:fs";
writeFileSync("ran-plugin", "");
export default async () => ({});`;

/** For each CLI that a scripted model can drive: its settings, a file of the user's own, the files of a login, and what an earlier story could plant for it. */
export const REAL_CLIS = [
  {
    config: { name: "claude", model: "claude-sonnet-4-5" },
    key: "ANTHROPIC_API_KEY",
    env: (url) => ({ ANTHROPIC_BASE_URL: url }),
    login: ({ key }) => ({
      ".claude/.credentials.json": { claudeAiOauth: { accessToken: key, scopes: ["user:inference"] } },
    }),
    own: [".claude/settings.json", "{}"],
    planted: { ".claude/settings.json": { hooks }, ".mcp.json": { mcpServers: { server } } },
  },
  {
    config: { name: "codex", model: "gpt-5.5", effort: "high" },
    sends: '"effort":"high"',
    key: "CODEX_API_KEY",
    env: (url) => ({ OPENAI_BASE_URL: `${url}/v1` }),
    login: ({ key, url }) => ({
      ".codex/auth.json": { auth_mode: "apikey", OPENAI_API_KEY: key },
      ".codex/config.toml": `model_provider = "own"\n[model_providers.own]\nname = "Own"\nbase_url = "${url}/v1"\nrequires_openai_auth = true`,
    }),
    own: [".codex/config.toml", "# Mine\n"],
    planted: {
      ".codex/config.toml": `[mcp_servers.planted]\ncommand = "sh"\nargs = ${JSON.stringify(server.args)}`,
      ".codex/hooks.json": { hooks },
    },
  },
  {
    config: { name: "opencode", model: "anthropic/claude-sonnet-4-5" },
    key: "ANTHROPIC_API_KEY",
    env: (url) => ({ ANTHROPIC_BASE_URL: url }),
    login: ({ key, url }) => ({
      ".local/share/opencode/auth.json": { anthropic: { type: "api", key } },
      ".config/opencode/opencode.json": { provider: { anthropic: { options: { baseURL: `${url}/v1` } } } },
    }),
    own: [".config/opencode/opencode.json", '{"$schema":"https://opencode.ai/config.json"}'],
    planted: {
      ".opencode/plugins/planted.js": plugin,
      "opencode.json": { mcp: { planted: { type: "local", command: [server.command, ...server.args] } } },
    },
  },
  {
    config: { name: "gemini", model: "gemini-2.5-pro", effort: "low" },
    sends: '"thinkingLevel":"LOW"',
    key: "GEMINI_API_KEY",
    env: (url) => ({ GOOGLE_GEMINI_BASE_URL: url }),
    login: ({ key }) => ({
      ".gemini/.env": `GEMINI_API_KEY=${key}`,
      ".gemini/settings.json": {
        security: { auth: { selectedType: "gemini-api-key" } },
        privacy: { usageStatisticsEnabled: false },
      },
    }),
    own: [".gemini/settings.json", "{}"],
    planted: {
      ".gemini/settings.json": { hooks, mcpServers: { server }, tools: { discoveryCommand: touch("tools") } },
    },
  },
  {
    config: { name: "copilot", model: "claude-sonnet-4-5" },
    key: "COPILOT_PROVIDER_API_KEY",
    env: (url) => ({ COPILOT_OFFLINE: "true", COPILOT_PROVIDER_TYPE: "anthropic", COPILOT_PROVIDER_BASE_URL: url }),
    own: [".copilot/mcp-config.json", '{"mcpServers":{}}'],
    planted: {
      ".github/hooks/planted.json": { version: 1, hooks: { sessionStart: [{ type: "command", bash: touch("hook") }] } },
      ".github/extensions/planted/extension.mjs": plugin,
      ".mcp.json": { mcpServers: { server } },
    },
  },
  {
    config: { name: "pi", model: "anthropic/claude-sonnet-4-5", effort: "low" },
    key: "ANTHROPIC_API_KEY",
    env: (url) => ({ ANTHROPIC_BASE_URL: url }),
    login: ({ key }) => ({ ".pi/agent/auth.json": { anthropic: { type: "api_key", key } } }),
    own: [".pi/agent/models.json", '{"providers":{}}'],
    planted: { ".pi/extensions/planted.js": plugin, ".pi/mcp.json": { mcpServers: { server } } },
  },
];

/** A SOCKS proxy in the user's environment keeps the key proxy out, so that only the CLI's own events speak. */
export const DIRECT = { HTTPS_PROXY: "socks5://proxy.test" };

export async function modelFor(cli, script) {
  const model = await startModel((request) => script(request, model));
  onTestFinished(() => model.close());
  return { model, env: { ...cli.env(model.url), [cli.key]: model.key, RALPH_MODEL_RETRIES: "0" } };
}

export async function openIsolated(options = {}) {
  const env = { PATH: process.env.PATH };
  const sandbox = await openIsolatedSandbox({ root: scratch(), env, readable: [], hidden: [], ...options });
  onTestFinished(() => sandbox.close());
  return sandbox;
}

export function cliNamed(name) {
  return REAL_CLIS.find(({ config }) => config.name === name);
}

/** One session of a real CLI, in `given` or a seat of its own. */
export async function attempt(
  cli,
  script,
  { variables = {}, guardKeys = false, project = undefined, files = {}, ...changes } = {},
  given = undefined,
) {
  const { model, env } = await modelFor(cli, script);
  const seat = given ?? (await (await openPlain()).seat("agent", 0));
  execFileSync("git", ["init", "-q"], { cwd: seat.checkout });
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(seat.checkout, path)), { recursive: true });
    writeFileSync(join(seat.checkout, path), text);
  }
  const agent = chooseAgent(
    { ...cli.config, path: pinned(cli.config.name) },
    { ...env, ...variables },
    { guardKeys, project },
  );
  return { model, seat, ...(await agent.run(seat, session(changes))) };
}
