import type { Config } from "../../config/config.ts";
import { parseConfig } from "../../config/parse.ts";
import { type Checkout, findCheckout } from "../init/checkout.ts";
import { borrowToken } from "../init/gh.ts";
import { type Format, print } from "../output.ts";
import { findConfigFile } from "../settings.ts";
import { type Finding, findingsOf } from "./finding.ts";
import { checkGates, runGates } from "./gates.ts";
import { checkGitHub } from "./github.ts";
import { checkAgents, checkGit } from "./machine.ts";
import { checkWorkflow, readWorkflow } from "./workflow.ts";

interface DoctorOptions extends Format {
  config?: string;
  gates?: boolean;
  offline?: boolean;
  verbose?: boolean;
}

/** Gives the exit code, which is 1 when there is a problem. */
export async function doctor(options: DoctorOptions): Promise<number> {
  const checkout = await findCheckout();
  if (!options.offline) await borrowToken(checkout.address);
  const findings = await examine(checkout, options);
  const ok = findings.every(({ status }) => status !== "problem");
  print(options, { ok, findings }, () => findingsText(findings));
  return ok ? 0 : 1;
}

export function findingsText(findings: Finding[]): string {
  const problems = findings.filter(({ status }) => status === "problem").length;
  const scope = findings.some(({ status }) => status === "skipped") ? " in what could be checked" : "";
  return [...findings.map(lineOf), "", `${problems || "No"} problem${problems === 1 ? "" : "s"}${scope}.`].join("\n");
}

export async function examine(checkout: Checkout, options: DoctorOptions): Promise<Finding[]> {
  const { config, finding } = checkConfig(checkout, options.config);
  const workflow = readWorkflow(checkout.top);
  return [
    ...(await checkGit(checkout)),
    finding,
    ...(config ? [...checkAgents(checkout, config), ...checkGates(checkout, config)] : []),
    ...(config && options.gates ? await runGates(checkout, config, options) : []),
    ...checkWorkflow(checkout, workflow, config),
    ...(await checkGitHub(checkout, { workflow, config, offline: options.offline })),
  ];
}

function checkConfig(checkout: Checkout, path: string | undefined): { config?: Config; finding: Finding } {
  const { ok, problem } = findingsOf("config");
  const afterwards = "The agent and the gates are checked after that.";
  const file = findConfigFile(checkout, path);
  if ("error" in file) return { finding: problem(file.error, `Merge the two files, and delete one. ${afterwards}`) };
  const parsed = parseConfig(file.text, file.name);
  if ("error" in parsed) return { finding: problem(parsed.error, `Edit ${file.name} as that says. ${afterwards}`) };
  const detail = file.name ? `${file.name} is valid.` : "There is no .github/ralph.yml, so the defaults apply.";
  return { config: parsed.config, finding: ok(detail) };
}

function lineOf({ status, check, detail, fix }: Finding): string {
  const lead = `${(status === "problem" ? "PROBLEM" : status).padEnd(9)}${check.padEnd(10)}`;
  return lead + (fix ? `${detail}\nFix: ${fix}` : detail).replaceAll("\n", `\n${" ".repeat(lead.length)}`);
}
