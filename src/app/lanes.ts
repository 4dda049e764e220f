import pLimit, { type LimitFunction } from "p-limit";

/** Runs a task after the earlier ones of its lane. Tasks of one `kind` that are still waiting run as one. */
export type Lanes = (lane: string, task: () => Promise<void>, kind?: string) => Promise<void>;

interface Lane {
  inTurn: LimitFunction;
  waiting: Map<string, Promise<void>>;
}

/** Compare-and-swap keeps racing handlers right, but each lost race repeats its API calls. Taking turns spares them. */
export function createLanes(): Lanes {
  const lanes = new Map<string, Lane>();
  return (name, task, kind) => {
    const lane: Lane = lanes.get(name) ?? { inTurn: pLimit(1), waiting: new Map() };
    lanes.set(name, lane);
    const twin = kind && lane.waiting.get(kind);
    if (twin) return twin;
    const done = lane.inTurn(() => {
      if (kind) lane.waiting.delete(kind);
      return task();
    });
    if (kind) lane.waiting.set(kind, done);
    return done.finally(() => lane.inTurn.activeCount === 0 && lanes.delete(name));
  };
}
