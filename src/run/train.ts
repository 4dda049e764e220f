import type { Step } from "../config/detect/detect.ts";
import type { EventOf } from "./events.ts";
import type { Change, Run } from "./run.ts";
import { asStory, changeById, changesOf, isChore, isIn, isSettled, tipOf } from "./stories.ts";
import { addChore, conflict, finish, land, queue, remove, waitBehind } from "./story.ts";
import { lastGreen, redResults } from "./verdicts.ts";

export function stacked(
  run: Run,
  { story: id, parent, commit, merged, drops, warning }: EventOf<"stacked">,
): string | undefined {
  const change = changeById(run, id);
  if (change?.progress.state !== "finished") return `${id} is not waiting for the train.`;
  if (parent !== tipOf(run)) return "The train has moved.";
  if (isChore(change) && change.kind === "merge") change.drops = drops;
  if (warning && !run.plan.warnings.includes(warning)) run.plan.warnings.push(warning);
  if (merged) noteRivals(run, change, merged);
  queue(change, commit === undefined ? undefined : { start: parent, commit }, merged);
  if (commit !== undefined) run.train.cars.push({ change: id, commit });
  return undefined;
}

export function conflicted(run: Run, { story: id, paths }: EventOf<"conflicted">): string | undefined {
  const change = changeById(run, id);
  if (change?.progress.state !== "finished") return `${id} is not waiting for the train.`;
  const hasWaited = change.progress.behind !== undefined;
  const ejected = !hasWaited && changesOf(run).find((other) => other !== change && isBeingRepaired(other, paths));
  if (ejected) waitBehind(change, ejected.id);
  else conflict(change, paths);
  return undefined;
}

function isBeingRepaired(change: Change, paths: readonly string[]): boolean {
  const isOut = isIn(change, "pending", "running", "finished");
  return isOut && change.tries.failure?.verdict !== undefined && touches(change, paths);
}

function touches({ files }: Change, paths: readonly string[]): boolean {
  return paths.some((path) => files?.includes(path));
}

/** A resolution takes in lines of the cars that it conflicts with, which may yet be ejected. */
export function noteRivals(run: Run, { work, tries }: Change, paths = tries.conflict?.paths ?? []): void {
  const rivals = run.train.cars.flatMap(({ change: id }) => {
    const rival = changeById(run, id);
    return rival && touches(rival, paths) ? id : [];
  });
  if (!work || rivals.length === 0) return;
  // Work that is gone back to must not hold a merge that nothing would tell of.
  const { start, commit } = work.merged?.before ?? work;
  tries.resolution ??= { before: { start, commit }, rivals: [] };
  tries.resolution.rivals = [...new Set([...tries.resolution.rivals, ...rivals])];
}

/** Takes a car off the train for good. No other change may keep its lines. */
export function leaveTrain(run: Run, id: string): void {
  const index = run.train.cars.findIndex((car) => car.change === id);
  if (index < 0) return;
  for (const other of changesOf(run)) {
    const { resolution } = other.tries;
    if (!resolution?.rivals.includes(id)) continue;
    resolution.isVoid = true;
    if (!isIn(other, "finished") && !(isIn(other, "pending") && other.tries.conflict)) continue;
    delete other.tries.conflict;
    finish(other);
  }
  dissolve(run, index);
}

/** Takes the cars from `index` on off the train. They keep their work and will be replayed. */
export function dissolve(run: Run, index: number): void {
  for (const car of run.train.cars.splice(index)) {
    const change = changeById(run, car.change);
    if (change) finish(change);
  }
  // It describes the train as it was, and is made afresh when the time comes.
  const record = run.chores.findIndex((chore) => chore.kind === "record" && !isSettled(chore));
  if (record >= 0 && !run.train.cars.some((car) => car.change === run.chores[record]?.id)) run.chores.splice(record, 1);
  dropStaleChecks(run);
}

function dropStaleChecks(run: Run): void {
  const { train } = run;
  const { cleared, verdict } = lastGreen(run);
  const wanted = new Set([verdict ? "" : run.head, ...train.cars.slice(cleared).map(({ commit }) => commit)]);
  train.checks = train.checks.filter(({ commit }) => wanted.has(commit));
}

