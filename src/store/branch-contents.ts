import { produce } from "immer";
import pMap from "p-map";
import { isFetched } from "../git/remote.ts";
import { objectId, type Repository } from "../git/repository.ts";
import { survival } from "../git/survival.ts";
import type { BranchContents } from "../run/events.ts";
import type { BranchCommit, Run, RunStory, Work } from "../run/run.ts";
import { commitsOf, FILES_REMEMBERED, isIn, landingOf, trailerId } from "../run/stories.ts";
import { relocate } from "../run/story.ts";

/** `git merge --squash` indents the messages that it gathers. */
const TRAILER = /^[ \t]*Ralph-Story: (.+)$/gm;
/** A story has left the branch when a push keeps less of it than this, and is back when it lacks less. */
const REMNANT = 1 / 3;

interface Logged extends Work {
  /** Who wrote it and when, which a rebase, an amend and a cherry-pick all keep. */
  authorship: string;
  stories: string[];
  isMerge: boolean;
  message: string;
}

interface Move {
  before: string;
  head: string;
  /** Commits, newest first. */
  added: Logged[];
  lost: Map<string, Logged>;
  /** Paths. */
  touched: Set<string>;
  newFiles: string[];
}

type Moved = BranchContents["moved"][number];

/** Works out from git where each story is, now that someone else has moved the run's branch to `head`. */
export async function branchContents(repository: Repository, run: Run, head: string): Promise<BranchContents> {
  const before = run.head;
  const [added, lost, touched, newFiles] = await Promise.all([
    logOf(repository, `${objectId(before)}..${objectId(head)}`),
    logOf(repository, `${objectId(head)}..${objectId(before)}`),
    repository.changedPaths(before, head),
    repository.changedPaths(before, head, "--diff-filter=A"),
  ]);
  const byCommit = new Map(lost.map((each) => [each.commit, each]));
  const branch = new Branch(repository, { before, head, added, lost: byCommit, touched: new Set(touched), newFiles });
  // Only a new run can find its stories there. Later, the same ids may come with the base, from other plans.
  const isNew = run.stories.every((story) => story.attempts.length === 0 && !story.formerLanding);
  if (before === run.base.commit && isNew) return { moved: [], recognised: await branch.recognise(run.stories) };
  const moved = await pMap(run.stories, (story) => branch.follow(story), { concurrency: 4 });
  return { moved: await branch.markHosts(moved.flat()), recognised: [] };
}

/** The stories, landed or on the train, whose work Ralph's own merge of `base` takes away. */
export async function droppedByMerge(repository: Repository, run: Run, merge: Work, base: string): Promise<string[]> {
  const [touched, newFiles, unlikeBase] = await Promise.all([
    repository.changedPaths(merge.start, merge.commit),
    repository.changedPaths(merge.start, merge.commit, "--diff-filter=A"),
    repository.changedPaths(base, merge.commit),
  ]);
  async function isDropped(story: RunStory): Promise<boolean> {
    const work = isIn(story, "queued") ? story.work : isIn(story, "done") && landingOf(story);
    if (!work) return false;
    const paths = await repository.changedPaths(work.start, work.commit);
    if (!paths.some((path) => touched.includes(path))) return false;
    const left = await survival(repository, work, merge.commit, { newFiles });
    // Where the base's side won whole, what is left of the story is only what the two had in common.
    const hasLostConflict = paths.every((path) => !unlikeBase.includes(path));
    const least = hasLostConflict ? 1 - REMNANT : REMNANT;
    return left < least && left < least * (await survival(repository, work, merge.start));
  }
  const dropped = await pMap(run.stories, isDropped, { concurrency: 4 });
  return run.stories.filter((_, index) => dropped[index]).map(({ id }) => id);
}

