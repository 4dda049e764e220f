import type { Config } from "../config/config.ts";
import type { EventOf } from "./events.ts";
import { isHeld } from "./holds.ts";
import { withdrawQuestions } from "./questions.ts";
import type { Run } from "./run.ts";
import { type Settings, settingsOf } from "./settings.ts";
import { isComplete } from "./status.ts";

/** The commit whose config a run on GitHub works with. */
export function configCommit({ base }: Run): string {
  return base.config ?? base.commit;
}

/** Whether `resume` would take a changed config. */
export function takesConfig(run: Run): boolean {
  return !run.closed && !isComplete(run);
}

/** The event that takes a run from one config to another. `before` is absent when the old one cannot be read. */
export function reconfiguration(
  run: Run,
  before: Config | undefined,
  after: Config,
): Pick<EventOf<"reconfigured">, "type" | "settings" | "gates"> {
  // The budget command outranks a cap that the edit left alone.
  const { usd } = before?.limits.usd === after.limits.usd ? run.settings.limits : after.limits;
  const settings = settingsOf({ ...after, limits: { ...after.limits, usd } });
  return { type: "reconfigured", settings, gates: after.gates && Object.keys(after.gates) };
}

/** Leaves the run on hold, so that the `resume` which brought the config has something to lift. */
export function reconfigured(run: Run, { settings, gates, commit, by }: EventOf<"reconfigured">): string | undefined {
  // A job reads the config once, before it takes its lease.
  if (run.leases.workers.length + run.leases.dispatches.length > 0)
    return "A job is still at work with the old one. Stop the run, and resume it once that job has ended.";
  if (outlineOf(settings) !== outlineOf(run.settings))
    return "The new one has another workflow, which only a new run can follow.";
  run.settings = settings;
  run.gates.configured = gates;
  run.base.config = commit;
  // What the old gates found says nothing of the new ones.
  delete run.train.verdict;
  run.train.cars = run.train.cars.map(({ change, commit }) => ({ change, commit }));
  withdrawQuestions(run, ({ kind }) => kind === "base");
  if (!isHeld(run)) run.holds.paused = { reason: `Paused by ${by}.` };
  return undefined;
}

/** What stories that are under way depend on. */
function outlineOf({ workflow: { start, report, plan, hats } }: Settings): string {
  return JSON.stringify([start, report, plan, hats.map(({ id }) => id)]);
}
