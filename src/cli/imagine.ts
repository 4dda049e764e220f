import type { Config } from "../config/config.ts";
import type { Run, Selection } from "../run/run.ts";
import { createRun, type Start } from "../run/start.ts";
import { BadInput } from "./output.ts";
import { runName, type Source } from "./source.ts";

/** The run that a plan would start, never saved. */
export function imagineRun(
  source: Source & Pick<Start, "issue" | "discussion">,
  config: Config,
  selection?: Selection,
): Run {
  const base = { branch: "HEAD", commit: "" };
  const start = { ...source, id: runName(source), now: Date.now(), startedBy: "", base, files: [], selection };
  const created = createRun({ ...start, config: { ...config, approval: "never" } });
  if ("error" in created) throw new BadInput(created.error);
  return created.run;
}
