import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { RUN_FILE } from "../../../src/store/format.ts";
import { stateRef } from "../../../src/store/refs.ts";
import { land, runOf, story } from "../../report/runs.ts";
import { startGitHub } from "../../support/github/index.ts";
import { serveDashboard } from "../../web/served-app.ts";
import { percentile, targets } from "../figures.ts";

const [REPOSITORIES, RUNS, STORIES, SAMPLES] = [5, 500, 12, 9];

/** Lists 500 runs through the App's API. Every warm request asks GitHub for news, which is the slower case. */
export async function dashboard(): Promise<string> {
  const github = await startGitHub();
  const maintainer = github.createUser("maintainer", "write");
  const repos = Array.from({ length: REPOSITORIES }, (_, at) => github.createRepo(`acme/shop-${at}`));
  for (let at = 0; at < RUNS; at++) {
    const run = runOf(Array.from({ length: STORIES }, (_, number) => story(`US-${number}`)));
    for (let done = 0; done < at % STORIES; done++) land(run, done);
    const id = `issue-${at}-1`;
    const files = { [RUN_FILE]: JSON.stringify({ ...run, id }) };
    maintainer.createRef(repos[at % REPOSITORIES], stateRef(id), files);
  }
  const app = github.createApp({ manifest: parse(readFileSync(new URL("../../../app.yml", import.meta.url), "utf8")) });
  app.install(...repos);
  const site = await serveDashboard(github, app, { pace: { pollMs: 0, accessMs: 600_000 } });

  async function list() {
    const [start, calls] = [performance.now(), github.requests.length];
    const { items } = await site.as(maintainer).read(`/api/runs?limit=${RUNS}`);
    if (items.filter(({ total }) => total === STORIES).length !== RUNS) throw new Error("Runs were not listed.");
    return { ms: Math.round(performance.now() - start), calls: github.requests.length - calls };
  }

  try {
    const cold = await list();
    const warm = [];
    while (warm.length < SAMPLES) warm.push(await list());
    const show = (ms) => `${ms} ms`;
    return targets([
      {
        name: "Listing, warm",
        value: percentile(
          warm.map(({ ms }) => ms),
          0.5,
        ),
        show,
        atMost: 300,
      },
      { name: "GitHub calls, warm", value: Math.max(...warm.map(({ calls }) => calls)), show: String },
      { name: "Listing, cold", value: cold.ms, show },
      { name: "GitHub calls, cold", value: cold.calls, show: String },
    ]);
  } finally {
    site.close();
    await github.close();
  }
}
