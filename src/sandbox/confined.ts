import { chmod, mkdir, realpath } from "node:fs/promises";
import { join } from "node:path";
import { isOutsideRange, remove } from "./layout.ts";
import { type Listening, listSockets } from "./listeners.ts";
import { PROXY_VARIABLE } from "./network/dial.ts";
import type { Policy } from "./network/gateway.ts";
import { servicesIn } from "./network/hosts.ts";
import { reportedRegistries } from "./network/registries.ts";
import type { Env, Sandbox, Seat } from "./sandbox.ts";

export const LAST_INDEX = 500;

export interface Options {
  root: string;
  env: Env;
  gateEnv: Env;
  /** Shown read-only, besides the system and the tools on PATH, even inside a hidden folder. */
  readable: string[];
  /** Kept out of sight even inside a folder that is shown. The job's home and `root` always are. */
  hidden: string[];
  /** A Docker socket for the gates' seats, through which they can do whatever root can. */
  docker?: string;
  /** Programs outside the seats work in their folders too, so each seat must see its own where they are. */
  keepsPaths?: boolean;
  /** This process has just run the self-test with the same settings. */
  isProven?: boolean;
  /** Without it, seats are in the job's own network. `env` says how the job reaches other machines. */
  network?: { hosts: readonly string[]; env: Env } & Pick<Policy, "project">;
}

export interface Place {
  root: string;
  folder: string;
  /** Where the seat sees that folder's checkout, home and cache. */
  seenAt: string;
  role: "agent" | "gate";
  index: number;
  env: Env;
  /** A Docker socket that the seat may use. */
  docker?: string;
  /** Without it, the seat is in the job's own network. */
  policy?: Policy;
}

export interface ConfinedSeat extends Seat {
  /** Those of the machine's sockets that are this seat's. */
  holding(sockets: readonly Listening[]): Promise<Listening[]>;
  close(): Promise<void>;
}

/** One way to confine. */
interface Method {
  open(place: Place): Promise<ConfinedSeat>;
  /** Throws unless the seat is confined and can work. */
  test(seat: Seat, root: string): Promise<void>;
}

/** Seats under one network policy. Throws when the machine cannot confine them. */
export async function openConfinedSandbox({ env, gateEnv, ...options }: Options, method: Method): Promise<Sandbox> {
  await mkdir(options.root, { recursive: true });
  const root = await realpath(options.root);
  await chmod(root, 0o700);

  let registries: Promise<void> | undefined;
  const policy: Policy | undefined = options.network && {
    allowed: new Set([...options.network.hosts, ...servicesIn(withoutProxy(env))]),
    watchers: new Set(),
    env: options.network.env,
    project: options.network.project,
    findRegistries() {
      registries ??= inSpareSeat("registries", reportedRegistries).then(
        (hosts) => hosts.forEach((host) => void policy?.allowed.add(host)),
        () => {},
      );
      return registries;
    },
  };

  function openSeat(name: string, role: Place["role"], index: number) {
    const [seatEnv, docker] = role === "gate" ? [gateEnv, options.docker] : [env];
    // Containers publish their ports in the job's network, and could reach anything from there.
    const network = policy && !docker ? { policy, env: withoutProxy(seatEnv) } : { env: seatEnv };
    // One path for all lets them share what setup installs. Docker would look for it on the machine.
    const seenAt = join(root, options.docker || options.keepsPaths ? name : "seat");
    return method.open({ root, folder: join(root, name), seenAt, role, index, docker, ...network });
  }

  async function inSpareSeat<Result>(name: string, use: (seat: Seat) => Promise<Result>): Promise<Result> {
    const seat = await openSeat(name, "agent", LAST_INDEX);
    try {
      return await use(seat);
    } finally {
      await seat.close();
      await remove(join(root, name));
    }
  }

  if (!options.isProven) await inSpareSeat("self-test", (seat) => method.test(seat, root));
  const seats = new Map<number, ConfinedSeat>();
  return {
    async seat(role, index) {
      if (index >= LAST_INDEX) throw new Error(`An isolated sandbox has at most ${LAST_INDEX} seats.`);
      // A checkout that was picked up is opened again for work.
      await seats.get(index)?.close();
      const seat = await openSeat(`${role}-${index}`, role, index);
      seats.set(index, seat);
      return seat;
    },
    async listeners() {
      const sockets = await listSockets();
      const held = [...seats].map(async ([seat, { holding }]) =>
        (await holding(sockets)).map(({ port }) => ({ seat, port })),
      );
      return (await Promise.all(held)).flat().filter((listener) => isOutsideRange(root, listener));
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
