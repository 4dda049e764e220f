import { execFile } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { isWhole } from "./script.ts";
import type { Trace } from "./traces.ts";

export const PROJECT = fileURLToPath(new URL("../..", import.meta.url));
const PATIENCE_MS = 300_000;

/** A git repository in a temporary folder, with a home and an environment of its own. */
export class Scratch {
  readonly root: string;
  readonly folder: string;
  readonly env: Record<string, string | undefined>;

  private constructor(root: string) {
    this.root = root;
    this.folder = join(root, "project");
    this.env = { PATH: process.env.PATH, HOME: root, TMPDIR: root, GIT_CONFIG_NOSYSTEM: "1" };
  }

  /** Commits `files`, and removes everything once `use` has ended. */
  static async with<T>(files: Record<string, string>, use: (scratch: Scratch) => Promise<T>): Promise<T> {
    const scratch = new Scratch(await mkdtemp(join(tmpdir(), "ralph-bench-")));
    try {
      for (const [path, text] of Object.entries(files)) scratch.write(join("project", path), text);
      await scratch.git("init", "--quiet", "--initial-branch=main");
      await scratch.git("config", "user.name", "Maintainer");
      await scratch.git("config", "user.email", "maintainer@example.com");
      await scratch.git("add", "--all");
      await scratch.git("-c", "gc.auto=0", "commit", "--quiet", "-m", "Start");
      // As in a clone, the history is packed.
      await scratch.git("repack", "-adq");
      return await use(scratch);
    } finally {
      await rm(scratch.root, { recursive: true, force: true, maxRetries: 5 });
    }
  }

  /** `path` is relative to `root`. Gives the absolute one. */
  write(path: string, text: string): string {
    const file = join(this.root, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
    return file;
  }

  /** Times a program in the repository. A failure is the caller's to judge. */
  run(command: string, args: string[], timeout = PATIENCE_MS) {
    const options = { cwd: this.folder, env: this.env, timeout, maxBuffer: 2 ** 28 };
    const start = performance.now();
    return new Promise<{ ms: number; ok: boolean; stdout: string; stderr: string }>((resolve) => {
      execFile(command, args, options, (error, stdout, stderr) =>
        resolve({ ms: performance.now() - start, ok: !error, stdout, stderr }),
      ).stdin?.end();
    });
  }

  async must(command: string, args: string[]) {
    const result = await this.run(command, args);
    if (result.ok) return result;
    throw new Error(
      `${command} ${args.join(" ")} failed.\n${result.stderr.slice(-1500)}${result.stdout.slice(0, 1500)}`,
    );
  }

  async git(...args: string[]): Promise<string> {
    return (await this.must("git", args)).stdout.trimEnd();
  }

  async holdsWhole(trace: Trace, branch: string): Promise<boolean> {
    const paths = (await this.git("ls-tree", "-rz", "--name-only", branch)).split("\0");
    return isWhole(trace, paths, (path) => this.git("show", `${branch}:${path}`));
  }
}
