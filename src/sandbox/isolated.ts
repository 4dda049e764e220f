import { chmod, mkdir, realpath } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { FIRST_UID, LAST_INDEX, openIsolatedSeat } from "./isolated-seat.ts";
import { isOutsideRange, remove, toolchains } from "./layout.ts";
import { listSockets } from "./listeners.ts";
import { PROXY_VARIABLE } from "./network/dial.ts";
import type { Policy } from "./network/gateway.ts";
import { servicesIn } from "./network/hosts.ts";
import { reportedRegistries } from "./network/registries.ts";
import type { Env, Sandbox, Seat } from "./sandbox.ts";
import { selfTest } from "./self-test.ts";
import { planView } from "./view.ts";

interface Options {
  root: string;
  env: Env;
  gateEnv: Env;
  /** Shown read-only, besides the system and the tools on PATH, even inside a hidden folder. */
  readable: string[];
  /** Kept out of sight even inside a folder that is shown. The job's home and `root` always are. */
  hidden: string[];
  /** A Docker socket for the gates' seats, through which they can do whatever root can. */
  docker?: string;
  /** Without it, seats are in the job's own network. `env` says how the job reaches other machines. */
  network?: { hosts: readonly string[]; env: Env };
}

const NEEDS =
  "Ralph needs a Linux runner with util-linux and Perl, where the job is root or has passwordless sudo and may create " +
  "namespaces. Use `ubuntu-latest` without `container:`, or start the container with `--privileged`.";

/** Seats that each run as a user of their own, in their own namespaces. Proves that before it returns. */
export async function openIsolatedSandbox(options: Options): Promise<Sandbox | { error: string }> {
  if (process.platform !== "linux") return { error: `Agents cannot be isolated on ${process.platform}. ${NEEDS}` };
  try {
    return await open(options);
  } catch (error) {
    return {
      error: `The agent's sandbox failed its self-test, so nothing was run: ${(error as Error).message}\n${NEEDS}`,
    };
  }
}

async function open({ env, gateEnv, readable, ...options }: Options): Promise<Sandbox> {
  await mkdir(options.root, { recursive: true });
  const root = await realpath(options.root);
  await chmod(root, 0o700);
  const hidden = [root, homedir(), env.HOME ?? root, ...options.hidden].filter((path) => path !== "/");

  let registries: Promise<void> | undefined;
  const policy: Policy | undefined = options.network && {
    allowed: new Set([...options.network.hosts, ...servicesIn(withoutProxy(env))]),
    env: options.network.env,
    findRegistries() {
      registries ??= inSpareSeat("registries", reportedRegistries).then(
        (hosts) => hosts.forEach((host) => void policy?.allowed.add(host)),
        () => {},
      );
      return registries;
    },
  };

  function openSeat(name: string, index: number, seatEnv: Env, docker?: string) {
    // Planned for each seat, as what is readable may come into being after the sandbox opens.
    const shown = [...readable, ...Object.values(toolchains(seatEnv))];
    const view = planView({ path: seatEnv.PATH ?? "", readable: shown, hidden });
    // Containers publish their ports in the job's network, and could reach anything from there.
    const network = policy && !docker ? { policy, env: withoutProxy(seatEnv) } : { env: seatEnv };
    return openIsolatedSeat({ root, folder: join(root, name), index, view, docker, ...network });
  }

  async function inSpareSeat<Result>(name: string, use: (seat: Seat) => Promise<Result>): Promise<Result> {
    const seat = await openSeat(name, LAST_INDEX, env);
    try {
      return await use(seat);
    } finally {
      await seat.close();
      await remove(join(root, name));
    }
  }

  await inSpareSeat("self-test", (seat) => selfTest(seat, { readable, hidden }, policy !== undefined));
  const seats = new Map<number, { close(): Promise<void> }>();
  return {
    async seat(role, index) {
      if (index >= LAST_INDEX) throw new Error(`An isolated sandbox has at most ${LAST_INDEX} seats.`);
      const seat = await openSeat(
        `${role}-${index}`,
        index,
        role === "gate" ? gateEnv : env,
        role === "gate" ? options.docker : undefined,
      );
      seats.set(index, seat);
      return seat;
    },
    async listeners() {
      return (await listSockets())
        .map(({ uid = 0, port }) => ({ seat: uid - FIRST_UID, port }))
        .filter((listener) => seats.has(listener.seat) && isOutsideRange(root, listener));
    },
    async close() {
      const open = [...seats.values()];
      seats.clear();
      await Promise.all([registries, ...open.map((seat) => seat.close())]);
    },
  };
}

/** The job's web proxy would take a seat anywhere, so only the harness uses it. */
function withoutProxy(env: Env): Env {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !PROXY_VARIABLE.test(name)));
}
