import { LRUCache } from "lru-cache";
import { compareAddress, link } from "../../report/links.ts";
import { alert, page } from "../../report/page.ts";
import { pullBody, pullTitle } from "../../report/pull.ts";
import { fillTemplate } from "../../report/template.ts";
import { inline } from "../../report/text.ts";
import { PULL } from "../../run/github-record.ts";
import { textHash } from "../../run/hash.ts";
import type { Run } from "../../run/run.ts";
import { isFinished, isSummarised } from "../../run/status.ts";
import { unless } from "../../store/http.ts";
import { read } from "../../store/rest.ts";
import { type Hub, where } from "../client.ts";
import { marker, RUN_MARKER } from "../comments.ts";
import { linksOf, pullOf } from "../places.ts";
import { createOnce, isRefusal } from "../retry.ts";
import type { Pass, View } from "./pass.ts";

/** In the order in which GitHub looks. */
const FOLDERS = [".github", "", "docs"];
const TEMPLATE = /^pull_request_template(\.md|\.txt)?$/i;

const templates = new LRUCache<string, string>({ max: 200 });

const REFUSED = "pull-refused";
const MARK_READY = `mutation ($id: ID!) {
  markPullRequestReadyForReview(input: { pullRequestId: $id }) { pullRequest { isDraft } }
}`;

export const pullView: View = {
  posts: (run) => (run.head === run.base.commit || run.closed || isPullRefused(run) ? [] : [PULL]),
  async show(pass) {
    if (pass.run.closed) return;
    if (pass.owes(PULL) && !isPullRefused(pass.run)) await open(pass);
    // The setting may have changed since, or a person may have opened it. GitHub allows a branch only one.
    else if (isPullRefused(pass.run)) await pass.whenChanged(REFUSED, isFinished(pass.run), () => open(pass));
    const number = pullOf(pass.run);
    if (number && isSummarised(pass.run)) await finish(pass, number);
  },
};

export function isPullRefused(run: Run): boolean {
  return run.github.wasPullRefused === true && pullOf(run) === undefined;
}

async function open(pass: Pass): Promise<boolean> {
  const { hub, run } = pass;
  async function find(): Promise<number | undefined> {
    const { data } = await hub.octokit.pulls.list({ ...where(hub), head: `${hub.owner}:${run.branch}`, state: "all" });
    // An earlier run may have had a branch of the same name.
    return data.find((pull) => pull.state === "open" || pull.body?.includes(marker("run", run.id)))?.number;
  }
  async function create(): Promise<number> {
    const pull = {
      title: pullTitle(run),
      body: (await bodyOf(hub, run)).body,
      head: run.branch,
      base: run.base.branch,
    };
    return (await hub.octokit.pulls.create({ ...where(hub), ...pull, draft: true })).data.number;
  }
  try {
    pass.posted(PULL, (await find()) ?? (await createOnce(create, find)));
  } catch (error) {
    if (!isRefusal(error)) throw error;
    const raced = await find();
    if (raced) pass.posted(PULL, raced);
    else if (!isPullRefused(run)) {
      pass.report({
        type: "noticed",
        id: REFUSED,
        notice: { kind: "REPLY", on: 0, markdown: refusal(hub, run, error) },
      });
      pass.note({ type: "pullRefused" });
    }
  }
  return false;
}

function refusal(hub: Hub, run: Run, { message }: Error): string {
  const cause = /not permitted to create/i.test(message)
    ? "Ralph may not open pull requests here. Turn on **Allow GitHub Actions to create and approve pull requests** under Settings → Actions → General"
    : `GitHub refused to open the pull request (${inline(message, 500)}). Fix that`;
  return `${cause}, or ${link("open it yourself", compareAddress(run, hub.url))}; the work goes on meanwhile.`;
}

/** The stamp shows what Ralph last wrote, so a person's edits stay until there is something new to say. */
async function bodyOf(hub: Hub, run: Run, note?: string): Promise<{ stamp: string; body: string }> {
  const text = fillTemplate(await pullTemplate(hub, run.base.commit), page(pullBody(run, linksOf(hub, run)), note));
  const stamp = marker("body", textHash(text));
  return { stamp, body: marker("run", run.id) + stamp + text };
}

async function finish(pass: Pass, number: number): Promise<void> {
  const { hub, run } = pass;
  const { finishedAt } = run;
  await pass.whenChanged("pull", [(await bodyOf(hub, run)).stamp, finishedAt], async () => {
    const { data: pull } = await hub.octokit.pulls.get({ ...where(hub), pull_number: number });
    if (pull.state !== "open") return false;
    const { stamp, body } = await bodyOf(hub, run, await approvalNote(hub, run));
    const isStale = !pull.body?.includes(stamp.trimEnd());
    if (isStale) {
      const theirs = pull.body?.split(RUN_MARKER, 1)[0]?.trim();
      await hub.octokit.pulls.update({
        ...where(hub),
        pull_number: number,
        body: theirs ? `${theirs}\n\n${body}` : body,
      });
    }
    // Only once for each finish: a person may turn it back into a draft.
    if (finishedAt === undefined || run.github.readyFor.includes(finishedAt)) return isStale;
    if (pull.draft) await hub.octokit.graphql(MARK_READY, { id: pull.node_id });
    pass.note({ type: "pullReadied", finishedAt });
    return isStale;
  });
}

async function approvalNote(hub: Hub, run: Run): Promise<string | undefined> {
  const query = { ...where(hub), branch: run.branch, event: "pull_request" };
  const runs = (await hub.octokit.actions.listWorkflowRunsForRepo(query)).data.workflow_runs;
  const newest = runs.filter(({ head_sha }) => head_sha === runs[0]?.head_sha);
  if (!newest.some(({ status, conclusion }) => [status, conclusion].includes("action_required"))) return undefined;
  return alert("NOTE", "This repository's CI awaits approval: choose **Approve workflows to run** below to start it.");
}

/** The repository's pull request template at a commit; empty when it has none. */
async function pullTemplate(hub: Hub, commit: string): Promise<string> {
  const key = `${hub.url} ${commit}`;
  const template = templates.get(key) ?? (await find(hub, commit));
  templates.set(key, template);
  return template;
}

async function find(hub: Hub, commit: string): Promise<string> {
  const list = async (sha: string) =>
    (await unless([404], hub.octokit.git.getTree({ ...where(hub), tree_sha: sha })))?.data.tree ?? [];
  const root = await list(commit);
  for (const folder of FOLDERS) {
    const sha = root.find(({ path, type }) => path === folder && type === "tree")?.sha;
    const entries = sha ? await list(sha) : folder ? [] : root;
    const file = entries.find(({ path, type }) => type === "blob" && TEMPLATE.test(path));
    if (file) return (await read(hub, commit, folder ? `${folder}/${file.path}` : file.path)) ?? "";
  }
  return "";
}
