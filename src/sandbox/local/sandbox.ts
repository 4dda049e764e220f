import { existsSync, lstatSync, readdirSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { type Options, openConfinedSandbox } from "../confined.ts";
import type { Env, Sandbox } from "../sandbox.ts";
import { selfTest } from "../self-test.ts";
import { planView } from "../view.ts";
import { openLocalSeat } from "./seat.ts";
import { toolchainsOf } from "./toolchains.ts";

interface LocalOptions extends Pick<Options, "root" | "readable" | "docker"> {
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
}

/** Its parts are mounts of their own, which a user namespace cannot leave out. */
const SYS = { hidden: ["/sys", "/sys/fs/cgroup"], readable: "/sys/devices/system/cpu" };

/** Seats that are confined without root, in user namespaces. Proves that before it returns. */
export async function openLocalSandbox(options: LocalOptions): Promise<Sandbox | { error: string }> {
  if (process.platform !== "linux") return { error: "Ralph can confine only on Linux." };
  return open(options).catch((error: Error) => ({ error: error.message }));
}

async function open({ env: own, listed, project, caches, network, ...options }: LocalOptions): Promise<Sandbox> {
  const home = own.HOME && own.HOME !== "/" && existsSync(own.HOME) ? realpathSync(own.HOME) : "/home/ralph";
  const tools = toolchainsOf(own, home, project);
  const gateEnv = { ...tools.env, ...listed };
  const named = Object.values(listed).filter((value) => value.startsWith("/"));
  const readable = [...options.readable, ...tools.readable, ...named, SYS.readable, process.execPath];
  const hidden = [
    home,
    project,
    options.root,
    ...tools.hidden.filter((path) => !readable.includes(path)),
    ...SYS.hidden,
  ];
  if (process.getuid?.() === 0) hidden.push(...rootsOwn("/etc"));
  const viewFor = ({ PATH = "" }: Env) => planView({ path: PATH, readable, hidden });

  return openConfinedSandbox(
    {
      ...options,
      hidden,
      env: { ...gateEnv, ...(options.agentPath && { PATH: options.agentPath }) },
      gateEnv,
      network: network === "open" ? undefined : { hosts: [...network, ...tools.hosts], env: own, project },
    },
    {
      open: (place) => openLocalSeat(place, { view: viewFor(place.env), home, caches, copies: tools.copies }),
      test(seat, root) {
        const shown = [...viewFor(gateEnv).paths].filter(([path, isShown]) => isShown && statSync(path).isDirectory());
        const paths = { readable: shown.map(([path]) => path).filter(isForAll), hidden: [home, project, root] };
        return selfTest(seat, paths, { isFiltered: network !== "open", isOtherUser: false });
      },
    },
  );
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
