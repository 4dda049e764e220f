import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Config } from "../../config/config.ts";
import type { Step } from "../../config/detect/detect.ts";
import { commandOf } from "../../config/detect/recipes.ts";
import { detourFilter, filterAttributes } from "../../git/filters.ts";
import { logText } from "../../report/text.ts";
import { remove } from "../../sandbox/layout.ts";
import { openSeats, settleConfinement } from "../confinement.ts";
import { type Checkout, describeStep } from "../init/checkout.ts";
import { BadInput, type Format } from "../output.ts";
import { type Finding, findingsOf } from "./finding.ts";
import { missingProgram } from "./machine.ts";

const { ok, warning, problem, skipped } = findingsOf("gates");

interface Command {
  name: string;
  /** As a person would type it. */
  shown: string;
  run: string;
}

function commandsOf({ stack }: Checkout, config: Config): { setup: Command[]; gates: Command[] } {
  const detected = (step: Step) => ({ name: step.name, shown: describeStep(step), run: commandOf(step) ?? "" });
  const written = (name: string, run: string) => ({ name, shown: run, run });
  return {
    setup:
      config.setup === undefined ? stack.setup.map(detected) : config.setup ? [written("setup", config.setup)] : [],
    gates: config.gates
      ? Object.entries(config.gates).map(([name, { run }]) => written(name, run))
      : stack.gates.map(detected),
  };
}

export function checkGates(checkout: Checkout, config: Config): Finding[] {
  const { gates } = commandsOf(checkout, config);
  if (gates.length === 0)
    return [warning("There is no gate, so nothing is verified.", 'Add "gates: {test: <command>}" to the config.')];
  return gates.map(({ name, shown, run }) => {
    const [script, program] = [missingScript(run, checkout.top), missingProgram(run, checkout.top)];
    if (script) return problem(`${name}: package.json has no script "${script}".`, "Add it, or correct the gate.");
    const fix = "Unless setup provides it, install it here and in the workflow, or correct the gate.";
    return program ? warning(`${name}: ${program} cannot be run here.`, fix) : ok(`${name}: ${shown}`);
  });
}

function missingScript(command: string, top: string): string | undefined {
  const script = /^(?:npm|pnpm) (?:run (?=\w)|(?=test$))([\w:.-]+)$/.exec(command.trim())?.[1];
  const path = join(top, "package.json");
  return script && !(existsSync(path) && readFileSync(path, "utf8").includes(`"${script}"`)) ? script : undefined;
}

/** In a clone of the last commit, as a run has none of the checkout's uncommitted or ignored files. */
export async function runGates(
  checkout: Checkout,
  config: Config,
  { verbose, json }: Format & { verbose?: boolean },
): Promise<Finding[]> {
  const { home } = checkout;
  const uncloned = skipped(
    "The gates were not run, as the repository could not be cloned.",
    "Commit the project first.",
  );
  if (!home) return [uncloned];
  const isConfined = await settleConfinement(home, config, { json }).catch((error) =>
    error instanceof BadInput ? error : Promise.reject(error),
  );
  if (isConfined instanceof BadInput) return [problem("The gates were not run.", isConfined.message)];
  const root = await mkdtemp(join(tmpdir(), "ralph-doctor-"));
  const sandbox = await openSeats(
    { home, config, root, readable: [join(home.gitFolder, "objects")], base: "HEAD" },
    isConfined,
  );
  const interrupted = new AbortController();
  process.once("SIGINT", () => interrupted.abort());
  try {
    const seat = await sandbox.seat("gate", 0);
    const { detours } = sandbox;
    const attributes = join(seat.exchange, "attributes");
    writeFileSync(attributes, filterAttributes(detours));
    const filter = Object.entries(detours ? detourFilter(detours) : {}).map(
      ([key, run]) => `filter.detour.${key}=${run}`,
    );
    const settings = (detours ? [...filter, `core.attributesFile=${attributes}`] : []).map((it) => `--config=${it}`);
    if ((await home.git("clone", "--quiet", "--shared", ...settings, ".", seat.checkout)) === undefined)
      return [uncloned];
    async function run({ name, shown, run }: Command, timeoutMs: number): Promise<Finding> {
      const onLine = (line: string) => verbose && console.error(logText(line));
      const launch = { command: "/bin/sh", args: ["-c", run], timeoutMs, onLine, signal: interrupted.signal };
      const { code, ended, tail } = await seat.run({ ...launch, isObserved: true });
      if (code === 0) return ok(`${name} passes in a fresh clone.`);
      const how = ended === "exited" ? `exit code ${code}` : ended;
      const output = tail.trimEnd().split("\n").slice(-10).join("\n");
      return problem(
        `${name} fails in a fresh clone (${how}).\n${output}`.trim(),
        `Make it pass, and commit: ${shown}`,
      );
    }
    const { setup, gates } = commandsOf(checkout, config);
    const findings: Finding[] = [];
    for (const command of setup) {
      const finding = await run(command, config.limits.setup);
      if (finding.status === "problem") return [finding];
    }
    for (const command of gates) findings.push(await run(command, config.limits.gate));
    return findings;
  } finally {
    await sandbox.close();
    await remove(root);
  }
}
