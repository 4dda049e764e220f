const SELF = "ralph[bot]";
let repositories = 0;

function notFound() {
  throw Object.assign(new Error("Not Found"), { status: 404 });
}

/**
 * The calls that reconciling makes, answered from memory so that a schedule takes milliseconds.
 * Like GitHub, it creates whatever it is asked for, however often.
 */
export function createGitHub(world, remote, startJob) {
  const github = { comments: [], labels: new Set(), pulls: [], checks: [], jobs: [] };
  // Ralph caches by repository, and a schedule must not depend on those that ran before it.
  const repo = `shop-${++repositories}`;
  const stamp = () => new Date(world.now).toISOString();
  const add = (list, item) => list[list.push({ id: list.length + 1, ...item }) - 1];
  const routes = {
    issues: {
      listComments: ({ issue_number }) => github.comments.filter((each) => each.issue_number === issue_number),
      createComment: (comment) => add(github.comments, { ...comment, user: { login: SELF }, updated_at: stamp() }),
      getComment: ({ comment_id }) => github.comments[comment_id - 1],
      updateComment: ({ comment_id, body }) =>
        Object.assign(github.comments[comment_id - 1], { body, updated_at: stamp() }),
      listLabelsOnIssue: () => [...github.labels].map((name) => ({ name })),
      getLabel: ({ name }) => ({ name }),
      addLabels: ({ labels }) => github.labels.add(labels[0]) && [],
      removeLabel: ({ name }) => github.labels.delete(name) || notFound(),
    },
    pulls: {
      list: () => github.pulls,
      create: (pull) => add(github.pulls, { ...pull, number: 100 + github.pulls.length, state: "open" }),
      get: () => github.pulls[0],
      update: ({ body }) => Object.assign(github.pulls[0], { body }),
    },
    checks: {
      listForRef: ({ ref }) => github.checks.filter(({ head_sha }) => head_sha === ref),
      create: (check) => add(github.checks, { ...check, app: { slug: "ralph" } }),
      update: (check) => Object.assign(github.checks[check.check_run_id - 1], { status: "completed" }, check),
    },
    actions: {
      createWorkflowDispatch({ inputs }) {
        const job = add(github.jobs, {
          display_title: inputs.dispatch,
          status: "in_progress",
          html_url: "https://github.test/job",
        });
        startJob(job);
        return { workflow_run_id: job.id, html_url: job.html_url };
      },
      listWorkflowRuns: () => ({ workflow_runs: github.jobs }),
      listWorkflowRunsForRepo: () => ({ workflow_runs: [] }),
      getWorkflowRun: ({ run_id }) => github.jobs[run_id - 1],
    },
    repos: {
      get: () => ({ default_branch: "main" }),
      getContent: ({ path }) => (path === "run.json" ? JSON.stringify(remote.run) : notFound()),
    },
    git: {
      getRef: ({ ref }) => (ref.startsWith("ralph/_state/") ? { object: { sha: remote.revision } } : notFound()),
      getTree: () => ({ tree: [] }),
      listMatchingRefs: ({ ref }) =>
        ref.startsWith("ralph/_state/")
          ? [{ ref: `refs/ralph/_state/${remote.run.id}`, object: { sha: remote.revision } }]
          : [],
    },
  };
  const copy = (data) => (Array.isArray(data) ? data.map(copy) : typeof data === "object" ? { ...data } : data);

  github.hubFor = (self) => {
    const octokit = {
      paginate: async (method, query) => (await method(query)).data,
      graphql: () => self.call(() => Object.assign(github.pulls[0], { draft: false })),
    };
    for (const [group, methods] of Object.entries(routes)) {
      octokit[group] = {};
      for (const [name, answer] of Object.entries(methods))
        octokit[group][name] = (query) => self.call(() => ({ data: copy(answer(query)), headers: {} }));
    }
    return {
      octokit,
      owner: "team",
      repo,
      self: SELF,
      url: `https://github.test/team/${repo}`,
      now: () => world.now,
    };
  };
  return github;
}
