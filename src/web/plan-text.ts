import { type Plan, WRITTEN } from "../plan/plan.ts";
import { readPlan } from "../plan/read.ts";
import { planAsYaml } from "../plan/written.ts";
import { textHash } from "../run/hash.ts";
import { latestPlan } from "../run/plan-view.ts";
import type { Run } from "../run/run.ts";
import type { Catalog, Found } from "./catalog.ts";
import type { PlanDocument } from "./schemas.ts";

function idsOf(plan: Plan): string {
  return plan.stories.map(({ id }) => id).join("\n");
}

/** The files that hold the plan. A plan that an agent wrote or revised is held by the run alone. */
export function planFiles(run: Run): string[] {
  return latestPlan(run).format === WRITTEN ? [] : run.source.files;
}

/** The latest plan as its author wrote it, or as YAML when no one text holds it. */
export async function planDocument(catalog: Catalog, found: Found): Promise<PlanDocument> {
  const { run } = found;
  const plan = latestPlan(run);
  const files = planFiles(run);
  const prd = await catalog.file(found, `prd-${latestPrd(run)}.md`);
  const reading = plan.format === WRITTEN || files.length > 0 ? undefined : readPlan(prd, "plan");
  const isInPrd = reading?.kind === "plan" && idsOf(reading.plan) === idsOf(plan);
  const text = isInPrd || files.length > 0 || plan.stories.length === 0 ? prd : planAsYaml(plan);
  return { text, version: textHash(text), files };
}

function latestPrd({ proposal, source }: Run): string {
  return encodeURIComponent(proposal?.prd ?? source.prd);
}