/** What has become of the stories through the moves of the branch that format 1 took in without a look. */
export async function afterUnexamined(repository: Repository, run: Run): Promise<BranchContents["moved"]> {
  let { stories } = run;
  for (const { start, commit, at } of run.train.unexamined ?? []) {
    const landed = stories.filter((story) => (landingOf(story)?.at ?? Number.POSITIVE_INFINITY) <= at);
    const commits = landed.flatMap(commitsOf).flatMap((each) => [each.start, each.commit]);
    const moved = (await isFetched(repository, [start, commit, ...commits]))
      ? (await branchContents(repository, { ...run, head: start, stories: landed }, commit)).moved
      : await byTrailers(repository, run, landed);
    stories = produce(stories, (draft) => {
      for (const { story, was, now } of moved) relocate(draft.find(({ id }) => id === story) as RunStory, was, now);
    });
  }
  return run.stories.flatMap((story, index) => {
    const [was, now] = [landingOf(story), landingOf(stories[index] as RunStory)];
    if (!was || was === now) return [];
    const found = now && { start: now.start, commit: now.commit, isShared: now.isShared };
    return { story: story.id, was: was.commit, now: found };
  });
}

/** For when the remote has dropped the commits that were rewritten. */
async function byTrailers(repository: Repository, { base, head }: Run, landed: RunStory[]): Promise<Moved[]> {
  const log = await logOf(repository, `${objectId(base.commit)}..${objectId(head)}`);
  return landed.flatMap((story) => {
    const was = landingOf(story)?.commit;
    if (!was || log.some(({ commit }) => commit === was)) return [];
    const named = log.find(({ stories }) => stories.includes(trailerId(story.id)));
    return { story: story.id, was, now: named && asCommit([named]) };
  });
}

export function storiesNamedIn(message: string): string[] {
  return [...message.matchAll(TRAILER)].map(([, id = ""]) => trailerId(id));
}

export async function logOf(repository: Repository, ...revisions: string[]): Promise<Logged[]> {
  const log = await repository.entries(["log", "-z", "--topo-order", "--format=%H %P%n%at %ae%n%B", ...revisions]);
  return log.map((entry) => {
    const [ids = "", authorship = "", ...message] = entry.split("\n");
    const [commit = "", start = commit, ...merged] = ids.trim().split(" ");
    return {
      start,
      commit,
      authorship,
      stories: storiesNamedIn(entry),
      isMerge: merged.length > 0,
      message: message.join("\n"),
    };
  });
}

/** One move of the feature branch. */
class Branch {
  readonly #repository: Repository;
  readonly #move: Move;

  constructor(repository: Repository, move: Move) {
    this.#repository = repository;
    this.#move = move;
  }

