import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, realpathSync } from "node:fs";
import { chmod, mkdir, readFile, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { asRoot, CONFINE, LAUNCH_PATH, launchScript, ROOT_ENV } from "./confine.ts";
import { foldersOf, homeVariables, seatVariables } from "./layout.ts";
import { writeMounts } from "./mounts.ts";
import { Gateway, type Policy } from "./network/gateway.ts";
import { loopbackNames, RESOLVER_SETTINGS } from "./network/names.ts";
import { openNamespace } from "./network/namespace.ts";
import { makePipes, withPipes } from "./pipes.ts";
import type { Env, Launch, Seat } from "./sandbox.ts";
import { supervise, type Tree } from "./supervise.ts";
import { execute } from "./trusted.ts";
import type { View } from "./view.ts";

/** From here to 61183 neither distributions nor systemd hand out ids, yet a container's 65,536 include them. */
export const FIRST_UID = 60_600;
export const LAST_INDEX = 500;
const DOCKER_PATH = "/var/run/docker.sock";

const RENEW = `
set -e
uid=$1 exchange=$2 harness=$3
shift 3
rm -rf -- "$exchange" "$@"
mkdir -m 700 -- "$exchange" "$@"
chown "$harness" "$exchange"
# While a launch has made it the seat's, the harness reaches it through its group.
chmod g+rwx "$exchange"
chown "$uid" "$@"`;

interface Place {
  root: string;
  folder: string;
  index: number;
  env: Env;
  view: View;
  /** A Docker socket that the seat may use. */
  docker?: string;
  /** Without it, the seat is in the job's own network. */
  policy?: Policy;
}

export async function openIsolatedSeat(place: Place): Promise<Seat & { close(): Promise<void> }> {
  const { root, folder, index, view, docker, policy } = place;
  const uid = String(FIRST_UID + index);
  const group = docker ? String((await stat(docker)).gid) : uid;
  const harness = [String(process.getuid?.()), String(process.getgid?.())];
  const folders = foldersOf(folder, join(folder, "temp"));
  const { checkout, exchange, home, cache, temp } = folders;
  const control = join(folder, "control");
  const shortTemp = `/tmp/ralph-${index}`;
  const env = {
    ...place.env,
    ...seatVariables(root, index, { ...folders, temp: shortTemp }),
    ...homeVariables(folders, place.env),
    ...(docker && { DOCKER_HOST: `unix://${DOCKER_PATH}` }),
    USER: "ralph",
    LOGNAME: "ralph",
  };

  async function privileged(script: string, ...args: string[]) {
    const { code, stderr } = await execute(...asRoot(script, ...args), { cwd: "/", env: ROOT_ENV });
    if (code !== 0) throw new Error(stderr.trim());
  }
  function refresh() {
    return privileged(RENEW, uid, exchange, harness.join(":"), home, temp);
  }
  /** Readable by the seat whatever the umask. Only what is mounted or opened for it can be reached. */
  async function publish(name: string, text: string) {
    await writeFile(join(control, name), text);
    await chmod(join(control, name), 0o644);
  }

  await Promise.all([checkout, cache].map((path) => mkdir(path, { recursive: true })));
  await privileged('rm -rf -- "$1" && chown -hR "$2" "$3"', control, uid, cache);
  await mkdir(control, { mode: 0o700 });
  // Programs that look up their user find one, in copies that only this seat sees.
  const accounts = { passwd: `ralph:x:${uid}:${uid}::${home}:/bin/sh`, group: `ralph:x:${uid}:` };
  const settings: Record<string, string> = {};
  for (const [name, entry] of Object.entries(accounts))
    settings[name] = `${entry}\n${await readFile(`/etc/${name}`, "utf8")}`;
  if (policy) settings.hosts = loopbackNames(await readFile("/etc/hosts", "utf8"));
  // Without the file, a resolver asks the same address.
  if (policy && existsSync("/etc/resolv.conf")) settings["resolv.conf"] = RESOLVER_SETTINGS;
  await Promise.all([
    refresh(),
    makePipes(control),
    publish("launch", ""),
    ...Object.entries(settings).map(([name, text]) => publish(name, text)),
  ]);
  writeMounts(control, view, [
    ...[checkout, exchange, home, cache].map((path) => ({ source: path, target: path, writable: true })),
    ...(docker ? [{ source: docker, target: DOCKER_PATH, writable: true }] : []),
    { source: temp, target: shortTemp, writable: true },
    { source: join(control, "launch"), target: LAUNCH_PATH, writable: false },
    ...Object.keys(settings).map((name) => ({
      source: join(control, name),
      target: realpathSync(`/etc/${name}`),
      writable: false,
    })),
  ]);
  const gateway =
    policy &&
    (await Gateway.open(await openNamespace((script) => asRoot('exec unshare --net sh -c "$1"', script)), policy));

  let latest: Tree | undefined;
  async function start(launch: Launch): Promise<Tree> {
    await Promise.all([
      publish("launch", launchScript(launch, checkout, { ...env, ...launch.env })),
      publish("stdin", launch.stdin ?? ""),
      publish("started", ""),
      gateway?.admit(launch),
    ]);
    const started = withPipes(control, (stdout, stderr) =>
      spawn(...asRoot(CONFINE, uid, ...harness, checkout, exchange, group, String(gateway?.pid ?? "")), {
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
        await exited;
      },
    };
    return latest;
  }

  return {
    checkout,
    exchange,
    hasOwnHome: true,
    refresh,
    async run(launch) {
      const exit = await supervise(launch, () => start(launch));
      if (exit.ended !== "exited" || (await stat(join(control, "started")).catch(() => undefined))?.size) return exit;
      return { ...exit, ended: "unstartable", code: null };
    },
    /** Leaves everything to the harness's user, so that the runner can clean up. */
    async close() {
      await latest?.kill();
      await gateway?.close();
      await privileged(
        'rm -rf -- "$1" && chown -hR "$2" "$3" && chmod -R u+rwX "$3"',
        control,
        harness.join(":"),
        folder,
      );
    },
  };
}
