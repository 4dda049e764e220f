import { draftStory } from "./draft.ts";
import { fail, revive } from "./failures.ts";
import { ask } from "./outbox.ts";
import { relink } from "./revisions.ts";
import type { Failure, GateResult, Question, Run, RunStory } from "./run.ts";
import { addStory } from "./stories.ts";
import { dissolve } from "./train.ts";
import { namesOf, redGates } from "./verdicts.ts";

interface Choice {
  option: string;
  /** Picks it in an answer given in words. */
  word: RegExp;
  take(run: Run, question: Question, at: number): void;
}

function aboutStory(act: (story: RunStory, run: Run, question: Question, at: number) => void): Choice["take"] {
  return (run, question, at) => {
    const story = draftStory(run, question.story);
    if (story) act(story, run, question, at);
  };
}

const STOP: Choice = {
  option: "Stop",
  word: /\bstop/i,
  take(run, { id, answer }) {
    run.hold = { kind: "stopped", reason: `Stopped by ${answer?.by}, in answer to ${id}.` };
  },
};

const SKIP: Choice = {
  option: "Skip the story",
  word: /\bskip/i,
  take: aboutStory((story, _run, { answer }) => Object.assign(story, { state: "skipped", settledBy: answer?.by })),
};

/** The questions that the harness itself asks. Each has fixed options, and each option its effect. */
export const CHOICES: Partial<Record<Question["kind"], readonly Choice[]>> = {
  base: [
    { option: "Fix it first", word: /\bfix/i, take: fixBase },
    {
      option: "Waive it for this run, and say so in the pull request",
      word: /\bwaive/i,
      take(run) {
        run.gates.waived.push(...redGates(run, run.verdict).map(({ name }) => name));
        for (const car of run.train) delete car.red;
      },
    },
    STOP,
  ],
  protect: [
    {
      option: "Allow these changes",
      word: /\b(allow|yes|approve)/i,
      take: aboutStory((story, _run, { subject }) => Object.assign(story, { allowed: subject })),
    },
    {
      option: "Do the story without changing these files",
      word: /\b(without|reject|no)\b/i,
      take: aboutStory((story, run, { context }, at) => {
        fail(
          run,
          story,
          { summary: "A person refused its changes to protected files. Undo them.", output: context },
          at,
        );
      }),
    },
    SKIP,
  ],
  integrity: [
    {
      option: "Try again, keeping the checks as they are",
      word: /\b(again|retry|keep|no\b)/i,
      take: aboutStory(revive),
    },
    {
      option: "Allow it",
      word: /\b(allow|yes|approve)/i,
      take: aboutStory((story, _run, { context }) => {
        story.mayWeaken = [story.mayWeaken, context].join("\n");
        // Without the failure, its text has been edited since, and the work is for the old text.
        if (story.failure && story.state === "pending") Object.assign(story, { state: "finished", failure: undefined });
      }),
    },
    SKIP,
  ],
  push: [
    {
      option: "Push, and let those workflows run",
      word: /\b(push|allow|yes|approve|go ahead)/i,
      take(run) {
        run.riskyWorkflows = [];
      },
    },
    { ...STOP, word: /\b(stop|no\b)/i },
  ],
  ticked: [
    { option: "Have an agent read the issue, and do what is missing", word: /^read$/i, take: readAsGoal },
    { option: "Build the ticked stories anyway", word: /^build$/i, take: reopenTicked },
    STOP,
  ],
};

function put(run: Run, fields: Omit<Question, "id" | "askedAt" | "options" | "parks">, at: number): void {
  const options = CHOICES[fields.kind]?.map(({ option }) => option) ?? [];
  ask(run, { ...fields, options, parks: fields.story === undefined ? [] : [fields.story] }, at);
}

export function askAboutBase(run: Run, red: readonly GateResult[], at: number): void {
  const where =
    run.head === run.base.commit ? `on ${run.base.branch}, before any story` : `on ${run.branch} as it stands`;
  const subject =
    red.length === 1 ? `The gate ${namesOf(red)} already fails` : `The gates ${namesOf(red)} already fail`;
  const context = red.map(({ output }) => output).join("\n");
  put(run, { kind: "base", text: `${subject} ${where}. What should Ralph do?`, context, recommended: 1 }, at);
}

/** It recommends nothing, so no deadline can answer it. */
export function askAboutProtected(
  run: Run,
  story: RunStory,
  guarded: { paths: string[]; key: string },
  at: number,
): void {
  const text = `${story.id} changes protected files: ${guarded.paths.slice(0, 5).join(", ")}. May it?`;
  put(run, { kind: "protect", story: story.id, subject: guarded.key, text, context: guarded.paths.join("\n") }, at);
}

export function askAboutIntegrity(run: Run, story: RunStory, failure: Omit<Failure, "repeats">, at: number): void {
  Object.assign(story, { state: "pending", failure: { ...failure, repeats: 1 }, claim: undefined });
  const context = failure.verdict?.gates.map(({ output }) => output).join("\n");
  put(
    run,
    { kind: "integrity", story: story.id, text: `${story.id} weakens the tests or the checks. May it?`, context },
    at,
  );
}

export function askAboutPush(run: Run, at: number): void {
  const text = `Pushing ${run.branch} will run code that an agent wrote in workflows that may have secrets or write permissions. Go ahead?`;
  const context = `${run.riskyWorkflows?.map((name) => `- ${name}`).join("\n")}\n\nA workflow that declares no \`permissions\` gets the repository's default, which Ralph cannot read. Work goes on meanwhile, but nothing lands. \`ci: allow\` in \`.github/ralph.yml\` answers this for later runs.`;
  put(run, { kind: "push", text, context }, at);
}

export function askAboutTicks(run: Run, at: number): void {
  const how = run.stories.every(({ done }) => done)
    ? "ticked or closed"
    : "ticked, closed, skipped or left to a person";
  const text = `Every story in this issue is ${how} already, so no agent has run. What should Ralph do?`;
  put(run, { kind: "ticked", text, context: run.stories.map(({ title }) => `- ${title}`).join("\n") }, at);
}

function readAsGoal(run: Run): void {
  const stories = run.stories.map(({ title, description, criteria, state }) =>
    [`## ${title} (${state}, the issue says)`, description, ...criteria.map((criterion) => `- ${criterion}`)].join(
      "\n",
    ),
  );
  const found = ["Nothing in it is left open, and yet a person asks for whatever is missing to be done."];
  run.planning = {
    goal: [run.plan.title, run.plan.overview, ...stories].join("\n\n"),
    found,
    requests: [],
    failures: 0,
  };
  Object.assign(run.plan, { overview: "", openQuestions: [] });
  Object.assign(run, { stories: [], revision: 0, proposal: undefined });
}

/** The plan's own marks stay, so that reading it again finds no change. */
function reopenTicked(run: Run): void {
  for (const story of run.stories.filter(({ done }) => done)) {
    revive(story);
    for (const slice of story.slices ?? []) slice.done = false;
  }
  relink(run);
}

function fixBase(run: Run): void {
  const names = namesOf(redGates(run, run.verdict));
  dissolve(run, 0);
  addStory(run, "base-fix", {
    title: `Make ${names} pass`,
    description: "These checks fail before any story is applied. Find the cause and mend it, without weakening them.",
    failure: { summary: `Failing on the base: ${names}.`, verdict: run.verdict, repeats: 0 },
  });
}
