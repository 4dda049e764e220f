import type { CheckRun } from "../../report/check-run.ts";
import { checkRuns } from "../../report/checks.ts";
import { textHash } from "../../run/hash.ts";
import { unless } from "../../store/http.ts";
import { type Hub, where } from "../client.ts";
import { linksOf } from "../places.ts";
import { createOnce } from "../retry.ts";
import type { Pass, View } from "./pass.ts";

const RETRY = { identifier: "retry", label: "Retry", description: "Try what is blocked again" };

interface Existing {
  id: number;
  name: string;
  status: string;
  external_id: string | null;
}

export function checksView(): View {
  let lastHead: string | undefined;
  return {
    async show(pass) {
      const { hub, run } = pass;
      const wanted = checkRuns(run, linksOf(hub, run));
      // The commit that the branch has left is visited once more, so that its check does not spin for ever.
      for (const commit of new Set([...wanted.map((check) => check.commit), lastHead ?? []].flat())) {
        const checks = wanted.filter((check) => check.commit === commit);
        await pass.whenChanged(`checks ${commit}`, checks.map(hashOf), () => showCommit(pass, commit, checks));
      }
      lastHead = run.head === run.base.commit ? undefined : run.head;
    },
  };
}

/** The run that a check of Ralph's belongs to. */
export function runOfCheck(externalId: string | null | undefined): string | undefined {
  return /^ralph ([\w-]+) /.exec(externalId ?? "")?.[1];
}

/** A running check's table changes at every step, and is not worth a write each time. */
function hashOf(check: CheckRun): string {
  return textHash(JSON.stringify(check.status === "completed" ? check : check.title));
}

async function showCommit({ hub, run }: Pass, commit: string, wanted: CheckRun[]): Promise<boolean> {
  const existing = await ownChecks(hub, run.id, commit);
  if (!existing) return false;
  let wrote = false;
  for (const check of wanted) {
    const fields = { ...where(hub), ...fieldsOf(check), external_id: `ralph ${run.id} ${hashOf(check)}` };
    const current = existing.findLast(({ name }) => name === check.name);
    if (current?.external_id === fields.external_id) continue;
    wrote = true;
    // A completed check cannot be reopened, and updating one would repeat its annotations.
    if (current && current.status !== "completed")
      await hub.octokit.checks.update({ ...fields, check_run_id: current.id });
    else {
      await createOnce<unknown>(
        () => hub.octokit.checks.create({ ...fields, head_sha: commit }),
        async () =>
          (await ownChecks(hub, run.id, commit))?.find(({ external_id }) => external_id === fields.external_id),
      );
    }
  }
  for (const { id, name, status } of existing) {
    // Two writers may each have created the same check, and only the later is kept up to date.
    const isCurrent =
      wanted.some((check) => check.name === name) && existing.findLast((each) => each.name === name)?.id === id;
    if (status === "completed" || isCurrent) continue;
    const output = { title: "The run has moved on", summary: "A newer check on the branch shows where it stands." };
    await hub.octokit.checks.update({ ...where(hub), check_run_id: id, conclusion: "neutral", output });
  }
  return wrote;
}

/** Oldest first. Nothing when GitHub does not have the commit, as for one that failed before it was pushed. */
async function ownChecks(hub: Hub, run: string, commit: string): Promise<Existing[] | undefined> {
  const query = { ...where(hub), ref: commit, filter: "all", per_page: 100 } as const;
  const checks = await unless([404, 422], hub.octokit.paginate(hub.octokit.checks.listForRef, query));
  return checks
    ?.filter((check) => `${check.app?.slug}[bot]` === hub.self && runOfCheck(check.external_id) === run)
    .sort((a, b) => a.id - b.id);
}

function fieldsOf({ name, status, conclusion, title, summary, text, annotations, retry }: CheckRun) {
  const marks = annotations.map(({ path, line, message }) => ({
    path,
    message,
    start_line: line,
    end_line: line,
    annotation_level: "failure" as const,
  }));
  return {
    name,
    status,
    conclusion,
    output: { title, summary, text, annotations: marks },
    actions: retry ? [RETRY] : [],
  };
}
