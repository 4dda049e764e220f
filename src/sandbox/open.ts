import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, writeFileSync } from "node:fs";
import { mkdir, mkdtemp, realpath } from "node:fs/promises";
import type { Socket } from "node:net";
import { dirname, join } from "node:path";
import { empty, fingerprint, foldersOf, homeVariables, isOutsideRange, remove, seatVariables } from "./layout.ts";
import { heldBy, listSockets } from "./listeners.ts";
import { ownFolders } from "./own-folders.ts";
import { makePipes, withPipes } from "./pipes.ts";
import { family, killAll, listProcesses, type Process, send } from "./processes.ts";
import type { Env, Launch, Sandbox } from "./sandbox.ts";
import { supervise, type Tree } from "./supervise.ts";

interface Options {
  root: string;
  env: Env;
  /** Replaces `env` in the gates' seats. */
  gateEnv?: Env;
  freshHome: boolean;
}

/** Each line lists the running process groups. Its input ends when the harness does, even by `kill -9`. */
const WATCHDOG = `
while read -r line; do groups=$line; done
if [ -n "$groups" ]; then kill -s TERM -- $groups; sleep 1; kill -s KILL -- $groups; fi
rm -rf "$1"`;

/** Seats that run with the caller's rights. They keep jobs apart and end them, but confine nothing. */
export async function openSandbox(options: Options): Promise<Sandbox> {
  await mkdir(options.root, { recursive: true });
  const root = await realpath(options.root);
  // A process that leaves its group and loses its parent still carries this variable: `<harness's pid>.<seat>`.
  const mark = `RALPH_SEAT_${fingerprint(root)}`;
  await killAll((processes) => abandoned(processes, mark));

  // Not under `root`: the path of a Unix socket may have only about 100 bytes.
  const temp = await mkdtemp("/tmp/ralph-");
  const watchdog = spawn("/bin/sh", ["-c", WATCHDOG, "ralph-watchdog", temp], {
    cwd: "/",
    env: { PATH: "/usr/bin:/bin" },
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  watchdog.unref();
  (watchdog.stdin as Socket).unref().on("error", () => {});
  const running = new Map<number, Tree & { seat: number; members: (processes: Process[]) => number[] }>();
  /** By socket: the seat that holds it. Finding that takes a look at every process, so it is done once. */
  let holders = new Map<string, number | undefined>();
  const report = () => watchdog.stdin.write(`${[...running.keys()].map((pid) => -pid).join(" ")}\n`);

  async function start(launch: Launch, seat: number, cwd: string, env: Env, control: string): Promise<Tree> {
    const started = spawnGroup(launch, cwd, env, control);
    const { leader } = started;
    const { pid } = leader;
    if (pid === undefined) throw (await once(leader, "error"))[0];
    let seen: number[] = [];
    const members = (processes: Process[]) =>
      family(processes, (it) => it.group === pid || seen.includes(it.pid) || it.variable(mark) === env[mark]);
    const tree: Tree = {
      ...started,
      async interrupt(signal) {
        // Before the signal, while children that dropped the mark can still be found by their parents.
        seen = members(await listProcesses());
        send(-pid, signal);
      },
      async kill() {
        await killAll(members);
        if (running.delete(pid)) report();
      },
    };
    running.set(pid, { ...tree, seat, members });
    report();
    return tree;
  }

  return {
    async seat(role, index) {
      const folders = foldersOf(join(root, `${role}-${index}`), join(temp, String(index)));
      const inherited = (role === "gate" && options.gateEnv) || options.env;
      const env = {
        ...inherited,
        ...seatVariables(root, index, folders),
        ...(options.freshHome && homeVariables(folders, inherited)),
      };
      async function refresh() {
        await Promise.all([folders.exchange, folders.temp, ...(options.freshHome ? [folders.home] : [])].map(empty));
      }
      await mkdir(folders.checkout, { recursive: true });
      const control = await mkdtemp(join(temp, "control-"));
      await Promise.all([refresh(), process.platform === "linux" && makePipes(control)]);
      return {
        ...(await ownFolders(dirname(folders.checkout))),
        checkout: folders.checkout,
        workdir: folders.checkout,
        exchange: folders.exchange,
        asRoot: process.getuid?.() === 0,
        hasOwnHome: options.freshHome,
        refresh,
        run: (launch) =>
          supervise(launch, () =>
            start(
              launch,
              index,
              folders.checkout,
              { ...env, ...launch.env, [mark]: `${process.pid}.${index}` },
              control,
            ),
          ),
      };
    },
    async listeners() {
      const sockets = await listSockets();
      const known = new Map(sockets.map(({ id }) => [id, holders.get(id)]));
      const unknown = sockets.filter(({ id }) => !holders.has(id));
      if (unknown.length > 0) {
        const processes = await listProcesses();
        for (const { seat, members } of running.values())
          for (const { id } of heldBy(members(processes), unknown)) known.set(id, seat);
      }
      holders = known;
      return sockets
        .flatMap(({ id, port }) => {
          const seat = known.get(id);
          return seat === undefined ? [] : { seat, port };
        })
        .filter((listener) => isOutsideRange(root, listener));
    },
    async close() {
      await Promise.all([...running.values()].map((tree) => tree.kill()));
      await remove(temp);
      watchdog.stdin.end();
    },
  };
}

function spawnGroup({ command, args, stdin = "" }: Launch, cwd: string, env: Env, control: string) {
  const options = { cwd, env, detached: true };
  if (process.platform !== "linux") {
    const leader = spawn(command, args, options);
    leader.stdin.on("error", () => {}).end(stdin);
    return { leader, stdout: leader.stdout, stderr: leader.stderr };
  }
  // A file, so that /dev/stdin can be opened too.
  writeFileSync(join(control, "stdin"), stdin);
  const input = openSync(join(control, "stdin"), "r");
  try {
    return withPipes(control, (stdout, stderr) => spawn(command, args, { ...options, stdio: [input, stdout, stderr] }));
  } finally {
    closeSync(input);
  }
}

/** What a harness that has died left running. */
function abandoned(processes: Process[], mark: string): number[] {
  return family(processes, (it) => {
    const owner = it.variable(mark)?.split(".")[0];
    return owner !== undefined && !processes.some(({ pid }) => pid === Number(owner));
  });
}
