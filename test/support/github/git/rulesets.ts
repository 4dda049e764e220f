import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import picomatch from "picomatch";
import type { RefChange, Repo, Scene } from "../state.ts";
import { ancestry, GIT_ENV } from "./history.ts";
import { readCommit } from "./objects.ts";
import { branchOf, listRefs } from "./refs.ts";

export type Ruleset = {
  name: string;
  /** Globs of branches. */
  include: string[];
  exclude?: string[];
  rules: ("creation" | "update" | "deletion" | "required_signatures")[];
  /** Logins. */
  bypass?: string[];
};

/** Commits that a bot made through the API with no author of its own, which GitHub signs. */
export const signedByGitHub = new Set<string>();

export function rulesetsFor({ rulesets = [] }: Repo, branch: string) {
  return rulesets.filter(({ include, exclude = [] }) => picomatch.isMatch(branch, include, { ignore: exclude }));
}

/** What GitHub says of the first rule that a change breaks. */
export function brokenRule({ repo, actor }: Scene, { ref, before, after }: RefChange) {
  const branch = branchOf(ref);
  if (!branch) return undefined;
  const rules = rulesetsFor(repo, branch).flatMap(({ rules, bypass }) => (bypass?.includes(actor.login) ? [] : rules));
  if (!after) return rules.includes("deletion") ? "Cannot delete this branch" : undefined;
  if (!before && rules.includes("creation")) return "Cannot create ref due to creations being restricted.";
  if (before && rules.includes("update")) return "Cannot update this protected ref.";
  if (!rules.includes("required_signatures")) return undefined;
  const known = ancestry(
    repo.gitDir,
    listRefs(repo.gitDir, "refs/heads/").map(({ sha }) => sha),
  );
  return [...ancestry(repo.gitDir, [after], known)].every((sha) => isVerified(repo, sha))
    ? undefined
    : "Commits must have verified signatures.";
}

function isVerified({ gitDir, signingKeys = {} }: Repo, sha: string) {
  if (signedByGitHub.has(sha)) return true;
  const { email } = readCommit(gitDir, sha).committer;
  const signers = join(gitDir, "signers");
  writeFileSync(signers, signingKeys[email] ? `${email} ${signingKeys[email]}` : "");
  const args = ["--git-dir", gitDir, "-c", `gpg.ssh.allowedSignersFile=${signers}`, "verify-commit", sha];
  return spawnSync("git", args, { env: GIT_ENV }).status === 0;
}
