import { current, type Draft, isDraft } from "immer";
import { diffPlans, keepIds } from "../plan/diff.ts";
import { prerequisites } from "../plan/order.ts";
import { type Plan, type Story, WRITTEN } from "../plan/plan.ts";
import { groupByPhase, splitOversized } from "../plan/reshape.ts";
import type { EventOf } from "./events.ts";
import { textHash } from "./hash.ts";
import { takeInheritance } from "./inheritance.ts";
import { revertsOf } from "./landings.ts";
import { ask, notify } from "./notices.ts";
import { basisOf, planOf, storyOf } from "./plan-view.ts";
import type { Proposal, Run, RunStory, State } from "./run.ts";
import { applySelection } from "./selection.ts";
import { commitsOf, isIn, settlerOf, THE_PLAN } from "./stories.ts";
import { block, newStory, rewritten, skip } from "./story.ts";
import { leaveTrain } from "./train.ts";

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
  if (run.options.yolo || run.settings.approval === "never") return false;
  return run.settings.approval === "always" || why === "edited" || (why === "written" && plan.stories.length > 1);
}

/** Adopts the proposal if the run no longer has to wait for a person's approval. */
export function adoptIfAllowed(run: Run, at: number): void {
  if (run.proposal && !needsApproval(run, run.proposal)) adopt(run, run.proposal, at);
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

export function planEdited(run: Run, event: EventOf<"planEdited">): string | undefined {
  if (event.basis !== undefined && event.basis !== basisOf(plain(run)))
    return "The plan has changed since you read it. Read it again, then edit.";
  const prd = textHash(event.prd);
  const isInForce = prd === run.source.prd;
  if (prd === run.proposal?.prd) return undefined;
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
  return undefined;
}

export function differs(run: Run, plan: Plan): boolean {
  if (run.revision === 0) return true;
  const { added, removed, changed, marked, overview } = diffPlans(planOf(plain(run)), shaped(run, plan));
  // Ralph itself ticks the stories that are done, and people tidy those away.
  const built = new Set(run.stories.flatMap((story) => (isBuilt(story) ? story.id : [])));
  return overview || added.length + changed.length > 0 || [...removed, ...marked].some((id) => !built.has(id));
}

function isBuilt(story: RunStory): boolean {
  return isIn(story, "done") || (isIn(story, "marked") && settlerOf(story) !== THE_PLAN);
}

/** Makes a proposal the run's plan. Landed stories stay, and unfinished ones keep their work. */
export function adopt(run: Run, proposal: Proposal, at: number): undefined {
  const { stories, ...plan } = plain(proposal.plan);
  const difference = diffPlans(planOf(plain(run)), plain(proposal.plan));
  const [added, marked] = [new Set(difference.added), new Set(difference.marked)];
  const stale = new Set([...difference.changed, ...difference.removed]);
  for (const story of run.stories) if (marked.has(story.id) && !isBuilt(story)) stale.add(story.id);
  for (const id of stale) leaveTrain(run, id);
  const before = new Map(run.stories.map((story) => [story.id, story]));
  const incoming = new Set(stories.map(({ id }) => id));
  const kept = run.stories.filter(
    (story) =>
      !incoming.has(story.id) && (story.origin !== "plan" || story.attempts.length + commitsOf(story).length > 0),
  );
  for (const story of kept.filter((each) => stale.has(each.id) && !isIn(each, "done", "reverting", "reverted"))) {
    skip(story, THE_PLAN);
    story.isDropped = true;
  }
  function revised(story: Story): RunStory {
    const old = before.get(story.id);
    if (!old) return newStory(story, "plan");
    return stale.has(story.id) || old.isDropped ? rewritten(old, story) : old;
  }
  run.stories = [...stories.map(revised), ...kept];
  run.plan = { ...plan, title: plan.title || run.plan.title };
  run.source.prd = proposal.prd;
  run.revision++;
  delete run.proposal;
  delete run.planning;
  if (stale.size + added.size > 0) delete run.linked;
  relink(run);
  applySelection(run);
  raisePlanIssues(run, new Set([...added, ...marked]), at);
  if (!run.inheritance) return;
  takeInheritance(run, plain(run.inheritance));
  applySelection(run);
}

export function relink(run: Run): void {
  const planned = plain(run.stories).filter((story) => story.origin === "plan");
  // A ticked story that is built after all takes its place in the order again.
  const inForce = planned.map((story) => ({ ...storyOf(story), done: story.done && settlerOf(story) === THE_PLAN }));
  const graph = prerequisites(inForce, plain(run.linked));
  // Needs that the plan did not give stay: those of added stories, and a story's wait for the revert of its old work.
  for (const story of run.stories.filter(({ origin }) => origin === "plan"))
    story.needs = [...(graph.get(story.id) ?? []), ...revertsOf(run, story.id).map(({ id }) => id)];
}

function raisePlanIssues(run: Run, added: ReadonlySet<string>, at: number): void {
  const idsIn = (...states: State[]) =>
    new Set(run.stories.flatMap((story) => (isIn(story, ...states) ? story.id : [])));
  const skipped = idsIn("skipped");
  for (const story of run.stories.filter((each) => added.has(each.id) && isIn(each, "pending"))) {
    const missing = story.dependsOn.find((id) => skipped.has(id));
    if (story.aside) block(run, story, `The plan marks it as blocked: ${story.aside.reason ?? "no reason given"}`, at);
    else if (missing) block(run, story, `It depends on ${missing}, which the plan skips.`, at);
  }
  const stillAsked = new Set(run.plan.openQuestions.map(({ text }) => text));
  for (const question of run.questions) {
    if (question.kind === "plan" && !question.answer && !stillAsked.has(question.text)) question.withdrawn = true;
  }
  if (run.options.yolo) return;
  const open = idsIn("pending", "deferred");
  for (const { text, options, stories } of run.plan.openQuestions) {
    const parks = stories.filter((id) => open.has(id));
    const isMoot = (stories.length > 0 ? parks.length : open.size) === 0;
    if (isMoot || run.questions.some((question) => question.text === text)) continue;
    ask(run, { kind: "plan", story: parks[0], parks, text, options: [...options] }, at);
  }
}
