import { type ChildProcessByStdio, spawn } from "node:child_process";
import { mkdtempSync, readFileSync, unlinkSync, writeFileSync } from "node:fs";
import type { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { Readable, Writable } from "node:stream";
import { quote } from "shell-quote";
import type { Env } from "./sandbox.ts";

interface Call {
  cwd: string;
  env: Env;
  input?: string | Buffer;
}

type Result = { code: number; stdout: Buffer; stderr: string };

const VARIABLE = /^[A-Za-z_]\w*$/;
const idle: Launcher[] = [];

/**
 * Runs one of the harness's own programs from a small shell that is kept for the purpose.
 * Forking Node itself blocks it for milliseconds, and some ten programs run between one story and the next.
 */
export async function launch(command: string, args: readonly string[], call: Call): Promise<Result> {
  const launcher = idle.pop() ?? new Launcher();
  const result = await launcher.run([command, ...args], call);
  idle.push(launcher);
  return result;
}

class Launcher {
  readonly #folder = mkdtempSync(join(tmpdir(), "ralph-launcher-"));
  readonly #shell: ChildProcessByStdio<Writable, Readable, null>;
  #waiting: { resolve: (code: number) => void; reject: (error: Error) => void } | undefined;

  constructor() {
    // In a session of its own, so that Ctrl-C cuts no save short. It ends when its input does, with this process.
    this.#shell = spawn("/bin/sh", [], { cwd: "/", env: {}, detached: true, stdio: ["pipe", "pipe", "ignore"] });
    this.#shell.unref();
    (this.#shell.stdin as Socket).unref().on("error", () => {});
    this.#shell.stdin.write(
      `folder=${quote([this.#folder])}; trap '/bin/rm -rf "$folder"' EXIT; trap exit PIPE TERM\n`,
    );
    this.#shell.stdout.on("data", (code) => this.#waiting?.resolve(Number(code)));
    const lost = () => {
      if (idle.includes(this)) idle.splice(idle.indexOf(this), 1);
      this.#waiting?.reject(new Error("The shell that starts Ralph's programs has gone."));
    };
    this.#shell.on("error", lost).on("close", lost);
  }

  async run(words: readonly string[], { cwd, env, input = "" }: Call): Promise<Result> {
    // `_` is there so that `export` never stands alone, which would print the environment.
    const variables = Object.entries(env).flatMap(([name, value]) =>
      VARIABLE.test(name) ? `${name}=${quote([value])}` : [],
    );
    const program = `cd ${quote([resolve(cwd)])} && export ${variables.join(" ")} _= && exec ${quote(words)}`;
    // The shell would drop it, and so run something else than was asked for.
    if (program.includes("\0"))
      return { code: 126, stdout: Buffer.alloc(0), stderr: "An argument holds a NUL character." };
    if (input.length > 0) writeFileSync(join(this.#folder, "in"), input);
    const source = input.length > 0 ? '"$folder/in"' : "/dev/null";
    const replies = this.#shell.stdout as Socket;
    replies.ref();
    const code = await new Promise<number>((resolve, reject) => {
      this.#waiting = { resolve, reject };
      this.#shell.stdin.write(`(${program}) <${source} >"$folder/out" 2>"$folder/err"; echo $?\n`);
    });
    replies.unref();
    if (input.length > 0) unlinkSync(join(this.#folder, "in"));
    return { code, stdout: this.#take("out"), stderr: this.#take("err").toString() };
  }

  /** A file with content is removed, since ext4 writes one to disk when it is truncated and filled again. */
  #take(name: string): Buffer {
    const bytes = readFileSync(join(this.#folder, name));
    if (bytes.length > 0) unlinkSync(join(this.#folder, name));
    return bytes;
  }
}
