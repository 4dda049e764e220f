import type { Planning, Run } from "../run/run.ts";

type Format1 = Omit<Run, "version" | "planning"> & {
  version: 1;
  planning?: Planning & { draft?: Planning["previous"] };
};

/** Format 1 gave a written plan a second session, to review it. Such a draft is now a plan to revise. */
export function fromFormat1({ planning, ...run }: Format1): Run {
  const { draft, ...rest } = planning ?? {};
  return {
    ...run,
    version: 2,
    ...(planning && { planning: { ...(rest as Planning), ...(draft && { previous: draft }) } }),
  };
}
