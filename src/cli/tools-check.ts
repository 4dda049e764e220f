import { randomUUID } from "node:crypto";
import { cpSync, existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ANSWER_ENDING, type CheckAnswer, type Context, REQUEST_ENDING } from "../run/notebook.ts";
import { launch } from "../sandbox/launcher.ts";
import { BadInput } from "./output.ts";

const POLL_MS = 50;
const REMINDER_MS = 30_000;

/** Has the harness judge the session's files and result as they stand. Tells whether it has no objection. */
export async function checkSession(exchange: string, { checkout, start }: Context): Promise<boolean> {
  const id = randomUUID();
  const index = join(exchange, `index-${id}`);
  async function git(...args: string[]): Promise<Buffer> {
    const env = { ...process.env, GIT_INDEX_FILE: index } as Record<string, string>;
    const { code, stdout, stderr } = await launch("git", args, { cwd: checkout, env });
    if (code !== 0) throw new BadInput(`git could not read the checkout: ${stderr.trim()}`);
    return stdout;
  }
  // The agent's own index knows the files that it added by force. Git rereads only the files that are as new as the
  // index, so a copy with a later time would hide an edit that keeps a file's size.
  const own = join(checkout, ".git/index");
  if (existsSync(own)) cpSync(own, index, { preserveTimestamps: true });
  await git("add", "--all");
  const patch = await git("diff-index", "--cached", "--binary", "--full-index", start);
  const ignored = await git("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory");
  rmSync(index);
  const request = join(exchange, `${id}${REQUEST_ENDING}`);
  const body = { patch: patch.toString("base64"), ignored: ignored.toString().split("\0").slice(0, -1) };
  writeFileSync(`${request}.part`, JSON.stringify(body));
  renameSync(`${request}.part`, request);

  const answer = join(exchange, `${id}${ANSWER_ENDING}`);
  // Silence would get the session ended as idle.
  const reminder = setInterval(() => console.error("The checks are still running."), REMINDER_MS);
  while (!existsSync(answer)) await sleep(POLL_MS);
  clearInterval(reminder);
  const { objections, notes }: CheckAnswer = JSON.parse(readFileSync(answer, "utf8"));
  const verdict = objections.length > 0 ? "Ralph would object:" : "Ralph has no objection.";
  console.log([verdict, ...objections, ...notes.map((note) => `Note: ${note}`)].join("\n\n"));
  return objections.length === 0;
}
