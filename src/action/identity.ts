import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { exec } from "@actions/exec";
import type { RepositoryOptions } from "../git/repository.ts";
import { harnessEnv } from "./environment.ts";
import type { Job } from "./job.ts";

type Identity = Pick<RepositoryOptions, "author" | "signingKey">;

/** Who the job's commits are by: the bot, or the account whose key signs them. No seat can see `folder`. */
export async function identityOf(
  { env, server }: Job,
  bot: string,
  folder: string,
): Promise<Identity | { error: string }> {
  if (!env.RALPH_SIGNING_KEY)
    return { author: { name: bot, email: `${bot}@users.noreply.${new URL(server).hostname}` } };
  const [, name, email] = /^\s*([^<>\n]+?)\s*<([^<>\s]+@[^<>\s]+)>\s*$/.exec(env.RALPH_SIGNING_IDENTITY ?? "") ?? [];
  if (!name || !email)
    return {
      error:
        "Set `RALPH_SIGNING_IDENTITY` to `Name <email>`, with a verified address of the account that has the signing key.",
    };
  const signingKey = join(folder, "signing-key");
  await writeFile(signingKey, `${env.RALPH_SIGNING_KEY.replaceAll("\r", "").trim()}\n`, { mode: 0o600 });
  const options = { env: harnessEnv(env), silent: true, ignoreReturnCode: true };
  const code = await exec("ssh-keygen", ["-y", "-P", "", "-f", signingKey], options).catch(() => undefined);
  if (code === undefined) return { error: "Signing needs `ssh-keygen`. Install OpenSSH in a step before Ralph's." };
  if (code !== 0) return { error: "`RALPH_SIGNING_KEY` must be a private SSH key without a passphrase." };
  return { author: { name, email }, signingKey };
}
