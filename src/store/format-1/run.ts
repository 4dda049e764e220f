import type { RunEvent } from "../../run/events.ts";
import { emptyRecord } from "../../run/github-record.ts";
import type * as now from "../../run/run.ts";

// Format 1 kept a run's parts and a story's side by side, chores among the stories, and a check's kind in its name.

type Verdict = Omit<now.Verdict, "results"> & { gates: now.CommandResult[] };
type Parts<Whole, Key extends keyof Whole> = (Key extends unknown ? (part: Whole[Key]) => void : never) extends (
  all: infer All,
) => void
  ? All
  : never;

type Story = Omit<now.RunStory, "origin" | "progress" | "tries" | "commits"> &
  Omit<Parts<now.RunStory, "result" | "inspection" | "hats">, "newTests"> &
  Omit<now.RunStory["tries"], "failure"> & {
    origin: now.Origin | now.Chore["kind"];
    state: Exclude<now.State, "marked" | "reverting" | "removed" | "unmerged">;
    failure?: Omit<now.Failure, "verdict"> & { verdict?: Verdict };
    landed?: now.Landing;
    mechanical?: now.Work;
    unclaimed?: boolean;
    subjects?: string[];
    checked?: number[];
    newTests?: now.NewTests | "untried";
    redTests?: string[];
  } & Partial<Record<"blocker" | "claim" | "behind" | "mayWeaken" | "report" | "settledBy", string>>;

type Run = Omit<now.Run, "stories" | "train" | "questions" | "github" | "review"> &
  Parts<now.Run, "options" | "repository" | "guidance" | "usage" | "leases" | "ledger"> &
  Pick<now.Run["train"], "checks" | "landedAt"> & {
    stories: (Omit<Story, "allowed"> & { allowed?: string })[];
    train: { story: string; commit: string; red?: Verdict; green?: Verdict }[];
    verdict?: Verdict;
    review: Pick<now.Run["review"], "rounds" | "failures" | "error" | "summary"> & { owed: boolean };
    questions: (now.Question & { subject?: string })[];
    outbox: Record<string, { by: string; at: number; ref?: number }>;
    planning?: { draft?: now.Planning["previous"] };
    hold?: { kind: keyof now.Holds; reason: string; until?: number; holdsBranch?: boolean };
  };

const RENAMED_EVENTS: Record<string, RunEvent["type"]> = { ticked: "timePassed", claimed: "reserved" };

type Entry = Run["stories"][number];

export function runFromFormat1(run: Run): now.Run {
  const { overrides, selection, yolo, riskyWorkflows, subjectExamples, steering, learnings, ...rest } = run;
  const { runner, grant, elsewhere, limitedTimes, resting, workers, dispatches, deaths, ...more } = rest;
  const { updatedAt, seen, saves, savedAt = [], checks, landedAt, verdict, hold, planning, outbox, ...same } = more;
  const verdictIn = (old: Verdict | undefined) => old && verdictOf(old, run.gates.configured);
  const cars = run.train.map(({ story, commit, red, green }) => ({
    change: story,
    commit,
    red: verdictIn(red),
    green: verdictIn(green),
  }));
  const { draft, ...brief } = planning ?? {};
  const { owed, ...review } = run.review;
  return {
    ...same,
    version: 2,
    options: { overrides, selection, yolo },
    repository: { riskyWorkflows, subjectExamples },
    // A draft waited for a second session to review it. It is now a plan to revise.
    planning: planning && { ...(brief as now.Planning), previous: draft ?? planning.previous },
    stories: run.stories.flatMap((entry) => storyOf(entry, run) ?? []),
    chores: run.stories.flatMap((entry) => choreOf(entry, run) ?? []),
    train: { cars, checks, landedAt, verdict: verdictIn(verdict), ...unexaminedIn(run) },
    review: { ...review, roundsFixed: owed ? review.rounds : 0, findings: [] },
    holds: hold ? holdsOf(hold) : {},
    questions: run.questions.map(({ subject, ...question }) => ({ ...question, changes: subject })),
    guidance: { steering, learnings },
    usage: { runner, grant, elsewhere, limitedTimes, resting },
    leases: { workers, dispatches, deaths },
    github: recordOf(outbox),
    ledger: { updatedAt, seen, saves, savedAt },
  };
}

