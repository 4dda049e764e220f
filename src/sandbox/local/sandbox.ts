import { existsSync, lstatSync, readdirSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { type Options, openConfinedSandbox } from "../confined.ts";
import type { Detours } from "../registries/proxy.ts";
import type { Env, Sandbox } from "../sandbox.ts";
import { selfTest } from "../self-test.ts";
import { planView } from "../view.ts";
import { canLayer } from "./caches.ts";
import { openPackageSettings } from "./package-settings.ts";
import { openLocalSeat } from "./seat.ts";
import { toolchainsOf } from "./toolchains.ts";

interface LocalOptions extends Pick<Options, "root" | "readable" | "docker" | "keepsPaths" | "isProven"> {
  /** The user's own, of which a seat gets what its tools need. */
  env: Env;
  /** What the config passes on besides. A path in one of these is shown, read-only. */
  listed: Env;
  /** Takes the place of PATH in agents' seats. */
  agentPath?: string;
  network: readonly string[] | "open";
  /** The user's checkout. */
  project: string;
  /** Where downloads last from run to run. */
  caches: string;
  /** The base commit's `.npmrc` files; later ones win. */
  npmrcs?: readonly string[];
  /** Variables that hold a registry's login. */
  credentials?: readonly string[];
}

/** Checkouts in its seats must take `detours`. */
export type LocalSandbox = Sandbox & { detours?: Detours };

/** Its parts are mounts of their own, which a user namespace cannot leave out. */
const SYS = { hidden: ["/sys", "/sys/fs/cgroup"], readable: "/sys/devices/system/cpu" };

/** Seats that are confined without root, in user namespaces. Proves that before it returns. */
export async function openLocalSandbox(options: LocalOptions): Promise<LocalSandbox | { error: string }> {
  if (process.platform !== "linux") return { error: "Ralph can confine only on Linux." };
  return open(options).catch((error: Error) => ({ error: error.message }));
}

async function open(given: LocalOptions): Promise<LocalSandbox> {
  const { env: own, listed, project, caches, network, npmrcs = [], credentials = [], ...options } = given;
  const home = own.HOME && own.HOME !== "/" && existsSync(own.HOME) ? realpathSync(own.HOME) : "/home/ralph";
  const tools = toolchainsOf(own, home);
  const named = Object.values(listed).filter((value) => value.startsWith("/"));
  const lasting = (await canLayer(options.root, caches)) ? caches : undefined;
  const packages = await openPackageSettings({ env: own, home, npmrcs, credentials, named });
  const { copies, withheld, detours } = packages;
  const gateEnv = { ...tools.env, ...packages.env, ...listed };
  const readable = [
    ...options.readable,
    ...tools.readable,
    ...packages.readable,
    ...named,
    SYS.readable,
    process.execPath,
  ];
  const hidden = [home, project, options.root, ...packages.hidden, ...SYS.hidden];
  if (process.getuid?.() === 0) hidden.push(...rootsOwn("/etc"));
  const viewFor = ({ PATH = "" }: Env) => planView({ path: PATH, readable, hidden, personal: [home, project] });

  const sandbox = await openConfinedSandbox(
    {
      ...options,
      hidden,
      env: { ...gateEnv, ...(options.agentPath && { PATH: options.agentPath }) },
      gateEnv,
      network: network === "open" ? undefined : { hosts: [...network, ...packages.hosts], env: own, project },
    },
    {
      open: (place) => openLocalSeat(place, { view: viewFor(place.env), home, lasting, copies, withheld }),
      test(seat, root) {
        const shown = [...viewFor(gateEnv).paths].filter(([path, isShown]) => isShown && statSync(path).isDirectory());
        const paths = { readable: shown.map(([path]) => path).filter(isForAll), hidden: [home, project, root] };
        return selfTest(seat, paths, { isFiltered: network !== "open", isOtherUser: false });
      },
    },
  ).catch((error) => packages.close().then(() => Promise.reject(error)));
  return { ...sandbox, detours, close: () => sandbox.close().finally(packages.close) };
}

function isForAll(path: string): boolean {
  return ((lstatSync(path, { throwIfNoEntry: false })?.mode ?? 0) & 0o004) > 0;
}

/** What only root can read, such as passwords and the machine's keys. */
function rootsOwn(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (!isForAll(path)) return [path];
    return entry.isDirectory() ? rootsOwn(path) : [];
  });
}
