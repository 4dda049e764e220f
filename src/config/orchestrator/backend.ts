import { AGENT_NAMES } from "../agent.ts";
import { type AgentChoice, agent } from "../agents.ts";
import type { Source } from "./source.ts";

/** From `cli`, or from a hat's `backend`. Nothing when it leaves the choice to the default. */
export function agentFrom(
  backend: Source,
  given: string | undefined,
  extraArgs: readonly string[],
  notes: string[],
): AgentChoice | undefined {
  const command = backend.text("command");
  const isStdin = backend.text("prompt_mode") === "stdin";
  const flag = backend.texts("prompt_flag");
  const args = [...backend.texts("args"), ...extraArgs];
  const name = AGENT_NAMES.find((each) => each !== "command" && each === given?.toLowerCase());
  if (!name && command) {
    const all = isStdin ? args : [...args, ...flag];
    return { command, ...(all.length > 0 && { args: all }), ...(!isStdin && { prompt: "argument" }) };
  }
  if (!name && given && given !== "auto") {
    notes.push(`The backend "${given}": Ralph has no such agent. Name another, or run it with "agent: {command: …}".`);
    return undefined;
  }
  const choice = { ...(name && { name }), ...(command && { path: command }), ...withModel(args) };
  return Object.keys(choice).length > 0 ? choice : undefined;
}

/** Ralph passes the model itself, and prices by it. */
function withModel(args: readonly string[]): AgentChoice {
  const words = args.flatMap((arg) => (arg.startsWith("--model=") ? ["--model", arg.slice("--model=".length)] : arg));
  const at = words.findIndex((word) => word === "--model" || word === "-m");
  const model = at < 0 ? undefined : agent.safeParse({ model: words[at + 1] }).data?.model;
  const rest = model ? words.toSpliced(at, 2) : args;
  return { ...(model && { model }), ...(rest.length > 0 && { args: [...rest] }) };
}
