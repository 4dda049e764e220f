import { adapters } from "../../agents/choose.ts";
import type { AgentConfig } from "../../config/agent.ts";
import type { Config } from "../../config/config.ts";
import { isRecentGit, OLDEST_GIT } from "../../git/version.ts";
import { execute } from "../../sandbox/trusted.ts";
import { agentsOf } from "../../setup/keys.ts";
import { environment } from "../home.ts";
import { type Checkout, isInstalled } from "../init/checkout.ts";
import { type Finding, findingsOf } from "./finding.ts";

const SHELL_WORDS = /^(cd|export|set|source|exec|eval|exit|if|for|while|until|case|command|ulimit|umask|trap|\.)$/;

export async function checkGit({ home }: Checkout): Promise<Finding[]> {
  const { ok, warning, problem } = findingsOf("git");
  const version = (await execute("git", ["--version"], { env: environment })).stdout.toString().trim();
  if (!isRecentGit(version)) return [problem(`${version} is too old.`, `Install git ${OLDEST_GIT} or later.`)];
  if (!home) return [problem("This folder is not a git repository.", "git init")];
  if (!(await home.git("rev-parse", "--verify", "--quiet", "HEAD")))
    return [warning("The repository has no commit, so a run starts from nothing.", "Commit what it should build on.")];
  return [ok(`${version}.`)];
}

/** The program that a shell command starts with, when that is plain to see and it is not there. */
export function missingProgram(command: string, top: string): string | undefined {
  const program = /^\s*(?:\w+=[\w./:-]*\s+)*([\w./-]+)(?:\s|$)/.exec(command)?.[1];
  return program && !SHELL_WORDS.test(program) && !isInstalled(program, top) ? program : undefined;
}

export function checkAgents({ top, address }: Checkout, config: Config): Finding[] {
  const { ok, warning, problem } = findingsOf("agent");
  // A job installs the agent by itself, so its absence here stops only local runs.
  const fault = address ? warning : problem;
  function check({ name, command, path }: AgentConfig): Finding {
    const { program, npm } = adapters[name];
    if (command) {
      const missing = missingProgram(command, top);
      const fix = "Install it, make it executable (chmod +x), or correct the agent's command.";
      return missing ? fault(`The agent's command starts ${missing}, which cannot be run here.`, fix) : ok(command);
    }
    if (isInstalled(path ?? program, top)) return ok(`${name} is installed.`);
    const install = npm ? `npm install -g ${npm.name}@${npm.version}` : `Install ${program}, and put it on PATH.`;
    const fix = path ? "Correct the agent's path in the config." : install;
    return fault(`${path ?? program} is not installed here, and "ralph run" needs it.`, fix);
  }
  const findings = agentsOf(config).map(check);
  return [...new Map(findings.map((finding) => [finding.detail, finding])).values()];
}
