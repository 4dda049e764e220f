import { statusComment } from "../../report/status-comment.ts";
import { textHash } from "../../run/hash.ts";
import type { Run } from "../../run/run.ts";
import { allAttempts, listedChanges, openQuestions, statusOf } from "../../run/status.ts";
import { isSettled } from "../../run/stories.ts";
import { unless } from "../../store/http.ts";
import { where } from "../client.ts";
import { commentOnce, marker } from "../comments.ts";
import { GONE, homeOf, linksOf, pullOf } from "../places.ts";
import type { Pass, View } from "./pass.ts";

/** While a worker is busy, changes that are not progress are shown this often. */
const REFRESH_MS = 5 * 60_000;
/** A deleted status comment is posted again, but not for ever. */
const KEYS = ["status", "status-2", "status-3", "status-4"];

export const statusView: View = {
  keys: (run) => (homeOf(run) === undefined ? [] : [keyOf(run) ?? []].flat()),
  show,
};

const MARKERS =
  /^<!-- ralph:status(?:-\d)? ([\w-]+) -->(?:\s+<!-- ralph:progress \w+ -->\s+<!-- ralph:branch (\S+) -->)?/;

/** The run that a status comment says it shows. */
export function markedStatus(body: string | null | undefined): { id: string; branch?: string } | undefined {
  const [, id, branch] = MARKERS.exec(body ?? "") ?? [];
  return id ? { id, branch } : undefined;
}

function keyOf(run: Run): string | undefined {
  return KEYS.find((key) => run.outbox[key]?.ref !== GONE);
}

async function show(pass: Pass): Promise<void> {
  const { hub, run } = pass;
  const [on, key] = [homeOf(run), keyOf(run)];
  if (on === undefined || key === undefined) return;
  const isAtWork = ["running", "planning"].includes(statusOf(run));
  // A job that is about to end is left out, which saves an edit when it does.
  const shown = isAtWork ? run : { ...run, leases: { ...run.leases, workers: [] } };
  const isBusy = shown.leases.workers.length > 0;
  const progress = marker("progress", progressHash(shown));
  // Should the state be lost, this tells the next run where the work is.
  const branch = run.head === run.base.commit ? "" : marker("branch", run.branch);
  const [mark, body] = [marker(key, run.id), progress + branch + statusComment(shown, linksOf(hub, run))];
  if (pass.owes(key)) pass.posted(key, await commentOnce(hub, { on, mark, body, since: run.createdAt }));

  const id = pass.run.outbox[key]?.ref;
  if (id === undefined) return;
  await pass.whenChanged(key, isBusy ? [progress, Math.floor(hub.now() / REFRESH_MS)] : body, async () => {
    const comment = { ...where(hub), comment_id: id };
    const current = (await unless([404, 410], hub.octokit.issues.getComment(comment)))?.data;
    if (!current) pass.posted(key, GONE);
    if (!current || current.body === mark + body) return false;
    const isFresh = hub.now() - Date.parse(current.updated_at) < REFRESH_MS;
    if (isBusy && isFresh && current.body?.startsWith(mark + progress)) return false;
    await hub.octokit.issues.updateComment({ ...comment, body: mark + body });
    return true;
  });
}

/** Changes about once for each story, which is what keeps the edits few. */
function progressHash(run: Run): string {
  const stories = listedChanges(run).map(
    (story) => (isSettled(story) || story.progress.state === "blocked") && story.progress.state,
  );
  const questions = openQuestions(run).map(({ id }) => id);
  const begun = [run.leases.workers[0]?.job, allAttempts(run).length > 0];
  const steering = [run.holds, run.proposal?.hash, run.settings.limits.usd];
  return textHash(JSON.stringify([statusOf(run), stories, questions, begun, steering, pullOf(run)]));
}
