import { randomUUID } from "node:crypto";
import { agentLabel, agentsFor, hatFor } from "../../run/agent-choice.ts";
import { briefOf } from "../../run/attempts.ts";
import { isAllAboard, openQuestions } from "../../run/board.ts";
import { isCutOff, isWorthRecording } from "../../run/budget.ts";
import { storiesToClaim } from "../../run/claims.ts";
import { isHeld } from "../../run/holds.ts";
import { briefOfPlanning } from "../../run/planning.ts";
import { ranked } from "../../run/ranking.ts";
import { unreviewed } from "../../run/review.ts";
import type { Run, RunKind, Spend } from "../../run/run.ts";
import { startableTasks, type Task, wantsLink } from "../../run/schedule.ts";
import { changeById, tipOf, workerOf } from "../../run/stories.ts";
import { lastGreen, redResults } from "../../run/verdicts.ts";
import { Checkouts } from "../checkouts.ts";
import type { Effects } from "../effects.ts";
import type { Scheduling } from "../workplace.ts";
import type { Activities } from "./activities.ts";
import type { Checks } from "./checks.ts";

/** Keeps this worker's slots filled with attempts. */
export class Slots {
  readonly #place: Scheduling;
  readonly #effects: Effects;
  readonly #activities: Activities;
  readonly #checks: Checks;
  readonly #checkouts: Checkouts;

  constructor(place: Scheduling, effects: Effects, activities: Activities, checks: Checks) {
    this.#place = place;
    this.#effects = effects;
    this.#activities = activities;
    this.#checks = checks;
    this.#checkouts = new Checkouts(effects.openCheckout, "agent", 0, place.slots);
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
        const end = await this.#effects.attempt({
          checkout,
          run,
          task,
          attempt: ids.attempt,
          signal,
          onSpend,
          onCheckpoint: (checkpoint) => this.#activities.tell({ type: "checkpointed", ...ids, checkpoint }),
          borrow: (use) => this.#checks.borrow(use),
        });
        slot.release();
        this.#activities.tell({ type: "attemptEnded", ...ids, ...end });
      },
    );
  }
}

function unreviewedIds(run: Run): string {
  return unreviewed(run)
    .map(({ id }) => id)
    .join();
}

const STILL_USEFUL: Record<RunKind, (run: Run, atStart: Run) => boolean> = {
  link: wantsLink,
  plan: (run, atStart) => briefOfPlanning(run) === briefOfPlanning(atStart),
  review: (run, atStart) =>
    isAllAboard(run) && tipOf(run) === tipOf(atStart) && unreviewedIds(run) === unreviewedIds(atStart),
};

function isAskingAboutSetup(run: Run): boolean {
  return (
    redResults(run, run.train.verdict)[0]?.kind === "setup" && openQuestions(run).some(({ kind }) => kind === "base")
  );
}

function isStillWanted(run: Run, atStart: Run, task: Task, id: string, at: number): boolean {
  const story = task.change && changeById(run, task.change.id);
  const attempt = (story ?? run).attempts.find((each) => each.id === id && each.endedAt === undefined);
  if (!attempt || isCutOff(run, attempt, at)) return false;
  // Its agent has been waiting for the same setup.
  if (task.change && !lastGreen(atStart).verdict && run.head === atStart.head && isAskingAboutSetup(run)) return false;
  return task.change ? story?.progress.state === "running" : STILL_USEFUL[task.kind](run, atStart);
}
