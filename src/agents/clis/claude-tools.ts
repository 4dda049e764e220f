import { hasMcp, isFlag, mcpServers, type Setup } from "../adapter.ts";

/** Every call repeats each tool's description. The shell can search and fetch. */
const NEEDED = ["Bash", "Read", "Edit", "Write", "Agent"];
/** Root is refused the flag that allows everything, and may use these where they are on offer. */
const ALLOWED = [...NEEDED, "NotebookEdit", "Glob", "Grep", "WebFetch", "WebSearch", "Skill"];

/** Which tools it is offered, and may use. `wanted` are the lists of tools that its sub-agents have. */
export function toolArgs(setup: Setup, wanted: readonly unknown[]): string[] {
  const { config, seat } = setup;
  const { args = [] } = config;
  const chosen = valuesOf(args, "--tools");
  const allowed = [...ALLOWED, ...namesIn(chosen), ...Object.keys(mcpServers(setup)).map((name) => `mcp__${name}`)];
  const rights = seat.asRoot
    ? ["--permission-mode", "dontAsk", "--allowedTools", allowed.join(",")]
    : ["--dangerously-skip-permissions"];
  // A main agent of the user's own comes with its own choice of tools.
  if (args.some(isFlag("--tools", "--agent"))) return rights;
  const offered = new Set([
    ...NEEDED,
    ...namesIn([...valuesOf(args, "--allowedTools", "--allowed-tools"), ...wanted]),
    ...(args.some(isFlag("--plugin-dir", "--plugin-url")) ? ["Skill"] : []),
    // It keeps the servers' tools out of each call until one is needed.
    ...(hasMcp(config) || args.some(isFlag("--mcp-config")) ? ["ToolSearch"] : []),
  ]);
  return [...rights, "--tools", [...offered].join(","), ...(offered.has("Skill") ? [] : ["--disable-slash-commands"])];
}

/** Of a flag that takes several. */
function valuesOf(args: readonly string[], ...flags: string[]): string[] {
  let isOpen = false;
  return args.flatMap((arg) => {
    if (!arg.startsWith("-")) return isOpen ? arg : [];
    isOpen = isFlag(...flags)(arg);
    return isOpen ? (/=(.*)/s.exec(arg)?.[1] ?? []) : [];
  });
}

/** The built-in tools in lists such as `Grep, Bash(git *)`. */
function namesIn(lists: readonly unknown[]): string[] {
  const words = lists.join().replace(/\(.*?\)/gs, "");
  return [...new Set(words.match(/\b[A-Z][A-Za-z]{1,30}\b/g))].slice(0, 100);
}
