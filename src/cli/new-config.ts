import type { Config } from "../config/config.ts";
import type { ConfigFile } from "../config/file.ts";
import { reconfiguration, takesConfig } from "../run/reconfigure.ts";
import type { Run } from "../run/run.ts";
import type { Ledger } from "../store/ledger.ts";
import type { Home } from "./home.ts";
import { forgetDeadJobs } from "./jobs.ts";
import { BadInput } from "./output.ts";
import { configOf, freezeConfig, frozenConfig, namedConfig, readConfigFile } from "./settings.ts";

/** For a run that is about to be resumed: takes its config file again if that has changed. */
export async function takeNewConfig(
  home: Home,
  ledger: Ledger,
  by: string,
  say: (news: string) => void,
): Promise<void> {
  const { run } = ledger;
  // The config on the run's own branch may be an agent's work.
  if (!takesConfig(run) || (await home.git("branch", "--show-current")) === run.branch) return;
  const frozen = frozenConfig(home, run);
  try {
    const file = readConfigFile(home, namedConfig(home, run));
    if (file.text === frozen.text) return;
    const event = reconfiguration(run, readable(frozen, run), configOf(file, run.options.overrides));
    forgetDeadJobs(ledger);
    const refusal = await ledger.record({ ...event, by });
    if (refusal) throw new BadInput(refusal);
    await freezeConfig(home, run.id, file);
    say(file.name ? `The run now uses the config in ${file.name}.` : "The run now uses the default config.");
  } catch (error) {
    if (!(error instanceof BadInput)) throw error;
    say(`The config has changed, but the run keeps the one it has. ${error.message}`);
  }
}

function readable(file: ConfigFile, run: Run): Config | undefined {
  try {
    return configOf(file, run.options.overrides);
  } catch {
    return undefined;
  }
}
