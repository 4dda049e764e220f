import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, realpathSync } from "node:fs";
import { chmod, readFile, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { LAUNCH_PATH, launchScript, ROOT_ENV } from "./confine.ts";
import type { Share } from "./mounts.ts";
import { Gateway, type Policy } from "./network/gateway.ts";
import { loopbackNames, RESOLVER_SETTINGS } from "./network/names.ts";
import { openNamespace } from "./network/namespace.ts";
import { makePipes, withPipes } from "./pipes.ts";
import type { Env, Exit, Launch } from "./sandbox.ts";
import { supervise, type Tree } from "./supervise.ts";

type Command = [command: string, args: string[]];

interface Confinement {
  /** An empty folder that only the harness can reach. */
  control: string;
  checkout: string;
  env: Env;
  user: { name: string; uid: string; gid: string; home: string };
  /** Without it, the seat is in the harness's own network. */
  policy?: Policy;
  /** Runs a script in a new network namespace. */
  inNewNetwork(script: string): Command;
  /** Runs one launch. `keeper` is the id of a process in the seat's network, or empty. */
  confine(keeper: string): Command;
  /** For a seat that could end the process which passes on signals: when the harness kills the launch itself. */
  killAfterMs?: number;
}

/** How programs start and end in a confined seat, with or without root. */
export interface Launches {
  /** What the seat's mounts must hold. */
  shares: Share[];
  run(launch: Launch): Promise<Exit>;
  /** Of the latest launch's first process. */
  pid(): number | undefined;
  close(): Promise<void>;
}

export async function openLaunches(confinement: Confinement): Promise<Launches> {
  const { control, checkout, env, user, policy, killAfterMs } = confinement;
  /** Readable by the seat whatever the umask. Only what is mounted or opened for it can be reached. */
  async function publish(name: string, text: string) {
    await writeFile(join(control, name), text);
    await chmod(join(control, name), 0o644);
  }

  // Programs that look up their user find one, in copies that only this seat sees.
  const accounts = {
    passwd: `${user.name}:x:${user.uid}:${user.gid}::${user.home}:/bin/sh`,
    group: `${user.name}:x:${user.gid}:`,
  };
  const settings: Record<string, string> = {};
  for (const [name, entry] of Object.entries(accounts))
    settings[name] = `${entry}\n${await readFile(`/etc/${name}`, "utf8")}`;
  if (policy) settings.hosts = loopbackNames(await readFile("/etc/hosts", "utf8"));
  // Without the file, a resolver asks the same address.
  if (policy && existsSync("/etc/resolv.conf")) settings["resolv.conf"] = RESOLVER_SETTINGS;
  await Promise.all([
    makePipes(control),
    publish("launch", ""),
    ...Object.entries(settings).map(([name, text]) => publish(name, text)),
  ]);
  const gateway = policy && (await Gateway.open(await openNamespace(confinement.inNewNetwork), policy));

  let latest: Tree | undefined;
  async function start(launch: Launch): Promise<Tree> {
    await Promise.all([
      publish("launch", launchScript(launch, checkout, { ...env, ...launch.env })),
      publish("stdin", launch.stdin ?? ""),
      publish("started", ""),
      gateway?.admit(launch),
    ]);
    const started = withPipes(control, (stdout, stderr) =>
      spawn(...confinement.confine(String(gateway?.pid ?? "")), {
        cwd: control,
        env: ROOT_ENV,
        detached: true,
        stdio: ["pipe", stdout, stderr],
      }),
    );
    const { leader } = started;
    if (leader.pid === undefined) throw (await once(leader, "error"))[0];
    const exited = once(leader, "exit");
    const signals = leader.stdin?.on("error", () => {});
    latest = {
      ...started,
      async interrupt(signal) {
        signals?.write(`${signal.replace("SIG", "")}\n`);
      },
      async kill() {
        signals?.end();
        const timer = killAfterMs && setTimeout(() => leader.kill("SIGKILL"), killAfterMs);
        await exited;
        clearTimeout(timer);
      },
    };
    return latest;
  }

  return {
    shares: [
      { source: join(control, "launch"), target: LAUNCH_PATH, writable: false },
      ...Object.keys(settings).map((name) => ({
        source: join(control, name),
        target: realpathSync(`/etc/${name}`),
        writable: false,
      })),
    ],
    async run(launch) {
      const exit = await supervise(launch, () => start(launch));
      if (exit.ended !== "exited" || (await stat(join(control, "started")).catch(() => undefined))?.size) return exit;
      return { ...exit, ended: "unstartable", code: null };
    },
    pid: () => latest?.leader.pid,
    async close() {
      await latest?.kill();
      await gateway?.close();
    },
  };
}
