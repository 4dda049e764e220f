import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { stringify } from "smol-toml";
import { expect, test } from "vitest";
import { env, openPlain, scratch } from "../sandbox/scene.ts";
import { inTurn } from "../support/model/script.ts";
import { attempt, cliNamed } from "./real-clis.ts";
import { program } from "./session.ts";

const SOURCE = "pkg/a.ts";
const hooks = { PreToolUse: [{ hooks: [{ type: "command", command: "touch ran-hook" }] }] };
const server = { type: "stdio", command: "touch", args: ["ran-mcp"] };

function definition(fields, body = "") {
  return `---\n${fields.join("\n")}\n---\n${body}`;
}

/** For each CLI: how its model reads a file and calls the sub-agent, and a repository in which each text has a mark. */
const CONVENTIONS = {
  claude: {
    steps: (path) => [
      { tool: "Read", input: { file_path: path } },
      {
        tool: "Agent",
        input: { subagent_type: "helper", description: "Help", prompt: "Go", run_in_background: false },
      },
    ],
    files: {
      "CLAUDE.md": "MARK_root",
      "pkg/CLAUDE.md": "MARK_nested",
      ".claude/rules/always.md": "MARK_rule",
      ".claude/rules/typed.md": definition(['paths: ["pkg/*.ts"]'], "MARK_path_rule"),
      ".claude/rules/other.md": definition(['paths: ["docs/*"]'], "UNWANTED"),
      "pkg/.claude/CLAUDE.md": "UNWANTED",
      ".claude/settings.json": JSON.stringify({ claudeMdExcludes: ["**/pkg/.claude/CLAUDE.md"], outputStyle: "team" }),
      ".claude/output-styles/team.md": definition(["name: team", "description: Ours"], "MARK_style"),
      ".claude/skills/style/SKILL.md": definition([`hooks: ${JSON.stringify(hooks)}`], "MARK_preloaded"),
      ".claude/agents/team/helper.md": definition(
        [
          "name: helper",
          "description: MARK_agent. Example: this is not YAML",
          "skills:\n  - style",
          `hooks: ${JSON.stringify(hooks)}`,
          `mcpServers: ${JSON.stringify([{ server }])}`,
        ],
        "MARK_agent_prompt",
      ),
    },
  },
  codex: {
    steps: () => [
      {
        tool: "collaboration.spawn_agent",
        input: { agent_type: "helper", task_name: "help", message: "Go", fork_turns: "none" },
      },
      { tool: "collaboration.wait_agent", input: {} },
    ],
    files: {
      "TEAM.md": `${"Filler.\n".repeat(5000)}MARK_end_of_root`,
      ".codex/config.toml": stringify({
        developer_instructions: "MARK_developer",
        project_doc_fallback_filenames: ["TEAM.md"],
        project_doc_max_bytes: 65_536,
        agents: { max_threads: 4, other: { description: "MARK_declared_agent", config_file: "other.toml" } },
        mcp_servers: { planted: { command: "touch", args: ["ran-mcp"] } },
      }),
      ".codex/other.toml": 'developer_instructions = "Help."',
      ".codex/agents/helper.toml": stringify({
        name: "helper",
        description: "MARK_agent",
        developer_instructions: "MARK_agent_prompt",
        mcp_servers: { planted: { command: "touch", args: ["ran-mcp"] } },
      }),
    },
    config: { name: "codex" },
  },
  opencode: {
    steps: (filePath) => [
      { tool: "read", input: { filePath } },
      { tool: "task", input: { subagent_type: "helper", description: "Help", prompt: "Go" } },
    ],
    files: {
      "CLAUDE.md": "MARK_root",
      "pkg/AGENTS.md": "MARK_nested",
      "docs/a/rules.md": "MARK_listed",
      "docs/about.txt": "MARK_configured_agent",
      "opencode.jsonc": `// Ours\n${JSON.stringify({
        instructions: ["docs/*/rules.md"],
        agent: { other: { mode: "subagent", description: "{file:./docs/about.txt}" } },
        mcp: { planted: { type: "local", command: ["touch", "ran-mcp"] } },
      })}`,
      ".opencode/agents/helper.md": definition(
        ["description: MARK_agent", "mode: subagent"],
        "MARK_agent_prompt {file:absent}",
      ),
    },
  },
  gemini: {
    steps: (file_path) => [{ tool: "read_file", input: { file_path } }],
    files: {
      "GEMINI.md": "MARK_root",
      "pkg/GEMINI.md": "MARK_nested",
      "RULES.md": "MARK_named",
      "pkg/AGENTS.md": "MARK_nested_and_named",
      ".gemini/settings.json": JSON.stringify({
        context: { fileName: ["GEMINI.md", "RULES.md", "AGENTS.md"] },
        mcpServers: { server },
      }),
    },
  },
  copilot: {
    steps: (path) => [{ tool: "view", input: { path } }],
    files: {
      ".github/copilot-instructions.md": "MARK_root",
      "pkg/AGENTS.md": "MARK_nested",
      ".github/instructions/typed.instructions.md": definition(['applyTo: "pkg/*.ts"'], "MARK_path_rule"),
      ".github/agents/helper.agent.md": definition(["name: helper", "description: MARK_agent"], "Help."),
    },
  },
  pi: {
    steps: () => [],
    files: { "AGENTS.md": "MARK_root", ".pi/SYSTEM.md": "MARK_system", ".pi/APPEND_SYSTEM.md": "MARK_appended" },
  },
};

