import type { Finding } from "./events.ts";
import { ask } from "./notices.ts";
import { fixObjections, goOnUnreviewed, overruleObjections } from "./review.ts";
import { relink } from "./revisions.ts";
import type { Change, CheckResult, Failure, Question, Run, RunStory } from "./run.ts";
import { changeById, isIn } from "./stories.ts";
import { addStory, fail, finish, reopen, revive, skip, unclaim } from "./story.ts";
import { dissolve } from "./train.ts";
import { isIntegrity, namesOf, redResults } from "./verdicts.ts";

interface Choice {
  option: string;
  /** Each picks it, as the whole of an answer. */
  words: string[];
  take(run: Run, question: Question, at: number): void;
}

/** Acts on each story that the question parks, unless a command has settled it since. */
function onParked(act: (change: Change, run: Run, question: Question, at: number) => void): Choice["take"] {
  return (run, question, at) => {
    for (const change of question.parks.flatMap((id) => changeById(run, id) ?? []))
      if (question.kind !== "removed" || isIn(change, "removed")) act(change, run, question, at);
  };
}

const STOP: Choice = {
  option: "Stop",
  words: ["stop"],
  take(run, { id, answer }) {
    run.holds.stopped = { reason: `Stopped by ${answer?.by}, in answer to ${id}.` };
  },
};

const SKIP: Choice = {
  option: "Skip the story",
  words: ["skip"],
  take: onParked((change, _run, { answer }) => skip(change, answer?.by)),
};

/** The questions that the harness itself asks. Each has fixed options, and each option its effect. */
export const CHOICES: Partial<Record<Question["kind"], readonly Choice[]>> = {
  base: [
    { option: "Fix it first", words: ["fix"], take: fixBase },
    {
      option: "Waive it for this run, and say so in the pull request",
      words: ["waive"],
      take(run) {
        run.gates.waived.push(...redResults(run, run.train.verdict).map(({ name }) => name));
        for (const car of run.train.cars) delete car.red;
      },
    },
    STOP,
  ],
  protect: [
    {
      option: "Allow these changes",
      words: ["allow", "yes"],
      take: onParked(({ allowed }, _run, { changes }) => Object.assign(allowed, { protected: changes })),
    },
    {
      option: "Do the story without changing these files",
      words: ["without", "no"],
      take: onParked((change, run, { context }, at) =>
        fail(
          run,
          change,
          { summary: "A person refused its changes to protected files. Undo them.", output: context },
          at,
        ),
      ),
    },
    SKIP,
  ],
  integrity: [
    {
      option: "Try again, keeping the checks as they are",
      words: ["again", "retry", "no"],
      take: onParked(keepChecks),
    },
    { option: "Allow it", words: ["allow", "yes"], take: onParked(allowChangedChecks) },
    SKIP,
  ],
  credential: [
    {
      option: "Try again without it",
      words: ["again", "without", "no"],
      take: onParked((change) =>
        retryWith(change, "A person refused it. Do the story without such a value in a file."),
      ),
    },
    {
      option: "Allow it in these files: it is a throwaway",
      words: ["allow", "yes"],
      take: onParked((change, _run, { context = "" }) => {
        change.allowed.credentials = [...(change.allowed.credentials ?? []), ...context.split("\n")];
        retryWith(change, "A person has allowed it. Put it back in place of the mask.");
      }),
    },
    SKIP,
  ],
  push: [
    {
      option: "Push, and let those workflows run",
      words: ["push", "yes"],
      take(run) {
        run.repository.riskyWorkflows = [];
      },
    },
    { ...STOP, words: ["stop", "no"] },
  ],
  ticked: [
    { option: "Have an agent read the issue, and do what is missing", words: ["read"], take: readAsGoal },
    { option: "Build the ticked stories anyway", words: ["build"], take: reopenTicked },
    STOP,
  ],
  removed: [
    { option: "Build it again", words: ["build", "rebuild"], take: onParked(revive) },
    { ...SKIP, option: "Leave it out" },
  ],
  review: [
    {
      option: "Try the review again",
      words: ["retry", "again"],
      take({ review }) {
        review.failures = 0;
      },
    },
    {
      option: "Finish without it, and say so in the pull request",
      words: ["finish", "without"],
      take: (run, { answer }) =>
        goOnUnreviewed(run, `The review did not complete, and ${answer?.by} chose to finish without it.`),
    },
  ],
  objections: [
    { option: "Have agents fix this, and review it again", words: ["fix"], take: fixObjections },
    {
      option: "Accept the work as it is, and say so in the pull request",
      words: ["accept", "allow"],
      take: (run, { answer }) => overruleObjections(run, answer?.by ?? "a person"),
    },
    STOP,
  ],
};

function put(
  run: Run,
  fields: Omit<Question, "id" | "askedAt" | "options" | "parks">,
  at: number,
  parks?: string[],
): void {
  const options = CHOICES[fields.kind]?.map(({ option }) => option) ?? [];
  ask(run, { ...fields, options, parks: parks ?? (fields.story === undefined ? [] : [fields.story]) }, at);
}

export function askAboutBase(run: Run, red: readonly CheckResult[], at: number): void {
  const where =
    run.head === run.base.commit ? `on ${run.base.branch}, before any story` : `on ${run.branch} as it stands`;
  const gates = red.length === 1 ? `The gate ${namesOf(red)} already fails` : `The gates ${namesOf(red)} already fail`;
  const what = red[0]?.kind === "setup" ? "Installing the dependencies (`setup`) already fails" : gates;
  const context = red.map(({ output }) => output).join("\n");
  put(run, { kind: "base", text: `${what} ${where}. What should Ralph do?`, context, recommended: 1 }, at);
}

