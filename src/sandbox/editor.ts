import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Env } from "./sandbox.ts";

/** Gives the terminal to the user's editor until it ends. False when it fails, which is how people abandon an edit. */
export async function openInEditor(path: string, env: Env): Promise<boolean> {
  // As with git, the variable is a shell command, so it may hold options.
  const editor = env.VISUAL || env.EDITOR || "vi";
  const [code] = await once(spawn("/bin/sh", ["-c", `${editor} "$1"`, "sh", path], { env, stdio: "inherit" }), "close");
  return code === 0;
}
