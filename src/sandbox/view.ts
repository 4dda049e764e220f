import { type Dirent, existsSync, lstatSync, readdirSync, readFileSync, readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";

/** Absent, and so out of reach: homes, /var, /tmp, and /run with the sockets of Docker and other services. */
const SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt", "/nix/store", "/sys"];
/** May be links into /run, or mounts of their own. */
const SYSTEM_EXTRAS = ["/etc/resolv.conf", "/sys/fs/cgroup"];
const PROGRAM_FOLDERS = ["bin", "sbin", "shims", ".bin"];
const LIBRARIES = ["lib", "lib64", "libexec", "include", "share"];
/** What a tool's distribution, a JDK, a virtual environment or Conda's has at its top. */
const INSTALLATION_MARKS = ["LICENSE", "LICENSE.txt", "NOTICE", "release", "pyvenv.cfg", "conda-meta"];
const CODE = /\.((ba|z)?sh|py|rb|pl|[cm]?js|jar|phar|so)$/;

/** What a seat sees of the machine. The deepest entry above a path decides; with none, the path is absent. */
export interface View {
  /** Real paths, each shown read-only (true) or hidden (false). */
  paths: Map<string, boolean>;
  /** The symbolic links that lead to what is shown, with their targets. */
  links: Map<string, string>;
}

interface Wanted {
  path: string;
  readable: readonly string[];
  hidden: readonly string[];
  /** Folders in which a person's own files may lie beside programs. */
  personal?: readonly string[];
}

export function planView({ personal = [], ...wanted }: Wanted): View {
  const hidden = wanted.hidden.filter(existsSync).map((path) => realpathSync(path));
  const view: View = { paths: new Map(hidden.map((path) => [path, false])), links: new Map() };

  /** Hidden only for as long as nothing asks for them. */
  const data = new Set<string>();

  function show(path: string) {
    const real = follow(path, view.links);
    if (data.delete(real)) view.paths.delete(real);
    if (real !== "/" && !view.paths.has(real) && !isShown(view, real)) view.paths.set(real, true);
  }
  /** A program needs the libraries beside its `bin`, but not the credentials that a clone may hold. */
  function showInstallation(programs: string) {
    const parent = dirname(programs);
    const whole = PROGRAM_FOLDERS.includes(basename(programs)) && dirname(parent) !== "/" && !hidden.includes(parent);
    const folder = whole ? parent : programs;
    const isPersonal = personal.some((path) => programs.startsWith(`${path}/`)) && !isShown(view, programs);
    if (isPersonal && !isInstallation(folder)) return showPrograms(programs, folder);
    show(folder);
    for (const path of [".git", ".condarc"].map((name) => join(folder, name)).filter(existsSync))
      view.paths.set(realpathSync(path), false);
  }
  function showPrograms(programs: string, folder: string) {
    show(programs);
    for (const path of dataIn(programs).filter((each) => !view.paths.has(each))) {
      view.paths.set(path, false);
      data.add(path);
    }
    // There, `share` holds every program's data.
    const names = LIBRARIES.filter((name) => name !== "share" || basename(folder) !== ".local");
    for (const path of names.map((name) => join(folder, name)).filter(existsSync)) show(path);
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

function isInstallation(folder: string): boolean {
  const has = (name: string) => existsSync(join(folder, name));
  const name = basename(folder);
  return name === "node_modules" || (name !== ".local" && !has(".git") && INSTALLATION_MARKS.some(has));
}

/** What a folder on PATH holds besides programs and their libraries. */
function dataIn(folder: string): string[] {
  return entriesOf(folder)
    .filter((entry) => !entry.isSymbolicLink() && !LIBRARIES.includes(entry.name) && !CODE.test(entry.name))
    .filter((entry) => !entry.isFile() || !(lstatSync(join(folder, entry.name)).mode & 0o100))
    .map(({ name }) => join(folder, name));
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
  return entriesOf(folder)
    .filter((entry) => entry.isSymbolicLink())
    .map(({ name }) => join(folder, name))
    .filter((link) => existsSync(link) && !lstatSync(realpathSync(link)).isDirectory());
}

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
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