  /** Those of a story's commits that have become others, have gone, or have come back. */
  async follow(story: RunStory): Promise<Moved[]> {
    const moved: Moved[] = [];
    const { id, formerLanding } = story;
    const back = formerLanding && !isIn(story, "done", "reverting") && (await this.#findAgain(story, formerLanding));
    if (back) moved.push({ story: id, was: formerLanding.commit, now: back });
    for (const commit of commitsOf(story)) {
      const now = await this.#find(story, commit);
      if (now !== commit) moved.push({ story: id, was: commit.commit, now });
    }
    return moved;
  }

  /** A story without a commit of its own may be inside any that changes all its files, as after a fixup. */
  async markHosts(moved: readonly Moved[]): Promise<Moved[]> {
    const paths = ({ start, commit }: Work) => this.#repository.changedPaths(start, commit);
    const homeless = moved.flatMap(({ now }) => (now?.isShared ? now : []));
    if (homeless.length === 0) return [...moved];
    const guests = await pMap(homeless, paths, { concurrency: 4 });
    async function marked(each: Moved): Promise<Moved> {
      if (!each.now || each.now.isShared) return each;
      const own = new Set(await paths(each.now));
      const isHost = guests.some((files) => files.every((file) => own.has(file)));
      return isHost ? { ...each, now: { ...each.now, isShared: true } } : each;
    }
    return pMap(moved, marked, { concurrency: 4 });
  }

  async recognise(stories: readonly RunStory[]): Promise<BranchContents["recognised"]> {
    const { added, head } = this.#move;
    const found: BranchContents["recognised"] = [];
    // Ids such as ADD-1 are counted anew in each run.
    for (const { id } of stories.filter(({ origin }) => origin === "plan")) {
      const logged = added.find((each) => each.stories.includes(trailerId(id)));
      if (!logged) continue;
      const isGone = (await survival(this.#repository, logged, head)) < REMNANT;
      found.push({ story: id, ...asCommit([logged]), ...(isGone && { isGone }) });
    }
    return found;
  }

  /** The very same object, if nothing has become of it. */
  async #find(story: RunStory, commit: BranchCommit): Promise<BranchCommit | undefined> {
    const { before, head, added, lost, newFiles } = this.#move;
    // New lines in its files are a person's edit of the story, unless they may have come with the base.
    const editedSince = lost.size === 0 && added.every(({ isMerge }) => !isMerge) ? before : undefined;
    const original = lost.get(commit.commit);
    // A commit that is shared stays as the record of the story's own change, whatever becomes of it.
    const own = commit.isShared ? undefined : original ? await this.#successor(story, original) : commit;
    if (this.#mayTouch(story)) {
      // A file like the story's may have come with the base, so only a commit that was kept can have been moved.
      const left = await survival(this.#repository, own ?? commit, head, own && { newFiles, editedSince });
      // Later stories may have replaced most of it long ago, by design.
      if (left < REMNANT && left < REMNANT * (await survival(this.#repository, commit, before))) return undefined;
    }
    return own ?? (commit.isShared ? commit : { start: commit.start, commit: commit.commit, isShared: true });
  }

  async #findAgain(story: RunStory, { start, commit }: Work): Promise<BranchCommit | undefined> {
    const { before, head } = this.#move;
    const work = { start, commit };
    if (!this.#mayTouch(story)) return undefined;
    const share = (tip: string) => survival(this.#repository, work, tip);
    if ((await share(head)) <= 1 - REMNANT || (await share(before)) > 1 - REMNANT) return undefined;
    if (await this.#repository.isAncestor(commit, head)) return work;
    const [original] = await logOf(this.#repository, "-1", objectId(commit));
    return (original && (await this.#successor(story, original))) ?? { ...work, isShared: true };
  }

  #mayTouch({ files = [], commits }: RunStory): boolean {
    const { touched } = this.#move;
    const knowsFiles = commits.length === 0 && files.length > 0 && files.length < FILES_REMEMBERED;
    return knowsFiles ? files.some((path) => touched.has(path)) : touched.size > 0;
  }

  /** What a rewrite made of a commit. A trailer alone does not tell, since other plans use the same ids. */
  async #successor({ id, files = [] }: RunStory, { authorship }: Logged): Promise<BranchCommit | undefined> {
    const related = this.#move.added.filter((each) => each.authorship === authorship);
    const named = related.filter(({ stories }) => stories.includes(trailerId(id)));
    if (named.length > 0) return asCommit(named);
    for (const each of related.filter(({ stories }) => stories.length === 0)) {
      const paths = await this.#repository.changedPaths(each.start, each.commit);
      if (paths.length > 0 && paths.every((path) => files.includes(path))) return asCommit([each]);
    }
    return undefined;
  }
}

/** Commits, newest first, as one change. */
function asCommit(parts: readonly Logged[]): BranchCommit {
  const { commit } = parts[0] as Logged;
  const { start } = parts.at(-1) as Logged;
  const isUnbroken = parts.slice(1).every((part, index) => parts[index]?.start === part.commit);
  const isShared = !isUnbroken || parts.some(({ stories }) => stories.length > 1);
  return { start, commit, ...(isShared && { isShared }) };
}
