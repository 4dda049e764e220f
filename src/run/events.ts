import type { Step } from "../config/detect/detect.ts";
import type { Plan } from "../plan/plan.ts";
import type { Command } from "./commands.ts";
import type { Discussion } from "./discussion.ts";
import type {
  Attempt,
  BranchCommit,
  Checkpoint,
  Declaration,
  Evidence,
  Inspection,
  Learning,
  Lease,
  NoticeBody,
  Post,
  Question,
  Run,
  RunStory,
  Selection,
  Signal,
  Spend,
  Verdict,
  Work,
} from "./run.ts";
import type { Settings } from "./settings.ts";

export interface Finding {
  title: string;
  description: string;
  criteria?: string[];
  thread?: number;
  /** Stories that it must come after. */
  needs?: string[];
}

/** A reviewer's word on what running could not settle about a story. */
export interface Ruling {
  story: string;
  ok: boolean;
  why: string;
  /** The criteria that only a person can meet. */
  person?: number[];
}

/** Work that an agent found along the way. */
export interface AddedTask {
  id: string;
  title: string;
  description?: string;
  priority?: number;
  blockedBy: string[];
}

/** What an attempt came to, as the harness judged it. */
export type Outcome =
  | { as: "changed" }
  /** `holds` are the criteria whose evidence passes as things are. */
  | { as: "satisfied"; holds?: number[] }
  /** Its hat passed the story on. */
  | { as: "handed"; signal: Signal; isRed?: boolean }
  | { as: "reported"; report: string }
  /** The story does not fit the model's context. */
  | { as: "overflow"; reason: string }
  | { as: "asked"; questions: Pick<Question, "text" | "options" | "recommended">[] }
  | { as: "blocked"; blocker: string }
  /** `credentials` are the files in which something was masked that a person may allow. */
  | { as: "failed"; reason: string; output?: string; credentials?: string[] }
  /** Ended from outside; it costs no attempt. */
  | { as: "interrupted" }
  /** The conflict was gone, so no session ran. */
  | { as: "unneeded" }
  | { as: "unusable"; reason: string }
  /** With `relieved`, another agent can take over from the one named. */
  | { as: "limited"; reason: string; resetAt?: number; relieved?: string }
  | { as: "linked"; graph: unknown; files?: unknown }
  /** With `file`, the goal only asked for a plan that the repository holds. */
  | { as: "planned"; plan: Plan; file?: { path: string; files: string[] } }
  | { as: "reviewed"; findings: (Finding & { story?: string })[]; rulings?: Ruling[] }
  /** A reviewer that is the user's own program gave no verdict. */
  | { as: "unreviewed" };

export interface AttemptEnd {
  outcome: Outcome;
  spend: Spend;
  /** For a `plan` session: identifies what it was told to do. */
  brief?: string;
  /** A `plan` session did the work itself, and took the goal to mean this. */
  built?: { title?: string; criteria: string[]; bug: boolean };
  /** Everything that the story has changed so far. */
  work?: Work & { files: string[] };
  /** The files of that work which were merged by syntax, and which its session was not asked about. */
  merged?: string[];
  summary?: string;
  subject?: string;
  pullTitle?: string;
  evidence?: Evidence[];
  changedChecks?: Declaration[];
  screenshots?: RunStory["result"]["screenshots"];
  learnings?: Omit<Learning, "id">[];
  /** Ids of learnings that the agent found to be wrong. */
  forgotten?: string[];
  tasks?: AddedTask[];
  /** Ids of added tasks that the agent has dealt with. */
  closedTasks?: string[];
  patch?: string;
  /** The protected files that the story's work changes, and what identifies those changes. */
  guarded?: { paths: string[]; key: string };
}

/** What was found while a chore's commit was made. */
export interface ChoreNews {
  /** The stories whose work a merge of the base takes away. */
  drops?: string[];
  warning?: string;
}

/** Refused unless `worker` holds a lease. */
export type WorkerEvent = { worker: string } & (
  | { type: "leaseRenewed" }
  /** Refused while there is work that no other worker can take, unless `forced`. With `cutShort`, it counts as a death. */
  | { type: "workerLeft"; forced?: boolean; cutShort?: string }
  | { type: "toolsChosen"; setup?: "configured" | Step[]; configured?: string[]; detected: Step[]; subjects?: string[] }
  | { type: "storiesClaimed"; stories: string[] }
  /** `brief` identifies the story's text as the worker knew it. */
  | ({ type: "attemptStarted"; attempt: string; story?: string; brief?: string } & Pick<
      Attempt,
      "kind" | "slot" | "start" | "hat" | "agent"
    >)
  /** What a running attempt has cost so far. */
  | { type: "attemptSpent"; attempt: string; story?: string; spend: Spend }
  /** A session's files so far. Without a `checkpoint`, they are as it found them. */
  | { type: "checkpointed"; attempt: string; story?: string; checkpoint?: Checkpoint }
  | { type: "spendingSeen"; usd: number }
  | { type: "pushRiskSeen"; workflows: string[] }
  | ({ type: "attemptEnded"; attempt: string; story?: string } & AttemptEnd)
  /** Without a `commit`, the tip already holds the story's whole change. The files in `merged` were merged by syntax. */
  | ({ type: "stacked"; story: string; parent: string; commit?: string; merged?: string[] } & ChoreNews)
  | { type: "conflicted"; story: string; paths: string[] }
  | { type: "checkStarted"; commit: string }
  | { type: "checkDropped"; commit: string }
  /** `found` is about the stories up to the commit that was checked. */
  | { type: "checkEnded"; verdict: Verdict; found: ({ story: string } & Inspection)[] }
);