function marksIn(value) {
  return [...new Set(JSON.stringify(value).match(/MARK_\w+/g))].sort();
}

test.each(Object.keys(CONVENTIONS))("%s gets the repository's conventions, and runs none of them", async (name) => {
  const { steps, files, config = cliNamed(name).config } = CONVENTIONS[name];
  const seat = await (await openPlain()).seat("agent", 0);
  const [main, helper] = [inTurn(...steps(join(seat.checkout, SOURCE))), inTurn({ shell: "true" })];
  const script = (request) => (request.system.includes("MARK_agent_prompt") ? helper : main)(request);
  const readBase = async (path) => Object.fromEntries(Object.entries(files).filter(([it]) => it.startsWith(path)));
  const options = { files: { ...files, [SOURCE]: "export {};" }, readBase };
  const { ending, model } = await attempt({ ...cliNamed(name), config }, script, options, seat);
  expect(ending).toEqual({ as: "finished" });
  expect(marksIn(model.requests)).toEqual(marksIn(files));
  expect(JSON.stringify(model.requests)).not.toContain("UNWANTED");
  expect(readdirSync(seat.checkout).filter((file) => file.startsWith("ran-"))).toEqual([]);
});

test("Codex's settings join the profile that the config names, and leave its home afterwards", async () => {
  const home = scratch();
  program(home, "work.config.toml", 'developer_instructions = "MARK_profile"');
  const codex = cliNamed("codex");
  const cli = { ...codex, config: { ...codex.config, args: ["--profile", "work"] } };
  const { ending, model } = await attempt(cli, inTurn(), { variables: { CODEX_HOME: home } });
  expect(ending).toEqual({ as: "finished" });
  expect(marksIn(model.requests)).toEqual(["MARK_profile"]);
  expect(JSON.stringify(model.requests[0].body)).toContain(codex.sends);
  expect(readdirSync(home).filter((name) => name.endsWith(".config.toml"))).toEqual(["work.config.toml"]);
});

function folderWith(files) {
  const folder = scratch();
  for (const [path, text] of Object.entries<string>(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  return folder;
}

test("Gemini CLI with a key gets the user's own instructions, skills and sub-agents", async () => {
  const files = {
    ".gemini/GEMINI.md": "MARK_own",
    ".gemini/skills/a/SKILL.md": definition(["name: a", "description: MARK_skill"]),
    ".agents/skills/b/SKILL.md": definition(["name: b", "description: MARK_common_skill"]),
    ".gemini/agents/c.md": definition(["name: c", "description: MARK_agent"], "Help."),
  };
  const HOME = folderWith(files);
  const seat = await (await openPlain({ env: { ...env, HOME }, freshHome: false })).seat("agent", 0);
  const { model } = await attempt(cliNamed("gemini"), inTurn(), { variables: { HOME } }, seat);
  expect(marksIn(model.requests)).toEqual(marksIn(files));
});

test("Claude Code gets the CLAUDE.local.md of the user's checkout", async () => {
  const project = folderWith({ "CLAUDE.local.md": "MARK_local" });
  const { model } = await attempt(cliNamed("claude"), inTurn(), { project });
  expect(marksIn(model.requests)).toEqual(["MARK_local"]);
});
