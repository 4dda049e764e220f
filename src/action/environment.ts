import { agentVariables } from "../agents/choose.ts";
import type { Config } from "../config/config.ts";
import { everyAgent } from "../run/agent-choice.ts";
import type { Env } from "../sandbox/sandbox.ts";
import { secretsIn } from "../secrets/values.ts";

/** Where programs and their toolchains are. The runner's image and the `setup-*` actions set these. */
const TOOLS =
  /^(PATH|HOME|LANG|LC_ALL|TZ|CI|LD_LIBRARY_PATH|PKG_CONFIG_PATH|GOROOT|(JAVA|RUSTUP|ANDROID)_HOME|(DOTNET|PYENV|RBENV)_ROOT|(ASDF|MISE)_DATA_DIR|PLAYWRIGHT_BROWSERS_PATH|UV_PYTHON|GOTOOLCHAIN)$/;
/** How the runner reaches the network. A proxy's address may hold a password, so seats do not get these unasked. */
const NETWORK = /^((https?|all|no)_proxy|npm_config_\w+|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|GIT_SSL_CAINFO)$/i;
const JOB_CREDENTIALS = /^(INPUT_|ACTIONS_|RALPH_(SUBMODULE_TOKEN|SIGNING_KEY)$)/;

function pick(env: Env, isWanted: (name: string, value: string) => boolean): Env {
  return Object.fromEntries(Object.entries(env).filter(([name, value]) => isWanted(name, value)));
}

/** For the harness's own git and npm. */
export function harnessEnv(env: Env): Env {
  return pick(env, (name) => TOOLS.test(name) || NETWORK.test(name));
}

/** Whether a variable is one of the job's credentials, under its own name or any other. */
export function isJobCredential(env: Env, config: Config, name: string, value: string): boolean {
  const credentials = [
    "INPUT_TOKEN",
    "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
    "RALPH_SUBMODULE_TOKEN",
    ...config.credentials,
  ].flatMap((each) => env[each] || []);
  return JOB_CREDENTIALS.test(name) || credentials.some((credential) => value.includes(credential));
}

/** For setup, gates and agents. */
export function seatEnv(env: Env, config: Config): Env {
  return pick(
    env,
    (name, value) => (TOOLS.test(name) || config.env.includes(name)) && !isJobCredential(env, config, name, value),
  );
}

/** The values in the job's environment that must never be published. */
export function secretValues(env: Env, config: Config): string[] {
  const shared = [...config.env, ...everyAgent(config).flatMap((agent) => agentVariables(agent, env))];
  const seen = pick(
    env,
    (name) => [...shared, ...config.credentials].includes(name) || JOB_CREDENTIALS.test(name) || NETWORK.test(name),
  );
  return secretsIn(seen, config.credentials);
}
