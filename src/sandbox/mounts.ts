import { chmodSync, lstatSync, mkdirSync, realpathSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import type { Folders } from "./layout.ts";
import { mountPoints, nearest, type View } from "./view.ts";

const DEVICES = ["null", "zero", "full", "random", "urandom", "tty"].map((name) => `/dev/${name}`);
const DEVICE_LINKS = {
  "/dev/fd": "/proc/self/fd",
  "/dev/stdin": "/proc/self/fd/0",
  "/dev/stdout": "/proc/self/fd/1",
  "/dev/stderr": "/proc/self/fd/2",
  "/dev/ptmx": "pts/ptmx",
};
export const DOCKER_PATH = "/var/run/docker.sock";
const READ_ONLY = "bind,ro,nosuid,nodev";
const LIMITS = ["ro", "nosuid", "nodev", "noexec"];

export interface Share {
  source: string;
  target: string;
  writable: boolean;
  /** Other mounts and links may lie in it. Only for a folder in which no process is at work. */
  isHolder?: boolean;
  /** The options of an overlay, which takes the place of `source`. */
  layers?: string;
  /** A path in the seat, below a shorter target, which takes the place of `source`. */
  from?: string;
}

/** For a seat that sees its folders elsewhere: the checkout's own path, and `../exchange` from it, still hold. */
export function withLinks(view: View, own: Folders, seen: Folders): View {
  if (own.checkout === seen.checkout) return view;
  return { ...view, links: new Map([...view.links, [own.checkout, seen.checkout], [seen.exchange, own.exchange]]) };
}

interface Mount {
  source: string;
  type: string;
  options: string;
  isFolder: boolean;
  /** Set when this mount hides what is below it: the folder that takes its place. */
  cover?: string;
}

/**
 * Describes a seat's file system in `control`: `skeleton/`, the mount points and links of an otherwise empty root,
 * which each launch copies to `root/`; and `fstab`, which fills that copy in one call to `mount`.
 */
export function writeMounts(control: string, view: View, shares: readonly Share[], { isRootless = false } = {}): void {
  const skeleton = join(control, "skeleton");
  const root = join(control, "root");
  const mounts = new Map<string, Mount>();
  const machine = isRootless ? mountPoints() : new Map<string, string[]>();
  function bind(source: string, options: string): Mount {
    // A user namespace may lift none of the machine's own limits.
    const limits = machine.get(nearest(machine, realpathSync(source)))?.filter((it) => LIMITS.includes(it)) ?? [];
    return { source, type: "none", options: [options, ...limits].join(), isFolder: statSync(source).isDirectory() };
  }
  rmSync(skeleton, { recursive: true, force: true });
  mkdirSync(skeleton);
  const blank = join(control, "blank");
  writeFileSync(blank, "");

  for (const [path, shown] of view.paths) {
    // Nor may it leave out the mounts below a folder. The view puts a read-only one on top of each.
    if (shown) mounts.set(path, bind(path, isRootless ? `r${READ_ONLY}` : READ_ONLY));
    else if (!view.paths.get(nearest(view.paths, dirname(path)))) continue;
    else if (!statSync(path).isDirectory()) mounts.set(path, bind(blank, READ_ONLY));
    else {
      const name = `.covers/${mounts.size}`;
      const cover = join(skeleton, name);
      mkdirSync(cover, { recursive: true });
      mounts.set(path, { ...bind(cover, READ_ONLY), source: join(root, name), cover });
    }
  }
  for (const device of DEVICES) mounts.set(device, bind(device, isRootless ? "bind,ro" : "bind"));
  mounts.set("/proc", { source: "proc", type: "proc", options: "nosuid,nodev,noexec", isFolder: true });
  mounts.set("/dev/pts", { source: "devpts", type: "devpts", options: "newinstance,ptmxmode=666", isFolder: true });
  for (const { source, target, writable, isHolder, layers, from } of shares) {
    mounts.set(target, {
      ...bind(source, writable ? "bind,nosuid,nodev" : READ_ONLY),
      ...(isHolder && { cover: source }),
      ...(layers && { source: "ralph", type: "overlay", options: `nosuid,nodev,${layers}` }),
      ...(from && { source: root + from }),
    });
  }

  /** Makes `path` in the skeleton, unless it comes with a folder of the machine. */
  function make(path: string, create: (base: string, below: string) => void) {
    const holder = nearest(mounts, dirname(path));
    const base = holder === "/" ? skeleton : mounts.get(holder)?.cover;
    if (!base) return;
    create(base, relative(holder, path));
  }
  for (const [path, target] of new Map([...view.links, ...Object.entries(DEVICE_LINKS)])) {
    make(path, (base, below) => symlinkSync(target, vacate(base, below)));
  }
  for (const [target, { isFolder }] of mounts) {
    make(target, (base, below) => (isFolder ? makeFolder(base, below) : writeFileSync(vacate(base, below), "")));
  }

  const lines = [...mounts]
    .sort(([a], [b]) => a.length - b.length)
    .map(([target, { source, type, options }]) => `${field(source)} ${field(root + target)} ${type} ${options}\n`);
  mkdirSync(root, { recursive: true });
  writeFileSync(join(control, "fstab"), lines.join(""));
}

/** Follows no link below `base`, where a seat may have left one. */
export function makeFolder(base: string, below: string): string {
  if (below === ".") return base;
  const place = join(makeFolder(base, dirname(below)), basename(below));
  if (!lstatSync(place, { throwIfNoEntry: false })?.isDirectory()) {
    rmSync(place, { force: true });
    mkdirSync(place);
  }
  chmodSync(place, 0o755);
  return place;
}

/** Makes room for a file below `base`, likewise, and gives its path. */
export function vacate(base: string, below: string): string {
  const place = join(makeFolder(base, dirname(below)), basename(below));
  rmSync(place, { recursive: true, force: true });
  return place;
}

function field(path: string): string {
  return path.replace(/[ \t\n\\]/g, (character) => `\\${character.charCodeAt(0).toString(8).padStart(3, "0")}`);
}
