import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { onTestFinished } from "vitest";
import { parse, stringify } from "yaml";
import { WORKFLOW_PATH } from "../../src/github/workflow.ts";
import { projectPath, startWorld } from "../support/world.ts";

/** Installs and a browser are slow on a busy machine. */
export const PATIENCE_MS = 600_000;

const read = (path: string) => readFileSync(projectPath(path), "utf8");

/** The YAML blocks under a heading of the recipes, by the file that their first line names. */
function recipe(heading: string) {
  const section = read("docs/recipes.md")
    .split(/^## /m)
    .find((part) => part.startsWith(heading));
  return Object.fromEntries(
    [...section.matchAll(/```yaml\n# ([^\s,]+).*\n([^`]+)```/g)].map(([, file, text]) => [file, parse(text)]),
  );
}

function filesIn(folder: string) {
  const entries = existsSync(folder) ? readdirSync(folder, { recursive: true, withFileTypes: true }) : [];
  const paths = entries.filter((entry) => entry.isFile()).map(({ parentPath, name }) => join(parentPath, name));
  return Object.fromEntries(paths.map((path) => [relative(folder, path), readFileSync(path, "utf8")]));
}

/** A sample repository, set up as its recipe says, with isolation on and a script for its agent. */
export async function openSample(name: string, heading: string, { files = {}, ports = {}, ...options } = {}) {
  const { ".github/ralph.yml": config, [WORKFLOW_PATH]: additions = {} } = recipe(heading);
  const workflow = parse(read("templates/ralph.yml"));
  // The test starts the services itself, on ports that are free.
  for (const [variable, value] of Object.entries(additions.steps?.at(-1).env ?? {}))
    workflow.jobs.work.steps.at(-1).env[variable] = value.replace(/(?<=:)\d+/, (port) => ports[port]);
  const world = await startWorld({
    ...options,
    config: {
      ...config,
      isolation: true,
      review: false,
      parallel: 1,
      agent: { command: read(`test/samples/${name}/agent.sh`) },
    },
    files: { ...filesIn(projectPath(`test/samples/${name}/repo`)), [WORKFLOW_PATH]: stringify(workflow), ...files },
  });
  onTestFinished(world.close);
  return {
    ...world,
    /** Labels the sample's PRD, and gives the pull request as its one job left it. */
    async build() {
      world.labelled(name, read(`test/samples/${name}/prd.md`));
      const { log } = await world.github.until(() => world.workers().find(({ conclusion }) => conclusion), {
        timeout: PATIENCE_MS,
      });
      const pull = world.repo.pulls.find(({ draft }) => !draft);
      if (pull) return pull;
      throw new Error([log, ...world.repo.issues[0].comments.map(({ body }) => body)].join("\n\n"));
    },
  };
}
