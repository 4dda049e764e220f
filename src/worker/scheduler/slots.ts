import { randomUUID } from "node:crypto";
import type { Library } from "../../prompts/library.ts";
import { agentLabel, agentsFor, hatFor } from "../../run/agent-choice.ts";
import { briefOf } from "../../run/attempts.ts";
import { isAllAboard } from "../../run/board.ts";
import { isCutOff, isWorthRecording } from "../../run/budget.ts";
import { storiesToClaim } from "../../run/claims.ts";
import type { AttemptEnd } from "../../run/events.ts";
import { isHeld } from "../../run/holds.ts";
import { briefOfPlanning } from "../../run/planning.ts";
import { ranked } from "../../run/ranking.ts";
import type { Run, RunKind, Spend } from "../../run/run.ts";
import { startableTasks, type Task, wantsLink } from "../../run/schedule.ts";
import { changeById, tipOf, workerOf } from "../../run/stories.ts";
import type { Assignment } from "../attempt/assignment.ts";
import { attemptGoal } from "../attempt/goal.ts";
import { attemptResolve } from "../attempt/resolve.ts";
import { attemptForRun } from "../attempt/run.ts";
import { attemptStory } from "../attempt/story.ts";
import { Checkouts } from "../checkout.ts";
import { redactCredentials } from "../redact.ts";
import type { Toolchain } from "../toolchain.ts";
import type { Workplace } from "../workplace.ts";
import type { Activities } from "./activities.ts";
import type { Checks } from "./checks.ts";

/** What a worker knows about the repository. */
export interface Knowledge {
  toolchain: Toolchain;
  library: Library;
}

/** Keeps this worker's slots filled with attempts. */
export class Slots {
  readonly #place: Workplace;
  readonly #library: Library;
  readonly #activities: Activities;
  readonly #checks: Checks;
  readonly #checkouts: Checkouts;

  constructor(place: Workplace, { toolchain, library }: Knowledge, activities: Activities, checks: Checks) {
    this.#place = place;
    this.#library = library;
    this.#activities = activities;
    this.#checks = checks;
    this.#checkouts = new Checkouts(place, toolchain, "agent", 0, place.slots);
  }

  fill(run: Run): void {
    if (this.#checkouts.free === 0) return;
    const { saved } = this.#place.ledger;
    // Among several workers, a story starts only once everyone can see who has it.
    const isMine = ({ change }: Task) => {
      if (this.#activities.isAlone || !change) return true;
      const known = changeById(saved, change.id);
      return known !== undefined && workerOf(known) === this.#activities.worker;
    };
    const claims = this.#activities.isAlone ? [] : storiesToClaim(run, this.#activities.worker, this.#checkouts.free);
    if (claims.length > 0) {
      this.#activities.tell({ type: "storiesClaimed", stories: claims });
      this.#activities.saveNow();
    }
    for (const task of ranked(run, startableTasks(run).filter(isMine)).slice(0, this.#checkouts.free))
      this.#attempt(run, task);
  }

  #attempt(run: Run, task: Task): void {
    const place = this.#place;
    // The attempt before this one may have reached a cap.
    if (isHeld(place.ledger.run)) return;
    const cast = {
      hat: hatFor(place.config, task)?.id,
      agent: agentLabel(agentsFor(run, place.config, task)[0], place.config),
    };
    const slot = this.#checkouts.take();
    const ids = { attempt: randomUUID().slice(0, 8), story: task.change?.id };
    if (
      this.#activities.tell({
        type: "attemptStarted",
        ...ids,
        ...cast,
        kind: task.kind,
        brief: task.change && briefOf(task.change),
        slot: slot.index,
        start: tipOf(run),
      })
    ) {
      slot.release();
      return;
    }
    if (!this.#activities.isAlone && !task.change) this.#activities.saveNow();
    this.#activities.begin(
      (now) => isStillWanted(now, run, task, ids.attempt, place.ledger.now()),
      async (signal) => {
        let recorded: Spend = {};
        const onSpend = (spend: Spend) => {
          if (!isWorthRecording(run, recorded, spend)) return;
          recorded = spend;
          this.#activities.tell({ type: "attemptSpent", ...ids, spend });
        };
        const checkout = await slot.checkout;
        const end = await perform({
          place,
          checkout,
          library: this.#library,
          run,
          task,
          attempt: ids.attempt,
          signal,
          onSpend,
          seeRed: (work) => this.#checks.seeRed(run, work, signal),
        });
        const told = await redactCredentials(end);
        slot.release();
        this.#activities.tell({ type: "attemptEnded", ...ids, ...told });
      },
    );
  }
}

async function perform(assignment: Assignment): Promise<AttemptEnd> {
  const { task } = assignment;
  try {
    if (task.kind === "plan") return await attemptGoal(assignment);
    if (!task.change) return await attemptForRun(assignment, task.kind);
    return await (task.kind === "resolve" ? attemptResolve : attemptStory)({ ...assignment, task });
  } catch (error) {
    // A full disk or a fault of Ralph's own is not the story's doing, and would meet the next attempt too.
    return { spend: {}, outcome: { as: "unusable", reason: `Ralph could not carry out an attempt. ${String(error)}` } };
  }
}

const STILL_USEFUL: Record<RunKind, (run: Run, atStart: Run) => boolean> = {
  link: wantsLink,
  plan: (run, atStart) => briefOfPlanning(run) === briefOfPlanning(atStart),
  review: isAllAboard,
};

function isStillWanted(run: Run, atStart: Run, task: Task, id: string, at: number): boolean {
  const story = task.change && changeById(run, task.change.id);
  const attempt = (story ?? run).attempts.find((each) => each.id === id && each.endedAt === undefined);
  if (!attempt || isCutOff(run, attempt, at)) return false;
  return task.change ? story?.progress.state === "running" : STILL_USEFUL[task.kind](run, atStart);
}
