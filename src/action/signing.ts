import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { exec } from "@actions/exec";
import type { Repository, RepositoryOptions } from "../git/repository.ts";
import { type Draft, remoteSigner } from "../git/signing.ts";
import { type Hub, where } from "../github/client.ts";
import { requiresSignatures } from "../github/rules.ts";
import type { Run } from "../run/run.ts";
import { harnessEnv } from "./environment.ts";
import type { Job } from "./job.ts";

type Identity = Pick<RepositoryOptions, "author" | "signingKey">;

const UNSIGNED =
  "A ruleset requires signed commits, and this server does not sign those made through its API. " +
  "Give the Ralph step `RALPH_SIGNING_KEY` and `RALPH_SIGNING_IDENTITY` in `env`, or change the rule.";

/** Where a ruleset requires signatures and there is no key, has GitHub sign. Gives the fault, if it will not. */
export async function arrangeSigning(
  hub: Hub,
  repository: Repository,
  run: Run,
  job: string,
): Promise<string | undefined> {
  if (repository.signingKey || !(await requiresSignatures(hub, run))) return undefined;
  const trial = { tree: await repository.treeOf(run.base.commit), parents: [], message: "Try signing" };
  if (!(await signedCommit(hub, trial))) return UNSIGNED;
  repository.signer = remoteSigner(repository, `refs/ralph/${run.id}/unsigned/${job}`, async (draft) => {
    const commit = await signedCommit(hub, draft);
    if (!commit) throw new Error(UNSIGNED);
    return commit;
  });
  return undefined;
}

/** GitHub signs a bot's commit only when the request names no author or committer. */
async function signedCommit(hub: Hub, draft: Draft): Promise<string | undefined> {
  const { data } = await hub.octokit.git.createCommit({ ...where(hub), ...draft });
  return data.verification.verified ? data.sha : undefined;
}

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
