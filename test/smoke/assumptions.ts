import { deepEqual, equal, match, ok, rejects } from "node:assert/strict";
import { lastSwitch } from "../../src/github/follow/switch.ts";
import { isWriter, lastEdit } from "../../src/github/permission.ts";
import { unless } from "../../src/store/http.ts";
import { matchingRefs, read, refTip, swapRefs } from "../../src/store/rest.ts";
import { eventually, PROBE } from "./scratch.ts";

const REFUSED = { status: 422 };
const READY = `mutation ($id: ID!) {
  markPullRequestReadyForReview(input: { pullRequestId: $id }) { pullRequest { isDraft } }
}`;

async function makeRef({ api, at, commit }, ref) {
  const sha = await commit();
  await api.git.createRef({ ...at, ref: `refs/${ref}`, sha });
  return sha;
}

async function openIssue({ api, at, name, threads }) {
  const { data } = await api.issues.create({ ...at, title: name, body: "Before" });
  threads.push(data.number);
  return data;
}

async function dispatch({ api, at, branch }, inputs) {
  const workflow = { ...at, workflow_id: PROBE };
  await eventually("the probe workflow", () => unless([404], api.actions.getWorkflow(workflow)));
  return api.actions.createWorkflowDispatch({ ...workflow, ref: branch, inputs, return_run_details: true });
}

async function runProbe(scratch) {
  const { api, at, name } = scratch;
  const { data } = await dispatch(scratch, { name });
  ok(data?.workflow_run_id, "The reply to the dispatch names no run.");
  const query = { ...at, run_id: data.workflow_run_id };
  async function finished() {
    const run = (await unless([404], api.actions.getWorkflowRun(query)))?.data;
    return run?.status === "completed" && run;
  }
  const run = await eventually("the probe's job", finished, 600);
  const [job] = (await api.actions.listJobsForWorkflowRun(query)).data.jobs;
  const download = () => unless([404], api.actions.downloadJobLogsForWorkflowRun({ ...at, job_id: job.id }));
  const log = (await eventually("the job's log", download)).data;
  const said = Object.fromEntries([...log.matchAll(/^\S+ probe:(\w+)=(.*)$/gm)].map(([, key, value]) => [key, value]));
  return { run, job, said: (key) => said[key] ?? `The job did not get that far: ${run.html_url}` };
}

let probed;

/** One job serves all the assumptions about jobs. */
function probe(scratch) {
  probed ??= runProbe(scratch);
  return probed;
}

