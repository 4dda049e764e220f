import { produce } from "immer";
import type { Config, Overrides } from "../config/config.ts";
import type { Goal, Plan } from "../plan/plan.ts";
import { branchFor } from "./branch.ts";
import { type Discussion, takeDiscussion, uploadsIn } from "./discussion.ts";
import { emptyRecord } from "./github-record.ts";
import { textHash } from "./hash.ts";
import { inherit } from "./inheritance.ts";
import { offerPlan } from "./revisions.ts";
import { RUN_VERSION, type Run, type Selection, type Work } from "./run.ts";
import { selectionError } from "./selection.ts";
import { settingsOf } from "./settings.ts";
import { settle } from "./settle.ts";

/** The id of the one story that is a whole goal. */
export const GOAL = "GOAL";

export interface Start {
  id: string;
  now: number;
  startedBy: string;
  issue?: number;
  /** Names a goal until its plan is written. */
  title: string;
  reading: { kind: "plan"; plan: Plan } | Goal;
  discussion?: Discussion;
  prd: string;
  path?: string;
  /** Every file that the plan was read from. */
  files?: readonly string[];
  base: { branch: string; commit: string };
  /** With the overrides applied. */
  config: Config;
  overrides?: Overrides;
  selection?: Selection;
  yolo?: boolean;
  /** The change that a review's one story starts with. */
  work?: Work;
  /** Branches that exist already. */
  taken?: readonly string[];
  /** The run whose unfinished business this one takes on. */
  predecessor?: Run;
}

/** One text for a PRD that may be spread over several files. */
export function prdText(sources: Readonly<Record<string, string>>): string {
  const entries = Object.entries(sources);
  return entries.map(([path, text]) => (entries.length === 1 ? text : `<!-- ${path} -->\n${text}`)).join("\n\n");
}

export function createRun(start: Start): { run: Run } | { error: string } {
  const { reading, config, now, path } = start;
  const goal = reading.kind === "goal" ? reading : undefined;
  const ofGoal = { attachments: uploadsIn(goal?.text ?? ""), warnings: goal?.warnings ?? [] };
  const unplanned = goal && !config.workflow.plan ? { ...oneStory(start.title, goal.text), ...ofGoal } : undefined;
  const plan = reading.kind === "plan" ? reading.plan : unplanned;
  const title = plan?.title || start.title;
  const files = (start.files ?? []).filter((file) => file === path || file.startsWith(`${path}/`));
  const blank: Run = {
    version: RUN_VERSION,
    id: start.id,
    createdAt: now,
    startedBy: start.startedBy,
    issue: start.issue,
    source: { prd: textHash(start.prd), path, files: path === undefined || start.files ? files : [path] },
    base: start.base,
    branch: branchFor({ ...start, title, wanted: plan?.branchName, pattern: config.branch }),
    head: start.base.commit,
    settings: settingsOf(config),
    options: { overrides: start.overrides ?? {}, selection: start.selection ?? {}, yolo: start.yolo ?? false },
    gates: { configured: config.gates && Object.keys(config.gates), detected: [], waived: [], flaky: [] },
    repository: {},
    plan: { title, format: "goal", overview: "", openQuestions: [], ...ofGoal },
    ...(goal && !plan && { goal: { text: goal.text, requests: [] } }),
    revision: 0,
    planning: goal && !plan ? { goal: goal.text, found: goal.found, requests: [], failures: 0 } : undefined,
    stories: [],
    chores: [],
    review: { rounds: 0, roundsFixed: 0, failures: 0, findings: [] },
    attempts: [],
    train: { cars: [], checks: [] },
    holds: {},
    questions: [],
    notices: [],
    guidance: { steering: [], learnings: [] },
    usage: { runner: { ms: 0, minutes: 0 }, limitedTimes: 0, resting: [] },
    leases: { workers: [], dispatches: [], deaths: 0 },
    github: emptyRecord(),
    ledger: { updatedAt: now, seen: [], saves: [], savedAt: [] },
  };
  if (start.predecessor) inherit(blank, start.predecessor);
  if (start.discussion) takeDiscussion(blank, start.discussion);
  if (!plan) return { run: blank };
  const run = produce(structuredClone(blank), (draft) => {
    offerPlan(draft, { plan, prd: blank.source.prd, why: "policy" }, now);
    if (start.work) for (const story of draft.stories) story.work = start.work;
  });
  const error = selectionError(run.proposal?.plan.stories ?? run.stories, run.options.selection);
  return error ? { error } : { run: settle(run, now) };
}

export function oneStory(title: string, description: string): Plan {
  const story = { id: GOAL, title, description, criteria: [], dependsOn: [], done: false, declared: true };
  return { title, format: "goal", overview: "", stories: [story], openQuestions: [], attachments: [], warnings: [] };
}
