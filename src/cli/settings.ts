import { existsSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { quote } from "shell-quote";
import type { Config, Overrides } from "../config/config.ts";
import { CONFIG_PATHS, type ConfigFile, chooseConfig, type FoundConfig, isConfigPath } from "../config/file.ts";
import { parseConfig } from "../config/parse.ts";
import type { Run } from "../run/run.ts";
import type { Home } from "./home.ts";
import { BadInput } from "./output.ts";

/** The script in `./agent.sh --fast` or `node tools/agent.mjs`. */
const SCRIPT = /^((?:(?:[\w-]+|\.) +)?)([\w.-]*[./][\w./-]*)(?= |$)/;

const FROZEN = "config.yml";
const NAMED = "config-path";

/** The file at `path` if one is named, and otherwise the checkout's own. */
export function findConfigFile({ top }: Pick<Home, "top">, path: string | undefined): FoundConfig {
  if (path === undefined) {
    const files = CONFIG_PATHS.map((name) => join(top, name));
    return chooseConfig(files.map((file) => (existsSync(file) ? readFileSync(file, "utf8") : undefined)));
  }
  if (!existsSync(path) || statSync(path).isDirectory()) throw new BadInput(`There is no config file ${path}.`);
  return { name: path, text: readFileSync(path, "utf8") };
}

export function readConfigFile(home: Pick<Home, "top">, path: string | undefined): ConfigFile {
  const file = findConfigFile(home, path);
  if ("error" in file) throw new BadInput(file.error);
  return file;
}

export function configOf({ name, text }: ConfigFile, overrides: Overrides): Config {
  const parsed = parseConfig(text, name, overrides);
  if ("error" in parsed) throw new BadInput(parsed.error);
  // This machine is the only worker there is.
  return { ...parsed.config, workers: 1 };
}

/** The checkout's config may be uncommitted, so a run keeps a copy of the one that it works with. */
export async function freezeConfig(home: Home, id: string, { name, text }: ConfigFile): Promise<void> {
  if (name && !isConfigPath(name)) await home.write(resolve(name), "runs", id, NAMED);
  await home.write(text, "runs", id, FROZEN);
}

/** The file that `--config` named when the run began. */
export function namedConfig(home: Home, run: Run): string | undefined {
  return home.read("runs", run.id, NAMED);
}

export function frozenConfig(home: Home, run: Run): ConfigFile {
  return { name: join(home.folder, "runs", run.id, FROZEN), text: home.read("runs", run.id, FROZEN) ?? "" };
}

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
