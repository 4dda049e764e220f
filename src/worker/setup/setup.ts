import type { Repository } from "../../git/repository.ts";
import type { SetupInputs } from "../../git/setup-inputs.ts";
import type { Contents } from "../../git/workspace.ts";
import type { CommandResult } from "../../run/run.ts";

/** A setup that a checkout needs. */
export interface SetupRequest {
  script: string;
  /** Changes with the script, the manifests and the lockfiles. */
  key: string;
  manifests: ReadonlySet<string>;
  contents: Contents;
  /** The script brings an earlier result in line with the manifests, and removes what they no longer name. */
  isIncremental: boolean;
}

/** One that has run. */
export interface SetupRun {
  request: SetupRequest;
  /** What it read besides manifests, and what the setup that it started from read. */
  inputs: readonly SetupInputs[];
  isFromNothing: boolean;
  /** Its seat had run only the base commit's code, so the hosts that it contacted are known. */
  isObserved: boolean;
  failure?: CommandResult;
}

/** Whether two trees differ in anything that a setup read, or in the way of the paths that it `made`. */
export async function differsFor(
  repository: Repository,
  { inputs }: SetupRun,
  [from, to]: [string, string],
  made: readonly string[] = [],
): Promise<boolean> {
  if (from === to || (made.length === 0 && inputs.every(({ isEmpty }) => isEmpty))) return false;
  const isInTheWay = (path: string) =>
    made.some((root) => `${path}/`.startsWith(`${root}/`) || root.startsWith(`${path}/`));
  const changed = await repository.changedPaths(from, to);
  return changed.some((path) => inputs.some((read) => read.includes(path)) || isInTheWay(path));
}
