import { existsSync, realpathSync } from "node:fs";
import { mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import { isAbsolute, join } from "node:path";
import { createInterface } from "node:readline/promises";
import { variablesIn } from "../agents/adapter.ts";
import { adapters, isModel } from "../agents/choose.ts";
import type { AgentConfig } from "../config/agent.ts";
import type { Config } from "../config/config.ts";
import { everyAgent } from "../run/agent-choice.ts";
import { remove } from "../sandbox/layout.ts";
import { type LocalSandbox, openLocalSandbox } from "../sandbox/local/sandbox.ts";
import { DOCKER_PATH } from "../sandbox/mounts.ts";
import { openSandbox } from "../sandbox/open.ts";
import type { Env } from "../sandbox/sandbox.ts";
import { textOf } from "../sandbox/trusted.ts";
import { environment, type Home } from "./home.ts";
import { BadInput, type Format } from "./output.ts";

/** Among Ralph's files: the user has agreed to do without. */
const AGREED = "unconfined";
const RESTRICTION = "kernel.apparmor_restrict_unprivileged_userns";

interface SeatOptions {
  home: Home;
  config: Config;
  root: string;
  /** The user's environment, with `ralph tools` on its PATH. */
  agentEnv?: Env;
  readable?: string[];
  /** The commit whose files say which registries the user's logins are for. */
  base?: string;
  isProven?: boolean;
}

/** Whether this config's seats will be confined. Where they cannot be, a terminal asks once, and anything else stops. */
export async function settleConfinement(home: Home, config: Config, { json }: Format): Promise<boolean> {
  if (!(config.isolation ?? everyAgent(config).some(isModel))) return false;
  const root = await mkdtemp(join(tmpdir(), "ralph-probe-"));
  const sandbox = await confined({ home, config, root }, join(root, "caches"));
  if (!("error" in sandbox)) await sandbox.close();
  await remove(root);
  if (!("error" in sandbox)) return true;
  const canAgree = config.isolation === undefined;
  if (canAgree && home.read(AGREED) !== undefined) return false;
  const problem = problemText(sandbox.error);
  if (!canAgree || json || !process.stdin.isTTY || !process.stdout.isTTY) throw new BadInput(problem);
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const answer = await terminal
    .question(`${problem}\nRun agents with your own rights in this repository, now and from now on? [y/N] `)
    .catch(() => "")
    .finally(() => terminal.close());
  if (!/^y(es)?$/i.test(answer.trim())) throw new BadInput("Nothing was run.");
  await home.write("", AGREED);
  return false;
}

/** `isConfined` is what `settleConfinement` gave. */
export async function openSeats(options: SeatOptions, isConfined: boolean): Promise<LocalSandbox> {
  const { home, config, root, agentEnv = environment } = options;
  const openPlain = () => openSandbox({ root, env: agentEnv, gateEnv: environment, freshHome: false });
  if (!isConfined) return openPlain();
  const sandbox = await confined({ ...options, isProven: true }, join(home.folder, "caches"));
  if ("error" in sandbox) throw new BadInput(problemText(sandbox.error));
  if (confinesAll(config)) return sandbox;
  const plain = await openPlain();
  return {
    detours: sandbox.detours,
    async seat(role, index) {
      const unconfined = await plain.seat(role, index);
      return { ...(await sandbox.seat(role, index)), unconfined };
    },
    listeners: async () => [...(await sandbox.listeners()), ...(await plain.listeners())],
    close: () => sandbox.close().finally(plain.close),
  };
}

function confinesAll(config: Config): boolean {
  return config.isolation || everyAgent(config).every(isModel);
}

async function confined({ home, config, root, agentEnv, readable = [], base, isProven }: SeatOptions, caches: string) {
  const socket = environment.DOCKER_HOST?.replace("unix://", "") ?? DOCKER_PATH;
  const borrowed = textOf(join(home.gitFolder, "objects/info/alternates"))?.split("\n").filter(isAbsolute) ?? [];
  return openLocalSandbox({
    root,
    env: environment,
    listed: variablesIn(environment, config.env),
    agentPath: agentEnv?.PATH,
    readable: [...readable, ...borrowed, ...everyAgent(config).flatMap(installationOf)],
    network: config.network,
    docker: config.docker && existsSync(socket) ? socket : undefined,
    keepsPaths: !confinesAll(config),
    project: home.top,
    caches,
    isProven,
    npmrcs: base ? await npmrcsAt(home, base) : [],
    credentials: config.credentials,
  });
}

/** The root's comes last. */
async function npmrcsAt(home: Home, commit: string): Promise<string[]> {
  const listed = await home.git("grep", "-lz", "", commit, "--", "*/.npmrc");
  const names = [...(listed?.split("\0").filter(Boolean) ?? []), `${commit}:.npmrc`];
  return Promise.all(names.map(async (name) => (await home.git("cat-file", "blob", name)) ?? ""));
}

/** The agent's program, with the packages that it was installed among. */
function installationOf({ name, path = adapters[name].program }: AgentConfig): string[] {
  const places = path.includes("/") ? [path] : (environment.PATH ?? "").split(":").map((entry) => join(entry, path));
  const program = places.find((each) => isAbsolute(each) && existsSync(each));
  return program ? [realpathSync(program).replace(/(?<=\/node_modules)\/.*/, ""), program] : [];
}

function problemText(cause: string): string {
  const otherwise =
    'To run agents with your own rights, put "isolation: false" in .github/ralph.yml. A run that has begun takes it on "ralph resume".';
  return [`This machine cannot confine agents: ${cause}`, ...remedy(cause), otherwise].join("\n");
}

function remedy(cause: string): string[] {
  if (process.platform !== "linux") return [];
  if (/not found|ENOENT|unrecognized option/.test(cause))
    return ["It needs Perl, and util-linux 2.37 or later: sudo apt-get install util-linux mount perl-base"];
  if (textOf(`/proc/sys/${RESTRICTION.replace(".", "/")}`)?.trim() === "1")
    return [`It needs user namespaces, which this allows for every program: sudo sysctl -w ${RESTRICTION}=0`];
  return ["It needs user namespaces: sudo sysctl -w user.max_user_namespaces=15000, or --privileged for a container."];
}
