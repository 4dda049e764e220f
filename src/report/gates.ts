import type { Step } from "../config/detect/detect.ts";
import { summaryOf } from "../config/detect/recipes.ts";
import type { CommandResult, Run } from "../run/run.ts";
import { gateNames } from "../run/status.ts";
import { duration } from "./figures.ts";
import { alert, facts, table } from "./page.ts";
import { code, fenced, inline } from "./text.ts";

const CONFIGURED = "from `.github/ralph.yml`";

/** The gates that must pass, in the order in which they run. */
export function bindingGates(run: Run): string[] {
  return gateNames(run).filter((name) => !run.gates.waived.includes(name));
}

function everyGate(run: Run): string[] {
  return [...new Set([...gateNames(run), ...run.gates.waived])];
}

export function unverifiedAlert(run: Run): string {
  const binding = bindingGates(run);
  const idle = binding.filter((name) =>
    run.train.verdict?.results.some((each) => each.name === name && each.tests === 0),
  );
  if (idle.length < binding.length) return "";
  if (idle.length > 0)
    return alert("WARNING", `**Nothing was verified.** ${inline(idle.join(", "), 300)} found no tests to run.`);
  const cause =
    run.gates.waived.length > 0
      ? "Every gate was waived."
      : "No gates are configured and none were detected. Name your checks under `gates` in `.github/ralph.yml`.";
  return alert("WARNING", `**Nothing was verified.** ${cause}`);
}

/** One line that keeps waived and flaky gates in sight. */
export function gateLine(run: Run): string {
  const names = everyGate(run);
  if (names.length === 0) return "";
  const shown = names.slice(0, 20).map((name) => {
    const mark = run.gates.waived.includes(name) ? " (waived)" : run.gates.flaky.includes(name) ? " (flaky)" : "";
    return code(name.slice(0, 60)) + mark;
  });
  return `**Gates:** ${shown.join(", ")}${names.length > shown.length ? ` and ${names.length - shown.length} more` : ""}`;
}

function detected(step: Step): string {
  const command = code((summaryOf(step) ?? step.name).slice(0, 300));
  return step.dir === "." ? command : `${command} in ${code(step.dir.slice(0, 200))}`;
}

export function setupLine(run: Run): string {
  const { setup } = run.gates;
  if (setup === "configured") return `**Setup:** ${CONFIGURED}`;
  return setup?.length ? `**Setup:** ${setup.map(detected).join(", ")} (detected)` : "";
}

export function gateTable(run: Run): string {
  return table(["Gate", "Command", "Latest result"], everyGate(run), (name) => {
    const step = run.gates.detected.find((gate) => gate.name === name);
    return [inline(name, 60), step ? `${detected(step)} (detected)` : CONFIGURED, latestResult(run, name)];
  });
}

function latestResult(run: Run, name: string): string {
  if (run.gates.waived.includes(name)) return "⚠️ Waived: it already failed on the base";
  const result = run.train.verdict?.results.find((gate) => gate.name === name);
  if (result?.skipped) return "✅ Passed earlier; nothing under its paths has changed";
  if (result?.ok && result.tests === 0) return "⚠️ Ran no tests, so it verified nothing";
  if (!result && run.train.verdict?.partial) return "Runs at the end";
  return facts(
    result ? `${result.ok ? "✅ Passed in" : "❌ Failed after"} ${duration(result.ms)}` : "Not run yet",
    run.gates.flaky.includes(name) && "⚠️ Flaky: it failed, then passed on the same commit",
  );
}

export function outputBlock(output: string, most: number): string {
  return output.trim() && fenced(output, most);
}

export function failedGates(gates: readonly CommandResult[] = []): CommandResult[] {
  return gates.filter((gate) => !gate.ok);
}
