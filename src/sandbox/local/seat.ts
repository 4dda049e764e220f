import { mkdir } from "node:fs/promises";
import { userInfo } from "node:os";
import { join, resolve } from "node:path";
import { CONFINE_LOCALLY } from "../confine.ts";
import type { ConfinedSeat, Place } from "../confined.ts";
import { openLaunches } from "../launches.ts";
import { empty, foldersOf, seatVariables } from "../layout.ts";
import { heldBy } from "../listeners.ts";
import { DOCKER_PATH, type Share, withLinks, writeMounts } from "../mounts.ts";
import { ownFolders } from "../own-folders.ts";
import { family, listProcesses } from "../processes.ts";
import type { Copy, Launch } from "../sandbox.ts";
import { isShown, type View } from "../view.ts";
import { Caches } from "./caches.ts";
import { lend } from "./copies.ts";
import { CACHES, GENERAL_CACHE, PNPM_STORE } from "./toolchains.ts";

/** What root is called inside, since some programs refuse to run as root. */
const ROOT_STAND_IN = "60600";
const KILL_AFTER_MS = 3000;

interface Furnishing {
  view: View;
  /** The path of the user's home. A folder of the seat's takes its place, so that paths in their settings hold. */
  home: string;
  /** Where the base commit's downloads last from run to run, if this machine can lay a seat's own over them. */
  lasting?: string;
  copies: Copy[];
  /** The user's files with a registry's login that seats do without. */
  withheld: string[];
}

export async function openLocalSeat(place: Place, { view, home, ...given }: Furnishing): Promise<ConfinedSeat> {
  const { root, folder, index, docker, policy } = place;
  const folders = foldersOf(folder, join(folder, "temp"));
  const { checkout, exchange } = folders;
  const control = join(folder, "control");
  const seen = foldersOf(place.seenAt, `/tmp/ralph-${index}`);
  const isRoot = process.getuid?.() === 0;
  const user = isRoot
    ? { name: "ralph", uid: ROOT_STAND_IN, gid: ROOT_STAND_IN, home }
    : { name: userName(), uid: String(process.getuid?.()), gid: String(process.getgid?.()), home };
  const needed = [...view.paths.keys(), ...view.links.keys()];
  const targets = CACHES.map((path) => [encodeURIComponent(path), join(home, path)] as const).filter(
    ([, target]) => !isShown(view, target) && !needed.some((path) => path.startsWith(`${target}/`)),
  );

  async function refresh() {
    await Promise.all([exchange, folders.home, folders.temp].map(empty));
  }
  await Promise.all([refresh(), empty(control), mkdir(checkout, { recursive: true })]);
  const caches = new Caches({ cache: folders.cache, control, lasting: given.lasting }, new Map(targets));
  const launches = await openLaunches({
    control,
    checkout: seen.checkout,
    env: {
      ...place.env,
      ...seatVariables(root, index, seen),
      ...(docker && { DOCKER_HOST: `unix://${DOCKER_PATH}` }),
      HOME: home,
      XDG_CACHE_HOME: join(home, GENERAL_CACHE),
      npm_config_cache: join(home, GENERAL_CACHE, "npm"),
      pnpm_config_store_dir: join(home, PNPM_STORE),
      // Go would leave folders in the cache that `rm -r` cannot remove.
      GOFLAGS: `${place.env.GOFLAGS ?? ""} -modcacherw`.trim(),
      USER: user.name,
      LOGNAME: user.name,
    },
    user,
    policy,
    inNewNetwork: (script) => ["unshare", ["--map-root-user", "--net", "sh", "-c", script]],
    confine: (keeper) => [
      "/bin/bash",
      ["--norc", "-c", CONFINE_LOCALLY, "ralph", user.uid, user.gid, isRoot ? "yes" : "", keeper],
    ],
    killAfterMs: KILL_AFTER_MS,
  });
  const ownParts = await ownFolders(folder);
  const shares: Share[] = [
    { source: folders.home, target: home, writable: true, isHolder: true },
    ...(["checkout", "cache", "temp"] as const).map((it) => ({
      source: folders[it],
      target: seen[it],
      writable: true,
    })),
    { source: exchange, target: exchange, writable: true },
    ...(docker ? [{ source: docker, target: DOCKER_PATH, writable: true }] : []),
    ...launches.shares,
  ];

  async function run(launch: Launch) {
    const { shown = [], copies = [], links = {}, env } = launch.belongings ?? {};
    const lent: (() => Promise<void>)[] = [];
    try {
      const own = shown.map(({ source, target }) => ({ source, target: resolve(home, target), writable: false }));
      const allLinks = new Map(withLinks(view, folders, seen).links);
      for (const [path, target] of Object.entries(links)) allLinks.set(path, resolve(home, target));
      writeMounts(control, { ...view, links: allLinks }, [...own, ...shares, ...caches.sharesFor(launch)], {
        isRootless: true,
      });
      for (const copy of [...given.copies, ...copies]) lent.push(lend(folders.home, copy));
      const exit = await launches.run({ ...launch, env: { ...env, ...launch.env } });
      if (!launch.isObserved || !exit.code || given.withheld.length === 0) return exit;
      const note = loginNote(given.withheld);
      launch.onLine?.(note, "stderr");
      return { ...exit, tail: `${exit.tail}${note}\n` };
    } catch (error) {
      return { ended: "unstartable" as const, code: null, tail: (error as Error).message, ms: 0 };
    } finally {
      await Promise.all(lent.map((takeBack) => takeBack()));
    }
  }

  return {
    checkout,
    workdir: seen.checkout,
    exchange,
    hasOwnHome: true,
    ...ownParts,
    forgetDownloads: () => caches.forget(),
    refresh,
    run,
    holding: async (sockets) =>
      policy
        ? []
        : heldBy(
            family(await listProcesses(), ({ pid }) => pid === launches.pid()),
            sockets,
          ),
    close: () => launches.close().finally(() => caches.close()),
  };
}

function loginNote(files: readonly string[]): string {
  return `If a registry asked for a login: Ralph withholds those in ${files.join(", ")}. To hand a file over, agents included, put its path in a variable and list that under "env".`;
}

/** A database often knows its user by this name. */
function userName(): string {
  try {
    return userInfo().username;
  } catch {
    return "ralph";
  }
}
