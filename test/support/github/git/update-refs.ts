// GraphQL's `updateRefs`. Its contract is at docs.github.com/en/graphql/reference/git. The errors are those that
// Heimdall's "Action mode spike S1" (section 1.2) measured on github.com in November 2026.
import { demand } from "../auth/permissions.ts";
import { Refusal } from "../refusal.ts";
import type { RefChange, Scene } from "../state.ts";
import { isAncestor } from "./history.ts";
import { readObject } from "./objects.ts";
import { rejectionOf } from "./push-rules.ts";
import { NO_COMMIT, refMoved } from "./pushes.ts";
import { branchOf, isRefName, readRef, swapRefs } from "./refs.ts";

export type RefUpdate = { name: string; afterOid: string; beforeOid?: string; force: boolean };

/** A stale `beforeOid` gets no error of its own. A rule's refusal was not measured, so it says as little. */
function unexplained() {
  return new Refusal(500, "Something went wrong while executing your query. Please include `0:0` when reporting this.");
}

export function updateRefs(scene: Scene, updates: RefUpdate[]) {
  demand(scene, "contents", "write");
  const changes = updates.map((update) => changeOf(scene, update));
  if (changes.some((change) => rejectionOf(scene, change))) throw unexplained();
  if (!swapRefs(scene.repo.gitDir, changes)) throw unexplained();
  for (const change of changes) refMoved(scene, change, "api");
}

function changeOf({ repo: { gitDir } }: Scene, { name: ref, afterOid, beforeOid, force }: RefUpdate): RefChange {
  if (!isRefName(ref)) throw new Refusal(422, `${ref} is not a valid ref name.`);
  // Without `beforeOid` a branch is not compared at all, and any other ref is refused.
  if (beforeOid === undefined && !branchOf(ref)) throw unexplained();
  const [before, after] = [beforeOid ?? readRef(gitDir, ref), afterOid].map((id) =>
    id === NO_COMMIT ? undefined : id,
  );
  if (after && readObject(gitDir, after)?.type !== "commit") throw new Refusal(422, "Object does not exist");
  if (before !== readRef(gitDir, ref)) throw unexplained();
  if (before && after && !force && !isAncestor(gitDir, before, after))
    throw new Refusal(422, "rejecting non-fast forward update");
  return { ref, before, after };
}
