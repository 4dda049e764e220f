import { boardOf, reservesTip } from "./board.ts";
import type { Change, Run } from "./run.ts";
import type { Task } from "./schedule.ts";
import { asStory, changesOf, dependantsOf, isIn, isSettled } from "./stories.ts";

/**
 * Most urgent first: whoever holds the tip, then work in hand, then the longest chain of waiting stories, then the
 * plan's order. Among equal chains, the story that would share the fewest files with work under way goes first.
 */
export function ranked(run: Run, tasks: readonly Task[]): Task[] {
  // Two resolutions of one file would conflict with each other, and one of them would be paid for twice.
  const resolving = new Set(boardOf(run).running.flatMap(conflictsOf));
  return byUrgency(run, tasks).filter(
    ({ change }) => !change || take(resolving, conflictsOf(change)) === 0 || reservesTip(change),
  );
}

function conflictsOf({ tries }: Change): string[] {
  return tries.conflict?.paths ?? [];
}

function byUrgency(run: Run, tasks: readonly Task[]): Task[] {
  if (tasks.length < 2) return [...tasks];
  const chain = chainLength(run);
  // Work in hand goes stale as the tip moves. But it is short, so the last fresh starts should not wait behind it.
  const inHand = isLastWave(run) ? -0.5 : run.stories.length;
  function urgency({ change }: Task): number {
    if (!change) return 0;
    if (reservesTip(change)) return Number.MAX_SAFE_INTEGER;
    return chain(change) + (change.work ? inHand : 0);
  }
  const priority = ({ change }: Task) => asStory(change)?.priority ?? Number.MAX_SAFE_INTEGER;
  const underWay = changesOf(run).filter((change) => isIn(change, "running", "finished"));
  const taken = new Set(underWay.flatMap(filesOf));
  return tasks
    .map((task) => ({ task, urgency: urgency(task) }))
    .sort((a, b) => b.urgency - a.urgency || priority(a.task) - priority(b.task))
    .map((entry) => ({ ...entry, shared: take(taken, entry.task.change ? filesOf(entry.task.change) : []) }))
    .sort((a, b) => b.urgency - a.urgency || a.shared - b.shared)
    .map(({ task }) => task);
}

/** The stories that have not begun would all fit into the slots at once. */
function isLastWave(run: Run): boolean {
  const slots = run.leases.workers.reduce((total, worker) => total + worker.slots, 0);
  return run.stories.filter(({ progress, work }) => progress.state === "pending" && !work).length <= slots;
}

/** Counts the files that are taken already. If none is, it takes them all. */
function take(taken: Set<string>, files: readonly string[]): number {
  const shared = files.filter((file) => taken.has(file)).length;
  if (shared === 0) for (const file of files) taken.add(file);
  return shared;
}

const namedFiles = new WeakMap<Change, string[]>();

/** What a story has changed or, until then, what a session has foreseen or else the paths that its text names. */
function filesOf(story: Change): string[] {
  const files =
    story.files ??
    asStory(story)?.touches ??
    namedFiles.get(story) ??
    pathsIn([story.title, story.description, ...(asStory(story)?.criteria ?? [])]);
  namedFiles.set(story, files);
  return files;
}

/** A path has both a folder and an extension, which "and/or" and "Node.js" do not. */
function pathsIn(texts: readonly string[]): string[] {
  const words = texts.join(" ").match(/[\w@/-]+(?:\.[\w@/-]+)*/g) ?? [];
  return words.filter((word) => word.includes("/") && word.includes(".")).map((word) => word.replace(/^\//, ""));
}

function chainLength(run: Run): (story: Change) => number {
  const dependants = dependantsOf(changesOf(run).filter((story) => !isSettled(story)));
  const lengths = new Map<Change, number>();
  return function length(story): number {
    const known = lengths.get(story);
    if (known !== undefined) return known;
    let longest = 0;
    for (const next of dependants.get(story.id) ?? []) longest = Math.max(longest, length(next));
    lengths.set(story, longest + 1);
    return longest + 1;
  };
}
