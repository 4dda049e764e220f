import { current, type Draft, isDraft } from "immer";
import { diffPlans, keepIds, markOf } from "../plan/diff.ts";
import { prerequisites } from "../plan/order.ts";
import { type Plan, type Story, WRITTEN } from "../plan/plan.ts";
import { groupByPhase, splitOversized } from "../plan/reshape.ts";
import type { EventOf } from "./events.ts";
import { block } from "./failures.ts";
import { textHash } from "./hash.ts";
import { ask, notify } from "./outbox.ts";
import { planOf, storyOf } from "./plan-view.ts";
import type { Proposal, Run, RunStory } from "./run.ts";
import { applySelection } from "./selection.ts";
import { newRunStory } from "./stories.ts";
import { dissolve } from "./train.ts";

function plain<T>(value: T): T {
  return isDraft(value) ? current(value as Draft<T>) : value;
}

function shaped(run: Run, plan: Plan): Plan {
  const fitted = splitOversized(run.settings.group ? groupByPhase(plan) : plan);
  return run.revision === 0 ? fitted : keepIds(planOf(plain(run)), fitted);
}

function needsApproval(run: Run, { plan, why }: Omit<Proposal, "hash">): boolean {
  // Anyone may be able to edit an issue, so an edit waits even in a run that skips approval.
  if (why === "edited" && run.issue !== undefined) return true;
  if (run.yolo || run.settings.approval === "never") return false;
  return run.settings.approval === "always" || why === "edited" || (why === "written" && plan.stories.length > 1);
}

/** Adopts a plan, or posts it for approval. */
export function offerPlan(run: Run, offer: Omit<Proposal, "hash">, at: number): undefined {
  const plan = shaped(run, offer.plan);
  const proposal = { ...offer, plan, hash: textHash(JSON.stringify(plan)) };
  if (!needsApproval(run, proposal)) return adopt(run, proposal, at);
  if (run.proposal?.hash === proposal.hash) return;
  run.proposal = proposal;
  notify(run, at, { kind: "PLAN", hash: proposal.hash });
}

export function planEdited(run: Run, event: EventOf<"planEdited">): undefined {
  const prd = textHash(event.prd);
  const isInForce = prd === run.source.prd;
  if (prd === run.proposal?.prd) return;
  // A plan that an agent wrote has a goal for its source, whoever edits it.
  const source = event.plan.format === WRITTEN ? run.source.prd : prd;
  if (isInForce || !differs(run, event.plan)) {
    // The edit takes back what was proposed.
    if (run.revision > 0 && (run.proposal?.why === "edited" || !isInForce)) delete run.proposal;
  } else if (run.planning?.requests.length) run.planning.previous = event.plan;
  else {
    delete run.planning;
    offerPlan(run, { plan: event.plan, prd: source, why: "edited" }, event.at);
  }
}

function differs(run: Run, plan: Plan): boolean {
  if (run.revision === 0) return true;
  const next = shaped(run, plan);
  const { added, removed, changed, marked, overview } = diffPlans(planOf(plain(run)), next);
  // Ralph itself ticks the stories that land, and people tidy those away.
  const built = new Set(
    run.stories.filter(({ landed, done, state }) => landed || (state === "done" && !done)).map(({ id }) => id),
  );
  return overview || added.length + changed.length > 0 || [...removed, ...marked].some((id) => !built.has(id));
}

