import { pullTitle } from "../../report/pull.ts";
import { statusComment } from "../../report/status-comment.ts";
import { code } from "../../report/text.ts";
import { creationOf, HOME, idOf } from "../../run/github-record.ts";
import { textHash } from "../../run/hash.ts";
import type { Post, Run } from "../../run/run.ts";
import { allAttempts, listedChanges, openQuestions, statusOf } from "../../run/status.ts";
import { isSettled } from "../../run/stories.ts";
import { unless } from "../../store/http.ts";
import { where } from "../client.ts";
import { commentOnce, isOwn, isoBefore, marker } from "../comments.ts";
import { homeOf, linksOf, pullOf } from "../places.ts";
import { createOnce } from "../retry.ts";
import type { Pass, View } from "./pass.ts";
import { isPullRefused } from "./pull.ts";

/** A run started from a file has nowhere to ask, complain or report until it has a pull request, so it opens an issue. */
export const homeView: View = {
  posts(run) {
    const hasNoPull = run.head === run.base.commit || isPullRefused(run);
    const needsPerson = run.notices.some(({ kind }) => kind !== "DONE" || run.settings.workflow.report);
    return homeOf(run) === undefined && hasNoPull && needsPerson ? [HOME] : [];
  },
  async show(pass) {
    if (!pass.owes(HOME)) return;
    const { hub, run } = pass;
    const mark = marker("run", run.id);
    async function find(): Promise<number | undefined> {
      const query = { ...where(hub), state: "all", since: isoBefore(run.createdAt), per_page: 100 } as const;
      const issues = await hub.octokit.paginate(hub.octokit.issues.listForRepo, query);
      return issues.find((issue) => !issue.pull_request && isOwn(hub, issue, mark))?.number;
    }
    async function create(): Promise<number> {
      const body = `${mark}Ralph reports here on its run of ${code(run.source.path ?? run.id)}.`;
      return (await hub.octokit.issues.create({ ...where(hub), title: `Ralph: ${pullTitle(run)}`, body })).data.number;
    }
    pass.posted(HOME, (await find()) ?? (await createOnce(create, find)));
  },
};

/** While a worker is busy, changes that are not progress are shown this often. */
const REFRESH_MS = 5 * 60_000;
/** A deleted status comment is posted again, but not for ever. */
const POSTS = ["1", "2", "3", "4"].map((key): Post => ({ kind: "statuses", key }));

export const statusView: View = {
  posts: (run) => (homeOf(run) === undefined ? [] : [postOf(run) ?? []].flat()),
  show,
};

const MARKERS =
  /^<!-- ralph:status(?:-\d)? ([\w-]+) -->(?:\s+<!-- ralph:progress \w+ -->\s+<!-- ralph:branch (\S+) -->)?/;

/** The run that a status comment says it shows. */
export function markedStatus(body: string | null | undefined): { id: string; branch?: string } | undefined {
  const [, id, branch] = MARKERS.exec(body ?? "") ?? [];
  return id ? { id, branch } : undefined;
}

function postOf(run: Run): Post | undefined {
  return POSTS.find((post) => creationOf(run.github, post)?.state !== "gone");
}

async function show(pass: Pass): Promise<void> {
  const { hub, run } = pass;
  const [on, post] = [homeOf(run), postOf(run)];
  if (on === undefined || post === undefined) return;
  const name = post === POSTS[0] ? "status" : `status-${post.key}`;
  const isAtWork = ["running", "planning"].includes(statusOf(run));
  // A job that is about to end is left out, which saves an edit when it does.
  const shown = isAtWork ? run : { ...run, leases: { ...run.leases, workers: [] } };
  const isBusy = shown.leases.workers.length > 0;
  const progress = marker("progress", progressHash(shown));
  // Should the state be lost, this tells the next run where the work is.
  const branch = run.head === run.base.commit ? "" : marker("branch", run.branch);
  const [mark, body] = [marker(name, run.id), progress + branch + statusComment(shown, linksOf(hub, run))];
  if (pass.owes(post)) pass.posted(post, await commentOnce(hub, { on, mark, body, since: run.createdAt }));

  const id = idOf(creationOf(run.github, post));
  if (id === undefined) return;
  await pass.whenChanged(name, isBusy ? [progress, Math.floor(hub.now() / REFRESH_MS)] : body, async () => {
    const comment = { ...where(hub), comment_id: id };
    const current = (await unless([404, 410], hub.octokit.issues.getComment(comment)))?.data;
    if (!current) pass.posted(post);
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