/** Where one landing does not start from the last, someone pushed. A merge of the base may drop a story too. */
function unexaminedIn({ stories, head, closed }: Run): Pick<now.Run["train"], "unexamined" | "isPushed"> {
  const landings = stories.flatMap(({ landed, origin }) => (landed ? { ...landed, origin } : []));
  const unexamined = landings.flatMap(({ start, commit, at, origin }) => {
    const own = origin === "merge" ? [{ start, commit, at }] : [];
    if (landings.some((each) => each.start === commit && each.at === at)) return own;
    const later = landings.filter((each) => each.at > at).sort((a, b) => a.at - b.at);
    const batch = later.filter((each) => each.at === later[0]?.at);
    const next = batch.find((each) => !batch.some((other) => other.commit === each.start))?.start ?? head;
    return next === commit ? own : [...own, { start: commit, commit: next, at }];
  });
  return closed || unexamined.length === 0
    ? {}
    : { unexamined: unexamined.sort((a, b) => a.at - b.at), isPushed: true };
}

/** A run's log is only ever appended to, so one that began in format 1 keeps its old lines. */
export function eventOfAnyFormat(event: RunEvent): RunEvent {
  const renamed = RENAMED_EVENTS[event.type];
  if (renamed) return { ...event, type: renamed } as RunEvent;
  if (event.type === "checkEnded" && "gates" in event.verdict)
    return { ...event, verdict: verdictOf(event.verdict as Verdict) };
  if (event.type !== "attemptEnded" || !("question" in event.outcome)) return event;
  const { question: text, options, recommended } = event.outcome as unknown as now.Question & { question: string };
  return { ...event, outcome: { as: "asked", questions: [{ text, options, recommended }] } };
}

/** An entry's key said what it was, and a `ref` of 0 that it was gone. */
function recordOf(outbox: Run["outbox"]): now.GitHubRecord {
  const record = emptyRecord();
  for (const [key, { by, at, ref }] of Object.entries(outbox)) {
    const [, kind = key, name = ""] = /^(\w+):(.*)$/s.exec(key) ?? [];
    const ended: now.Creation = ref && kind !== "webhook" ? { state: "made", id: ref } : { state: "gone" };
    const creation: now.Creation = ref === undefined ? { state: "reserved", by, at } : ended;
    if (kind === "pull" || kind === "home") record[kind] = creation;
    else if (kind === "pull-refused") record.wasPullRefused = true;
    else if (kind === "ready") record.readyFor.push(Number(name));
    else if (kind === "closed") record.closedDecisions.push(name);
    else if (kind === "webhook") record.webhooks[name] = creation;
    else if (kind === "thread") record.threads[name] = creation;
    else if (kind.startsWith("status")) record.statuses[key.split("-")[1] ?? "1"] = creation;
    else record.notices[key] = creation;
  }
  return record;
}

function holdsOf({ kind, reason, until, holdsBranch }: NonNullable<Run["hold"]>): now.Holds {
  return { [kind]: { reason, until }, ...(holdsBranch && { fault: { reason, holdsBranch } }) };
}

function verdictOf({ gates, ...verdict }: Verdict, configured: readonly string[] = []): now.Verdict {
  const results = gates.map((result): now.CheckResult => {
    const [, story, kind, number] = /^(.*) (criterion|plan check) (\d+)$/s.exec(result.name) ?? [];
    if (configured.includes(result.name)) return { ...result, kind: "gate" };
    if (story) return { ...result, kind: kind as now.ProofResult["kind"], story, number: Number(number) };
    if (result.name === "test integrity") return { ...result, kind: "integrity", checks: checksIn(result.output) };
    return { ...result, kind: result.name === "setup" ? "setup" : "gate" };
  });
  return { ...verdict, results };
}