/** Makes a proposal the run's plan. Landed stories stay, and unfinished ones keep their work. */
export function adopt(run: Run, proposal: Proposal, at: number): undefined {
  const { stories, ...plan } = plain(proposal.plan);
  const difference = run.revision === 0 ? undefined : diffPlans(planOf(plain(run)), plain(proposal.plan));
  const [changed, marked] = [new Set(difference?.changed), new Set(difference?.marked)];
  const incoming = new Map(stories.map((story) => [story.id, story]));
  const stale = run.stories.filter(
    ({ id, origin }) => origin === "plan" && (changed.has(id) || marked.has(id) || !incoming.has(id)),
  );
  const staleIds = new Set(stale.map(({ id }) => id));
  const firstStale = run.train.findIndex((car) => staleIds.has(car.story));
  if (firstStale >= 0) dissolve(run, firstStale);
  const before = new Map(run.stories.map((story) => [story.id, story]));
  const kept = run.stories.filter(
    (story) => !incoming.has(story.id) && (story.origin !== "plan" || story.attempts.length > 0),
  );
  for (const story of kept)
    if (story.origin === "plan" && !story.landed) Object.assign(story, { state: "skipped", settledBy: "the plan" });
  run.stories = [...stories.map((story) => revised(before.get(story.id), story, changed.has(story.id))), ...kept];
  run.plan = { ...plan, title: plan.title || run.plan.title };
  run.source.prd = proposal.prd;
  run.revision++;
  run.review.owed = run.settings.review && run.settings.limits.reviews > 0;
  delete run.proposal;
  delete run.planning;
  if (stale.length > 0 || stories.some(({ id }) => !before.has(id))) delete run.linked;
  relink(run);
  applySelection(run);
  raisePlanIssues(run, new Set([...marked, ...stories.filter(({ id }) => !before.has(id)).map(({ id }) => id)]), at);
}

function revised(old: RunStory | undefined, story: Story, isChanged: boolean): RunStory {
  const fresh = newRunStory(story, "plan");
  if (story.done) Object.assign(fresh, { state: "done", settledBy: "the plan" });
  else if (story.aside && story.aside.as !== "blocked")
    Object.assign(fresh, { state: story.aside.as, settledBy: "the plan" });
  if (!old) return fresh;
  const isRemarked = markOf(old) !== markOf(story) && !old.landed;
  if (!isChanged && !isRemarked) return old;
  // Its commit stays on the branch; what the new text asks beyond that is new work.
  const { attempts, work, files, landed } = old;
  return story.done && landed ? { ...old, ...storyOf(fresh) } : { ...fresh, attempts, work, files };
}

export function relink(run: Run): void {
  const planned = plain(run.stories).filter((story) => story.origin === "plan");
  // A ticked story that is built after all takes its place in the order again.
  const inForce = planned.map((story) => ({ ...storyOf(story), done: story.done && story.settledBy === "the plan" }));
  const graph = prerequisites(inForce, plain(run.linked));
  // Needs that the plan did not give stay: those of added stories, and a story's wait for the revert of its old work.
  const reverts = plain(run.stories).filter(({ origin }) => origin === "revert");
  for (const story of run.stories.filter(({ origin }) => origin === "plan")) {
    const undoing = reverts.filter(({ subjects }) => subjects?.includes(story.id));
    story.needs = [...(graph.get(story.id) ?? []), ...undoing.map(({ id }) => id)];
  }
}

function raisePlanIssues(run: Run, added: ReadonlySet<string>, at: number): void {
  const skipped = new Set(run.stories.filter((story) => story.state === "skipped").map(({ id }) => id));
  const pending = run.stories.filter((story) => story.state === "pending");
  for (const story of pending.filter(({ id }) => added.has(id))) {
    const missing = story.dependsOn.find((id) => skipped.has(id));
    if (story.aside) block(run, story, `The plan marks it as blocked: ${story.aside.reason ?? "no reason given"}`, at);
    else if (missing) block(run, story, `It depends on ${missing}, which the plan skips.`, at);
  }
  const stillAsked = new Set(run.plan.openQuestions.map(({ text }) => text));
  for (const question of run.questions) {
    if (question.kind === "plan" && !question.answer && !stillAsked.has(question.text)) question.withdrawn = true;
  }
  if (run.yolo) return;
  const open = new Set(
    run.stories.filter(({ state }) => state === "pending" || state === "deferred").map(({ id }) => id),
  );
  for (const { text, options, stories } of run.plan.openQuestions) {
    const parks = stories.filter((id) => open.has(id));
    if (
      (stories.length > 0 ? parks.length : open.size) === 0 ||
      run.questions.some((question) => question.text === text)
    )
      continue;
    ask(run, { kind: "plan", story: parks[0], parks, text, options: [...options] }, at);
  }
}