/** It recommends nothing, so no deadline can answer it. */
export function askAboutProtected(
  run: Run,
  { id }: Change,
  guarded: { paths: string[]; key: string },
  at: number,
): void {
  const text = `${id} changes protected files: ${guarded.paths.slice(0, 5).join(", ")}. May it?`;
  put(run, { kind: "protect", story: id, changes: guarded.key, text, context: guarded.paths.join("\n") }, at);
}

export function askAboutIntegrity(run: Run, change: Change, failure: Omit<Failure, "repeats">, at: number): void {
  reopen(change);
  unclaim(change);
  change.tries.failure = { ...failure, repeats: 1 };
  const context = failure.verdict?.results.map(({ output }) => output).join("\n");
  const text = `${change.id} changes existing tests or checks. May it?`;
  put(run, { kind: "integrity", story: change.id, text, context }, at);
}

/** It recommends nothing, so no deadline can answer it. */
export function askAboutCredentials(
  run: Run,
  change: Change,
  { reason, credentials = [] }: { reason: string; credentials?: string[] },
  at: number,
): void {
  unclaim(change);
  change.tries.failure = { ...change.tries.failure, summary: reason, output: undefined, repeats: 1 };
  const text = `${change.id} writes what looks like a credential to ${credentials.slice(0, 5).join(", ")}. May it?`;
  put(run, { kind: "credential", story: change.id, text, context: credentials.join("\n") }, at);
}

function retryWith(change: Change, answer: string): void {
  const { failure } = change.tries;
  if (failure) failure.summary += ` ${answer}`;
  revive(change);
}

function keepChecks(change: Change): void {
  const { failure } = change.tries;
  if (failure) failure.summary = "A person refused its changes to existing checks. Put those back as they were.";
  revive(change);
}

function allowChangedChecks(change: Change): void {
  const shown = change.tries.failure?.verdict?.results.filter(isIntegrity).flatMap(({ checks }) => checks) ?? [];
  change.allowed.checks = [...new Set([...(change.allowed.checks ?? []), ...shown])];
  // Without the failure, its text has been edited since, and the work is for the old text.
  if (!change.tries.failure || !isIn(change, "pending")) return;
  delete change.tries.failure;
  finish(change);
}

export function askAboutPush(run: Run, at: number): void {
  const text = `Pushing ${run.branch} will run code that an agent wrote in workflows that may have secrets or write permissions. Go ahead?`;
  const context = `${run.repository.riskyWorkflows?.map((name) => `- ${name}`).join("\n")}\n\nA workflow that declares no \`permissions\` gets the repository's default, which Ralph cannot read. Work goes on meanwhile, but nothing lands. \`ci: allow\` in \`.github/ralph.yml\` answers this for later runs.`;
  put(run, { kind: "push", text, context }, at);
}

/** It recommends nothing: a deadline would either spend without end or pass unreviewed work. */
export function askAboutReview(run: Run, at: number): void {
  const text = "The closing review did not complete. What should Ralph do?";
  put(run, { kind: "review", text, context: run.review.error }, at);
}

/** It recommends nothing, for the same reason. */
export function askAboutObjections(run: Run, objections: readonly Finding[], at: number): void {
  const text = "The work is built, but these points are not settled. What should Ralph do?";
  const context = objections.map(({ title, description }) => `- ${title}\n  ${description}`.trimEnd()).join("\n");
  put(run, { kind: "objections", text, context }, at);
}

function titlesOf(stories: readonly RunStory[]): string {
  return stories.map(({ id, title }) => `- ${id}: ${title}`).join("\n");
}

export function askAboutRemoved(run: Run, stories: readonly RunStory[], at: number): void {
  const ids = stories.map(({ id }) => id);
  const named = ids.slice(0, 5).join(", ") + (ids.length > 5 ? ` and ${ids.length - 5} more` : "");
  const text = `After a push, ${run.branch} no longer holds the work of ${named}. What should Ralph do?`;
  put(run, { kind: "removed", text, context: titlesOf(stories) }, at, ids);
}

export function askAboutTicks(run: Run, at: number): void {
  const how = run.stories.every(({ done }) => done)
    ? "ticked or closed"
    : "ticked, closed, skipped or left to a person";
  const text = `Every story in this issue is ${how} already, so no agent has run. What should Ralph do?`;
  put(run, { kind: "ticked", text, context: titlesOf(run.stories) }, at);
}

function readAsGoal(run: Run): void {
  const stories = run.stories.map(({ title, description, criteria, done, aside }) =>
    [
      `## ${title} (${done ? "done" : aside?.as}, the issue says)`,
      description,
      ...criteria.map((each) => `- ${each}`),
    ].join("\n"),
  );
  const found = ["Nothing in it is left open, and yet a person asks for whatever is missing to be done."];
  run.goal = { text: [run.plan.title, run.plan.overview, ...stories].join("\n\n"), requests: [] };
  run.planning = { goal: run.goal.text, found, requests: [], failures: 0 };
  Object.assign(run.plan, { overview: "", openQuestions: [] });
  Object.assign(run, { stories: [], revision: 0, proposal: undefined });
}

/** The plan's own marks stay, so that reading it again finds no change. */
function reopenTicked(run: Run): void {
  run.stories.filter(({ done }) => done).forEach(revive);
  relink(run);
}

function fixBase(run: Run): void {
  const { verdict } = run.train;
  const names = namesOf(redResults(run, verdict));
  dissolve(run, 0);
  addStory(run, "base-fix", {
    title: `Make ${names} pass`,
    description: "These checks fail before any story is applied. Find the cause and mend it, without weakening them.",
    tries: { failures: 0, conflicts: 0, failure: { summary: `Failing on the base: ${names}.`, verdict, repeats: 0 } },
  });
}
