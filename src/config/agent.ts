export const AGENT_NAMES = [
  "claude",
  "codex",
  "opencode",
  "gemini",
  "copilot",
  "pi",
  "amp",
  "cursor",
  "kiro",
  "command",
] as const;

export interface AgentConfig {
  name: (typeof AGENT_NAMES)[number];
  /** The shell command of the `command` agent. */
  command?: string;
  model?: string;
  effort?: string;
  args?: string[];
  /** An executable to use instead of the pinned one. */
  path?: string;
  /** The checksum of the pinned archive, for a CLI that is not on npm. */
  sha256?: string;
  /** How the `command` agent gets its prompt; standard input when absent. */
  prompt?: "stdin" | "argument";
  /** Dollars per million tokens, for a model whose price nothing else knows. */
  price?: { input: number; cached: number; output: number };
  /** The MCP servers that the agent may use. */
  mcp?: Record<string, { command: string; args: string[]; env: string[] } | { url: string }>;
}
