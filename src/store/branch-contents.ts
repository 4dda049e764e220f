import { replay } from "../git/replay.ts";
import { objectId, type Repository } from "../git/repository.ts";
import type { BranchContents } from "../run/events.ts";
import type { BranchCommit, Run, RunStory, Work } from "../run/run.ts";
import { commitsOf, FILES_REMEMBERED, isIn, trailerId } from "../run/stories.ts";

/** `git merge --squash` indents the messages that it gathers. */
const TRAILER = /^[ \t]*Ralph-Story: (.+)$/gm;

interface Logged extends Work {
  stories: string[];
}

/** Works out from git where each story is, now that someone else has moved the run's branch to `head`. */
export async function branchContents(repository: Repository, run: Run, head: string): Promise<BranchContents> {
  const [added, lost, touched] = await Promise.all([
    commitsBetween(repository, run.head, head),
    commitsBetween(repository, head, run.head),
    repository.changedPaths(run.head, head),
  ]);
  const branch = new Branch(repository, { before: run.head, head, added, lost, touched });
  // Only a new run can find its stories there. Later, the same ids may come with the base, from other plans.
  const isNew = run.stories.every((story) => story.attempts.length === 0 && !isIn(story, "removed"));
  if (run.head === run.base.commit && isNew) return { moved: [], recognised: await branch.recognise(run.stories) };

  const moved: BranchContents["moved"] = [];
  for (const story of run.stories) {
    const { progress } = story;
    const back = progress.state === "removed" && (await branch.findAgain(story, progress.landing));
    if (back) moved.push({ story: story.id, was: progress.landing.commit, now: back });
    for (const [age, commit] of commitsOf(story).reverse().entries()) {
      const now = await branch.find(story, commit, age);
      if (now !== commit) moved.push({ story: story.id, was: commit.commit, now });
    }
  }
  // A story that has no commit of its own any more is inside one of the others.
  if (!moved.some(({ now }) => now?.commit === head && now.isShared)) return { moved, recognised: [] };
  return {
    moved: moved.map((each) => ({ ...each, now: each.now && { ...each.now, isShared: true } })),
    recognised: [],
  };
}

/** Those that `to` holds and `from` does not, newest first. */
async function commitsBetween(repository: Repository, from: string, to: string): Promise<Logged[]> {
  const log = await repository.entries([
    "log",
    "-z",
    "--topo-order",
    "--format=%H %P%n%B",
    `${objectId(from)}..${objectId(to)}`,
  ]);
  return log.map((entry) => {
    const [commit = "", start = commit] = entry.split("\n", 1)[0]?.trim().split(" ") ?? [];
    return { start, commit, stories: [...entry.matchAll(TRAILER)].map(([, id = ""]) => id.trim()) };
  });
}

/** One move of the feature branch. */
class Branch {
  readonly #repository: Repository;
  readonly #before: string;
  readonly #head: string;
  readonly #added: readonly Logged[];
  readonly #lost: ReadonlySet<string>;
  readonly #touched: ReadonlySet<string>;

  constructor(
    repository: Repository,
    move: { before: string; head: string; added: Logged[]; lost: Logged[]; touched: string[] },
  ) {
    this.#repository = repository;
    this.#before = move.before;
    this.#head = move.head;
    this.#added = move.added;
    this.#lost = new Set(move.lost.map(({ commit }) => commit));
    this.#touched = new Set(move.touched);
  }

  /** What has become of a story's commit, which has `age` later ones. The very same object, if nothing has. */
  async find(story: RunStory, commit: BranchCommit, age: number): Promise<BranchCommit | undefined> {
    const { files = [] } = story;
    const knowsFiles = age === 0 && files.length > 0 && files.length < FILES_REMEMBERED;
    const isTouched = this.#touched.size > 0 && (!knowsFiles || files.some((path) => this.#touched.has(path)));
    // A later story may have undone it long ago, by design.
    if (isTouched && (await this.#isUndone(commit, this.#head)) && !(await this.#isUndone(commit, this.#before)))
      return undefined;
    if (!this.#lost.has(commit.commit)) return commit;
    const rewritten = this.#byTrailer(story)[age];
    if (rewritten) return rewritten;
    const isInside = !isTouched || (await this.#changesNothing(commit, this.#head));
    return isInside ? { start: commit.start, commit: this.#head, isShared: true } : undefined;
  }

  /** A removed story's commit, if this push brought it back. One that was reverted has never left the history. */
  async findAgain(story: RunStory, landing: Work): Promise<BranchCommit | undefined> {
    const work = { start: landing.start, commit: landing.commit };
    const isSame = this.#added.some(({ commit }) => commit === landing.commit);
    const found = isSame ? work : this.#byTrailer(story)[0];
    if (found) return (await this.#isUndone(found, this.#head)) ? undefined : found;
    const { code } = await this.#repository.attempt(["merge-base", "--is-ancestor", objectId(work.commit), this.#head]);
    return code === 0 && (await this.#changesNothing(work, this.#head)) ? work : undefined;
  }

  async recognise(stories: readonly RunStory[]): Promise<BranchContents["recognised"]> {
    const found: BranchContents["recognised"] = [];
    for (const story of stories) {
      const [commit] = this.#byTrailer(story);
      if (commit && !(await this.#isUndone(commit, this.#head))) found.push({ story: story.id, ...commit });
    }
    return found;
  }

  #byTrailer({ id }: RunStory): BranchCommit[] {
    const wanted = trailerId(id);
    return this.#added.flatMap(({ start, commit, stories }) =>
      stories.some((each) => trailerId(each) === wanted)
        ? { start, commit, ...(stories.length > 1 && { isShared: true }) }
        : [],
    );
  }

  /** Nothing of it is left to take back. */
  #isUndone({ start, commit }: Work, tip: string): Promise<boolean> {
    return this.#changesNothing({ start: commit, commit: start }, tip);
  }

  async #changesNothing(change: Work, tip: string): Promise<boolean> {
    const { tree, conflicts } = await replay(this.#repository, change, tip);
    return conflicts.length === 0 && tree === (await this.#repository.treeOf(tip));
  }
}
