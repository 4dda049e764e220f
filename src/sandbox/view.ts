import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";

/** Absent, and so out of reach: homes, /var, /tmp, and /run with the sockets of Docker and other services. */
const SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt", "/nix/store", "/sys"];
/** May be links into /run, or mounts of their own. */
const SYSTEM_EXTRAS = ["/etc/resolv.conf", "/sys/fs/cgroup"];
const PROGRAM_FOLDERS = ["bin", "sbin", "shims", ".bin"];

/** What a seat sees of the machine. The deepest entry above a path decides; with none, the path is absent. */
export interface View {
  /** Real paths, each shown read-only (true) or hidden (false). */
  paths: Map<string, boolean>;
  /** The symbolic links that lead to what is shown, with their targets. */
  links: Map<string, string>;
}

export function planView(wanted: { path: string; readable: readonly string[]; hidden: readonly string[] }): View {
  const hidden = wanted.hidden.filter(existsSync).map((path) => realpathSync(path));
  const view: View = { paths: new Map(hidden.map((path) => [path, false])), links: new Map() };

  function show(path: string) {
    const real = follow(path, view.links);
    if (real !== "/" && !view.paths.has(real) && !isShown(view, real)) view.paths.set(real, true);
  }
  /** A program needs the libraries beside its `bin`, but not the credentials that a clone may hold. */
  function showInstallation(programs: string) {
    const parent = dirname(programs);
    const whole = PROGRAM_FOLDERS.includes(basename(programs)) && dirname(parent) !== "/" && !hidden.includes(parent);
    const folder = whole ? parent : programs;
    show(folder);
    if (existsSync(join(folder, ".git"))) view.paths.set(realpathSync(join(folder, ".git")), false);
  }

  for (const path of [...SYSTEM, ...SYSTEM_EXTRAS, ...wanted.readable].filter(existsSync)) show(path);
  for (const entry of wanted.path.split(":").filter((it) => isAbsolute(it) && existsSync(it))) {
    const folder = follow(entry, view.links);
    showInstallation(folder);
    for (const link of linksIn(folder)) {
      const program = follow(link, view.links);
      if (isShown(view, program)) continue;
      if (PROGRAM_FOLDERS.includes(basename(dirname(program)))) showInstallation(dirname(program));
      else show(program);
    }
  }
  // Each is shown by a mount of its own, since a recursive mount would leave it writable.
  for (const point of mountPoints().keys()) {
    const needed = !point.startsWith("/sys/") || point === "/sys/fs/cgroup";
    if (needed && isShown(view, point) && existsSync(point)) view.paths.set(point, true);
  }
  return view;
}

/** The nearest of `entries` that is `path` or holds it, or else the root. */
export function nearest(entries: { has(path: string): boolean }, path: string): string {
  return entries.has(path) || path === "/" ? path : nearest(entries, dirname(path));
}

export function isShown({ paths }: View, path: string): boolean {
  return paths.get(nearest(paths, path)) ?? false;
}

/** The real path of something that exists, noting each link on the way. */
function follow(path: string, links: Map<string, string>): string {
  if (path === "/") return path;
  const here = join(follow(dirname(resolve(path)), links), basename(resolve(path)));
  if (!lstatSync(here, { throwIfNoEntry: false })?.isSymbolicLink()) return here;
  const target = readlinkSync(here);
  links.set(here, target);
  return follow(resolve(dirname(here), target), links);
}

function linksIn(folder: string): string[] {
  try {
    return readdirSync(folder, { withFileTypes: true })
      .filter((entry) => entry.isSymbolicLink())
      .map(({ name }) => join(folder, name))
      .filter((link) => existsSync(link) && !lstatSync(realpathSync(link)).isDirectory());
  } catch {
    // As the shell does with an entry of PATH that it cannot read.
    return [];
  }
}

/** The machine's mount points, with their options. */
export function mountPoints(): Map<string, string[]> {
  const unescaped = (point: string) =>
    point.replace(/\\(\d{3})/g, (_, octal) => String.fromCharCode(Number.parseInt(octal, 8)));
  const lines = readFileSync("/proc/self/mountinfo", "utf8").trim().split("\n");
  return new Map(
    lines
      .map((line) => line.split(" "))
      .map(([, , , , point = "", options = ""]) => [unescaped(point), options.split(",")]),
  );
}
