import { strict as assert } from "node:assert";
import { changesOf, landingOf } from "../../src/run/stories.ts";

/** What must hold once a run is over, given the `events` that people caused and the commits that they `pushed`. */
export function checkEnding(remote, github, events, pushed) {
  const { run, branch } = remote;
  const undone = remote.changes(branch).map(({ undoes }) => undoes);
  const standing = remote
    .history(branch)
    .flatMap((commit) => (undone.includes(commit) ? [] : (remote.changeOf(commit) ?? [])))
    .filter(({ story }) => story);
  const textOf = (id) => changesOf(run).find((change) => change.id === id).description;
  // What landed before an edit stays on the branch, and counts for nothing.
  const changes = standing.filter(({ story, description }) => description === textOf(story));
  assert.deepEqual(
    changes.map(({ story }) => story).sort(),
    changesOf(run)
      .filter(landingOf)
      .map(({ id }) => id)
      .sort(),
    "each landed story is on the branch once, as its text now stands",
  );
  assert(!branch || remote.isGreen(branch), "a broken change landed");
  const done = run.stories.filter(landingOf);
  const order = changes.map(({ story }) => story).reverse();
  for (const { id, dependsOn } of run.revision === 1 ? done : [])
    for (const need of dependsOn) assert(order.indexOf(need) < order.indexOf(id), `${id} landed before ${need}`);
  const given = (name) =>
    events.filter(({ command }) => command?.name === name).map(({ command }) => command.text ?? command.story);
  for (const {
    id,
    progress: { state },
  } of run.stories) {
    const isAskedFor = state === "reverted" ? given("revert").length > 0 : given("skip").includes(id);
    assert(state === "done" || isAskedFor, `${id} was lost`);
    assert(state !== "reverted" || standing.every(({ story }) => story !== id), `${id} is not wholly undone`);
  }
  for (const commit of pushed) assert(remote.history(branch).includes(commit), "a person's commit was lost");
  assert.deepEqual(run.guidance.steering.map(({ text }) => text).sort(), given("steer").sort());
  assert.deepEqual(
    run.stories.flatMap(({ origin, title }) => (origin === "request" ? title : [])).sort(),
    given("add").sort(),
  );

  const markers = github.comments.map(({ body }) => body.split("\n")[0]);
  assert.equal(new Set(markers).size, markers.length, "a comment was posted twice");
  assert.equal(markers.length, run.notices.length + 1, "each notice, and the status, has its comment");
  assert.equal(
    new Set(github.jobs.map((job) => job.display_title)).size,
    github.jobs.length,
    "a job was started twice",
  );
  assert.deepEqual(
    github.pulls.map(({ draft }) => draft),
    run.head === run.base.commit ? [] : [false],
    "one pull request, ready",
  );
  assert.deepEqual([...github.labels], ["ralph:done"]);
  assert.deepEqual([run.leases.workers, run.leases.dispatches], [[], []]);
}

/** What must hold once the pull request has been merged at the commit `merge`, however early. */
export function checkMerge(remote, merge) {
  const { run } = remote;
  const merged = remote.history(merge);
  const named = run.notices.flatMap(({ kind, lacking }) => (kind === "MERGED" ? lacking : []));
  for (const story of run.stories) {
    const landing = landingOf(story);
    assert(!landing || merged.includes(landing.commit), `${story.id} is done, and the merge lacks it`);
    if (story.progress.state === "unmerged") assert(named.includes(story.id), `nobody was told about ${story.id}`);
  }
  assert.deepEqual(run.leases.workers, []);
}
