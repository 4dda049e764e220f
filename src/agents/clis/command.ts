import type { Adapter } from "../adapter.ts";
import { failure } from "../faults.ts";

/** The shell's codes for a command that is not executable, and for one that does not exist. */
const CANNOT_RUN = [126, 127];
/** Linux allows one argument 128 KiB. */
const LONGEST_ARGUMENT = 131_071;

/** Any shell command. Its cost is unknown. */
export const command: Adapter = {
  program: "sh",
  access: () => ({ credentials: [] }),
  launch({ config: { command: script = "", args = [], prompt: delivery }, prompt }) {
    const byArgument = delivery === "argument";
    if (byArgument && Buffer.byteLength(prompt) > LONGEST_ARGUMENT) {
      return { error: "The prompt is over the 128 KiB that an argument can hold. Set `agent.prompt: stdin`." };
    }
    const all = byArgument ? [...args, prompt.replaceAll("\0", "")] : args;
    return {
      command: "/bin/sh",
      args: ["-c", all.length ? `${script.trimEnd()} "$@"` : script, "sh", ...all],
      stdin: byArgument ? "" : prompt,
    };
  },
  follow: (watcher) => (line) => watcher.stream(`${line}\n`),
  ending(exit) {
    if (exit.code === 0) return { as: "finished" };
    if (!CANNOT_RUN.includes(exit.code ?? 0)) return failure(exit);
    const fix = "Check `agent.command` in the config: it runs in a checkout, so a script must be committed.";
    return { as: "unusable", detail: `The agent's command could not run. ${fix}\n${exit.tail.slice(-500).trim()}` };
  },
};