/** Each weakening was a line that began with its file, or with the gate whose count fell. */
function checksIn(weakenings: string): string[] {
  const starts = weakenings.matchAll(/^The gate (.*) ran fewer tests|^(?!The story |…)(.+?): "|^(?!The |…)(\S+) /gm);
  return [...new Set([...starts].map(([, gate, file, bare]) => gate ?? file ?? bare ?? ""))];
}

/** Format 1 did not record what a round had read, so what was added after its last round counts as unread. */
function reviewOf({ state, origin, finishedAt = 0 }: Entry, { review, attempts }: Run): now.RunStory["review"] {
  if (review.owed || !["done", "satisfied", "queued"].includes(state)) return undefined;
  const last = attempts.findLast(({ kind, outcome }) => kind === "review" && outcome === "reported");
  return { as: last && (origin === "plan" || finishedAt <= last.startedAt) ? "read" : "unread" };
}

function progressOf(entry: Entry): now.Progress {
  const { state, claim: worker, behind, landed: landing, blocker = "", report = "", settledBy } = entry;
  const by = settledBy ?? "the plan";
  switch (state) {
    case "done":
      return landing ? { state, landing } : { state: "marked", by };
    case "pending":
    case "running":
    case "queued":
      return { state, worker };
    case "finished":
      return { state, worker, behind };
    case "blocked":
      return { state, reason: blocker };
    case "reported":
      return { state, report };
    case "skipped":
      return { state, by: settledBy };
    case "reverted":
      return { state, by };
    default:
      return { state };
  }
}

function changeOf(entry: Entry, run: Run) {
  const { id, title, description, needs, attempts, work, files, finishedAt, failures, failure, conflicts, conflict } =
    entry;
  const {
    summary,
    evidence,
    subject,
    pullTitle,
    screenshots,
    patch,
    newGates,
    newDependencies,
    lines,
    checked,
    newTests,
  } = entry;
  const verdict = failure?.verdict && verdictOf(failure.verdict, run.gates.configured);
  return {
    ...{ id, title, description, needs, attempts, files, finishedAt },
    progress: progressOf(entry),
    work: work && { ...work, isUnfinished: entry.unclaimed },
    tries: { failures, failure: failure && { ...failure, verdict }, conflicts, conflict },
    result: { summary, evidence, subject, pullTitle, screenshots, patch },
    // Evidence was run only with the change, which proves nothing.
    inspection: {
      ...{ newGates, newDependencies, lines, holds: checked },
      newTests: newTests === "untried" ? "unknown" : newTests,
    } satisfies now.Inspection,
    allowed: {
      checks: entry.mayWeaken === undefined ? undefined : checksIn(entry.mayWeaken),
      protected: entry.allowed,
    },
  };
}

function storyOf(entry: Entry, run: Run): now.RunStory | undefined {
  const {
    origin,
    criteria,
    dependsOn,
    done,
    declared,
    group,
    priority,
    phase,
    slices,
    checks,
    proofs,
    aside,
    members,
  } = entry;
  if (origin === "revert" || origin === "merge" || origin === "record") return undefined;
  const { signal, turns, redTests, thread, landed: landing } = entry;
  const story: now.RunStory = {
    ...{ criteria, dependsOn, done, declared, group, priority, phase, slices, checks, proofs, aside, members },
    ...changeOf(entry, run),
    origin,
    thread,
    commits: [],
    // The work that was red is known only while no later hat has replaced it.
    hats: { signal, turns, red: redTests && turns?.length === 1 ? entry.work : undefined },
    review: reviewOf(entry, run),
    isDropped: (entry.state === "skipped" && entry.settledBy === "the plan" && !aside) || undefined,
  };
  // Format 1 called a story reverted as soon as that was asked for.
  const undo = run.stories.findLast((other) => other.origin === "revert" && other.subjects?.includes(entry.id));
  if (!undo?.mechanical || undo.state === "done" || undo.state === "satisfied") return story;
  if (story.progress.state === "reverted" && undo.state === "skipped" && landing)
    return { ...story, progress: { state: "done", landing } };
  const commits = [{ start: undo.mechanical.commit, commit: undo.mechanical.start }];
  const { progress } = story;
  return {
    ...story,
    commits,
    progress: progress.state === "reverted" ? { ...progress, state: "reverting", landing } : progress,
  };
}

function choreOf(entry: Entry, run: Run): now.Chore | undefined {
  const { origin: kind, subjects = [], landed } = entry;
  const [subject = ""] = subjects;
  // It was forgotten on landing, when it no longer matters what is undone or merged onto.
  const mechanical = entry.mechanical ?? {
    start: landed?.commit ?? "",
    commit: kind === "merge" ? subject : (landed?.commit ?? ""),
  };
  const by = run.stories.find(({ id }) => id === subject)?.settledBy ?? run.startedBy;
  if (kind === "revert") return { ...changeOf(entry, run), kind, mechanical, story: subject, by };
  if (kind === "merge") return { ...changeOf(entry, run), kind, mechanical };
  return kind === "record" ? { ...changeOf(entry, run), kind, stories: subjects } : undefined;
}
