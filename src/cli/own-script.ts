import { statSync } from "node:fs";
import { join } from "node:path";
import { quote } from "shell-quote";
import type { Config } from "../config/config.ts";
import type { Home } from "./home.ts";

/** The script in `./agent.sh --fast` or `node tools/agent.mjs`. */
const SCRIPT = /^((?:(?:[\w-]+|\.) +)?)([\w.-]*[./][\w./-]*)(?= |$)/;

/**
 * The config need not be committed, and so neither need the script that it names. An attempt's checkout would lack
 * it, so the user's own copy runs.
 */
export async function withOwnScript(config: Config, home: Home, base: string): Promise<Config> {
  const { command = "" } = config.agent;
  const [whole, runner, script] = SCRIPT.exec(command) ?? [];
  if (!whole || !script || !statSync(join(home.top, script), { throwIfNoEntry: false })?.isFile()) return config;
  if ((await home.git("cat-file", "-e", `${base}:${script}`)) !== undefined) return config;
  const quoted = quote([join(home.top, script)]);
  return { ...config, agent: { ...config.agent, command: runner + quoted + command.slice(whole.length) } };
}
