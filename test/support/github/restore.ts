import { execFileSync } from "node:child_process";
import { GIT_ENV } from "./git/history.ts";
import { readRef, swapRefs } from "./git/refs.ts";
import { accountNamed } from "./setup.ts";
import type { Repo, State } from "./state.ts";

/**
 * Gives a repository the refs of a git bundle, and the `labels`, `issues`, `pulls` and `checkRuns` of `records`.
 * That is JSON which names accounts by login and Apps by slug. No event is sent.
 */
export function restoreRepo(state: State, repo: Repo, { bundle, records }: { bundle: Buffer; records: string }) {
  const { gitDir } = repo;
  const pack = bundle.indexOf("\n\n") + 2;
  // The local GitHub reads only loose objects.
  execFileSync("git", ["--git-dir", gitDir, "unpack-objects", "-q"], { env: GIT_ENV, input: bundle.subarray(pack) });
  const refs = [...bundle.toString("utf8", 0, pack).matchAll(/^(\w{40}) (refs\/.+)$/gm)];
  swapRefs(
    gitDir,
    refs.map(([, after, ref]) => ({ ref, before: readRef(gitDir, ref), after })),
  );

  let lastId = 0;
  function revive(key: string, value: unknown) {
    if (key === "id" && typeof value === "number") lastId = Math.max(lastId, value);
    if (typeof value !== "string") return value;
    if (key === "app") return [...state.apps, state.actionsApp].find(({ slug }) => slug === value);
    const isAccount = ["user", "by", "actor"].includes(key);
    return isAccount ? accountNamed(state, value, value.endsWith("[bot]") ? "Bot" : "User") : value;
  }
  Object.assign(repo, JSON.parse(records, revive));
  // Ids only grow, and the jobs that the records mention must not come to name new ones.
  while (state.nextId() < lastId + 1000);
}
