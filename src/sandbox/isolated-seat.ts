import { mkdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { asRoot, CONFINE, ROOT_ENV } from "./confine.ts";
import type { ConfinedSeat, Place } from "./confined.ts";
import { openLaunches } from "./launches.ts";
import { foldersOf, homeVariables, seatVariables } from "./layout.ts";
import { DOCKER_PATH, withLinks, writeMounts } from "./mounts.ts";
import { ownFolders } from "./own-folders.ts";
import { execute } from "./trusted.ts";
import type { View } from "./view.ts";

/** From here to 61183 neither distributions nor systemd hand out ids, yet a container's 65,536 include them. */
export const FIRST_UID = 60_600;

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

export async function openIsolatedSeat(place: Place, view: View): Promise<ConfinedSeat> {
  const { root, folder, index, docker, policy } = place;
  const uid = String(FIRST_UID + index);
  const group = docker ? String((await stat(docker)).gid) : uid;
  const harness = [String(process.getuid?.()), String(process.getgid?.())];
  const folders = foldersOf(folder, join(folder, "temp"));
  const { checkout, exchange, home, cache, temp } = folders;
  const seen = foldersOf(place.seenAt, `/tmp/ralph-${index}`);
  const control = join(folder, "control");
  const env = {
    ...place.env,
    ...seatVariables(root, index, seen),
    ...homeVariables(seen, place.env),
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

  await Promise.all([checkout, cache].map((path) => mkdir(path, { recursive: true })));
  await privileged('rm -rf -- "$1" && chown -hR "$2" "$3"', control, uid, cache);
  await mkdir(control, { mode: 0o700 });
  await refresh();
  const launches = await openLaunches({
    control,
    checkout: seen.checkout,
    env,
    user: { name: "ralph", uid, gid: uid, home: seen.home },
    policy,
    inNewNetwork: (script) => asRoot('exec unshare --net sh -c "$1"', script),
    confine: (keeper) => asRoot(CONFINE, uid, ...harness, checkout, exchange, group, keeper),
  });
  writeMounts(control, withLinks(view, folders, seen), [
    ...(["checkout", "home", "cache", "temp"] as const).map((it) => ({
      source: folders[it],
      target: seen[it],
      writable: true,
    })),
    { source: exchange, target: exchange, writable: true },
    ...(docker ? [{ source: docker, target: DOCKER_PATH, writable: true }] : []),
    ...launches.shares,
  ]);

  return {
    ...(await ownFolders(folder, privileged, { harness: harness.join(":"), seat: uid })),
    checkout,
    workdir: seen.checkout,
    exchange,
    hasOwnHome: true,
    refresh,
    run: launches.run,
    holding: async (sockets) => sockets.filter((socket) => String(socket.uid) === uid),
    /** Leaves everything to the harness's user, so that the runner can clean up. */
    async close() {
      await launches.close();
      await privileged(
        'rm -rf -- "$1" && chown -hR "$2" "$3" && chmod -R u+rwX "$3"',
        control,
        harness.join(":"),
        folder,
      );
    },
  };
}