/** What git says of the stories after someone else's push. */
export interface BranchContents {
  /** Commits of stories that are now other commits, or are gone. */
  moved: { story: string; was: string; now?: BranchCommit }[];
  /** Stories that the run has not built, and whose commit the branch holds. One that `isGone` has been undone since. */
  recognised: ({ story: string; isGone?: boolean } & BranchCommit)[];
}

export type OutsideEvent =
  /** The first line of the log. The Run itself comes from `createRun`. */
  | { type: "started"; by: string; prd: string }
  /** Labelled or run again: lifts a hold, retries what is blocked (unless told not to) and applies a new selection. */
  | {
      type: "continued";
      by: string;
      keepBlocked?: boolean;
      selection?: Selection;
      yolo?: boolean;
      discussion?: Discussion;
      /** The source as it now reads. */
      plan?: Plan;
      prd?: string;
    }
  /** For `approve`, `hash` is the proposal that the person could see. */
  | { type: "commanded"; by: string; command: Command; hash?: string }
  /** `gates` are the names of the configured ones. `commit` holds the config, unless the run is local. */
  | { type: "reconfigured"; by: string; settings: Settings; gates?: string[]; commit?: string }
  /** With `basis`, it is refused unless that still identifies the latest plan. */
  | { type: "planEdited"; plan: Plan; prd: string; basis?: string }
  | { type: "storiesRequested"; origin: "request" | "ci"; findings: Finding[] }
  /** A seat has asked for a host. */
  | { type: "hostSeen"; host: string; as: "contacted" | "refused" }
  /** Someone else moved the feature branch. */
  | ({ type: "branchMoved"; commit: string } & Partial<BranchContents>)
  /** The same, as told by someone who cannot look into the branch. */
  | { type: "branchPushed"; commit: string }
  /** The base no longer merges cleanly. */
  | { type: "baseConflicted"; commit: string; mergeBase: string }
  /** `lacking` are the commits of `comparedWith`, a head of the run's, that the merge does not hold. A push took out `dropped`. */
  | { type: "pullClosed"; merged: boolean; comparedWith?: string; lacking?: string[]; dropped?: string[] }
  /** A run with no pull request is no longer wanted: its issue is closed, or a newer run has taken its place. */
  | { type: "ended" }
  /** Nothing can go on until a person fixes `reason`. */
  | { type: "faulted"; reason: string; holdsBranch?: boolean }
  | { type: "noticed"; notice: NoticeBody }
  /** Only time has passed: leases, deadlines and rate limits expire. */
  | { type: "timePassed" }
  /** Refused when the run has enough workers. */
  | { type: "workerJoined"; lease: Omit<Lease, "since" | "deadline">; dispatch?: string }
  /** The job ended, or never began, without giving its lease back. */
  | { type: "jobLost"; job: string; reason?: string }
  /** Refused when no more workers are wanted. Sent again with `job` once GitHub has named it. */
  | { type: "dispatched"; dispatch: string; job?: string; url?: string }
  /** What another writer reserved less than `RESERVATION_MS` ago, or has posted, stays as it is. */
  | { type: "reserved"; posts: Post[]; by: string }
  | GitHubEvent;

/** What a writer has done on GitHub. */
export type GitHubEvent =
  /** Without a `ref`, it is gone. */
  | { type: "posted"; post: Post; ref?: number }
  | { type: "pullRefused" }
  | { type: "pullReadied"; finishedAt: number }
  | { type: "decisionClosed"; notice: string };

export type EventBody = WorkerEvent | OutsideEvent;

/** `id` comes from what caused the event, so that a second delivery changes nothing. */
export type RunEvent = EventBody & { at: number; id?: string };

export type EventOf<Type extends RunEvent["type"]> = Extract<RunEvent, { type: Type }>;

/** A refused or duplicate event gives back the very same `run`. */
export interface Advanced {
  run: Run;
  refusal?: string;
}
