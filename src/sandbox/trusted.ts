import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import type { Env } from "./sandbox.ts";

interface Options {
  cwd?: string;
  env: Env;
  input?: string | Buffer;
  signal?: AbortSignal;
}

/**
 * Runs one of the harness's own programs, with the harness's rights, and collects its output.
 * Rejects when the program cannot start or `signal` aborts it. Death by a signal gives code -1.
 */
export function execute(
  command: string,
  args: readonly string[],
  { cwd, env, input, signal }: Options,
): Promise<{ code: number; stdout: Buffer; stderr: string }> {
  return new Promise((resolve, reject) => {
    const child = spawn(command, args, { cwd, env, signal, stdio: [input ? "pipe" : "ignore", "pipe", "pipe"] });
    const stdout: Buffer[] = [];
    const stderr: Buffer[] = [];
    child.on("error", reject);
    child.stdout?.on("data", (chunk) => stdout.push(chunk));
    child.stderr?.on("data", (chunk) => stderr.push(chunk));
    // A program may exit without reading its input; its exit code tells the rest.
    child.stdin?.on("error", () => {}).end(input);
    child.on("close", (code) =>
      resolve({ code: code ?? -1, stdout: Buffer.concat(stdout), stderr: Buffer.concat(stderr).toString() }),
    );
  });
}

/** For the user's own files, which need not exist. */
export function textOf(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return undefined;
  }
}

/** Gives the terminal to the user's editor until it ends. False when it fails, which is how people abandon an edit. */
export async function openInEditor(path: string, env: Env): Promise<boolean> {
  // As with git, the variable is a shell command, so it may hold options.
  const editor = env.VISUAL || env.EDITOR || "vi";
  return runInTerminal("/bin/sh", ["-c", `${editor} "$1"`, "sh", path], env);
}

/** Gives the terminal to one of the user's programs until it ends. False when it fails. */
export async function runInTerminal(command: string, args: readonly string[], env: Env): Promise<boolean> {
  const [code] = await once(spawn(command, args, { env, stdio: "inherit" }), "close");
  return code === 0;
}