/** A car that another worker has landed meanwhile is the head now, and has its verdict. */
function awaitsVerdict({ head, train }: Run, commit: string): boolean {
  return commit === head ? !train.verdict : train.cars.some((car) => car.commit === commit);
}

export function checkStarted(run: Run, { commit, worker }: EventOf<"checkStarted">): string | undefined {
  if (run.train.checks.some((check) => check.commit === commit)) return "Its gates are running already.";
  if (!awaitsVerdict(run, commit)) return "That commit has left the train.";
  run.train.checks.push({ commit, worker });
  return undefined;
}

export function checkDropped({ train }: Run, { commit, worker }: EventOf<"checkDropped">): undefined {
  train.checks = train.checks.filter((check) => check.commit !== commit || check.worker !== worker);
}

export function checkEnded(run: Run, { verdict, found }: EventOf<"checkEnded">): string | undefined {
  const { train, gates } = run;
  const index = train.cars.findIndex((car) => car.commit === verdict.commit);
  const car = train.cars[index];
  if (!awaitsVerdict(run, verdict.commit)) return "That commit has left the train.";
  train.checks = train.checks.filter(({ commit }) => commit !== verdict.commit);
  for (const { name, flaky } of verdict.results) if (flaky && !gates.flaky.includes(name)) gates.flaky.push(name);
  for (const { story: id, newGates = [], ...seen } of found) {
    const change = changeById(run, id);
    if (!change) continue;
    const { inspection } = change;
    // A ruling did not know that the evidence would fail.
    if (seen.lapsed?.some((number) => !inspection.lapsed?.includes(number))) delete asStory(change)?.review;
    Object.assign(inspection, seen, { newGates: withGates(inspection.newGates ?? [], newGates) });
  }
  if (!car) train.verdict = verdict;
  else if (redResults(run, verdict).length > 0) car.red = verdict;
  else {
    car.green = verdict;
    for (const passed of train.cars.slice(0, index + 1)) delete passed.red;
    dropStaleChecks(run);
  }
  return undefined;
}

/** Gates are only ever added: a later one of the same name changes nothing. */
export function withGates(gates: readonly Step[], more: readonly Step[]): Step[] {
  return [...gates, ...more.filter(({ name }) => !gates.some((gate) => gate.name === name))];
}

/** Moves the feature branch to the newest green car. */
export function landGreenCars(run: Run, at: number): void {
  const { cleared, verdict } = lastGreen(run);
  // A gate that found no test to run has verified nothing.
  const passed = verdict?.results.filter(({ ok, kind, tests }) => ok && kind === "gate" && tests !== 0) ?? [];
  const skipped = passed.filter((gate) => gate.skipped).map(({ name }) => name);
  run.train.landedAt = at;
  run.leases.deaths = 0;
  for (const { change: id, commit, green } of run.train.cars.splice(0, cleared)) {
    const change = changeById(run, id);
    if (change) {
      run.gates.detected = withGates(run.gates.detected, change.inspection.newGates ?? []);
      if (isChore(change) && change.kind === "merge") {
        run.base.merged = change.mechanical.commit;
        for (const story of run.stories) if (change.drops?.includes(story.id)) remove(story);
      }
      land(change, {
        start: run.head,
        commit,
        at,
        gates: passed.map(({ name }) => name),
        ...(skipped.length > 0 && { skipped }),
        ...(verdict && !green && { checkedAt: verdict.commit }),
        ...(change.work?.merged && { merged: [...change.work.merged.paths] }),
      });
    }
    run.head = commit;
  }
  run.train.verdict = verdict;
  dropStaleChecks(run);
}

export function baseConflicted(run: Run, { commit, mergeBase, at }: EventOf<"baseConflicted">): string | undefined {
  if (run.chores.some((chore) => chore.kind === "merge" && (!isSettled(chore) || chore.mechanical.commit === commit)))
    return "The base is being merged already.";
  addChore(run, { kind: "merge", title: `Merge ${run.base.branch}`, mechanical: { start: mergeBase, commit } }, at);
  return undefined;
}
