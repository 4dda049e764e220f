// The stages at which the release is made to store a run. `record.ts` plays them.
import { setTimeout as sleep } from "node:timers/promises";

/**
 * An agent misbehaves only while `$RECORDING` names a folder, so a test that carries the run on can end it.
 * `first` is true once for each name, and `stall` holds a session open until the recording is over.
 */
export const PRELUDE = `result() { printf '%s' "$1" > "$RALPH_RESULT"; }
write() { echo "$RALPH_STORY" > "$RALPH_STORY.txt"; }
recording() { [ -n "$RECORDING" ]; }
first() { recording && mkdir "$RECORDING/$1" 2>/dev/null; }
await() { while recording && [ ! -e "$RECORDING/$1" ]; do sleep 0.05; done; }
stall() { await never; }
`;

function planOf(graph, titles = {}) {
  const userStories = Object.entries(graph).map(([id, dependsOn]) => ({
    id,
    title: titles[id] ?? `Build ${id}`,
    description: `The whole of ${id}.`,
    acceptanceCriteria: [`${id} works`],
    passes: false,
    dependsOn,
  }));
  return `${JSON.stringify({ name: "Shop", userStories }, undefined, 2)}\n`;
}

export const CHAIN = planOf({ A: [], B: ["A"] });
const GOAL = "Build a shop";
const planned = (id, dependsOn) => ({ id, title: `Build ${id}`, description: "Do it", criteria: ["Works"], dependsOn });
const PLANNED = `result '${JSON.stringify({ title: "Shop", stories: [planned("A", []), planned("B", ["A"])] })}'`;
const ASK = `result '{"status":"decision","question":"Which store?","options":["SQLite","Postgres"],"recommended":1}'`;
const BLOCK = `result '{"status":"blocked","summary":"Add the secret STRIPE_KEY"}'`;
const KEEP_BOTH = "grep -v '^[<=>]\\{7\\}' shared.txt > both; mv both shared.txt";
const planner = (before) => `if [ $RALPH_KIND = plan ]; then ${before}; ${PLANNED}; else write; fi`;
/** Does `odd` in B's sessions while recording, and builds the story otherwise. */
const forB = (odd) => `if [ $RALPH_STORY = B ] && recording; then ${odd}; else write; fi`;

const story = (run, id) => run.stories.find((each) => each.id === id);
const isOpen = (kind) => (run) =>
  [run, ...run.stories].some(({ attempts }) => attempts.some((each) => each.kind === kind && !each.endedAt));
const isBUnderWay = (run) => story(run, "A")?.state === "done" && story(run, "B").state === "running";

async function toEnd(host) {
  await host.start();
  await host.idle();
}

function until(isReached) {
  return async (host) => {
    await host.start();
    await host.until(isReached);
  };
}

/** The commands are recorded, and no worker acts on them. */
function thenGive(...commands) {
  return async (host) => {
    await toEnd(host);
    for (const command of commands) await host.give(command);
  };
}

function thenCarryOut(...commands) {
  return async (host) => {
    await thenGive(...commands)(host);
    await host.carryOn();
    await host.idle();
  };
}

function interruptB(command) {
  return async (host) => {
    await until(isBUnderWay)(host);
    await host.give(command);
    await sleep(2000);
    host.mark("given");
    await host.idle();
  };
}

function conflictWithBase(finish) {
  return async (host) => {
    await toEnd(host);
    host.maintainer.push(host.repo, { files: { "shared.txt": "start\nmain\n" } });
    await finish(host);
  };
}
const sharing = {
  only: "github",
  files: { "shared.txt": "start\n" },
  plan: planOf({ A: [] }),
};

function review(finish) {
  return async (host) => {
    await toEnd(host);
    host.maintainer.review(host.repo.pulls[0], { comments: [{ path: "A.txt", line: 1, body: "Explain this" }] });
    await finish(host);
  };
}

/**
 * By default the plan is `CHAIN`, the agent builds each story, and the run is played until no worker is left.
 * A stage is played both locally and on the local GitHub, unless it names `only` one.
 */
