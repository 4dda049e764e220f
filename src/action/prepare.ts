import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { parseEnv, stripVTControlCharacters } from "node:util";
import type { Config } from "../config/config.ts";
import type { Repository } from "../git/repository.ts";
import { Workspace } from "../git/workspace.ts";
import type { Env } from "../sandbox/sandbox.ts";
import { execute } from "../sandbox/trusted.ts";
import { redact } from "../secrets/redact.ts";
import { harnessEnv, seatEnv, secretValues } from "./environment.ts";

/** Output goes to a file, since a server that the command leaves running would keep a pipe open for ever. */
const SCRIPT = 'exec bash -ec "$1" >"$2" 2>&1';

/**
 * Runs the config's `prepare` with the runner's rights, in a checkout of the base commit that no story ever touches.
 * Gives the job's variables, with what it added through `GITHUB_PATH` and `GITHUB_ENV`.
 */
export async function prepare(
  config: Config,
  env: Env,
  { repository, commit, folder }: { repository: Repository; commit: string; folder: string },
): Promise<{ env: Env } | { error: string }> {
  if (!config.prepare) return { env };
  const [cwd, log] = [join(folder, "checkout"), join(folder, "log")];
  await new Workspace(repository, cwd, folder).fill({ head: commit, tree: commit });
  const files = { GITHUB_PATH: join(folder, "path"), GITHUB_ENV: join(folder, "env") };
  await Promise.all([log, ...Object.values(files)].map((file) => writeFile(file, "")));
  // The toolkit's `exec` has no time limit.
  const ending = await execute("bash", ["-c", SCRIPT, "prepare", config.prepare, log], {
    cwd,
    env: { ...harnessEnv(env), ...seatEnv(env, config), ...files },
    signal: AbortSignal.timeout(config.limits.setup),
  }).then(
    ({ code }) => code !== 0 && `ended with exit code ${code}`,
    () => "did not end within `limits.setup`",
  );
  if (ending) {
    const output = redact(await readFile(log, "utf8"), secretValues(env, config));
    return {
      error: `The config's \`prepare\` command ${ending}.\n${stripVTControlCharacters(output).trim().slice(-2000)}`,
    };
  }
  const added = (await readFile(files.GITHUB_PATH, "utf8")).split("\n").filter(Boolean).reverse();
  return {
    env: {
      ...env,
      ...(parseEnv(await readFile(files.GITHUB_ENV, "utf8")) as Env),
      PATH: [...added, env.PATH].join(":"),
    },
  };
}
