import { LRUCache } from "lru-cache";
import { withEntries } from "../git/changes.ts";
import { type Replayed, replay } from "../git/replay.ts";
import type { Repository } from "../git/repository.ts";
import type { Merged } from "../merge/merge.ts";
import { each, LARGEST_FILE, SIDES, type Three } from "../merge/versions.ts";
import type { Change } from "../run/run.ts";
import { isLockfile } from "./conflicts.ts";

export interface MergedReplay extends Replayed {
  /** The files that conflict in git, and were merged by syntax. */
  merged: string[];
}

/** One side's index entry for a conflicted file. */
interface Stage {
  mode: string;
  id: string;
}

/** A `resolve` attempt meets the files that stacking has just tried to merge. */
const recent = new LRUCache<string, Partial<Merged>>({ max: 16 });

/**
 * Replays a change's work on `tip`, and merges by syntax what git cannot. In a file that still conflicts, only what is
 * uncertain has markers.
 */
export async function replayMerging(repository: Repository, change: Change, tip: string): Promise<MergedReplay> {
  const replayed = await replay(repository, change.work ?? { start: tip, commit: tip }, tip);
  const result: MergedReplay = { ...replayed, merged: [] };
  const entries = [];
  for (const path of replayed.conflicts) {
    const stages = isLockfile(path) || change.tries.mismerged?.includes(path) ? undefined : stagesOf(replayed, path);
    const { text, left } = stages ? await mergeStages(repository, stages, replayed.tree, path) : {};
    if (!stages || text === undefined) continue;
    const store = (input: string) => repository.id(["hash-object", "-w", "--stdin", "--no-filters"], { input });
    const { mode } = stages.ours.mode === stages.base.mode ? stages.theirs : stages.ours;
    entries.push(`${mode} ${await store(text)}\t${path}`);
    result.stages = result.stages.filter((stage) => pathOf(stage) !== path);
    if (!left) result.merged.push(path);
    else
      for (const [index, side] of SIDES.entries())
        result.stages.push(`${mode} ${await store(left[side])} ${index + 1}\t${path}`);
  }
  if (entries.length > 0) result.tree = await withEntries(repository, replayed.tree, entries);
  result.conflicts = replayed.conflicts.filter((path) => !result.merged.includes(path));
  return result;
}

async function mergeStages(
  repository: Repository,
  stages: Three<Stage>,
  tree: string,
  path: string,
): Promise<Partial<Merged>> {
  const key = [path, ...SIDES.map((side) => stages[side].id)].join("\0");
  const known = recent.get(key);
  if (known) return known;
  const texts = await textsOf(repository, stages, tree, path);
  if (!texts) return {};
  const { mergeFile } = await import("../merge/merge.ts");
  const merged = (await mergeFile(path, texts)) ?? {};
  recent.set(key, merged);
  return merged;
}

function pathOf(stage: string): string {
  return stage.slice(stage.indexOf("\t") + 1);
}

/** Nothing, unless it is an ordinary file on both sides and before them. */
function stagesOf({ stages }: Replayed, path: string): Three<Stage> | undefined {
  const own = stages.filter((stage) => pathOf(stage) === path).map((stage) => stage.split(/[ \t]/, 3));
  const { base, ours, theirs } = each((side) => {
    const [mode, id] = own.find(([, , number]) => Number(number) === SIDES.indexOf(side) + 1) ?? [];
    return id && mode?.startsWith("100") ? { mode, id } : undefined;
  });
  return base && ours && theirs && { base, ours, theirs };
}

/** Nothing, unless all three are UTF-8 of a size that is merged, and the conflict is over their lines. */
async function textsOf(
  repository: Repository,
  stages: Three<Stage>,
  tree: string,
  path: string,
): Promise<Three<string> | undefined> {
  const input = SIDES.map((side) => `${stages[side].id}\n`).join("");
  const sizes = await repository.git(["cat-file", "--batch-check=%(objectsize)"], { input });
  if (sizes.split("\n").some((size) => Number(size) > LARGEST_FILE)) return undefined;
  const [marked, ...texts] = await Promise.all([
    repository.readFile(tree, path),
    ...SIDES.map((side) => repository.git(["cat-file", "blob", stages[side].id])),
  ]);
  if (!marked || !/^<{7} /m.test(marked) || texts.some((text) => text.includes("\uFFFD"))) return undefined;
  return each((side) => texts[SIDES.indexOf(side)] ?? "");
}
