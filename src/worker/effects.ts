import { availableParallelism } from "node:os";
import { LRUCache } from "lru-cache";
import type { Library } from "../prompts/library.ts";
import type { AttemptEnd } from "../run/events.ts";
import type { Change, Run } from "../run/run.ts";
import type { Assignment, Resumable } from "./attempt/assignment.ts";
import { attemptGoal } from "./attempt/goal.ts";
import { attemptResolve } from "./attempt/resolve.ts";
import { attemptReview } from "./attempt/review.ts";
import { attemptLink } from "./attempt/run.ts";
import { attemptStory } from "./attempt/story.ts";
import { Checker } from "./check/checker.ts";
import { Checkout } from "./checkout.ts";
import { Checkouts, type OpenCheckout } from "./checkouts.ts";
import { Installs } from "./setup/installs.ts";
import { type Stacking, stack } from "./stack.ts";
import type { Toolchain } from "./toolchain.ts";
import type { WordingTools } from "./wording.ts";
import type { Workplace } from "./workplace.ts";

/** The work with git, agents and gates that the scheduler starts. */
export interface Effects extends Pick<Checker, "check" | "checksAtOnce"> {
  openCheckout: OpenCheckout;
  attempt(assignment: Omit<Assignment, "place" | "library" | "checker" | "resumable">): Promise<AttemptEnd>;
  stack(run: Run, change: Change, tools: Omit<WordingTools, "toolchain">): Promise<Stacking>;
}

export function effectsOf(place: Workplace, toolchain: Toolchain, library: Library): Effects {
  const checker = new Checker(place, toolchain);
  // Between its session and its verdict, a story waits behind at most a few rounds of slots.
  const resumable = new LRUCache<string, Resumable>({ max: 4 * place.slots });
  const openCheckout: OpenCheckout = async (role, index) =>
    new Checkout(place, toolchain, installs, await place.sandbox.seat(role, index), index);
  // Their seats come after the slots and the gates' checkouts, of which there are at most two more than slots.
  const installers = new Checkouts(
    openCheckout,
    "gate",
    2 * place.slots + 2,
    Math.min(place.slots, availableParallelism()),
  );
  const installs = new Installs(place, installers);
  return {
    openCheckout,
    attempt: (assignment) => perform({ ...assignment, place, library, checker, resumable }),
    stack: (run, change, tools) => stack(place, { ...tools, toolchain }, run, change),
    check: (...args) => checker.check(...args),
    checksAtOnce: () => checker.checksAtOnce(),
  };
}

async function perform(assignment: Assignment): Promise<AttemptEnd> {
  const { task } = assignment;
  try {
    if (task.kind === "plan") return await attemptGoal(assignment);
    if (!task.change) return await (task.kind === "review" ? attemptReview : attemptLink)(assignment);
    return await (task.kind === "resolve" ? attemptResolve : attemptStory)({ ...assignment, task });
  } catch (error) {
    // A full disk or a fault of Ralph's own is not the story's doing, and would meet the next attempt too.
    return { spend: {}, outcome: { as: "unusable", reason: `Ralph could not carry out an attempt. ${String(error)}` } };
  } finally {
    assignment.checkout.forgetSession();
  }
}
