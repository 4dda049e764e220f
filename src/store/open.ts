// The stores as the rest of Ralph gets them: each also finds what format 1 left on branches.
import type { Repository } from "../git/repository.ts";
import type { Run } from "../run/run.ts";
import { gitHost, type Machine, movingLocalRuns } from "./format-1/git.ts";
import { type TimedRemote, withUnmovedGitHubRuns, withUnmovedListing } from "./format-1/github.ts";
import { unmovedRuns, withUnmovedRuns } from "./format-1/move.ts";
import { archivedSince, gitStore, stateRevisions } from "./git.ts";
import { type Listing, listing } from "./listing.ts";
import type { Remote } from "./rest.ts";
import { type RestStore, restStore } from "./rest-store.ts";
import type { Store } from "./store.ts";

export function gitHubStore(remote: TimedRemote): RestStore {
  return withUnmovedGitHubRuns(restStore(remote), remote);
}

export function gitHubListing(remote: Remote): Listing {
  return withUnmovedListing(listing(remote), remote);
}

export function localStore(repository: Repository, machine: Machine): Store {
  return movingLocalRuns(gitStore(repository), repository, machine);
}

/** Every run of the repository's remote, for reading only. */
export function allRuns(
  repository: Repository,
): Pick<Store, "list" | "load"> & { archivedSince(at: number): Promise<Run[]> } {
  return {
    ...withUnmovedRuns(gitStore(repository), gitHost(repository)),
    archivedSince: (at) => archivedSince(repository, at),
  };
}

/** The commit of each run's state. */
export async function allRevisions(repository: Repository): Promise<Map<string, string>> {
  return new Map([...(await unmovedRuns(gitHost(repository))), ...(await stateRevisions(repository))]);
}