export const STAGES = {
  planning: { goal: GOAL, agent: planner("stall"), play: until(isOpen("plan")) },
  "planning-draft": {
    goal: GOAL,
    agent: planner("first draft || stall"),
    play: until((run) => run.planning?.draft && isOpen("plan")(run)),
  },
  proposal: { goal: GOAL, agent: planner(":") },
  "proposal-edited": {
    agent: forB(BLOCK),
    async play(host) {
      await toEnd(host);
      await host.editPlan(planOf({ A: [], B: ["A"], C: ["B"] }));
      await host.idle();
    },
  },
  "question-open": { agent: forB(`echo half > half.txt; ${ASK}`) },
  "question-answered": { agent: forB(`echo half > half.txt; ${ASK}`), play: thenGive("answer Q1 2") },
  "question-base": { config: { gates: { test: '[ -z "$RECORDING" ]' } } },
  "question-protect": { config: { protect: ["B.txt"] } },
  running: { agent: forB("stall"), play: until(isBUnderWay) },
  train: {
    config: { gates: { test: '[ ! -e A.txt ] || [ -z "$RECORDING" ] || sleep 600' } },
    play: until((run) => run.train.length === 2),
  },
  conflicted: {
    plan: planOf({ A: [], B: [] }),
    files: { "shared.txt": "start\n" },
    agent: `if [ $RALPH_KIND = resolve ]; then stall; ${KEEP_BOTH}
      else first $RALPH_STORY; await A; await B; echo $RALPH_STORY >> shared.txt; fi`,
    play: until((run) => isOpen("resolve")(run) && run.stories.some(({ state }) => state === "done")),
  },
  repairing: {
    agent: "case $RALPH_STORY.$RALPH_KIND in B.implement) touch broken;; B.repair) stall; rm broken;; esac; write",
    play: until((run) => isOpen("repair")(run) && story(run, "A").state === "done"),
  },
  reviewing: {
    config: { review: true },
    agent: `if [ $RALPH_KIND = review ]; then stall; result '{"summary":"Sound.","findings":[]}'; else write; fi`,
    play: until((run) => isOpen("review")(run) && story(run, "B").state === "done"),
  },
  blocked: { agent: forB(BLOCK) },
  failed: { agent: forB("echo half > half.txt; exit 1"), config: { limits: { attempts: 2 } } },
  paused: {
    plan: planOf({ A: [], B: ["A"], C: ["B"] }),
    agent: forB("await given; write"),
    play: interruptB("pause"),
  },
  stopped: { agent: forB("echo half > half.txt; stall"), play: interruptB("stop") },
  budget: { config: { limits: { sessions: 1 } } },
  fault: { agent: "if recording; then ./no-such-agent; else write; fi" },
  "revert-pending": { play: thenGive("revert B") },
  "revert-landed": { play: thenCarryOut("revert B") },
  "merge-pending": {
    ...sharing,
    agent: `if [ $RALPH_KIND = resolve ]; then stall; ${KEEP_BOTH}; else echo A >> shared.txt; fi`,
    play: conflictWithBase((host) => host.until(isOpen("resolve"))),
  },
  "merge-landed": {
    ...sharing,
    agent: `if [ $RALPH_KIND = resolve ]; then ${KEEP_BOTH}; else echo A >> shared.txt; fi`,
    play: conflictWithBase((host) => host.idle()),
  },
  recorded: { isPlanCommitted: true },
  skipped: { agent: forB(BLOCK), play: thenCarryOut("skip B") },
  manual: { plan: planOf({ A: [], B: [] }, { B: "[manual] Sign the contract" }) },
  "done-by-person": { agent: forB(BLOCK), play: thenCarryOut("done B") },
  satisfied: { agent: forB(`result '{"status":"satisfied","summary":"A covers it."}'`) },
  reported: { plan: planOf({ A: [] }), config: { report: true }, agent: `result '{"summary":"It sorts twice."}'` },
  deferred: { selection: "A" },
  hats: {
    plan: planOf({ A: [] }),
    config: { preset: "feature" },
    agent: `if [ $RALPH_HAT = builder ]; then write; ralph emit review.ready "Mind the edge"
      else stall; ralph emit story.done; fi`,
    play: until((run) => story(run, "A")?.signal && isOpen("implement")(run)),
  },
  screenshots: {
    plan: planOf({ A: [], B: ["A"] }, { A: "Show the cart page in the browser" }),
    agent: forB(BLOCK).replace(
      "else write",
      `else write; printf '\\211PNG\\r\\n\\032\\n' > "$(dirname "$RALPH_RESULT")/screenshots/cart.png" || :`,
    ),
  },
  finished: { agent: `write; result '{"summary":"Built it.","learnings":["Use tabs"]}'` },
  "thread-open": {
    only: "github",
    agent: "[ $RALPH_STORY != ADD-1 ] || stall; write",
    play: review((host) => host.until((run) => story(run, "ADD-1")?.state === "running")),
  },
  "thread-answered": { only: "github", play: review((host) => host.idle()) },
  archived: {
    only: "github",
    async play(host) {
      await toEnd(host);
      host.maintainer.merge(host.repo.pulls[0]);
      await host.idle();
    },
  },
  // The first run is in the archive, and a second one of the same issue waits.
  "archived-and-live": {
    only: "github",
    agent: `if [ $RALPH_STORY = B ] && recording && ! first B; then ${ASK}; else write; fi`,
    async play(host) {
      await toEnd(host);
      host.maintainer.close(host.repo.pulls[0]);
      await host.idle();
      host.maintainer.unlabel(host.repo.issues[0], "ralph");
      await host.idle();
      host.maintainer.label(host.repo.issues[0], "ralph");
      await host.idle();
    },
  },
};

export function playOf(stage) {
  return stage.play ?? toEnd;
}