/** What Ralph relies on and the local GitHub models. Each rejects when it does not hold. */
export const ASSUMPTIONS = {
  async "A custom ref can be created only once"(scratch) {
    await makeRef(scratch, `ralph/${scratch.name}/once`);
    await rejects(makeRef(scratch, `ralph/${scratch.name}/once`), REFUSED);
  },
  async "REST refuses a stale update of a branch"(scratch) {
    const { api, at, name, commit } = scratch;
    const ref = `heads/${name}/swap`;
    await makeRef(scratch, ref);
    await rejects(api.git.updateRef({ ...at, ref, sha: await commit(), force: false }), REFUSED);
  },
  async "REST accepts a stale update outside refs/heads, which is why saves use GraphQL"(scratch) {
    const { api, at, name, commit } = scratch;
    const [ref, sha] = [`ralph/${name}/swap`, await commit()];
    await makeRef(scratch, ref);
    equal((await api.git.updateRef({ ...at, ref, sha, force: false })).data.object.sha, sha);
  },
  async "GraphQL moves a custom ref only from the commit that was expected"(scratch) {
    const { hub, name, base } = scratch;
    const ref = `refs/ralph/${name}/compared`;
    await scratch.api.git.createRef({ ...scratch.at, ref, sha: base });
    const [winner, loser] = [await scratch.commit(), await scratch.commit()];
    ok(await swapRefs(hub, [{ ref, before: base, after: winner }]));
    ok(!(await swapRefs(hub, [{ ref, before: base, after: loser }])));
    equal(await refTip(hub, ref), winner);
  },
  async "GraphQL creates one custom ref and deletes another at once, or does neither"(scratch) {
    const { hub, name, base } = scratch;
    const [from, to] = [`refs/ralph/${name}/from`, `refs/ralph/${name}/to`];
    const tip = await makeRef(scratch, from.slice("refs/".length));
    const rename = (before) =>
      swapRefs(hub, [
        { ref: to, after: tip },
        { ref: from, before },
      ]);
    const tips = () => Promise.all([from, to].map((ref) => refTip(hub, ref)));
    ok(!(await rename(base)));
    deepEqual(await tips(), [tip, undefined]);
    ok(await rename(tip));
    deepEqual(await tips(), [undefined, tip]);
  },
  async "A custom ref's files can be read by its name, and its tree by its commit"(scratch) {
    const { hub, api, at, name } = scratch;
    const sha = await makeRef(scratch, `ralph/${name}/_read`);
    ok(await read(hub, `refs/ralph/${name}/_read`, "smoke.txt"));
    ok((await api.git.getTree({ ...at, tree_sha: sha })).data.tree.some(({ path }) => path === "smoke.txt"));
  },
  async "Custom refs are listed by the start of a name, with a 304 when none has moved"(scratch) {
    const { api, at, name } = scratch;
    await makeRef(scratch, `ralph/${name}/listed/_state/one`);
    const query = { ...at, ref: `ralph/${name}/listed/_` };
    const { data, headers } = await api.git.listMatchingRefs(query);
    equal(data.length, 1);
    await rejects(api.git.listMatchingRefs({ ...query, headers: { "if-none-match": headers.etag } }), { status: 304 });
  },
  async "An atomic push moves no ref when its lease is stale, or when GitHub refuses one"(scratch) {
    const { hub, git, name, base } = scratch;
    const [state, code] = [`refs/ralph/${name}/state`, `refs/heads/${name}/code`];
    const tip = await makeRef(scratch, state.slice("refs/".length));
    const refspecs = [`${base}:${state}`, `${base}:${code}`];
    const push = (lease, ...more) =>
      git("push", "--atomic", `--force-with-lease=${state}:${lease}`, "origin", ...refspecs, ...more);
    const tips = () => Promise.all([state, code].map((ref) => refTip(hub, ref)));
    await rejects(push(base), /stale info/);
    await rejects(push(tip, `${base}:refs/pull/0/head`), /hidden ref/);
    deepEqual(await tips(), [tip, undefined]);
    await push(tip);
    deepEqual(await tips(), [base, base]);
  },
  async "A custom ref can be pushed and listed, and its commit fetched by hash"(scratch) {
    const { hub, git, name, base } = scratch;
    await git("push", "origin", `${base}:refs/ralph/${name}/pushed`);
    deepEqual(await matchingRefs(hub, `ralph/${name}/pushed`), [`ralph/${name}/pushed`]);
    const sha = await makeRef(scratch, `ralph/${name}/hidden`);
    await git("fetch", "origin", sha);
    equal(await git("cat-file", "-t", sha), "commit");
  },
  async "A pull request needs a commit, opens as a draft, and is marked ready by GraphQL"(scratch) {
    const { api, at, name, base, branch, commit, threads } = scratch;
    const pull = { ...at, head: `${name}/pull`, base: branch, title: name, draft: true };
    await api.git.createRef({ ...at, ref: `refs/heads/${pull.head}`, sha: base });
    await rejects(api.pulls.create(pull), REFUSED);
    await api.git.updateRef({ ...at, ref: `heads/${pull.head}`, sha: await commit() });
    const { data } = await api.pulls.create(pull);
    threads.push(data.number);
    ok(data.draft);
    await rejects(api.pulls.create(pull), REFUSED);
    equal((await api.graphql(READY, { id: data.node_id })).markPullRequestReadyForReview.pullRequest.isDraft, false);
  },
  async "An issue tells who labelled it and who edited it, and the API that they may write"(scratch) {
    const { hub, api, at } = scratch;
    const { number: issue_number, node_id, user } = await openIssue(scratch);
    await api.issues.addLabels({ ...at, issue_number, labels: ["ralph"] });
    await api.issues.update({ ...at, issue_number, body: "After" });
    equal((await eventually("the label's event", () => lastSwitch(hub, issue_number))).by.login, user.login);
    equal((await eventually("the edit", () => lastEdit(hub, node_id))).by.login, user.login);
    ok(await isWriter(hub, user));
  },
  async "A comment of 65,000 characters keeps its hidden marker, and comments' ids grow"(scratch) {
    const { api, at } = scratch;
    const on = { ...at, issue_number: (await openIssue(scratch)).number };
    const body = `<!-- ralph:smoke -->\n${"x".repeat(65_000)}`;
    const first = (await api.issues.createComment({ ...on, body })).data;
    ok(first.body === body && (await api.issues.createComment({ ...on, body: "Next" })).data.id > first.id);
  },
  async "A dispatch with an undeclared input is refused"(scratch) {
    await rejects(dispatch(scratch, { undeclared: "1" }), REFUSED);
  },
  async "A dispatch names its run, whose title is the run-name"(scratch) {
    equal((await probe(scratch)).run.display_title, `Smoke ${scratch.name}`);
  },
  async "A job's token can push a custom ref and make a check run"(scratch) {
    const { said } = await probe(scratch);
    deepEqual([said("custom"), said("check")], ["[new reference]", "201"]);
  },
  async "A job's token can disable its own workflow and go on, and enable it, even twice"(scratch) {
    equal((await probe(scratch)).said("switched"), "204 disabled_manually, 204 active, 204 active");
  },
  async "A disabled workflow starts nothing, and cannot be disabled again"(scratch) {
    const { api, at, name } = scratch;
    const workflow = { ...at, workflow_id: PROBE };
    await probe(scratch);
    await api.actions.disableWorkflow(workflow);
    try {
      await rejects(dispatch(scratch, { name }), REFUSED);
      await rejects(api.actions.disableWorkflow(workflow), { status: 403 });
    } finally {
      await api.actions.enableWorkflow(workflow);
    }
  },
  async "A job's token cannot push a change to a workflow"(scratch) {
    match((await probe(scratch)).said("workflow"), /refusing to allow .* without `workflows` permission/);
  },
  async "A job's push starts no workflow"(scratch) {
    const { api, at, name } = scratch;
    equal((await probe(scratch)).said("branch"), "[new branch]");
    equal((await api.actions.listWorkflowRunsForRepo({ ...at, branch: `${name}/by-job` })).data.total_count, 0);
  },
  async "A job's OIDC identity has the claims that the App checks"(scratch) {
    const { run, job, said } = await probe(scratch);
    const [claims, ref] = [JSON.parse(said("claims")), `refs/heads/${scratch.branch}`];
    deepEqual(claims, {
      ...claims,
      aud: "smoke",
      event_name: "workflow_dispatch",
      repository_id: String(run.repository.id),
      run_id: String(run.id),
      run_attempt: "1",
      check_run_id: String(job.id),
      ref,
      workflow_ref: `${run.repository.full_name}/.github/workflows/${PROBE}@${ref}`,
    });
  },
};
