import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { Argument, program } from "commander";
import { conditions, writeSection } from "./document.ts";
import { seconds, sum } from "./figures.ts";
import { PROJECT } from "./scratch.ts";
import { dashboard } from "./sections/dashboard.ts";
import { github } from "./sections/github.ts";
import { memory } from "./sections/memory.ts";
import { merge } from "./sections/merge.ts";
import { handover, plans, scale } from "./sections/overhead.ts";
import { peer } from "./sections/peer.ts";
import { PROJECTS, projects } from "./sections/projects.ts";
import { prompts } from "./sections/prompts.ts";
import { proof } from "./sections/proof.ts";
import { cli, headline, simulation } from "./sections/replays.ts";
import { requests } from "./sections/requests.ts";
import { webhooks } from "./sections/webhooks.ts";
import { readTraces, syntheticTraces, type Trace } from "./traces.ts";

/** To add a section, list it here and give it a pair of markers in docs/performance.md. It returns Markdown. */
const SECTIONS: Record<string, (traces: readonly Trace[]) => string | Promise<string>> = {
  headline,
  cli,
  peer,
  github,
  projects: () => projects(program.opts().only),
  simulation,
  merge,
  handover,
  proof,
  scale,
  memory,
  plans,
  prompts,
  requests,
  webhooks,
  dashboard,
};

// npm lends this project's own programs to what it starts, and a replayed repository's tests would find its Vitest.
process.env.PATH = process.env.PATH.split(delimiter)
  .filter((folder) => !folder.endsWith("node_modules/.bin"))
  .join(delimiter);

const USUAL_TRACES = join(PROJECT, "../shared/traces");
const SYNTHETIC_TRACES = 10;

interface Options {
  traces?: string;
  only?: string;
  write?: boolean;
}

function chooseTraces({ traces: named, only: given }: Options): { traces: Trace[]; source: string } {
  const only = given && given in PROJECTS ? undefined : given;
  const folder = named ?? (existsSync(USUAL_TRACES) ? USUAL_TRACES : undefined);
  const all = folder ? readTraces(folder) : syntheticTraces(SYNTHETIC_TRACES);
  const traces = all.filter(({ name }) => name === (only ?? name));
  if (traces.length === 0) throw new Error(`No trace is named ${only}. Choose from ${all.map(({ name }) => name)}.`);
  const stories = sum(traces.map((trace) => trace.stories.length));
  const kind = folder ? "Recorded traces" : "Seeded synthetic traces, as no recorded ones were found";
  return { traces, source: `${kind}: ${traces.length}, with ${stories} stories.` };
}

async function bench(names: string[], options: Options): Promise<void> {
  const { traces, source } = chooseTraces(options);
  console.log(source);
  for (const name of names.length > 0 ? names : Object.keys(SECTIONS)) {
    console.log(`\n## ${name}\n`);
    const start = performance.now();
    try {
      const section = SECTIONS[name];
      const figures = await section(traces);
      console.log(`${figures}\n\n(${seconds(performance.now() - start)})`);
      const note = `\`npm run bench -- ${name}\`, ${conditions()}. ${section.length > 0 ? source : ""}`;
      if (options.write) writeSection(name, `${figures}\n\n${note.trim()}`);
    } catch (error) {
      fail(error);
    }
  }
}

function fail(error): void {
  console.error(error.message);
  process.exitCode = 1;
}

await program
  .name("npm run bench --")
  .addArgument(new Argument("[sections...]", "all of them when none is named").choices(Object.keys(SECTIONS)))
  .option("--traces <folder>", "recorded traces (default: ../shared/traces, or else synthetic ones)")
  .option("--only <name>", "replay one trace, or build one project")
  .option("--write", "put the figures into docs/performance.md")
  .action(bench)
  .parseAsync()
  .catch(fail);
