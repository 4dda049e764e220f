import type { Plan } from "../plan/plan.ts";
import { mayBuildGoal } from "../run/agent-choice.ts";
import { gatesInForce } from "../run/gates.ts";
import { goalAsStory } from "../run/planning.ts";
import type { Planning } from "../run/run.ts";
import { landingOf } from "../run/stories.ts";
import {
  block,
  bullets,
  document,
  earlierRequests,
  gates,
  guidance,
  lastError,
  type Setting,
  section,
  standingOrders,
  withinBudget,
} from "./sections.ts";
import { type Circumstances, cutOffNotes, houseRules } from "./story.ts";
import { TEMPLATES } from "./templates.ts";

const MAY_ASK = `Ask when a wrong guess would waste the work, and before you invent a public name: a command, an option, a route, a setting or an exported API that neither the goal nor the repository's conventions give. Do not ask what the repository can tell you. Put all your questions in one answer; a later session gets the replies.
{"status":"decision","questions":[{"question":"…","options":["…","…"],"recommended":1}]}`;

/** The prompt of a `plan` session, which may be allowed to build a small goal itself. */
export function goalPrompt(setting: Setting, planning: Planning, now: Circumstances): string {
  const { run, config, library } = setting;
  const { templates, guide } = library;
  const { goal, found = [], requests, previous, work, error } = planning;
  const mayBuild = mayBuildGoal(run, config);
  const landed = run.stories.filter((story) => landingOf(story)).map(({ id }) => id);
  return document(
    mayBuild && templates.goal,
    mayBuild &&
      templates.story !== TEMPLATES.story &&
      section("What this repository tells agents that build", templates.story),
    mayBuild ? section("If you write a plan", templates.plan) : templates.plan,
    !run.options.yolo && section("If you must ask", MAY_ASK),
    standingOrders(setting, { kind: "plan" }),
    guide &&
      section(
        "The contribution guide",
        "Follow what it says of code, tests and documentation. Branches and the pull request are not your job.",
        block(withinBudget(guide.text, guide.path)),
      ),
    gates(gatesInForce(run, config, now.detected)),
    section("Goal", block(goal)),
    earlierRequests(run),
    found.length > 0 && section("What Ralph noticed in the goal", bullets(found)),
    section("Attachments", bullets(now.attachments ?? [])),
    guidance(setting, goal),
    previous && section("The plan to revise", planJson(previous)),
    section("Changes asked for", bullets(requests)),
    landed.length > 0 && section("Built already", `Keep these stories exactly as they are: ${landed.join(", ")}.`),
    mayBuild &&
      work &&
      section(
        "Work so far",
        "The uncommitted changes in this checkout are an earlier session's (`git diff HEAD`). Carry on from them.",
        ...cutOffNotes(work),
      ),
    ...(mayBuild ? houseRules(goalAsStory(run, planning), now) : []),
    lastError(error),
  );
}

function planJson({ title, overview, stories }: Plan): string {
  const brief = stories.map(({ id, title: name, description, criteria, dependsOn, touches }) => ({
    id,
    title: name,
    description,
    criteria,
    dependsOn,
    files: touches,
  }));
  return block(JSON.stringify({ title, overview, stories: brief }, undefined, 1));
}
