import { spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { remove } from "../../src/sandbox/layout.ts";
import { openSandbox } from "../../src/sandbox/open.ts";
import { execute } from "../../src/sandbox/trusted.ts";

export const env = { PATH: process.env.PATH };

/** A folder that goes when the test ends. Its name needs quoting everywhere. */
export function scratch() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "ralph's test-")));
  onTestFinished(() => remove(folder));
  return folder;
}

export async function openPlain(options = {}) {
  const sandbox = await openSandbox({ root: scratch(), env, freshHome: true, ...options });
  onTestFinished(() => sandbox.close());
  return sandbox;
}

export function sh(seat, script, launch = {}) {
  return seat.run({ command: "sh", args: ["-c", script], ...launch });
}

/** A command that waits, and can be told from every other process on the machine. */
export function sleeper() {
  const command = `sleep 100.${randomInt(1e9, 2e9)}`;
  async function count() {
    const { stdout } = await execute("ps", ["-A", "-o", "args="], { env });
    return `${stdout}`.split("\n").filter((line) => line.trim() === command).length;
  }
  // macOS has no setsid program.
  return { command, count, detached: `perl -MPOSIX -e 'setsid; exec @ARGV' ${command}` };
}

/** Runs `script` under a harness of its own. The result kills that harness with -9. */
export async function startHarness(kind: "plain" | "isolated" | "filtered", root, script) {
  const program = fileURLToPath(new URL("harness.ts", import.meta.url));
  // Like a job's shell, this one leaves a descriptor open.
  const command = [process.execPath, "--import", "tsx", program, kind, root, script];
  const harness = spawn("bash", ["--norc", "-c", 'exec "$@" 200<.', "bash", ...command], { stdio: "inherit" });
  onTestFinished(() => void harness.kill());
  await once(harness, "spawn");
  return async () => {
    harness.kill("SIGKILL");
    await once(harness, "exit");
  };
}
