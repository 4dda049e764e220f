import type { Repository } from "../git/repository.ts";
import { type Draft, remoteSigner } from "../git/signing.ts";
import { type Hub, where } from "../github/client.ts";
import { requiresSignatures } from "../github/rules.ts";
import type { Run } from "../run/run.ts";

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
