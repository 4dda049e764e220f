import { setTimeout as sleep } from "node:timers/promises";
import { LfsRefusal } from "./lfs.ts";
import { type GitCall, objectId, type Repository } from "./repository.ts";

const WAITS_MS = [100, 300, 1000, 3000, 9000];

/** A local run's repository is its own remote, where one process does what a push or a listing needs several for. */
export function isOwnRemote({ remote, folder }: Repository): boolean {
  return remote.url === folder;
}

async function authenticated({ remote }: Repository): Promise<GitCall> {
  return remote.header ? { config: { "http.extraHeader": await remote.header() } } : {};
}

/** Reads from the remote, and tries again when the network or GitHub fails for a moment. */
async function readRemote(repository: Repository, args: readonly string[], input?: string): Promise<string> {
  for (let failures = 0; ; failures++) {
    try {
      return await repository.git(args, { ...(await authenticated(repository)), input });
    } catch (error) {
      const wait = repository.remote.header && WAITS_MS[failures];
      if (!wait) throw error;
      await sleep(wait);
    }
  }
}

/** The remote's refs that match, by full name. */
export async function remoteRefs(repository: Repository, patterns: readonly string[]): Promise<Map<string, string>> {
  const listing = isOwnRemote(repository)
    ? await repository.git([
        "for-each-ref",
        "--format=%(objectname)%09%(refname)",
        ...patterns.map((each) => each.replace(/\/\*$/, "")),
      ])
    : await readRemote(repository, ["ls-remote", "--", repository.remote.url, ...patterns]);
  const refs = new Map<string, string>();
  for (const [, id, name] of listing.matchAll(/^(\w+)\t(.+)$/gm)) if (id && name) refs.set(name, id);
  return refs;
}

/** Fetches whichever of these commits are not here yet. Of the history behind `root`, only `depth` commits come. */
export async function fetchMissing(
  repository: Repository,
  commits: Iterable<string>,
  root?: { commit: string; depth: number },
): Promise<void> {
  const wanted = [...new Set(commits)].map(objectId);
  // It has nowhere to fetch from.
  if (isOwnRemote(repository)) return;
  const missing = await missingOf(repository, wanted);
  if (!root || !missing.includes(root.commit)) return fetchCommits(repository, missing);
  await repository.shallowFetch(() => fetchCommits(repository, [root.commit], `--depth=${root.depth}`));
  if (missing.length > 1) await fetchMissing(repository, missing);
}

/** For commits that no ref holds, which the remote may have dropped. */
export async function isFetched(repository: Repository, commits: Iterable<string>): Promise<boolean> {
  if (isOwnRemote(repository)) return (await missingOf(repository, [...commits])).length === 0;
  return fetchMissing(repository, commits).then(
    () => true,
    () => false,
  );
}

async function missingOf(repository: Repository, commits: readonly string[]): Promise<string[]> {
  const input = commits.map((commit) => `${objectId(commit)}\n`).join("");
  const found = await repository.git(["cat-file", "--batch-check"], { input });
  return [...found.matchAll(/^(\w+) missing$/gm)].map(([, commit = ""]) => commit);
}

async function fetchCommits(repository: Repository, commits: readonly string[], ...options: string[]): Promise<void> {
  if (commits.length === 0) return;
  // Each gets a ref, so that the next fetch can tell the remote what is here already.
  const refspecs = commits.map((commit) => `${commit}:refs/fetched/${commit}\n`).join("");
  const args = [
    "fetch",
    "--quiet",
    "--no-tags",
    "--no-write-fetch-head",
    ...options,
    "--stdin",
    "--",
    repository.remote.url,
  ];
  await readRemote(repository, args, refspecs);
}

export interface Push {
  refspecs: readonly string[];
  /** The push fails unless `ref` is at `expected`; an empty one means that it must not exist. */
  lease?: { ref: string; expected: string };
  /** Where the remote's refs were last seen. */
  seen?: ReadonlyMap<string, string>;
}

/** Moves all refs or none. `declined` means that the remote was reached and said no. */
export async function pushAtomically(
  repository: Repository,
  push: Push,
): Promise<{ error?: string; declined?: boolean }> {
  try {
    await repository.largeFiles.upload();
  } catch (error) {
    return { error: (error as Error).message, declined: error instanceof LfsRefusal };
  }
  if (isOwnRemote(repository)) return moveRefs(repository, push);
  const lease = push.lease ? [`--force-with-lease=${push.lease.ref}:${push.lease.expected}`] : [];
  const args = ["push", "--porcelain", "--atomic", ...lease, "--", repository.remote.url, ...push.refspecs];
  const { code, stdout, stderr } = await repository.attempt(args, await authenticated(repository));
  if (code === 0) return {};
  const rejections = stdout
    .toString()
    .split("\n")
    .filter((line) => line.startsWith("!"));
  const reasons = new Set(rejections.map((line) => line.split("\t")[2]));
  return { error: [stderr.trim(), ...reasons].join("\n"), declined: rejections.length > 0 };
}

async function moveRefs(repository: Repository, { refspecs, lease, seen }: Push): ReturnType<typeof pushAtomically> {
  const commands = refspecs.map((refspec) => {
    const [, forced, id, ref = ""] = /^(\+?)(\w*):(.+)$/.exec(refspec) ?? [];
    if (!id) return `delete ${ref}\n`;
    const expected = ref === lease?.ref ? lease.expected : seen?.get(ref);
    return forced ? `update ${ref} ${id}\n` : expected ? `update ${ref} ${id} ${expected}\n` : `create ${ref} ${id}\n`;
  });
  const { code, stderr } = await repository.attempt(["update-ref", "--stdin"], { input: commands.join("") });
  return code === 0 ? {} : { error: stderr.trim(), declined: true };
}
