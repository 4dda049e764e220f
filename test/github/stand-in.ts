import { randomUUID } from "node:crypto";
import { expect } from "vitest";
import { gitHubMirror } from "../../src/github/mirror.ts";
import { Ledger } from "../../src/store/ledger.ts";
import { publishFully } from "../../src/store/mirror.ts";
import { gitHubStore } from "../../src/store/open.ts";

function verdict(commit, gate = {}) {
  return { commit, results: [{ kind: "gate", name: "test", ok: true, ms: 1200, output: "1 passed", ...gate }] };
}

/** Plays a worker without an agent: real commits, a real ledger and the real mirror, under the job's own token. */
export async function standIn(hub, job, { repo, github, quiet }) {
  const ledger = await Ledger.open(gitHubStore(hub), job.inputs.run, hub.now);
  const mirror = gitHubMirror(hub);
  const worker = randomUUID();
  const { git } = hub.octokit;

  function apply(event) {
    expect(ledger.apply({ worker, ...event })).toBeUndefined();
  }
  async function publish() {
    await publishFully(ledger, mirror);
    await quiet();
  }
  async function attempt(story, outcome, rest = {}) {
    await ledger.refresh();
    const id = randomUUID();
    apply({
      type: "attemptStarted",
      attempt: id,
      story,
      kind: story ? "implement" : "plan",
      slot: 0,
      start: ledger.run.head,
    });
    apply({ type: "attemptEnded", attempt: id, story, outcome, spend: { usd: 0.25 }, ...rest });
  }
  async function build(story, files = { [`${story}.txt`]: `${story}\n` }) {
    const start = ledger.run.head;
    const entries = Object.entries(files).map(([path, content]) => ({ path, content, mode: "100644", type: "blob" }));
    const base = (await git.getCommit({ ...repo.params, commit_sha: start })).data.tree.sha;
    const tree = (await git.createTree({ ...repo.params, base_tree: base, tree: entries })).data.sha;
    const commit = (await git.createCommit({ ...repo.params, message: story, tree, parents: [start] })).data.sha;
    await attempt(
      story,
      { as: "changed" },
      { work: { start, commit, files: Object.keys(files) }, summary: "Built it." },
    );
    apply({ type: "stacked", story, parent: start, commit });
    return commit;
  }

  const lease = { id: worker, job: String(job.runId), url: `${hub.url}/actions/runs/${job.runId}`, slots: 4 };
  ledger.apply({ type: "workerJoined", lease, dispatch: job.inputs.dispatch });
  if (!ledger.run.train.verdict) apply({ type: "checkEnded", verdict: verdict(ledger.run.head), found: [] });
  await publish();

  async function end(conclusion) {
    job.finish(conclusion);
    await github.until(() => repo.runs.find(({ id }) => id === job.runId).status === "completed");
    await quiet();
  }

  return {
    ledger,
    mirror,
    job,
    end,
    async land(story, files) {
      const commit = await build(story, files);
      apply({ type: "checkEnded", verdict: verdict(commit), found: [] });
      const ref = `heads/${ledger.run.branch}`;
      if (repo.sha(ledger.run.branch)) await git.updateRef({ ...repo.params, ref, sha: commit });
      else await git.createRef({ ...repo.params, ref: `refs/${ref}`, sha: commit });
      await publish();
      return commit;
    },
    /** The gates pass on the branch as it stands. */
    async pass() {
      apply({ type: "checkEnded", verdict: verdict(ledger.run.head), found: [] });
      await publish();
    },
    async failGate(story, gate) {
      const commit = await build(story);
      apply({ type: "checkEnded", verdict: verdict(commit, { ok: false, ...gate }), found: [] });
      await publish();
      return commit;
    },
    /** Without a story, it is a `plan` session. */
    async report(story, outcome) {
      await attempt(story, outcome);
      await publish();
    },
    ask(story, question = "Which database should the cart use?", options = ["Postgres", "SQLite"]) {
      return this.report(story, { as: "asked", questions: [{ text: question, options, recommended: 1 }] });
    },
    async leave() {
      await ledger.refresh();
      apply({ type: "workerLeft", forced: true });
      await publish();
      await end("success");
    },
  };
}
